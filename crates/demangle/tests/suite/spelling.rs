//! What each construct demangles to.

use opdwarf_demangle::demangle;

use crate::{BEYOND_CXXFILT, LIKE_CXXFILT, pairs};

fn check(table: &str) {
    for (mangled, expected) in pairs(table) {
        assert_eq!(demangle(mangled).as_deref(), Some(expected), "{mangled}");
    }
}

#[test]
fn names_are_spelled_as_cxxfilt_spells_them() {
    check(LIKE_CXXFILT);
}

#[test]
fn names_that_cxxfilt_misreads_or_refuses_are_right() {
    check(BEYOND_CXXFILT);
}

#[test]
fn rust_names_lose_their_hashes() {
    check(
        "_ZN4core3mem4swap17h0123456789abcdefE core::mem::swap
_ZN4core3ptr28drop_in_place$LT$$RF$str$GT$17h0123456789abcdefE.llvm.123 core::ptr::drop_in_place<&str>
_RNvCs1234_7mycrate3foo mycrate::foo
_RINvC1a1fTRShAjj4_EFG_UKCPeEuKb1_EC1b a::f::<(&[u8], [usize; 4]), for<'a> unsafe extern \"C\" fn(*const str), true>
_RNvXC1aNtB2_1SNtB2_1T1f <a::S as a::T>::f
_RINvC1a1fDNtB2_1Tp4ItemlEL_E a::f::<dyn a::T<Item = i32>>",
    );
}

#[test]
fn malformed_names_are_refused() {
    for name in [
        "",
        "f",
        "i",
        "ZN1aE",
        "_Z",
        "_R",
        "_Zork",
        "_Z5abc",
        "_Z1é",
        "_Z1fv.",
        "_Z1fv!",
        "_Z1fP",
        "_ZN1aC9Ev",
        // A substitution or a template parameter that refers to nothing, or to itself.
        "_Z1fS_",
        "_Z1fT_",
        "_Z1fIiEvT0_",
        "_Z1fIT_EvT_",
        // Packs of two lengths in one expansion, and a pack that is not expanded.
        "_Z1fIJiEJccEEvDpFT_T0_E",
        "_Z1fIJicEEvT_",
        // A pointer to a reference.
        "_Z1fRiPS_",
        // Back-references to themselves, and into the middle of an identifier.
        "_RNvB_1f",
        "_RINvC3abc1fB5_B3_E",
    ] {
        assert_eq!(demangle(name), None, "{name}");
    }
}
