use opdwarf_dwarf::meaning::{DW_AT_VIEW_masks, MalformedMasks, Masks};

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "view-masks-malformed",
    severity: Severity::Error,
    summary: "A `DW_AT_VIEW_masks` block does not decode, or is stale.",
    why: "A reader cannot tell which views the DIE owns, so their chains are inexact.",
    details: "The block holds a ULEB128 width from 1 to 32, and then one mask of that many bytes \
        for each bounded range entry, empty and discarded ones too.\n\n\
        It is stale if the numbers differ. A tool that joins ranges or drops empty ones, and \
        copies unknown attributes, causes that. Use the file from before that step.",
    reference: "rules 1 and 6 of the view-mask proposal",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for (&id, claim) in context.view_claims() {
        let entries = context.scopes.entries(id).len();
        let (fault, cause) = match claim.masks {
            // Ranges that cannot be read have their own finding.
            Masks::Stale { masks } if entries > 0 || context.scopes.damage.is_empty() => (
                "are stale",
                format!("masks: {masks}, range entries: {entries}"),
            ),
            // The wrong class is a fault of any proposal's attribute, and is checked as such.
            Masks::Malformed(MalformedMasks::NotABlock) => continue,
            Masks::Malformed(cause) => ("do not decode", cause.to_string()),
            _ => continue,
        };
        let message = format!(
            "the view masks of {} {fault} ({cause})",
            context.describe(id)
        );
        report
            .scope(id, message)
            .underline(context.die(id), &[DW_AT_VIEW_masks], cause);
    }
}
