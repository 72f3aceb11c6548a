//! Many entries with one fault, which make one finding.

use gimli::DwAt;

use crate::context::Context;
use crate::finding::Finding;
use crate::report::Report;
use crate::tree::{Node, Value};

/// How many there are, and the one that comes first in its section.
#[derive(Clone, Copy)]
pub struct Tally<T> {
    first: Option<(usize, T)>,
    count: usize,
}

impl<T> Default for Tally<T> {
    fn default() -> Self {
        Self {
            first: None,
            count: 0,
        }
    }
}

impl<T> Tally<T> {
    #[cold]
    pub fn add(&mut self, offset: usize, item: T) {
        self.count += 1;
        if self.first.as_ref().is_none_or(|first| offset < first.0) {
            self.first = Some((offset, item));
        }
    }

    pub fn first(&self) -> Option<&(usize, T)> {
        self.first.as_ref()
    }

    /// The end of a message about the first. `many` is a plural noun.
    pub fn in_all(&self, many: &str) -> String {
        match self.count {
            0 | 1 => String::new(),
            count => format!(" (the first of {count} such {many})"),
        }
    }
}

/// One attribute of one DIE, with the offset or index that it holds or leads to.
#[derive(Clone, Copy)]
pub struct Use {
    die: u32,
    name: DwAt,
    pub number: u64,
}

impl Use {
    pub fn new(die: Node<'_, '_>, value: &Value<'_>) -> Self {
        Self {
            die: die.id,
            name: value.name,
            number: value.number,
        }
    }

    /// `predicate` follows the attribute's name in the message.
    pub fn report<'f>(
        &self,
        context: &Context<'_, '_>,
        report: &'f mut Report<'_, '_>,
        predicate: &str,
        label: &str,
    ) -> &'f mut Finding {
        let message = format!("{} {predicate}", context.names.attribute(self.name));
        let die = context.tree.node(self.die);
        report
            .die(die.offset, die.scope(), message)
            .underline(die.die(), vec![self.name], label)
    }
}
