//! Encodes values and lists that belong to no unit of a model, for [`crate::pieces`].

use std::collections::HashMap;

use gimli::{DwForm, Encoding};
use opdwarf_vocabulary::{Language, Vocabulary};
use opdwarf_yaml::{Mistakes, Span};

use super::{Context, Encoder, abbreviations};
use crate::assembly::{Fragment, Number, Object, Shape};
use crate::dwarf::{Attribute, Header, Instruction, Override};

/// An encoder that has no units, and so no tables to put strings, addresses or lists in.
pub struct Standalone<'e> {
    encoder: Encoder<'e>,
    context: Context,
}

impl<'e> Standalone<'e> {
    pub fn new(
        object: &'e mut Object,
        vocabulary: &'e Vocabulary,
        encoding: Encoding,
        mistakes: &'e mut Mistakes,
    ) -> Self {
        let encoder = Encoder {
            abbreviations: abbreviations::Tables::new(&[], object),
            object,
            vocabulary,
            mistakes,
            units: &[],
            unit_of_label: HashMap::new(),
            strings: HashMap::new(),
            tables: Vec::new(),
            landmarks: None,
        };
        Self {
            encoder,
            context: Context::outside_units(encoding),
        }
    }

    /// An attribute's value, and the form that it is in.
    pub fn value(&mut self, attribute: &Attribute) -> (DwForm, Fragment) {
        let (encoder, context) = (&mut self.encoder, &self.context);
        let form = (attribute.form).unwrap_or_else(|| encoder.default_form(attribute, context));
        let mut out = encoder.object.fragment();
        encoder.value(&mut out, attribute, form, context);
        (form, out)
    }

    /// A range list, for a unit whose base address is 0.
    pub fn range_list(&mut self, entries: &[Instruction]) -> Fragment {
        let mut out = self.encoder.object.fragment();
        (self.encoder).entries(&mut out, Language::RangeList, entries, &self.context);
        out
    }

    /// The header of a table that has no offsets, and lists of this many bytes (§7.28).
    pub fn range_lists_header(&mut self, lists_size: usize) -> Fragment {
        let encoding = self.context.encoding;
        let header = Header(vec![Override {
            field: "unit_length".into(),
            span: Span::default(),
            value: Number::from(lists_size),
            is_relative: true,
        }]);
        let mut fields = self.encoder.table_header(&header, encoding);
        fields.address_sizes(encoding.address_size);
        fields.write("offset_entry_count", 0, Shape::Unsigned(4));
        fields.finish(self.encoder.mistakes)
    }
}
