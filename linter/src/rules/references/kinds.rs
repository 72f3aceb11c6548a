//! The check that several rules share: a reference leads to a DIE, but to one of the wrong kind.

use std::collections::HashSet;

use gimli::{DwAt, DwTag};

use crate::context::Context;
use crate::finding::Finding;
use crate::report::Report;
use crate::tree::Node;

/// Reports each wrong target once for a unit. A vendor's tag, or one that `code-reserved` reports, may be anything.
pub fn check<'c, 'a>(
    context: &'c Context<'_, 'a>,
    report: &mut Report<'_, 'a>,
    wanted: impl Fn(DwTag, DwAt) -> bool,
    is_right: impl Fn(Node<'c, 'a>, DwTag) -> bool,
    label: &str,
    finish: impl Fn(&mut Finding, DwTag),
) {
    let mut seen = HashSet::new();
    context.tree.each_value(
        |tag, name, _| wanted(tag, name),
        |die, value| {
            if let Some(target) = context.follow(*die, value).entry()
                && !is_right(die, target.tag())
                && target.tag() < gimli::DW_TAG_lo_user
                && target.tag().static_string().is_some()
                && seen.insert((value.form, value.number))
            {
                let message = format!(
                    "{} of {} refers to a {}",
                    value.name,
                    context.mention(*die),
                    context.mention(target)
                );
                finish(
                    report
                        .attribute(die, value.name, message, label)
                        .mention(target.die()),
                    die.tag(),
                );
            }
        },
    );
}
