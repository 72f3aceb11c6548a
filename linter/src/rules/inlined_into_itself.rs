use opdwarf_reader::internal::{ScopeId, ScopeKind};

use crate::context::Context;
use crate::finding::Report;
use crate::parameters::Losses;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "inlined-into-itself",
    severity: Severity::Warning,
    summary: "A function is inlined into itself at the place of its own declaration.",
    why: "SystemTap takes the copy for a second entry, so a probe fires twice or cannot read a \
        parameter.",
    details: "GCC does this when it splits a function in two (`f.part.0`) and then inlines the part \
        back. The copy is the middle of the function, not a call, and backtraces show it as a \
        recursion that never happened. In Red Hat bug 1709831 it kept SystemTap from reading \
        `$task` in `nfs3_commit_done`. perf probe passes over such copies.\n\n\
        Real recursion is told apart by its call position, which is not the declaration's. \
        That fails for a recursive function which one macro defines whole, since all of it has one \
        position. Building with `-fno-partial-inlining` avoids the split.",
    reference: "DWARF 5 §3.3.8.2",
    check: Some(check),
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let mut losses = Losses::new(context);
    for (id, _) in context.live_scopes() {
        let Some(caller) = self_caller(context, id) else {
            continue;
        };
        let mut message = format!("`{}` is inlined into itself", context.name(id));
        let lost = losses
            .at_entry(id)
            .map(|(_, lost)| lost)
            .unwrap_or_default();
        if !lost.is_empty() {
            let names: Vec<String> = lost.iter().map(|lost| format!("`{}`", lost.name)).collect();
            message += &format!(", and the copy has lost {}", names.join(", "));
        }
        let label = "the function that this copy lies in, called at its own declaration";
        report
            .scope(id, message)
            .mention(context.die(caller))
            .underline(context.die(id), &[gimli::DW_AT_abstract_origin], label);
    }
}

/// The scope around `id`, where `id` is a part of it that poses as a call.
pub fn self_caller(context: &Context<'_, '_>, id: ScopeId) -> Option<ScopeId> {
    let scope = &context.scopes.list[id];
    let caller = scope.caller.filter(|_| scope.kind == ScopeKind::Inlined)?;
    let callee = context.declaration(id);
    if !callee.is_same_function(&context.declaration(caller)) {
        return None;
    }
    let (call, declared) = (context.die(id).call_position(), callee.position());
    // Only the column tells a recursive function that is written on one line.
    let is_same_column = call.column == declared.column || call.column == 0 || declared.column == 0;
    let is_same_file = call.file == declared.file || call.file.is_none() || declared.file.is_none();
    (call.line != 0 && call.line == declared.line && is_same_column && is_same_file)
        .then_some(caller)
}
