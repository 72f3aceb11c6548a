//! Reads the symbols that a model states.

use object::elf;

use super::{Interpreter, is_off};
use crate::assembly::{Label, Number, SectionKind, Symbol};
use crate::model;
use crate::options::Format;

/// A loaded section of an executable: its address, its size if that is stated, and its start.
type Loaded = (i128, Option<u64>, Label);

impl Interpreter<'_, '_, '_> {
    pub fn symbols(&mut self, stated: &[model::Symbol]) {
        let mut loaded: Vec<Loaded> = Vec::new();
        for section in &self.object.sections {
            // `.tbss` takes no addresses, so it lies over the sections after it.
            let header = self.object.header_of(section);
            let is_tbss = section.kind == SectionKind::Bss && header.flags.contains(elf::SHF_TLS);
            if self.object.format == Format::Exec
                && header.flags.contains(elf::SHF_ALLOC)
                && !is_tbss
            {
                loaded.push((section.address.into(), section.size, section.start));
            }
        }
        loaded.sort_by_key(|&(address, size, _)| (address, size));
        for symbol in stated {
            self.symbol(symbol, &loaded);
        }
    }

    fn symbol(&mut self, stated: &model::Symbol, loaded: &[Loaded]) -> Option<()> {
        let (model::Name(name), span) = stated.name.spanned()?;
        let is_linked = self.object.format == Format::Exec;
        let address = self.optional_number(&stated.address, "address");
        if address.is_some_and(|address| address.minus.is_some()) {
            self.mistake(span, "a symbol's address cannot be a difference");
        }
        let index = stated.index.get().map(|index| index.0);
        if index.is_some() && address.is_some_and(|address| address.plus.is_some()) {
            self.mistake(
                span,
                "a symbol with an `index` takes only a number as its `address`",
            );
        }
        if !stated.binding.is_absent() {
            self.refuse(
                &[("global", stated.global.span())],
                "cannot stand beside `binding`",
            );
        }

        let is_defined = match index {
            Some(index) => index == elf::SHN_ABS,
            None => !stated.address.is_absent(),
        };
        if !is_defined && is_linked && index.is_none() && !self.object.is_dump_of_object() {
            let help = "give it an `address`, or build with the format `rel` or `asm`";
            self.mistake(
                span,
                format!("an executable cannot leave `{name}` undefined"),
            )
            .help(help);
        }
        let value = if is_defined {
            address.unwrap_or_default()
        } else {
            self.object.label("undefined").into()
        };
        // In an executable, nothing would fill in the address of a symbol that is not defined.
        if is_defined || !is_linked || (index.is_none() && !self.object.is_dump_of_object()) {
            self.names.symbols.entry(name.clone()).or_insert(value);
        }
        let position = self.object.symbols.len();
        self.names
            .symbol_positions
            .entry(name.clone())
            .or_insert(position);

        let is_local = is_defined && is_off(&stated.global);
        let usual_binding = if is_local {
            elf::STB_LOCAL
        } else {
            elf::STB_GLOBAL
        };
        let visibility = stated.visibility.get().map_or(0, |visibility| visibility.0);
        self.object.symbols.push(Symbol {
            elf_name: stated.elf_name.get().map(|name| name.0.clone()),
            symbol_type: stated.r#type.get().map(|stated| stated.0),
            other: stated.other.get().map_or(0, |other| other.0 as u8) | visibility,
            index: index.map(|index| (index, address.map_or(0, |number| number.addend() as u64))),
            ..Symbol::new(
                name.clone(),
                if index.is_none() {
                    in_section(value, loaded)
                } else {
                    value
                },
                stated.size.get().map_or(0, |size| size.0),
                stated
                    .binding
                    .get()
                    .map_or(usual_binding, |binding| binding.0),
            )
        });
        Some(())
    }
}

/// A plain address as an offset in the section that holds it, since ELF wants to know that section.
fn in_section(value: Number, loaded: &[Loaded]) -> Number {
    let Some(address) = value.constant() else {
        return value;
    };
    match loaded[..loaded.partition_point(|section| section.0 <= address)].last() {
        Some(&(start, size, label)) if size.is_none_or(|size| address - start < size.into()) => {
            Number::from(label).add(address - start)
        }
        _ => value,
    }
}
