use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::Class;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::lists::Lists;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::tree::Node;

pub static RULE: Rule = Rule {
    name: "location-views-mismatch",
    severity: Severity::Warning,
    summary: "A location list's views do not pair up with its entries.",
    why: "readelf pairs them by their order, and so shows wrong views or calls the section \
        corrupt.",
    details: "`DW_AT_GNU_locviews` leads to a pair of numbers for each bounded entry of \
        `DW_AT_location`. Nothing marks their end, so they are counted where they lie just \
        before their list, as GCC has them. They may never lie inside a location list. A `DW_LLE_GNU_view_pair` must come before a bounded \
        entry.",
    reference: "DWARF 5 §2.6.2, and GNU's location views",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let lists = context.analysis::<Lists>();
    for list in &lists.lists {
        if let Some(offset) = list.stray_views {
            list.report(
                context,
                report,
                offset,
                format!(
                    "a view pair of {} has no bounded entry after it",
                    context.mention(*context.tree.node(list.die))
                ),
            );
        }
    }
    // GCC counts them from the table's offsets in a split unit. Either reading is accepted.
    let base = context
        .unit
        .is_split()
        .then_some(context.unit.bases.loclists as u64);
    let (mut views, mut mismatched) = (Vec::new(), FirstFault::default());
    for column in context
        .values()
        .columns(|name, _| name == DW_AT_GNU_locviews)
        .filter(|column| column.name == DW_AT_GNU_locviews)
    {
        context
            .values()
            .each_number(column, |die, start| views.push((start, die)));
    }
    // Where every count is right, it does not matter which view list comes next.
    let is_right = |&(start, die): &(u64, u32)| {
        compare_counts(context, &lists, context.tree.node(die), start..u64::MAX) == Some(Ok(()))
    };
    if base.is_none() && views.iter().all(is_right) {
        return;
    }
    views.sort();
    views.dedup_by_key(|&mut (start, _)| start);
    for (index, &(start, die)) in views.iter().enumerate() {
        let die = context.tree.node(die);
        let next = views.get(index + 1).map_or(u64::MAX, |&(start, _)| start);
        let judge = |base: u64| {
            compare_counts(
                context,
                &lists,
                die,
                start.saturating_add(base)..next.saturating_add(base),
            )
        };
        let best = match base.and_then(judge) {
            Some(Ok(())) => continue,
            Some(Err(cause)) => judge(0).filter(Result::is_ok).or(Some(Err(cause))),
            None => judge(0),
        };
        if let Some(Err(cause)) = best
            && !context.is_discarded(die)
        {
            mismatched.add(die.id, (die, cause));
        }
    }
    if let Some(((die, cause), rest)) = mismatched.into_first() {
        report.attribute(
            die,
            DW_AT_GNU_locviews,
            format!("{} {cause}{rest}", context.mention(*die)),
            "does not match DW_AT_location",
        );
    }
}

/// Compares the number of view pairs with the number of list entries. `views` runs up to the unit's
/// next view list. `None` where the pairs cannot be counted.
fn compare_counts(
    context: &Context<'_, '_>,
    lists: &Lists,
    die: Node<'_, '_>,
    views: Range<u64>,
) -> Option<Result<(), String>> {
    let Some(index) = lists.index_of(die, DW_AT_location) else {
        let is_list = |value: Value<'_>| value.is(Class::Loclist, die.unit.version());
        return (!die.value(DW_AT_location).is_some_and(is_list))
            .then(|| Err("has views, and no location list".to_owned()));
    };
    let list = Some(&lists.lists[index]).filter(|list| list.flaw.is_none())?;
    let section = context.unit.section(list.section);
    let Some(start) = usize::try_from(views.start)
        .ok()
        .filter(|&start| start < section.len())
    else {
        return Some(Err(format!(
            "has its views at {:#x}, past the end of {}",
            views.start,
            list.section.name()
        )));
    };
    let is_adjacent = views.end >= list.start as u64
        && lists.lists[..index]
            .last()
            .is_none_or(|before| before.section != list.section || before.start < start);
    if !is_adjacent || start >= list.start {
        let earlier =
            (lists.lists).partition_point(|other| !other.has_locations() || other.start <= start);
        if let Some(holder) = lists.lists[..earlier]
            .last()
            .filter(|other| other.has_locations() && other.flaw.is_none())
            && (lists.entries(holder).last()).is_some_and(|last| start <= last.expression.end)
        {
            return Some(Err(format!(
                "has its views at {start:#x}, inside the location list at {:#x}",
                holder.start
            )));
        }
        return None;
    }
    // Each LEB128 ends in a byte whose high bit is clear.
    let numbers = section
        .get(start..list.start)?
        .iter()
        .filter(|&&byte| byte < 0x80)
        .count();
    let entries = lists
        .entries(list)
        .iter()
        .filter(|entry| !entry.is_default())
        .count();
    if numbers == 2 * entries {
        return Some(Ok(()));
    }
    Some(Err(format!(
        "has {numbers} view numbers, and the {entries} entries of its location list need {}",
        2 * entries
    )))
}
