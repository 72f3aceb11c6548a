//! Everything that knows the structure of a Mach-O file, a universal file or a dSYM bundle.

pub(super) mod bundle;
mod file;
pub(super) mod universal;

pub(super) use file::describe;
