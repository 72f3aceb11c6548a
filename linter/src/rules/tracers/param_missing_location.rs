use opdwarf_dwarf::meaning::{ScopeId, ScopeKind, continues_caller};

use crate::context::Context;
use crate::parameters::{LossReason, LostParameter, LostParameterFinder};
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::self_inlined::SelfInlined;

pub static RULE: Rule = Rule {
    name: "param-missing-location",
    severity: Severity::Note,
    summary: "A parameter has no location or constant at the entry of one copy of its function.",
    why: "SystemTap refuses a probe on the function that reads it, and so does the kernel for perf \
        probe. `dwlint --probe 'FUNCTION NAME'` gives the nearest address that works. In \
        SystemTap, `@defined($NAME)` lets a script go on without it. If the copy is inlined into \
        itself, add `.call` to the probe point, or build with GCC's `-fno-partial-inlining`.",
    details: "Each concrete function and each inlined copy is checked at its `DW_AT_entry_pc`, \
        else at its first address. A parameter counts as lost if its DIE has neither \
        attribute, if its location list leaves the entry out, or if the copy omits it. \
        Unnamed parameters and results are skipped, and so is a function or copy marked \
        `DW_AT_PART_outlined`, which is no entry.\n\n\
        Optimisers drop unused values all the time, so this is a note. In a copy that \
        `inlined-into-itself` reports it is a warning: that copy is no real call, and yet \
        spoils every SystemTap probe on the function (Red Hat bug 1709831). With `--for`, a \
        parameter that the tracer then reads wrongly is reported as a wrong value instead.",
    reference: "DWARF 5 §2.6.2, §2.18 and §4.1",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let mut losses = LostParameterFinder::new(context);
    let self_inlined = &context.analysis::<SelfInlined>().0;
    let functions: Vec<ScopeId> = if report.wants(Severity::Note) {
        let scopes = context
            .live_scopes()
            .filter(|(_, scope)| scope.kind != ScopeKind::Block);
        scopes.map(|(id, _)| id).collect()
    } else {
        self_inlined.keys().copied().collect()
    };
    for id in functions {
        let severity = if self_inlined.contains_key(&id) {
            Severity::Warning
        } else {
            Severity::Note
        };
        if context.declaration(id).is_outlined() {
            continue;
        }
        let Some((entry, lost)) = losses.at_entry(id).filter(|(_, lost)| !lost.is_empty()) else {
            continue;
        };
        let (copy, chain, entry) = (context.die(id), chain(context, id), context.address(entry));
        for LostParameter { name, die, loss } in lost {
            if super::failures::is_reported(context, id, &name) {
                continue;
            }
            let message = format!("`{name}` has no location at {entry}, the entry of {chain}");
            let label = match loss {
                LossReason::Omitted => "the copy above has no DIE for this parameter".to_owned(),
                LossReason::NoLocation => "no location and no constant".to_owned(),
                LossReason::NotAtEntry(None) => format!("nothing at {entry} or after it"),
                LossReason::NotAtEntry(Some(next)) => {
                    format!("nothing from {entry} until {}", context.address(next))
                }
            };
            let faulty = if matches!(loss, LossReason::Omitted) {
                copy
            } else {
                die
            };
            let finding = report.die(faulty.offset, Some(id), message);
            finding
                .mention(copy)
                .underline(die, &[gimli::DW_AT_location], label)
                .severity = severity;
        }
    }
}

/// The copy's chain as `inline-chain` writes one, on a line.
pub fn chain(context: &Context<'_, '_>, id: ScopeId) -> String {
    const MAX_CALLS: usize = 32;
    let mut text = format!("`{}`", context.name(id));
    let (units, unit, scopes) = (context.units, context.unit, &context.scopes);
    let is_call = |&copy: &ScopeId| !continues_caller(units, unit, scopes, copy);
    let calls: Vec<ScopeId> = scopes
        .calls(id)
        .filter(is_call)
        .take(MAX_CALLS + 2)
        .collect();
    for (depth, pair) in calls.windows(2).enumerate() {
        let (copy, caller) = (pair[0], pair[1]);
        if depth == MAX_CALLS {
            return text + " inlined @ ...";
        }
        let call = context.position(copy);
        let file = call.file.as_deref().unwrap_or("??");
        text += &format!(" inlined @ {}[{file}:{}]", context.name(caller), call.line);
    }
    text
}
