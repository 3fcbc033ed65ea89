# shellcheck shell=bash
# Sourced at the top of the repository. Makes `cargo` able to build for $target, with a toolchain from conda-forge or
# a target from rustup if the installed one is not.

target=wasm32-unknown-unknown
# conda-forge has no WebAssembly standard library for the minimum supported Rust version.
conda_rust_version=1.96.0
portable_directory=$PWD/target/portable

has_target() { [[ -d $("$1" --print target-libdir --target "$target" 2>/dev/null) ]]; }

if has_target rustc; then
    :
elif command -v micromamba >/dev/null; then
    toolchain=$portable_directory/rust-$conda_rust_version
    has_target "$toolchain/bin/rustc" ||
        micromamba create --yes --quiet --prefix "$toolchain" --override-channels --channel conda-forge \
            "rust=$conda_rust_version" "rust-std-$target=$conda_rust_version"
    export PATH=$toolchain/bin:$PATH
elif ! rustup target add "$target"; then
    echo "Rust's $target target is missing. Install it, or install micromamba." >&2
    exit 1
fi

# A separate build directory keeps a second toolchain from invalidating the main build.
export CARGO_TARGET_DIR=$portable_directory/build CARGO_BUILD_BUILD_DIR=$portable_directory/build
