//! C++ names, as section 5.1 of the Itanium C++ ABI defines them. Section numbers in this folder are
//! that document's.

mod dialect;
mod operators;
mod parse;
mod print;
mod tree;

use dialect::{CLANG, CLANG_WITH_ALIAS, Dialect, GCC, GCC_12, GCC_ABI_2};
use parse::{Observations, Parser};

/// A name does not say which compiler made it. One that compilers could mean differently is read in
/// each dialect, and is demangled only if the readings that make sense agree.
pub fn demangle(mangled: &str) -> Option<String> {
    let first = Reading::new(mangled, CLANG);
    let observed = first.observed;
    if observed.has_nullptr && observed.has_old_pack {
        return Reading::new(mangled, GCC_ABI_2).text;
    }
    if !observed.depends_on_dialect && first.text.is_some() {
        return first.text;
    }
    let common = [
        first,
        Reading::new(mangled, GCC),
        Reading::new(mangled, GCC_12),
    ];
    let mut texts: Vec<String> = common.into_iter().filter_map(Reading::plausible).collect();
    texts.dedup();
    match texts.len() {
        0 => [CLANG_WITH_ALIAS, GCC_ABI_2]
            .into_iter()
            .find_map(|dialect| Reading::new(mangled, dialect).plausible()),
        1 => texts.pop(),
        _ => None,
    }
}

struct Reading {
    text: Option<String>,
    observed: Observations,
}

impl Reading {
    fn new(mangled: &str, dialect: Dialect) -> Self {
        let mut parser = Parser::new(mangled, dialect);
        let root = parser.mangled_name();
        Self {
            text: root.and_then(|root| print::print(&parser.tree, root, mangled.len())),
            observed: parser.observed,
        }
    }

    fn plausible(self) -> Option<String> {
        if self.observed.is_implausible {
            None
        } else {
            self.text
        }
    }
}
