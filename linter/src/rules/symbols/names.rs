//! Pairs a DIE with ELF symbols by name.

use gimli::constants::*;
use opdwarf_dwarf::meaning::Entry;

use crate::context::Context;

/// How many of the symbols at one address are compared with a DIE.
pub const MAX_ALIASES: usize = 64;

/// The name that a DIE's symbol would have: its linkage name, or else its name (§2.22).
pub fn symbol_name<'a>(context: &Context<'_, 'a>, die: Entry<'_, 'a>) -> Option<&'a str> {
    let mut name = None;
    for entry in context.with_origins(die) {
        let linkage_name =
            (entry.string(DW_AT_linkage_name)).or_else(|| entry.string(DW_AT_MIPS_linkage_name));
        if let Some(linkage_name) = linkage_name {
            return str::from_utf8(linkage_name).ok();
        }
        name = name.or_else(|| entry.string(DW_AT_name));
    }
    str::from_utf8(name?).ok().filter(|name| !name.is_empty())
}

/// Whether a symbol has this name, apart from what compilers join to it with dots, as in `count.0`,
/// `main.count` and `f.cold`.
pub fn is_named(symbol: &str, name: &str) -> bool {
    symbol == name || symbol.split('.').any(|part| part == name)
}

/// A symbol from the place of `name` on, if a prefix such as `__efistub_` comes before that.
/// `objcopy --prefix-symbols` adds one so that two copies of an object can be linked together.
pub fn without_prefix<'s>(symbol: &'s str, name: &str) -> &'s str {
    if !symbol.starts_with('_') {
        return symbol;
    }
    let is_prefix = |&end: &usize| symbol[..end].ends_with('_');
    symbol
        .rfind(name)
        .filter(is_prefix)
        .map_or(symbol, |end| &symbol[end..])
}
