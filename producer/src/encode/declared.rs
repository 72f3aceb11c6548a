//! The header fields and the sections that proposals declare.

use gimli::Encoding;
use opdwarf_vocabulary::HeaderField;

use super::header::Fields;
use super::{Context, Encoder};
use crate::dwarf::RawContents;

impl Fields<'_> {
    /// Writes a proposal's fields. One that the model does not give has the value that the proposal
    /// fixes, or else is 0. As in the standard's tables, `address_size` is derived.
    pub(super) fn declared(&mut self, fields: &[HeaderField], context: &Context) {
        for field in fields {
            let derived = match field.name {
                "address_size" => context.encoding.address_size.into(),
                _ => 0,
            };
            self.write(
                field.name,
                field.value.unwrap_or(derived),
                context.shape_of(field.kind),
            );
        }
    }
}

impl Encoder<'_> {
    pub(super) fn declared_tables(&mut self, contents: &RawContents) {
        for table in &contents.tables {
            let context = Context::outside_units(Encoding {
                address_size: self.object.machine.address_size,
                format: table.format,
                version: 5,
            });
            let mut out = self.object.fragment();
            out.label(table.label);
            let length = table.fields.is_some().then_some("unit_length");
            let mut fields = Fields::new(&table.header, out, length, table.format, self.object);
            fields.declared(table.fields.as_deref().unwrap_or_default(), &context);
            self.instructions(&mut fields.out, &table.entries, &context);
            let out = fields.finish(self.mistakes);
            let name = self.object.sections[contents.section].name.clone();
            self.add_to(&name, out);
        }
    }
}
