# shellcheck shell=bash

# Puts on PATH a Rust that can build for other systems, and fetches it the first time. Needs
# micromamba. $CROSS_RUST picks its folder.
cross_rust=${CROSS_RUST:-$PWD/.cache/rust-cross}
[ -x "$cross_rust/bin/cargo" ] || micromamba create -q -y -p "$cross_rust" -c conda-forge rust=1.94 rust-src \
    rust-std-{aarch64-unknown-linux-gnu,aarch64-apple-darwin,x86_64-pc-windows-msvc}

export PATH=$cross_rust/bin:$PATH CARGO_TARGET_DIR=$PWD/target/cross
