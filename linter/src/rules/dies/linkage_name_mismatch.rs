use gimli::constants::*;
use opdwarf_dwarf::meaning::ScopeKind;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "linkage-name-mismatch",
    severity: Severity::Note,
    summary: "A function's linkage name is not that of the symbol at its address.",
    why: "Tools that go from a symbol to its DIE by name, or back, find nothing or another \
        function.",
    details: "A symbol may have a suffix, such as `.isra.0`. A copy that takes its name from an \
        abstract origin is skipped, and so is an address with no symbol. `DW_AT_external` is \
        not compared with the symbol's binding, since linkers change that.",
    reference: "DWARF 5 §2.22",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    /// How many of the symbols at one address are compared with the linkage name plus a suffix.
    const MAX_ALIASES: usize = 64;
    for (id, _) in context
        .live_scopes()
        .filter(|(_, scope)| scope.kind == ScopeKind::Subprogram)
    {
        let die = context.tree.of_scope(id);
        let mut own = [Some(*die), context.target(*die, DW_AT_specification)]
            .into_iter()
            .flatten();
        let name = own.find_map(|entry| {
            entry
                .string(DW_AT_linkage_name)
                .or_else(|| entry.string(DW_AT_MIPS_linkage_name))
        });
        let (Some(name), Some(code)) = (
            name.map(String::from_utf8_lossy),
            context.scopes.code(id).next(),
        ) else {
            continue;
        };
        let symbols = context.units.symbols();
        let at_entry = symbols.within(code.start..=code.start);
        if let Some(other) = at_entry.last().filter(|symbol| symbol.size > 0)
            && !at_entry.iter().take(MAX_ALIASES).any(|symbol| {
                symbol
                    .name
                    .strip_prefix(&*name)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
            && !symbols.named(&name).iter().any(|symbol| {
                context
                    .scopes
                    .code(id)
                    .any(|code| code.start == symbol.address)
            })
        {
            let message = format!(
                "the linkage name is `{name}`, and the symbol at {} is `{}`",
                context.address(code.start),
                other.name
            );
            report.scope(id, message).underline(
                die.die(),
                &[
                    DW_AT_linkage_name,
                    DW_AT_MIPS_linkage_name,
                    DW_AT_specification,
                ],
                "not the symbol's name",
            );
        }
    }
}
