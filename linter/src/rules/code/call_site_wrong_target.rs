use foldhash::HashSet;
use gimli::constants::*;
use opdwarf_dwarf::meaning::Entry;

use super::call_sites::{self, CallSites};
use super::program_code::ProgramCode;
use super::targets::{self, Target};
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "call-site-wrong-target",
    severity: Severity::Warning,
    summary: "A call site names another function than its instruction calls.",
    why: "gdb refuses the entry values of a callee that the site does not name, and builds wrong \
        frames for tail calls.",
    details: "Only direct calls are compared, through the PLT where there is one. Any symbol at the \
        target will do, with a suffix such as `.isra.0`, a prefix such as `__wrap_`, or as another \
        variant of a constructor. The named function must exist elsewhere in the file or be \
        imported, since it could otherwise be an alias whose symbol is gone.",
    reference: "DWARF 5 §3.4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(code) = ProgramCode::of(context) else {
        return;
    };
    let mut seen = HashSet::default();
    for site in &context.analysis::<CallSites>().list {
        let die = context.tree.node(site.die);
        let attribute = if die.has(DW_AT_call_origin) {
            DW_AT_call_origin
        } else {
            DW_AT_abstract_origin
        };
        let Some((call, origin)) = site.call().zip(die.value(attribute)) else {
            continue;
        };
        let Some(address) = call.target else { continue };
        if !seen.insert((origin.form, origin.number, address)) {
            continue;
        }
        let Some(callee) = call_sites::callee(context, die) else {
            continue;
        };
        let target = targets::resolve(code, address);
        if let Some(actual) = other_function(context, code, callee, target) {
            let named = callee
                .die()
                .declaration(context.units)
                .name()
                .unwrap_or_default();
            let message = format!(
                "a call site names `{named}`, but the instruction at {} calls `{actual}`",
                context.address(call.address)
            );
            let finding = report
                .attribute(die, attribute, message, "is not what is called")
                .about(named);
            code.show(finding, call.address, None);
        }
    }
}

/// The target's name, if it is surely not the function that `callee` describes.
fn other_function<'a>(
    context: &Context<'_, 'a>,
    code: ProgramCode<'_, 'a>,
    callee: Entry<'_, 'a>,
    target: Target<'a>,
) -> Option<&'a str> {
    let [name, linkage_name] = callee.die().declaration(context.units).stored_names();
    let stated = str::from_utf8(linkage_name.or(name)?).ok()?;
    let names = target.names(code);
    if names.clone().any(|symbol| is_alike(symbol, stated)) {
        return None;
    }
    let actual = names.last()?;
    // A label without a size may be a further entry of the function that is named.
    if target.address().is_some_and(|address| {
        code.entered_at(address)
            .iter()
            .all(|symbol| symbol.size == 0)
    }) {
        return None;
    }
    // Without a linkage name, a function's name cannot be compared with a mangled one.
    if linkage_name.is_none()
        && actual.starts_with("_Z")
        && actual.contains(stated.trim_start_matches('~'))
    {
        return None;
    }
    let ranges = callee.die().range_entries().unwrap_or_default();
    let own: Vec<_> = ranges.iter().filter_map(|entry| entry.code()).collect();
    let is_own_code = target
        .address()
        .is_some_and(|address| own.iter().any(|range| range.contains(&address)));
    let exists = || {
        !own.is_empty()
            || !code.symbols().named(stated).is_empty()
            || code.file.program().imports(stated)
    };
    (!is_own_code && exists()).then_some(actual)
}

/// Whether a symbol may stand for the function of this name.
fn is_alike(symbol: &str, stated: &str) -> bool {
    if symbol == stated {
        return true;
    }
    // `objcopy --prefix-symbols` makes names such as Linux's `__efistub_memset`.
    let prefix = symbol
        .split('.')
        .next()
        .and_then(|symbol| symbol.strip_suffix(stated));
    if prefix.is_some_and(|prefix| prefix.starts_with("__") && prefix.ends_with('_')) {
        return true;
    }
    let (symbol, stated) = (stem(symbol), stem(stated));
    // The variants of a constructor or destructor differ in the digit after `C` or `D` (Itanium C++ ABI §5.1.4.3).
    let is_variant = || {
        let common = symbol
            .bytes()
            .zip(stated.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let (symbol, stated) = (symbol.as_bytes(), stated.as_bytes());
        symbol.starts_with(b"Z")
            && matches!(symbol[..common], [.., b'C' | b'D'] | [.., b'C', b'I'])
            && symbol.get(common + 1..) == stated.get(common + 1..)
    };
    symbol == stated || is_variant()
}

/// A name without what compilers and linkers add to it.
fn stem(name: &str) -> &str {
    let name = name.trim_start_matches(['*', '\u{1}', '.']);
    let name = name.split(['.', '@']).next().unwrap_or(name);
    let prefixes = ["__builtin_", "__wrap_", "__real_", "__GI_"];
    let bare = prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    bare.unwrap_or(name).trim_start_matches('_')
}
