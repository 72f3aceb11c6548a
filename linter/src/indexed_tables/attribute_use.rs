//! An attribute that leads into a table, kept to be reported later.

use gimli::{DwAt, DwForm};
use opdwarf_dwarf::tables::value::Value;

use crate::context::Context;
use crate::finding::Finding;
use crate::report::Report;
use crate::tree::Node;

/// One attribute of one DIE, with the offset or index that it holds or leads to.
#[derive(Clone, Copy)]
pub struct AttributeUse {
    die: u32,
    pub name: DwAt,
    pub form: DwForm,
    pub number: u64,
}

impl AttributeUse {
    pub fn new(die: Node<'_, '_>, value: &Value<'_>) -> Self {
        Self {
            die: die.id,
            name: value.name,
            form: value.form,
            number: value.number,
        }
    }

    /// Reports a fault at the attribute. `predicate` follows the attribute's name in the message.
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
