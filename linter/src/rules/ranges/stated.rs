//! Every address range that a unit's DIEs state, whether as a pair of attributes or in a list.

use gimli::DwAt;

use crate::context::Context;
use crate::coverage::AddressPairs;
use crate::finding::Finding;
use crate::lists::{List, Lists};
use crate::report::Report;
use crate::tree::Node;

pub struct Stated<'c, 'a> {
    pub die: Node<'c, 'a>,
    /// The list, and the offset of the entry.
    pub entry: Option<(&'c List, usize)>,
    pub begin: u64,
    pub end: u64,
}

impl<'a> Stated<'_, 'a> {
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

pub fn text(context: &Context<'_, '_>, begin: u64, end: u64) -> String {
    format!("[{}, {})", context.address(begin), context.address(end))
}

/// Of each pair and each list that `wanted` takes, the first faulty range. Dropped code is left out.
pub fn faulty<'c, 'a>(
    context: &'c Context<'_, 'a>,
    lists: &'c Lists,
    wanted: impl Fn(&List) -> bool,
    is_faulty: impl Fn(u64, u64) -> bool,
) -> Vec<Stated<'c, 'a>> {
    let mut found = Vec::new();
    for &(id, begin, end) in &context.analysis::<AddressPairs>().list {
        if is_faulty(begin, end) {
            let die = context.tree.node(id);
            found.push(Stated {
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
            found.push(Stated {
                die,
                entry: Some((list, entry.offset)),
                begin: entry.begin,
                end: entry.end,
            });
        }
    }
    found
}
