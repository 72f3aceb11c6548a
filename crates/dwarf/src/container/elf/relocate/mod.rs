//! Applies a relocatable file's relocations to a copy of a section (DWARF 5 §7.3.1).
//!
//! `object`'s `RelocationMap` fails a whole section on one TLS offset or label difference.

mod field;
mod tables;
mod types;

pub use field::Field;
use object::{Object, SectionIndex, SymbolIndex};
pub use opdwarf_codes::{Effect, Width};
pub use tables::{ElfMachine, TableEntry, Tables, each_dynamic};

/// Applies an object's relocations. It reads the symbols once, for any number of sections.
pub struct Linker<'a, 'data> {
    tables: Tables<'a, 'data>,
    little_endian: bool,
    /// By symbol, the address or offset that its section's contents count from.
    starts: Vec<u64>,
}

impl<'a, 'data> Linker<'a, 'data> {
    /// None unless the file is an object. `start` gives what a section's contents count from.
    pub fn new(
        elf: &'a object::File<'data>,
        machine: ElfMachine<'a>,
        start: impl Fn(SectionIndex) -> Option<u64>,
    ) -> Option<Self> {
        let tables = Tables::new(elf, machine)?;
        let homes = tables.symbols.iter().map(|symbol| symbol.section);
        Some(Self {
            starts: homes
                .map(|home| home.and_then(&start).unwrap_or(0))
                .collect(),
            little_endian: elf.is_little_endian(),
            tables,
        })
    }

    /// Whether the section has any relocations.
    pub fn changes(&self, section: SectionIndex) -> bool {
        !self.tables.of(section).is_empty()
    }

    /// Applies all that it can, and returns the offset and cause of the first that it cannot.
    /// `address` is that of `bytes`. `on_symbol` gets the offset and size of each field that holds
    /// a symbol's value.
    pub fn apply(
        &self,
        section: SectionIndex,
        (bytes, address): (&mut [u8], u64),
        mut on_symbol: impl FnMut(usize, u8, SymbolIndex),
    ) -> Option<(usize, String)> {
        let (mut first_failure, mut subtrahend) = (None, 0);
        let read = self.tables.each(section, |entry| {
            match self.apply_one(&entry, (bytes, address), &mut subtrahend) {
                Ok((Effect::Set, Width::Bits(bits @ (32 | 64)))) if entry.symbol != 0 => {
                    on_symbol(entry.offset, bits / 8, SymbolIndex(entry.symbol));
                }
                Ok(_) => {}
                Err(cause) => _ = first_failure.get_or_insert((entry.offset, cause)),
            }
        });
        first_failure.or(read.err().map(|cause| (0, cause)))
    }

    #[inline]
    fn apply_one(
        &self,
        entry: &TableEntry,
        (bytes, address): (&mut [u8], u64),
        subtrahend: &mut u64,
    ) -> Result<(Effect, Width), String> {
        let (abi, r_type) = (self.tables.abi, entry.r_type);
        let (effect, width) = abi.meaning(r_type).ok_or_else(|| abi.unknown(r_type))?;
        if matches!(effect, Effect::Nothing | Effect::Keep) {
            return Ok((effect, width));
        }
        let (start, value) = match self.tables.symbols.get(entry.symbol) {
            _ if entry.symbol == 0 => (0, 0),
            Some(symbol) => (self.starts[entry.symbol], symbol.value),
            None => return Err("the relocation's symbol does not exist".to_owned()),
        };
        let in_section = value.wrapping_add_signed(entry.addend.unwrap_or(0));
        let target = start.wrapping_add(in_section);

        let field = Field {
            width,
            little_endian: self.little_endian,
        };
        let place = bytes.get_mut(entry.offset..).unwrap_or_default();
        let size = field
            .size(place)
            .ok_or("the relocation lies outside the section")?;
        let place = &mut place[..size];
        let value = match effect {
            Effect::SubtractFromNext => {
                *subtrahend = start.wrapping_add(value);
                return Ok((effect, width));
            }
            // Where the section holds the addend, other readers show it with its bias, and so do we.
            Effect::ThreadLocal if entry.addend.is_none() => in_section,
            Effect::ThreadLocal => in_section.wrapping_sub(abi.bias(r_type, effect)),
            Effect::Relative => target
                .wrapping_sub(address.wrapping_add(entry.offset as u64))
                .wrapping_sub(abi.bias(r_type, effect)),
            Effect::Subtract => target.wrapping_neg(),
            _ => target.wrapping_sub(std::mem::take(subtrahend)),
        };
        let keeps_old = entry.addend.is_none()
            || matches!(effect, Effect::Add | Effect::Subtract)
            || abi.adds_contents(r_type);
        let old = if keeps_old { field.read(place) } else { 0 };
        field.write(place, value.wrapping_add(old));
        Ok((effect, width))
    }
}
