use gimli::{DW_TAG_inlined_subroutine, DW_TAG_lexical_block, DwAt, DwTag};
use opdwarf_reader::internal::{
    DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Version,
};

use crate::context::Context;
use crate::excerpt::attribute_name;
use crate::finding::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "vliw-attribute-misused",
    severity: Severity::Error,
    summary: "An attribute of the op-mask extension is on the wrong kind of DIE, or has the \
        wrong class.",
    why: "Readers ignore it there, so the slots that it was meant to assign go to another \
        owner.",
    details: "`DW_AT_VLIW_op_masks` belongs on an inlined subroutine or a lexical block. \
        `DW_AT_VLIW_entry_op` is a constant on an inlined subroutine. `DW_AT_VLIW_version` \
        is a constant on the unit's own DIE.",
    reference: "the attributes of the op-mask proposal",
    check: Some(check),
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    const PLACES: [(&[DwAt], &[DwTag]); 3] = [
        (
            &[DW_AT_VLIW_op_masks],
            &[DW_TAG_inlined_subroutine, DW_TAG_lexical_block],
        ),
        (&[DW_AT_VLIW_entry_op], &[DW_TAG_inlined_subroutine]),
        (&[DW_AT_VLIW_version], &[]),
    ];
    let root = context.unit.root();
    if context.unit.vliw_version == Version::Unknown(None) {
        let message = "DW_AT_VLIW_version is not a constant".to_owned();
        report.die(root.offset, None, message).underline(
            root,
            &[DW_AT_VLIW_version],
            "must be the constant 1",
        );
    }
    if !context.unit.has_op_masks() {
        return;
    }
    let below = context.with_vliw_attributes.iter().copied();
    for (offset, scope) in below.chain([(root.offset, None)]) {
        let die = context.unit.die(offset);
        let Ok(entry) = die.entry() else {
            continue;
        };

        for (names, tags) in PLACES {
            let Some(attribute) = entry.attr(names[0]) else {
                continue;
            };
            let is_units_own = names[0] == DW_AT_VLIW_version && offset == root.offset;
            let fault = if !tags.contains(&entry.tag()) && !is_units_own {
                format!("does not belong on {}", entry.tag())
            } else if names[0] == DW_AT_VLIW_entry_op && attribute.udata_value().is_none() {
                "is not an unsigned constant".to_owned()
            } else {
                continue;
            };
            let message = format!("{} {fault}", attribute_name(names[0], context.unit));
            report
                .die(die.offset, scope, message)
                .underline(die, names, fault);
        }
    }
}
