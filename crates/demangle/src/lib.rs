//! Turns a C++ or Rust linkage name into the name that its source has.
//!
//! C++ names are spelled as GNU `c++filt` spells them. Time and memory are proportional to the length
//! of the mangled name, whatever it holds.
//!
//! ```
//! use opdwarf_demangle::demangle;
//!
//! assert_eq!(demangle("_ZN1SC2IcEEPiT_").unwrap(), "S::S<char>(int*, char)");
//! assert_eq!(demangle("_RNvC7mycrate3foo").unwrap(), "mycrate::foo");
//! assert_eq!(demangle("main"), None);
//! ```

#![warn(missing_docs)]

mod budget;
mod itanium;
mod rust;

/// Whether the name starts as a mangled C++ or Rust name does.
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

/// Demangles a name. Returns `None` if the name is not mangled, is malformed, or would expand out of
/// proportion to its length, and for the rare C++ name that GCC and clang would mean differently.
pub fn demangle(name: &str) -> Option<String> {
    demangle_from(name, "")
}

/// The same as [`demangle`], for a name that is known to come from the compiler which `producer`
/// describes, as `DW_AT_producer` does. That decides between the meanings of an ambiguous name.
///
/// ```
/// use opdwarf_demangle::{demangle, demangle_from};
///
/// let name = "_ZN1n1DCI2NS_1BEE1A1CPS2_";
/// assert_eq!(demangle(name), None);
/// assert_eq!(demangle_from(name, "GNU C++17 12.2.0").unwrap(), "n::D::B(A, C, A*)");
/// ```
pub fn demangle_from(name: &str, producer: &str) -> Option<String> {
    if !is_mangled(name) {
        return None;
    }
    // A linker appends a symbol's version, as in `_Z1fv@@LIB_1.0`. Neither mangling uses `@`.
    let (name, version) = name.split_at(name.find('@').unwrap_or(name.len()));
    // Rust comes first, since its legacy scheme is also valid C++.
    let demangled = rust::demangle(name).or_else(|| itanium::demangle(name, producer))?;
    Some(demangled + version)
}

/// The demangled name, or the name as it is if it cannot be demangled.
///
/// ```
/// use opdwarf_demangle::demangle_or_keep;
///
/// assert_eq!(demangle_or_keep("_ZN2ns1fEi"), "ns::f(int)");
/// assert_eq!(demangle_or_keep("_ZN4core3mem4swap17h0123456789abcdefE"), "core::mem::swap");
/// assert_eq!(demangle_or_keep("_Zork"), "_Zork");
/// ```
pub fn demangle_or_keep(name: &str) -> String {
    demangle(name).unwrap_or_else(|| name.to_owned())
}
