//! Expands merge keys where they stand.
//!
//! serde-saphyr would put merged keys last, and the order of a DIE's attributes shows in its bytes.

use std::collections::HashMap;

use crate::decode::Decoder;
use crate::tree::{Node, Value};

impl Decoder<'_, '_> {
    pub(crate) fn expand_merges(&mut self, node: &mut Node) {
        let is_merge = |this: &Self, key: &Node| {
            matches!(key.value, Value::Plain) && this.scalar(key) == Some("<<")
        };
        let entries = match &mut node.value {
            Value::List(items) => {
                return items.iter_mut().for_each(|item| self.expand_merges(item));
            }
            Value::Mapping(entries) => entries,
            _ => return,
        };
        entries
            .iter_mut()
            .for_each(|(_, value)| self.expand_merges(value));
        if !entries.iter().any(|(key, _)| is_merge(self, key)) {
            return;
        }

        let mut all: Vec<(Node, Node)> = Vec::new();
        // The index in `all` of each merged key, or None once the mapping itself has given that key.
        let mut places: HashMap<String, Option<usize>> = HashMap::new();
        for (key, value) in std::mem::take(entries) {
            if !is_merge(self, &key) {
                match places
                    .insert(self.scalar(&key).unwrap_or_default().to_owned(), None)
                    .flatten()
                {
                    Some(place) => all[place] = (key, value),
                    None => all.push((key, value)),
                }
                continue;
            }
            for (key, value) in self.merged(value) {
                places
                    .entry(self.scalar(&key).unwrap_or_default().to_owned())
                    .or_insert_with(|| {
                        all.push((key, value));
                        Some(all.len() - 1)
                    });
            }
        }
        *entries = all.into();
    }

    fn merged(&mut self, source: Node) -> Vec<(Node, Node)> {
        match source.value {
            Value::Null => Vec::new(),
            Value::Mapping(entries) => entries.into(),
            Value::List(items) => items
                .into_iter()
                .flat_map(|item| self.merged(item))
                .collect(),
            _ => self
                .expected(&source, "<<", "a mapping, or a list of them")
                .unwrap_or_default(),
        }
    }
}
