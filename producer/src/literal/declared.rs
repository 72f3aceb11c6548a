//! Reads what only a proposal gives a model: values in forms of its own, and the tables of its sections.

use opdwarf_vocabulary::{Form, Language};
use opdwarf_yaml::{Node, Value as Yaml};

use super::{Interpreter, is_on, units};
use crate::dwarf::{DeclaredTable, Value};
use crate::model;

impl Interpreter<'_, '_, '_> {
    /// Reads a value in a form that is like no standard one: its operands, or a list of raw data.
    pub(super) fn opaque_value(&mut self, form: &Form, key: &str, node: &Node) -> Option<Value> {
        Some(Value::Opaque(match node.value {
            Yaml::List(_) => self.instructions(node, key, Language::Data),
            _ if form.layout.operands.is_empty() && self.decoder.boolean(node) == Some(true) => {
                Vec::new()
            }
            _ => vec![self.operands_alone(&form.layout, node, key)?],
        }))
    }

    /// Reads a section's `tables`.
    pub(super) fn declared_tables(&mut self, stated: &model::Section) -> Vec<DeclaredTable> {
        let Some(((tables, span), name)) = stated.tables.spanned().zip(stated.name.get()) else {
            return Vec::new();
        };
        let Some(section) = self.vocabulary.declared().section(&name.0) else {
            let message = format!(
                "`tables` is for a section that a proposal declares, and none declares `{}`",
                name.0
            );
            self.mistake(span, message)
                .help("add the proposal to `proposals`, or write the contents as `data`");
            return Vec::new();
        };
        let read = |table: &model::SectionTable| {
            if section.header.is_none() {
                let keys = [
                    ("header", table.header.span()),
                    ("dwarf64", table.dwarf64.span()),
                ];
                self.refuse(&keys, "is for a section whose proposal gives it a `header`");
            }
            let entries = table
                .entries
                .get()
                .map(|node| self.instructions(node, "entries", section.language));
            DeclaredTable {
                label: self.label(&table.label, "table"),
                format: units::format(is_on(&table.dwarf64)),
                fields: section.header.clone(),
                header: self.header(&table.header),
                entries: entries.unwrap_or_default(),
            }
        };
        tables.iter().map(read).collect()
    }
}
