use gimli::SectionId;
use gimli::constants::*;
use opdwarf_vocabulary::Set;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "code-reserved",
    severity: Severity::Warning,
    summary: "A tag or attribute has a code that neither the standard nor a vendor may use.",
    why: "gdb skips it, so what it says is lost.",
    details: "Vendors have tags from 0x4080 and attributes from 0x2000 to 0x3fff, and those are never \
        reported. Other codes are kept for later versions of DWARF, which is why this is no \
        error. Each code is reported once.",
    reference: "DWARF 5 §7.1, §7.5.3 and §7.5.4",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let [tags, attributes] =
        [Set::Tag, Set::Attribute].map(|set| context.file.vocabulary.names(set));
    let is_reserved = |name: DwAt| {
        name.static_string().is_none()
            && !(DW_AT_lo_user..=DW_AT_hi_user).contains(&name)
            && attributes.name(name.0).is_none()
    };
    let has_reserved_attribute = context.values().has(|name, _| is_reserved(name));
    for die in context.tree.firsts() {
        let tag = die.tag();
        if tag < DW_TAG_lo_user && tag.static_string().is_none() && tags.name(tag.0).is_none() {
            let message = format!(
                "the tag {:#x} is not defined, and is not in the vendors' range",
                tag.0
            );
            report
                .node(die, message, "unknown")
                .caused_by(SectionId::DebugAbbrev, 0, tag.0.into());
        }
        if !has_reserved_attribute {
            continue;
        }
        for name in die.abbreviation.attributes.iter().map(|spec| spec.name) {
            if is_reserved(name) {
                let message = format!(
                    "the attribute {:#x} is not defined, and is not in the vendors' range",
                    name.0
                );
                report.attribute(die, name, message, "unknown").caused_by(
                    SectionId::DebugAbbrev,
                    1,
                    name.0.into(),
                );
            }
        }
    }
}
