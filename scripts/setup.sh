# Installs what is missing. The other scripts source this, and then work from the project's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

need_debian_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "note: this is no Debian or Ubuntu; install the equivalents of: $*" >&2
        return
    fi
    local package missing=() sudo=()
    for package in "$@"; do
        dpkg-query -W -f='${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || sudo=(sudo)
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

# Puts a virtual environment on the PATH, with the pinned packages and any that are named.
need_python_packages() {
    python3 -c 'import ensurepip' 2>/dev/null || need_debian_packages python3-venv python3-dev
    [ -x target/venv/bin/pip ] || python3 -m venv target/venv
    target/venv/bin/pip install --quiet --no-compile -r scripts/requirements.txt "$@"
    export PATH="$PWD/target/venv/bin:$PATH"
}

# need_conda_packages FOLDER PACKAGE…
need_conda_packages() {
    local folder=$1
    shift
    [ "$(cat "$folder/wanted" 2>/dev/null)" != "$*" ] || return 0
    command -v micromamba >/dev/null || { echo "error: install micromamba, which fetches: $*" >&2; exit 1; }
    rm -rf "$folder"
    micromamba create -qy -p "$folder" -c conda-forge "$@"
    echo "$*" > "$folder/wanted"
}

# `build-fmu --sources` needs this target. If rustup can't add it, RUST_FOR_SOURCES names a Rust that has it.
need_webassembly() {
    local target=wasm32-unknown-unknown
    [ -d "$(rustc --print target-libdir --target $target)" ] || timeout 120 rustup target add $target || {
        need_conda_packages "$PWD/target/webassembly" {rust,rust-std-$target}=1.94.0
        export RUST_FOR_SOURCES="$PWD/target/webassembly"
    }
}
