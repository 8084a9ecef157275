# Installs what the checks of browsers and of other targets need. It is sourced from the repository's root.

# Installs those of these Debian packages that are missing.
install_packages() {
    local missing=() as_root=() package
    for package; do
        dpkg --status "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes -qq --no-install-recommends "${missing[@]}"
}

# Prints the path of a command, after installing the package of that name if need be.
find_or_install() {
    command -v "$1" >/dev/null || install_packages "$1" >&2
    command -v "$1"
}

has_library_for() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# Puts on PATH a Rust that can build for a target: the usual one, if it has that target's standard
# library or rustup can add it. Otherwise it is conda-forge's, which has the library for wasm32, and
# its source for the rest. `build_std` then holds the flag that makes cargo build it.
use_rust_for() {
    build_std=
    if has_library_for "$1" || { rustup target add "$1" 2>/dev/null && has_library_for "$1"; }; then
        return
    fi
    local version=1.96.0
    local folder=$PWD/target/rust-$version
    if [[ ! -x $folder/bin/cargo ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "error: 'rustup target add $1' failed, and there is no micromamba to fall back on" >&2
            exit 1
        fi
        micromamba create --yes --quiet --prefix "$folder" --channel conda-forge \
            {rust,rust-src,rust-std-wasm32-unknown-unknown}=$version
    fi
    export PATH=$folder/bin:$PATH
    has_library_for "$1" || build_std=-Zbuild-std
}
