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
# its source for the rest.
use_rust_for() {
    if has_library_for "$1" || { rustup target add "$1" 2>/dev/null && has_library_for "$1"; }; then
        return
    fi
    local version=1.96.0 host
    local folder=$PWD/target/rust-$version
    if [[ ! -x $folder/bin/cargo ]]; then
        if ! command -v micromamba >/dev/null; then
            echo "error: 'rustup target add $1' failed, and there is no micromamba to fall back on" >&2
            exit 1
        fi
        host=$(rustc --print host-tuple)
        # What it depends on is a C compiler, and the system's will do.
        micromamba create --yes --quiet --no-deps --prefix "$folder" --channel conda-forge \
            {rust,rust-src,rust-std-"$host",rust-std-wasm32-unknown-unknown}=$version
    fi
    # Building the standard library is unstable. Some build scripts run again whenever this variable
    # changes, so it is set for every target.
    export PATH=$folder/bin:$PATH RUSTC_BOOTSTRAP=1
}

# The linker wants these two beside Windows's standard library, and -Zbuild-std doesn't make them.
build_startup_objects() {
    local libraries name
    libraries=$(rustc --print target-libdir --target "$1")
    mkdir -p "$libraries"
    for name in rsbegin rsend; do
        [[ -f $libraries/$name.o ]] || rustc --target "$1" --emit obj -o "$libraries/$name.o" \
            "$(rustc --print sysroot)/lib/rustlib/src/rust/library/rtstartup/$name.rs"
    done
}

# cross_cargo COMMAND TARGET [ARGUMENT...]
#
# What it builds goes in target/platforms/TARGET/cross. All targets share that folder's build scripts
# and macros, which are kept apart from the usual ones since the toolchain may not be the same.
cross_cargo() (
    local command=$1 target=$2
    shift 2
    use_rust_for "$target"
    if ! has_library_for "$target"; then
        [[ $target != *-windows-gnu ]] || build_startup_objects "$target"
        set -- -Zbuild-std "$@"
    fi
    cargo "$command" --locked --profile cross --target "$target" --target-dir target/platforms "$@"
)
