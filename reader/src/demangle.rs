//! Turns a C++ or Rust linkage name into the name that its source has.

/// Without this test, a C function named `f` would demangle as the type `float`.
pub(crate) fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

pub fn demangle(name: &str) -> String {
    // Rust first, since its older scheme is also valid C++. `{:#}` drops the hash.
    let demangled = || match rustc_demangle::try_demangle(name) {
        Ok(rust) => Some(format!("{rust:#}")),
        Err(_) => cpp_demangle::Symbol::new(name).ok()?.demangle().ok(),
    };
    is_mangled(name)
        .then(demangled)
        .flatten()
        .unwrap_or_else(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::demangle;

    #[test]
    fn demangles_only_mangled_names() {
        assert_eq!(demangle("_ZN2ns1fEi"), "ns::f(int)");
        assert_eq!(
            demangle("_ZN4core3mem4swap17h0123456789abcdefE"),
            "core::mem::swap"
        );
        assert_eq!(demangle("_RNvC7mycrate3foo"), "mycrate::foo");
        for name in ["f", "i", "ZN1aE", "_Zork"] {
            assert_eq!(demangle(name), name);
        }
    }
}
