//! Turns a C++ or Rust linkage name into the name that its source has.

pub(crate) use opdwarf_demangle::is_mangled;

/// A name that cannot be demangled is returned as it is.
pub fn demangle(name: &str) -> String {
    opdwarf_demangle::demangle(name).unwrap_or_else(|| name.to_owned())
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
