# Puts a Rust with the standard libraries of all four platforms on the PATH, without rustup.
# It is the oldest Rust that the project supports. Source it after setup.sh.
rust_version=1.94.0
toolchain="$PWD/target/cross/rust"
windows=x86_64-pc-windows-gnu

need_debian_packages binutils clang cmake make wine wine64 qemu-user gcc-mingw-w64-x86-64-win32 \
    libc6-arm64-cross libgcc-s1-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
need_python_packages ziglang==0.17.1 cargo-zigbuild==0.24.1
need_conda_packages "$toolchain" \
    {rust,rust-src,rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,wasm32-unknown-unknown}}=$rust_version
need_conda_packages "$PWD/target/cross/tools" sysroot_linux-64=2.17 libgcc actionlint
export PATH="$toolchain/bin:$PATH"
# Set as in an active conda environment, which must not cost the Linux library its old glibc.
export CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc

# conda-forge has no standard library for MinGW, so it is built once and installed like any other.
windows_library="$toolchain/lib/rustlib/$windows/lib"
if [ ! -d "$windows_library" ]; then
    empty=$(mktemp -d)
    cargo init -q --lib --vcs none --name empty "$empty"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Cembed-bitcode=yes -Zforce-unstable-if-unmarked" cargo build --release \
        --manifest-path "$empty/Cargo.toml" -Zbuild-std=std,panic_unwind --target $windows
    built="$empty/target/$windows/release/deps"
    rm "$built"/libempty-*
    mkdir -p "$windows_library"
    cp "$built"/*.rlib "$windows_library"
    rm -r "$empty"
fi
