//! Parses a mangled name into a `Tree`. Each method is named for the production that it reads, and
//! returns `None` if the input does not match.

mod candidates;
mod constraints;
mod encodings;
mod expressions;
mod names;
mod substitutions;
mod templates;
mod types;

use super::dialect::Dialect;
use super::tree::{List, Node, NodeId, Tree};
use crate::budget::Budget;
use candidates::Candidate;

/// What a reading has shown about the name's dialect.
#[derive(Clone, Copy, Default)]
pub struct Observations {
    /// Another dialect in use today might read the name differently.
    pub depends_on_dialect: bool,
    /// The reading is not valid C++, so the substitutions were probably numbered in the wrong dialect.
    pub is_implausible: bool,
    /// An argument pack was opened with `I`, which only old versions of GCC's ABI do.
    pub has_old_pack: bool,
}

pub struct Parser<'a> {
    pub tree: Tree<'a>,
    pub observed: Observations,
    rest: &'a str,
    dialect: Dialect,
    budget: Budget,
    candidates: Vec<Candidate>,
    /// The items of the lists that are being read, innermost last.
    open_items: Vec<NodeId>,
    /// Whether template arguments here may be those of a conversion operator, whose type is being read.
    in_conversion: bool,
    in_constraint: bool,
    /// The templates among the components of the current function's name, outermost first.
    enclosing_templates: Vec<NodeId>,
    has_module: bool,
}

impl<'a> Parser<'a> {
    pub fn new(mangled: &'a str, dialect: Dialect) -> Self {
        let capacity = (mangled.len() / 2).min(1024);
        Self {
            tree: Tree::with_capacity(capacity),
            observed: Observations::default(),
            rest: mangled,
            dialect,
            budget: Budget::new(mangled.len()),
            candidates: Vec::with_capacity(capacity),
            open_items: Vec::with_capacity(16),
            in_conversion: false,
            in_constraint: false,
            enclosing_templates: Vec::new(),
            has_module: false,
        }
    }

    fn dialect(&mut self) -> Dialect {
        self.observed.depends_on_dialect = true;
        self.dialect
    }

    fn ahead(&self) -> &'a [u8] {
        self.rest.as_bytes()
    }

    fn peek(&self) -> Option<u8> {
        self.ahead().first().copied()
    }

    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        Some(taken)
    }

    fn take_while(&mut self, accepts: impl Fn(&u8) -> bool) -> Option<&'a str> {
        self.take(self.ahead().iter().take_while(|byte| accepts(byte)).count())
    }

    /// Skips the text if it comes next.
    #[inline]
    fn eat(&mut self, text: &str) -> bool {
        let rest = self.rest.strip_prefix(text);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    #[inline]
    fn expect(&mut self, text: &str) -> Option<()> {
        self.eat(text).then_some(())
    }

    /// A non-negative `<number>`.
    fn number(&mut self) -> Option<u32> {
        self.take_while(u8::is_ascii_digit)?.parse().ok()
    }

    /// `[<number>] _`, where `_` is 0 and `0_` is 1.
    fn index(&mut self) -> Option<u32> {
        if self.eat("_") {
            return Some(0);
        }
        let number = self.number()?;
        self.expect("_")?;
        number.checked_add(1)
    }

    /// The same as `index`, but counted from 1.
    fn ordinal(&mut self) -> Option<u32> {
        self.index()?.checked_add(1)
    }

    fn add(&mut self, node: Node<'a>) -> Option<NodeId> {
        self.tree.add(node)
    }

    fn surrounded(
        &mut self,
        before: &'static str,
        inner: impl FnOnce(&mut Self) -> Option<NodeId>,
        after: &'static str,
    ) -> Option<NodeId> {
        let inner = inner(self)?;
        self.add(Node::Surrounded(before, inner, after))
    }

    fn joined(&mut self, parts: &[NodeId], separator: &'static str) -> Option<NodeId> {
        let parts = self.tree.add_list(parts)?;
        self.add(Node::Joined(parts, separator))
    }

    /// Reads a production one level deeper. Every cycle of productions passes through here.
    fn nested<T>(&mut self, production: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.budget.enter()?;
        let result = production(self);
        self.budget.leave();
        result
    }

    /// Reads the production if `introducer` comes next.
    fn optional(
        &mut self,
        introducer: &str,
        production: impl FnOnce(&mut Self) -> Option<NodeId>,
    ) -> Option<Option<NodeId>> {
        if self.eat(introducer) {
            production(self).map(Some)
        } else {
            Some(None)
        }
    }

    fn list_while(
        &mut self,
        continues: impl Fn(&mut Self) -> bool,
        item: impl Fn(&mut Self) -> Option<NodeId>,
    ) -> Option<List> {
        let start = self.open_items.len();
        while continues(self) {
            let item = item(self)?;
            self.open_items.push(item);
        }
        let list = self.tree.add_list(&self.open_items[start..]);
        self.open_items.truncate(start);
        list
    }

    /// `<item>* E`
    fn list(&mut self, item: impl Fn(&mut Self) -> Option<NodeId>) -> Option<List> {
        self.list_while(|parser| !parser.eat("E"), item)
    }

    /// `<item>* E`, to be printed with commas.
    fn comma_list(&mut self, item: impl Fn(&mut Self) -> Option<NodeId>) -> Option<NodeId> {
        let items = self.list(item)?;
        self.add(Node::Joined(items, ", "))
    }
}
