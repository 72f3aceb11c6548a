//! Walks the locations of a unit's variables and parameters, with the calls that each of them spans.

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::ScopeId;
use opdwarf_machine::outline::{ControlTransfer, Outline};

use super::callees::calls_within;
use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::Context;
use crate::coverage::Coverage;
use crate::finding::Finding;
use crate::lists::{List, ListEntry, Lists};
use crate::report::Report;
use crate::rules::ranges::stated;
use crate::tree::Node;
use crate::tree::columns::Column;

/// One location description of a variable or parameter in a subprogram.
pub struct Location<'c, 'a> {
    pub die: Node<'c, 'a>,
    pub subprogram: ScopeId,
    pub expression: Slice<'a>,
    /// The list entry that holds it. None if it is valid in the variable's whole scope.
    pub entry: Option<(&'c List, &'c ListEntry)>,
    /// Where it holds. Entries that follow without a gap, and have the same expression, count as one.
    addresses: Range<u64>,
    /// The addresses of the variable's scope.
    scope: &'c [Range<u64>],
}

impl<'a> Location<'_, 'a> {
    /// The first result of `judge` for the calls that the location and its scope cover, along with
    /// their return addresses.
    pub fn find_call<T>(
        &self,
        context: &Context<'_, 'a>,
        code: ProgramCode<'_, 'a>,
        outlines: &Outlines,
        mut judge: impl FnMut(&Outline, &ControlTransfer) -> Option<T>,
    ) -> Option<T> {
        let Range { start, end } = self.addresses;
        let later = &self.scope[self.scope.partition_point(|range| range.end <= start)..];
        later
            .iter()
            .take_while(|range| range.start < end)
            .find_map(|range| {
                let range = range.start.max(start)..range.end.min(end);
                let outline = outlines.at(context, range.start)?;
                calls_within(code, &outline, range).find_map(|call| judge(&outline, call))
            })
    }

    /// Adds a finding at the list's entry, or else at the variable's `DW_AT_location`.
    pub fn report<'r>(
        &self,
        context: &Context<'_, 'a>,
        report: &'r mut Report<'_, 'a>,
        message: String,
    ) -> &'r mut Finding {
        match self.entry {
            Some((list, entry)) => list.report(context, report, entry.offset, message),
            None => report.attribute(
                self.die,
                DW_AT_location,
                message,
                "holds in the whole scope",
            ),
        }
    }

    /// The addresses at which it holds, as words for a message.
    pub fn extent(&self, context: &Context<'_, 'a>) -> String {
        match self.entry {
            Some(_) => format!(
                "over {}",
                stated::text(context, self.addresses.start, self.addresses.end)
            ),
            None => "over its whole scope".to_owned(),
        }
    }
}

/// Calls `visit` with each location whose expression `select` gives a value for. Once `visit` returns
/// true for an entry, the rest of that list is skipped.
#[inline]
pub fn each_location<'a, T>(
    context: &Context<'_, 'a>,
    select: impl Fn(Slice<'a>) -> Option<T>,
    mut visit: impl FnMut(&Location<'_, 'a>, T) -> bool,
) {
    let (lists, coverage) = (context.analysis::<Lists>(), context.analysis::<Coverage>());
    for list in &lists.lists {
        if list.attribute != DW_AT_location || list.flaw.is_some() {
            continue;
        }
        let (section, mut known_place) = (context.unit.section(list.section), None);
        let mut rest = lists.entries(list);
        while let [entry, later @ ..] = rest {
            rest = later;
            let expression = section.range(entry.expression.clone());
            let Some(selected) = select(expression) else {
                continue;
            };
            let mut addresses = entry.begin..entry.end;
            while let [next, later @ ..] = rest
                && next.begin == addresses.end
                && next.addresses().is_some()
                && expression
                    .iter()
                    .eq(&section.slice()[next.expression.clone()])
            {
                (addresses.end, rest) = (next.end, later);
            }
            if entry.addresses().is_none() || addresses.is_empty() {
                continue;
            }
            let die = context.tree.node(list.die);
            let Some((subprogram, scope)) =
                *known_place.get_or_insert_with(|| place(context, &coverage, die))
            else {
                break;
            };
            let entry = Some((list, entry));
            if !is_variable(die.tag())
                || visit(
                    &Location {
                        die,
                        subprogram,
                        expression,
                        entry,
                        addresses,
                        scope,
                    },
                    selected,
                )
            {
                break;
            }
        }
    }
    each_single_location(context, select, |location, selected| {
        visit(location, selected);
    });
}

/// Like [`each_location`], without the location lists.
#[inline]
pub fn each_single_location<'a, T>(
    context: &Context<'_, 'a>,
    select: impl Fn(Slice<'a>) -> Option<T>,
    mut visit: impl FnMut(&Location<'_, 'a>, T),
) {
    let coverage = context.analysis::<Coverage>();
    let is_single = |name: DwAt, form: DwForm| {
        name == DW_AT_location && matches!(form, DW_FORM_exprloc | DW_FORM_block1)
    };
    let is_of_variable = |column: &Column| is_variable(column.tag);
    context
        .values()
        .each_suspect(is_single, is_of_variable, |die, value| {
            if let Some(bytes) = value.expression()
                && let expression = Slice::new(bytes, context.units.endian())
                && let Some(selected) = select(expression)
                && let Some((subprogram, scope)) = place(context, &coverage, die)
            {
                visit(
                    &Location {
                        die,
                        subprogram,
                        expression,
                        entry: None,
                        addresses: 0..u64::MAX,
                        scope,
                    },
                    selected,
                );
            }
        });
}

fn is_variable(tag: DwTag) -> bool {
    matches!(tag, DW_TAG_variable | DW_TAG_formal_parameter)
}

/// A variable's subprogram, and the addresses of its scope.
fn place<'c>(
    context: &Context<'_, '_>,
    coverage: &'c Coverage,
    die: Node<'_, '_>,
) -> Option<(ScopeId, &'c [Range<u64>])> {
    let mut id = die.scope()?;
    // A lexical block without addresses covers those of the scope around it.
    let has_addresses = |id| {
        [DW_AT_low_pc, DW_AT_ranges]
            .iter()
            .any(|&name| context.tree.of_scope(id).has(name))
    };
    while !has_addresses(id) {
        id = context.scopes.list[id].enclosing()?;
    }
    Some((coverage.subprogram(die)?, coverage.scope(id)?.ranges))
}
