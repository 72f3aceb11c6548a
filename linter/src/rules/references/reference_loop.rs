use foldhash::HashMap;
use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_dwarf::meaning::Entry;
use opdwarf_dwarf::tables::value::Value;

use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "reference-loop",
    severity: Severity::Error,
    summary: "A chain of origins, specifications, typedefs, qualifiers or imports comes back to its \
        start.",
    why: "A consumer that follows it to its end hangs, or overflows its stack.",
    details: "A type may contain a pointer to itself, so pointers end a chain. Among imports, \
        the rule finds only a DIE that imports itself or its own unit. A loop is reported once, at its first DIE, \
        and one of more than 256 DIEs is not found.",
    reference: "DWARF 5 §2.13.2, §3.2.5, §3.3.8.2 and §5.3",
};

const MAX_LENGTH: usize = 256;

/// Whether consumers follow this attribute of this tag until the chain ends.
fn is_link(tag: DwTag, name: DwAt) -> bool {
    match name {
        DW_AT_type => matches!(
            tag,
            DW_TAG_typedef
                | DW_TAG_const_type
                | DW_TAG_volatile_type
                | DW_TAG_restrict_type
                | DW_TAG_atomic_type
                | DW_TAG_immutable_type
                | DW_TAG_packed_type
                | DW_TAG_shared_type
                | DW_TAG_array_type
        ),
        _ => matches!(
            name,
            DW_AT_abstract_origin | DW_AT_specification | DW_AT_import
        ),
    }
}

/// An order on DIEs, by which one DIE of a loop is its first.
fn key(entry: Entry<'_, '_>) -> (bool, usize, UnitOffset) {
    (
        entry.unit.is_supplementary(),
        entry.unit.index,
        entry.offset,
    )
}

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let values = context.values();
    // Many copies have one origin, and a copy is in a loop only if that origin is.
    let mut is_in_loop = HashMap::default();
    let mut leads_back = |origin: u64| {
        *is_in_loop.entry(origin).or_insert_with(|| {
            let first = context.in_unit(origin).entry();
            let chain =
                std::iter::successors(first, |&entry| context.origin(entry)).take(MAX_LENGTH + 1);
            chain
                .skip(1)
                .any(|entry| first.is_some_and(|first| key(entry) == key(first)))
        })
    };
    for column in values.columns(|name, _| {
        matches!(
            name,
            DW_AT_type | DW_AT_abstract_origin | DW_AT_specification | DW_AT_import
        )
    }) {
        if !is_link(column.tag, column.name) {
            continue;
        }
        // A loop is reported at its first DIE, whose link leads to a later DIE that has a link too.
        let targets = values.targets(column);
        let may_loop = match (targets, column.name) {
            (Some(targets), DW_AT_type) => targets.tags().any(|target| is_link(target, DW_AT_type)),
            (Some(targets), DW_AT_abstract_origin | DW_AT_specification) => {
                targets.has_later_with_origin
            }
            _ => true,
        };
        if !may_loop {
            continue;
        }
        values.each_number(column, |id, target| {
            let is_fine = targets.is_some()
                && match column.name {
                    DW_AT_import => false,
                    DW_AT_type
                        if !values
                            .tag_at(target)
                            .is_some_and(|tag| is_link(tag, DW_AT_type)) =>
                    {
                        true
                    }
                    DW_AT_abstract_origin => !leads_back(target),
                    _ => target < context.tree.node(id).offset.0 as u64,
                };
            if !is_fine && let Some((die, value)) = values.value(column, id) {
                follow_chain(context, report, die, value);
            }
        });
    }
}

fn follow_chain<'a>(
    context: &Context<'_, 'a>,
    report: &mut Report<'_, 'a>,
    die: Node<'_, 'a>,
    value: Value<'a>,
) {
    // A loop is reported at its first DIE, so a chain is abandoned when it reaches an earlier
    // DIE. Most chains do so at their first link.
    let later = |entry: &Entry<'_, '_>| key(*entry) >= key(*die);
    let first = context.follow(*die, value).entry();
    let next = |&entry: &Entry<'_, 'a>| {
        match value.name {
            DW_AT_abstract_origin | DW_AT_specification => context.origin(entry),
            name if is_link(entry.tag(), name) => context.target(entry, name),
            _ => None,
        }
        .filter(later)
    };
    let imports_own_unit = value.name == DW_AT_import
        && first
            .and_then(|entry| context.node(entry))
            .is_some_and(|node| node.id == 0);
    let mut chain = std::iter::successors(first.filter(later), next).take(MAX_LENGTH);
    let back = match chain.position(|entry| key(entry) == key(*die)) {
        Some(0) => "refers to that DIE itself".to_owned(),
        Some(others) => format!("leads back to it after {} steps", others + 1),
        None if imports_own_unit => "refers to its own unit".to_owned(),
        None => return,
    };
    report.attribute(
        die,
        value.name,
        format!("{} of {} {back}", value.name, context.mention(*die)),
        "a loop",
    );
}
