//! Drops the findings that rest on the built-in meaning of a code which a proposal has taken over.

use gimli::UnitOffset;

use crate::context::Context;
use crate::finding::{Evidence, Finding};
use crate::rules::{proposals, strings};

/// Removes each built-in rule's finding that underlines such an attribute, or shows a DIE with such a tag.
/// What is said of a string holds whatever its attribute means.
pub fn prune(context: &Context<'_, '_>, findings: &mut Vec<Finding>) {
    let declared = context.file.vocabulary.declared();
    let has_other_tag = |offset: UnitOffset| {
        let tag = context
            .tree
            .at(offset)
            .and_then(|die| declared.tags.get(&die.tag().0));
        tag.is_some_and(|tag| tag.takes_over)
    };
    let is_other_attribute = |name: &gimli::DwAt| {
        let attribute = declared.attributes.get(&name.0);
        attribute.is_some_and(|attribute| attribute.takes_over) && context.names.is_in_force(*name)
    };
    let rests_on_old_meaning = |evidence: &Evidence| match evidence {
        Evidence::Die {
            is_supplementary: false,
            unit,
            offset,
            mark,
        } if *unit == context.unit.index => {
            has_other_tag(*offset)
                || mark
                    .as_ref()
                    .is_some_and(|(names, _)| names.iter().any(is_other_attribute))
        }
        _ => false,
    };
    findings.retain(|finding| {
        [proposals::GROUP.name, strings::GROUP.name].contains(&finding.rule.group().name())
            || !finding.evidence.iter().any(rests_on_old_meaning)
    });
}
