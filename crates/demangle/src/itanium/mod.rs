//! C++ names, as section 5.1 of the Itanium C++ ABI defines them. Section numbers in this folder are
//! that document's.

mod dialect;
mod operators;
mod parse;
mod print;
mod tree;

use crate::budget::Budget;
use dialect::{CLANG, CLANG_WITH_ALIAS, Dialect, GCC, GCC_12, GCC_ABI_2};
use parse::{Observations, Parser};

/// A name does not say which compiler made it. One that compilers could mean differently is read in
/// each dialect, and is demangled only if the readings that make sense agree, or `producer` names the compiler.
pub fn demangle(mangled: &str, producer: &str) -> Option<String> {
    let read = |dialect| Reading::new(mangled, dialect).text;
    let first = Reading::new(mangled, CLANG);
    if first.is_too_large {
        return None;
    }
    if first.observed.has_old_pack {
        return read(GCC_ABI_2);
    }
    if !first.observed.depends_on_dialect {
        return first.text.or_else(|| read(GCC_ABI_2));
    }
    let mut texts: Vec<String> = [first.text, read(GCC), read(GCC_12)]
        .into_iter()
        .flatten()
        .collect();
    texts.dedup();
    match texts.len() {
        0 => read(CLANG_WITH_ALIAS).or_else(|| read(GCC_ABI_2)),
        1 => texts.pop(),
        _ => read(Dialect::of_producer(producer)?),
    }
}

/// The result of demangling a name in one dialect.
struct Reading {
    /// `None` if the name makes no sense in this dialect.
    text: Option<String>,
    observed: Observations,
    is_too_large: bool,
}

impl Reading {
    fn new(mangled: &str, dialect: Dialect) -> Self {
        let mut parser = Parser::new(mangled, dialect);
        let mut budget = Budget::new(mangled.len());
        let text = match parser.mangled_name() {
            Some(root) if !parser.observed.is_implausible => {
                print::print(&parser.tree, root, &mut budget)
            }
            _ => None,
        };
        Self {
            text,
            observed: parser.observed,
            is_too_large: budget.is_spent(),
        }
    }
}
