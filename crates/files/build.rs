//! Sets `cfg(folders)`. cap-std builds only where there is a file system, so elsewhere the `folders`
//! feature does nothing.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(folders)");
    let is_set = |name: &str| std::env::var_os(name).is_some();
    if is_set("CARGO_FEATURE_FOLDERS") && (is_set("CARGO_CFG_UNIX") || is_set("CARGO_CFG_WINDOWS"))
    {
        println!("cargo::rustc-cfg=folders");
    }
}
