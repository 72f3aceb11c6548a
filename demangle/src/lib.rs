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

mod budget;
mod itanium;
mod rust;

/// Whether the name starts as a mangled C++ or Rust name does.
pub fn is_mangled(name: &str) -> bool {
    name.starts_with("_Z") || name.starts_with("_R")
}

/// Returns `None` if the name is not mangled, is malformed or ambiguous, or would expand out of
/// proportion to its length.
pub fn demangle(name: &str) -> Option<String> {
    if !is_mangled(name) {
        return None;
    }
    // A linker appends a symbol's version, as in `_Z1fv@@LIB_1.0`. Neither mangling uses `@`.
    let (name, version) = name.split_at(name.find('@').unwrap_or(name.len()));
    // Rust comes first, since its legacy scheme is also valid C++.
    let demangled = rust::demangle(name).or_else(|| itanium::demangle(name))?;
    Some(demangled + version)
}
