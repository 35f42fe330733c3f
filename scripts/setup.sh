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
