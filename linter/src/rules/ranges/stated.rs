//! Every address range that a unit's DIEs state, whether as a pair of attributes or in a list.

use gimli::DwAt;

use crate::context::Context;
use crate::coverage::AddressPairs;
use crate::finding::Finding;
use crate::lists::{List, Lists};
use crate::report::Report;
use crate::tree::Node;

/// One address range, with the DIE that states it.
pub struct StatedRange<'c, 'a> {
    pub die: Node<'c, 'a>,
    /// The list and the offset of the entry. None for `DW_AT_low_pc` and `DW_AT_high_pc`.
    pub entry: Option<(&'c List, usize)>,
    pub begin: u64,
    pub end: u64,
}

impl<'a> StatedRange<'_, 'a> {
    /// The range as the subject of a message.
    pub fn text(&self, context: &Context<'_, 'a>) -> String {
        let kind = if self.entry.is_some_and(|(list, _)| list.has_locations()) {
            "location's range"
        } else {
            "range"
        };
        format!(
            "the {kind} {} of {}",
            text(context, self.begin, self.end),
            context.mention(*self.die)
        )
    }

    /// Adds a finding at the list's entry, or else at this attribute of the DIE.
    pub fn report<'r>(
        &self,
        context: &Context<'_, 'a>,
        report: &'r mut Report<'_, 'a>,
        message: String,
        attribute: DwAt,
    ) -> &'r mut Finding {
        match self.entry {
            Some((list, offset)) => list.report(context, report, offset, message),
            None => report.attribute(
                self.die,
                attribute,
                message,
                text(context, self.begin, self.end),
            ),
        }
    }
}

/// A half-open range of addresses, as messages show it.
pub fn text(context: &Context<'_, '_>, begin: u64, end: u64) -> String {
    format!("[{}, {})", context.address(begin), context.address(end))
}

/// Each faulty pair of `DW_AT_low_pc` and `DW_AT_high_pc`, and the first faulty entry of each list that
/// `wanted` accepts. Code that the linker dropped is skipped.
pub fn faulty<'c, 'a>(
    context: &'c Context<'_, 'a>,
    lists: &'c Lists,
    wanted: impl Fn(&List) -> bool,
    is_faulty: impl Fn(u64, u64) -> bool,
) -> Vec<StatedRange<'c, 'a>> {
    let mut found = Vec::new();
    for &(id, begin, end) in &context.analysis::<AddressPairs>().list {
        if is_faulty(begin, end) {
            let die = context.tree.node(id);
            found.push(StatedRange {
                die,
                entry: None,
                begin,
                end,
            });
        }
    }
    for list in lists.lists.iter().filter(|list| wanted(list)) {
        let mut entries = lists.entries(list).iter();
        let faulty = entries.find(|entry| {
            entry
                .addresses()
                .is_some_and(|(begin, end)| is_faulty(begin, end))
        });
        if let Some(entry) = faulty
            && let die = context.tree.node(list.die)
            && !context.is_discarded(die)
        {
            found.push(StatedRange {
                die,
                entry: Some((list, entry.offset)),
                begin: entry.begin,
                end: entry.end,
            });
        }
    }
    found
}
