//! Gives the shared library its soname, which `tools/release` reads back to name the file.

/// The number changes only if a program that was built for an earlier header would stop working.
const SONAME: &str = "libopdwarf.so.1";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("FAMILY") == "unix" && target("VENDOR") != "apple" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME}");
    }
}
