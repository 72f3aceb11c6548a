//! Names whose substitutions compilers number differently.

use opdwarf_demangle::{demangle, demangle_from};

const CLANG: &str = "Debian clang version 22.1.0";
const GCC_12: &str = "GNU C++20 12.2.0 -mtune=generic -g";
const GCC_14: &str = "GNU C++20 14.1.0 -g";

#[test]
fn a_name_with_one_sensible_reading_needs_no_producer() {
    for (from_gcc_12, from_clang, expected) in [
        (
            "_ZN1n1DCI2NS_1BEE1XIS2_IcEE",
            "_ZN1n1DCI2NS_1BEE1XIS1_IcEE",
            "n::D::B(X<X<char> >)",
        ),
        (
            "_ZNK1vMUlT_E_clIiEEDaS_",
            "_ZNK1vMUlT_E_clIiEEDaS0_",
            "auto v::{lambda(auto:1)#1}::operator()<int>(int) const",
        ),
        (
            "_Z1fIiEv1BIXsr1TIT_E1vEES2_",
            "_Z1fIiEv1BIXsr1TIT_EE1vEES1_",
            "void f<int>(B<T<int>::v>, int)",
        ),
    ] {
        assert_eq!(demangle(from_gcc_12).as_deref(), Some(expected));
        assert_eq!(demangle(from_clang).as_deref(), Some(expected));
    }
}

#[test]
fn the_producer_decides_an_ambiguous_name() {
    let inheriting = "_ZN1n1DCI2NS_1BEE1A1CPS2_";
    let closure = "_Z1fIN1vMUlvE_EEv1A1BPS2_";
    for (name, producer, expected) in [
        (inheriting, GCC_12, "(A, C, A*)"),
        (inheriting, GCC_14, "(A, C, A*)"),
        (inheriting, CLANG, "(A, C, C*)"),
        (closure, GCC_12, "(A, B, B*)"),
        (closure, "GNU C++17 14.1.0 -fabi-version=17", "(A, B, B*)"),
        (closure, "GNU C++17 14.1.0 -fabi-version=0", "(A, B, A*)"),
        (closure, GCC_14, "(A, B, A*)"),
        (closure, CLANG, "(A, B, A*)"),
    ] {
        let demangled = demangle_from(name, producer).unwrap();
        assert!(demangled.ends_with(expected), "{producer}: {demangled}");
        assert_eq!(demangle(name), None);
        assert_eq!(demangle_from(name, "another compiler 1.0"), None);
    }
}
