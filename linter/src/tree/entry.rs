//! One DIE of any unit, whose values are read when asked for (DWARF 5 §7.5.2).

use gimli::{Abbreviation, AttributeSpecification, DwAt, DwTag, Reader, UnitOffset};
use opdwarf_reader::internal::{Die, Slice, Unit};
use opdwarf_vocabulary::internal::Class;

use super::value::{Value, fixed_size};

#[derive(Clone, Copy)]
pub struct Entry<'u, 'a> {
    pub unit: &'u Unit<'a>,
    pub offset: UnitOffset,
    pub abbreviation: &'u Abbreviation,
    /// The size of its abbreviation code.
    pub(super) code_size: u8,
}

impl<'u, 'a> Entry<'u, 'a> {
    pub fn read(die: Die<'u, 'a>) -> Option<Self> {
        let (unit, offset) = (die.unit, die.offset);
        let mut input = unit.bytes;
        input.skip(offset.0).ok()?;
        let abbreviation = unit.raw.abbreviations.get(input.read_uleb128().ok()?)?;
        let code_size = (unit.bytes.len() - input.len() - offset.0) as u8;
        Some(Self {
            unit,
            offset,
            abbreviation,
            code_size,
        })
    }

    pub fn die(self) -> Die<'u, 'a> {
        self.unit.die(self.offset)
    }

    pub fn tag(self) -> DwTag {
        self.abbreviation.tag()
    }

    pub fn has(self, name: DwAt) -> bool {
        self.abbreviation
            .attributes()
            .iter()
            .any(|spec| spec.name() == name)
    }

    fn input(self) -> (Slice<'a>, usize) {
        let start = self.offset.0 + usize::from(self.code_size);
        (
            self.unit.bytes.range_from(start..),
            self.unit.raw.offset().0 + self.unit.bytes.len(),
        )
    }

    /// In order, up to any damage.
    pub fn values(self) -> impl Iterator<Item = Value<'a>> + use<'u, 'a> {
        let ((mut input, end), encoding) = (self.input(), self.unit.raw.encoding());
        self.abbreviation
            .attributes()
            .iter()
            .map_while(move |spec| Value::read(spec, &mut input, end, encoding).ok())
    }

    pub fn value(self, name: DwAt) -> Option<Value<'a>> {
        let specs = self.abbreviation.attributes();
        let index = specs.iter().position(|spec| spec.name() == name)?;
        self.last_value(0, &specs[..=index])
    }

    /// The value of the last of `specs`, which start `skipped` bytes after the abbreviation code.
    #[inline(always)]
    pub(super) fn last_value(
        self,
        skipped: usize,
        specs: &[AttributeSpecification],
    ) -> Option<Value<'a>> {
        let ((mut input, end), encoding) = (self.input(), self.unit.raw.encoding());
        input.skip(skipped).ok()?;
        let (last, before) = specs.split_last()?;
        for spec in before {
            match fixed_size(spec.form(), encoding) {
                Some(size) => input.skip(size.into()).ok()?,
                None => _ = Value::read(spec, &mut input, end, encoding).ok()?,
            }
        }
        Value::read(last, &mut input, end, encoding).ok()
    }

    pub fn unsigned(self, name: DwAt) -> Option<u64> {
        self.value(name)?.unsigned()
    }

    /// Whether it has this flag itself, and set.
    pub fn is_flagged(self, name: DwAt) -> bool {
        self.value(name)
            .is_some_and(|value| value.is(Class::Flag, 5) && value.number != 0)
    }

    /// One of its own strings, if that can be read.
    pub fn string(self, name: DwAt) -> Option<&'a [u8]> {
        let (value, dwarf) = (self.value(name)?, &self.unit.dwarf);
        let at = usize::try_from(value.number).ok()?;
        let text = match value.form {
            gimli::DW_FORM_string => return Some(value.bytes),
            gimli::DW_FORM_strp => dwarf.string(gimli::DebugStrOffset(at)),
            gimli::DW_FORM_line_strp => dwarf.line_string(gimli::DebugLineStrOffset(at)),
            gimli::DW_FORM_strp_sup | gimli::DW_FORM_GNU_strp_alt => {
                dwarf.sup_string(gimli::DebugStrOffset(at))
            }
            _ if value.is(Class::String, 5) => dwarf
                .string_offset(&self.unit.raw, gimli::DebugStrOffsetsIndex(at))
                .and_then(|offset| dwarf.string(offset)),
            _ => return None,
        };
        Some(text.ok()?.slice())
    }

    /// The address that one of its values is or indexes, if that can be read.
    pub fn address(self, value: Value<'a>) -> Option<u64> {
        if value.form == gimli::DW_FORM_addr {
            return Some(value.number);
        }
        let index = gimli::DebugAddrIndex(usize::try_from(value.number).ok()?);
        (value.is(Class::Address, 5) && self.unit.has_addresses())
            .then(|| self.unit.dwarf.address(&self.unit.raw, index).ok())?
    }
}
