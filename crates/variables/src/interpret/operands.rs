//! The operands that refer out of an expression: to addresses, base types and other DIEs.

use gimli::{Reader, SectionId, UnitOffset};
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::tables::expression::Operation;
use opdwarf_dwarf::tables::value::Reference;
use opdwarf_dwarf::{Cursor, Slice, address_mask};

use crate::constants;
use crate::expression::Expression;
use crate::location::{Location, Term, sign_extended};

/// Resolves operands in the unit of one expression.
#[derive(Clone, Copy)]
pub struct Operands<'u, 'a>(pub Expression<'u, 'a>);

impl<'u, 'a> Operands<'u, 'a> {
    /// What `DW_OP_addr` or `DW_OP_addrx` pushes. None if the linker dropped the object.
    pub fn address(
        self,
        operation: &Operation,
        code: Slice<'a>,
        is_thread_offset: bool,
    ) -> Result<Option<Term>, &'static str> {
        let unit = self.0.unit;
        let size = unit.address_size();
        let field = match operation.opcode {
            gimli::DW_OP_addr => code.range_from(operation.place.start + 1..),
            _ => self.table_entry(operation.operands[0])?,
        };
        let address = self.read(field)?;
        if let Some(symbol) = unit.undefined_symbol(field.slice()) {
            let offset = sign_extended(address.into(), size) as i64;
            let symbol = symbol.to_owned();
            return Ok(Some(Term::Undefined { symbol, offset }));
        }
        if is_thread_offset {
            return Ok(Some(Term::Constant(address.into())));
        }
        // A kernel's per-CPU variables do start at 0.
        let mut sections = unit.layout().sections().iter();
        let is_dropped = address >= address_mask(size) - 1
            || (address == 0 && !sections.any(|section| section.address == 0 && section.size > 0));
        Ok((!is_dropped).then_some(Term::Address(address)))
    }

    /// What `DW_OP_constx` pushes.
    pub fn constant(self, index: u64) -> Result<Term, &'static str> {
        Ok(Term::Constant(self.read(self.table_entry(index)?)?.into()))
    }

    fn read(self, field: Slice<'a>) -> Result<u64, &'static str> {
        let address = Cursor::at(field, 0).read_unsigned(self.0.unit.address_size());
        address.map_err(|_| "has an address that cannot be read")
    }

    /// The bytes of `.debug_addr` from one of the unit's entries on (DWARF 5 §7.27).
    fn table_entry(self, index: u64) -> Result<Slice<'a>, &'static str> {
        let unit = self.0.unit;
        let offset = unit.indexed_address_offset(index);
        let table = unit.section(SectionId::DebugAddr);
        if !unit.has_addresses() || offset >= table.len() {
            return Err("has an index past the end of .debug_addr");
        }
        Ok(table.range_from(offset..))
    }

    /// The name of the DIE at this offset in `.debug_info`.
    pub fn name_at(self, offset: u64) -> Option<String> {
        let Expression { units, unit, .. } = self.0;
        // In a package, a unit's offsets count from its own contribution.
        let part = if unit.is_split() {
            units.contribution(unit.index, SectionId::DebugInfo)
        } else {
            None
        };
        let offset = offset.checked_add(part.map_or(0, |part| part.start as u64))?;
        let die = unit.follow(units, Reference::InSection(offset))?;
        die.source_name(units)
    }

    /// The name of the DIE at this offset from the unit's header.
    pub fn name_in_unit(self, offset: u64) -> Option<String> {
        self.0
            .unit
            .die(UnitOffset(offset as usize))
            .source_name(self.0.units)
    }

    fn base_type(self, offset: u64) -> Type<'u, 'a> {
        Type::at(self.0.units, self.0.unit.die(UnitOffset(offset as usize)))
    }

    /// The name of the base type at this offset in the unit. Offset 0 stands for the generic type
    /// (§2.5.1.6).
    pub fn type_name(self, offset: u64) -> String {
        match offset {
            0 => "generic".to_owned(),
            _ => self.base_type(offset).name(),
        }
    }

    /// What `DW_OP_const_type` pushes. It is text, so that it is never folded as a generic value.
    pub fn literal(self, base_type: u64, bytes: Slice<'a>) -> Term {
        let (ty, location) = (self.base_type(base_type), Location::Bytes(bytes.to_vec()));
        Term::Literal(match constants::typed(location, ty, bytes.endian()) {
            Location::Value(Term::Constant(value)) => crate::describe::number(value),
            Location::Float(text) | Location::Value(Term::Literal(text)) => text,
            _ => format!("({}){}", ty.name(), crate::describe::bytes(&bytes)),
        })
    }
}
