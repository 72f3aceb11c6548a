use std::collections::HashMap;

use opdwarf_reader::internal::Masks;

use crate::bundles::sequence_at;
use crate::context::{Context, RANGES};
use crate::finding::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "masked-ranges-unordered",
    severity: Severity::Error,
    summary: "The entries of a range list with op masks do not ascend.",
    why: "A tool that sorts the list keeps the number of entries, so the masks then land on \
        the wrong bundles unnoticed.",
    details: "Entries are compared within one section of a relocatable file, and within one line \
        sequence of a linked file, since a linker may put a function's cold part before \
        its hot part. Empty and discarded entries are passed over.",
    reference: "rule 2 of the op-mask proposal",
    check: Some(check),
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let layout = context.unit.layout();
    for (id, _) in context
        .live_scopes()
        .filter(|(_, scope)| matches!(scope.masks, Masks::Valid { .. }))
    {
        let mut ends: HashMap<Option<u64>, u64> = HashMap::new();
        for range in context
            .scopes
            .entries(id)
            .iter()
            .filter_map(|entry| entry.code())
        {
            let part = match layout.is_relocatable {
                true => layout.code_at(range.start).map(|section| section.address),
                false => sequence_at(context, range.start).map(|rows| rows.range().start),
            };
            if let Some(end) = ends
                .insert(part, range.end)
                .filter(|&end| range.start < end)
            {
                let (start, end) = (context.address(range.start), context.address(end));
                let message = format!(
                    "{} has a range at {start} after one that ends at {end}",
                    context.describe(id)
                );
                report
                    .scope(id, message)
                    .underline(context.die(id), RANGES, "these must ascend");
                break;
            }
        }
    }
}
