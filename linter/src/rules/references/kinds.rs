//! The check that several rules share: a reference leads to a DIE, but to one of the wrong kind.

use std::collections::HashSet;

use gimli::{DwAt, DwTag};
use opdwarf_dwarf::tables::value::Value;

use crate::context::Context;
use crate::finding::Finding;
use crate::report::Report;
use crate::tree::Node;
use crate::tree::columns::Targets;

/// Reports each target that fails `is_right`, once for a unit. A vendor's tag is always accepted as a
/// target, and so is a tag that `code-reserved` reports.
pub fn check<'c, 'a>(
    context: &'c Context<'_, 'a>,
    report: &mut Report<'_, 'a>,
    (names, wanted): (&[DwAt], impl Fn(DwTag, DwAt) -> bool),
    is_right: impl Fn(DwTag, DwTag) -> bool,
    is_excused: impl Fn(Node<'c, 'a>) -> bool,
    label: &str,
    finish: impl Fn(&mut Finding, DwTag),
) {
    let mut wrong = Vec::new();
    context.values().each_suspect(
        |name, _| names.contains(&name),
        |column| {
            let targets = || context.values().targets(column);
            let has_only_right_tags =
                |targets: Targets| targets.tags().all(|target| is_right(column.tag, target));
            wanted(column.tag, column.name) && !targets().is_some_and(has_only_right_tags)
        },
        |die, value| {
            if wanted(die.tag(), value.name)
                && let Some(target) = context.follow(*die, value).entry()
                && !is_right(die.tag(), target.tag())
                && !is_excused(die)
                && target.tag() < gimli::DW_TAG_lo_user
                && target.tag().static_string().is_some()
            {
                wrong.push((die, value));
            }
        },
    );
    let rest = keep_distinct(&mut wrong);
    for (die, value) in wrong {
        if let Some(target) = context.follow(*die, value).entry() {
            let message = format!(
                "{} of {} refers to a {}{rest}",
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
    }
}

/// Keeps the first reference to each target. More than ten targets probably have one cause, and then
/// only the very first reference is kept. Returns the end of the message, which has the count.
pub fn keep_distinct(wrong: &mut Vec<(Node<'_, '_>, Value<'_>)>) -> String {
    const MAX_TARGETS: usize = 10;
    let (count, mut seen) = (wrong.len(), HashSet::new());
    wrong.sort_by_key(|(die, _)| die.id);
    wrong.retain(|(_, value)| seen.insert((value.form, value.number)));
    if wrong.len() <= MAX_TARGETS {
        return String::new();
    }
    wrong.truncate(1);
    format!(" (the first of {count} such faults in this unit)")
}
