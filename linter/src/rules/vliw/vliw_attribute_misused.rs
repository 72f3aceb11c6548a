use gimli::{DW_TAG_inlined_subroutine, DW_TAG_lexical_block, DwAt, DwTag, UnitOffset};
use opdwarf_dwarf::meaning::{
    DW_AT_VLIW_entry_op, DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Entry, Version,
};

use crate::context::Context;
use crate::report::Report;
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
};

/// Each attribute with the tags that may have it, apart from the unit's own DIE.
const PLACES: [(DwAt, &[DwTag]); 3] = [
    (
        DW_AT_VLIW_op_masks,
        &[DW_TAG_inlined_subroutine, DW_TAG_lexical_block],
    ),
    (DW_AT_VLIW_entry_op, &[DW_TAG_inlined_subroutine]),
    (DW_AT_VLIW_version, &[]),
];

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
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
        let Some(entry) = die.entry() else {
            continue;
        };
        for (name, _) in PLACES {
            if let Some(fault) = fault(context, entry, name) {
                let message = format!("{} {fault}", context.names.attribute(name));
                report
                    .die(offset, scope, message)
                    .underline(die, vec![name], fault);
            }
        }
    }
}

/// What is wrong with this attribute of a DIE, as the end of a message.
fn fault(context: &Context<'_, '_>, entry: Entry<'_, '_>, name: DwAt) -> Option<String> {
    let (_, tags) = PLACES.iter().find(|place| place.0 == name)?;
    let attribute = entry.value(name)?;
    let is_units_own = name == DW_AT_VLIW_version && entry.offset == context.unit.root().offset;
    if !tags.contains(&entry.tag()) && !is_units_own {
        Some(format!(
            "does not belong on {}",
            context.names.tag(entry.tag())
        ))
    } else {
        (name == DW_AT_VLIW_entry_op && attribute.unsigned().is_none())
            .then(|| "is not an unsigned constant".to_owned())
    }
}

/// Whether this rule has a finding for one attribute of a DIE.
pub fn reports(context: &Context<'_, '_>, offset: UnitOffset, name: DwAt) -> bool {
    match context.unit.vliw_version {
        Version::Unknown(None) => {
            name == DW_AT_VLIW_version && offset == context.unit.root().offset
        }
        Version::One => (context.unit.die(offset).entry())
            .is_some_and(|entry| fault(context, entry, name).is_some()),
        Version::Absent | Version::Unknown(Some(_)) => false,
    }
}
