//! Writes a header's fields, each of which the model may override by the standard's name for it.

use gimli::Format;
use opdwarf_yaml::Mistakes;

use crate::assembly::{Fragment, Label, Number, Object, Shape};
use crate::dwarf::Header;

pub struct Fields<'h> {
    header: &'h Header,
    written: Vec<&'static str>,
    pub out: Fragment,
    pub end: Label,
}

impl<'h> Fields<'h> {
    /// Starts with the length, which runs to where `finish` is called (§7.4).
    pub fn new(
        header: &'h Header,
        mut out: Fragment,
        length: Option<&'static str>,
        format: Format,
        object: &mut Object,
    ) -> Self {
        let (start, end) = (object.label("start"), object.label("end"));
        if length.is_some() && format == Format::Dwarf64 {
            out.comment("the 64-bit format")
                .number(u32::MAX, Shape::Unsigned(4), "");
        }
        let mut fields = Self {
            header,
            written: Vec::new(),
            out,
            end,
        };
        if let Some(name) = length {
            fields.write(
                name,
                Number::between(start, end),
                Shape::Unsigned(format.word_size()),
            );
            fields.out.label(start);
        }
        fields
    }

    pub fn write(&mut self, name: &'static str, value: impl Into<Number>, shape: Shape) {
        let value: Number = value.into();
        let value = match self.header.0.iter().find(|chosen| *chosen.field == *name) {
            Some(chosen) if chosen.is_relative => {
                value.add(chosen.value.addend()).at(chosen.value.span)
            }
            Some(chosen) => chosen.value,
            None => value,
        };
        self.written.push(name);
        self.out.comment(name).number(value, shape, name);
    }

    pub fn byte(&mut self, name: &'static str, value: impl Into<Number>) {
        self.write(name, value, Shape::Unsigned(1));
    }

    pub fn version(&mut self, version: u16) {
        self.write("version", version, Shape::Unsigned(2));
    }

    pub fn address_sizes(&mut self, address_size: u8) {
        self.byte("address_size", address_size);
        self.byte("segment_selector_size", 0);
    }

    pub fn finish(mut self, mistakes: &mut Mistakes) -> Fragment {
        for unused in self
            .header
            .0
            .iter()
            .filter(|chosen| !self.written.contains(&&*chosen.field))
        {
            let help = || match self.written[..] {
                [] => "in this version of DWARF the table has no header".to_owned(),
                _ => format!("this header has `{}`", self.written.join("`, `")),
            };
            mistakes.unknown(
                unused.span,
                "field",
                &unused.field,
                self.written.iter().copied(),
                help,
            );
        }
        self.out.label(self.end);
        self.out
    }
}
