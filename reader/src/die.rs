//! What one DIE says, itself or through its origin and specification (DWARF 5 §2.13.2, §3.3.8).

use std::sync::Arc;

use gimli::{AttributeValue, DwAt, UnitOffset};

use crate::demangle::{demangle, is_mangled};
use crate::file::Slice;
use crate::ranges::{Extent, RangeEntry};
use crate::source::Role;
use crate::unit::Unit;
use crate::units::Units;

pub(crate) type Entry<'a> = gimli::DebuggingInformationEntry<Slice<'a>>;

/// Real chains of origins have three or four links. A longer one is a loop.
pub const MAX_LINKS: usize = 16;

/// A place in the source. Line 0 and column 0 mean unknown (§2.14).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    pub file: Option<Arc<str>>,
    pub line: u64,
    pub column: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DieKey(Role, gimli::SectionId, usize);

#[derive(Clone, Copy)]
pub struct Die<'u, 'a> {
    pub unit: &'u Unit<'a>,
    pub offset: UnitOffset,
}

impl<'u, 'a> Die<'u, 'a> {
    pub fn section_offset(self) -> usize {
        self.unit.raw.offset().0.saturating_add(self.offset.0)
    }

    /// What tells it from every other DIE that references can reach. An offset alone does not.
    pub fn key(self) -> DieKey {
        DieKey(self.unit.source.role, self.unit.home, self.section_offset())
    }

    pub fn entry(self) -> gimli::Result<Entry<'a>> {
        self.unit.raw.entry(self.offset)
    }

    /// The DIE that one of this DIE's values refers to, if its file was read.
    pub fn follow(self, units: &'u Units<'a>, value: AttributeValue<Slice<'a>>) -> Option<Self> {
        // A supplementary file's references stay within it (§7.3.6).
        let supplementary = units.supplementary();
        let home = (supplementary.filter(|_| self.unit.is_supplementary())).unwrap_or(units);
        match value {
            AttributeValue::UnitRef(offset) => Some(self.unit.die(offset)),
            AttributeValue::DebugInfoRef(offset) => home.die_at(offset.0),
            AttributeValue::DebugInfoRefSup(offset) => home.supplementary()?.die_at(offset.0),
            AttributeValue::DebugTypesRef(signature) => {
                let (index, offset) = home.with_signature(signature.0)?;
                Some(home.get(index).ok()?.die(offset))
            }
            _ => None,
        }
    }

    /// This DIE, then each that it takes attributes from.
    pub fn with_origins(self, units: &'u Units<'a>) -> impl Iterator<Item = (Self, Entry<'a>)> {
        let read = |die: Self| Some((die, die.entry().ok()?));
        let next = move |(die, entry): &(Self, Entry<'a>)| read(die.follow(units, origin(entry)?)?);
        std::iter::successors(read(self), next).take(MAX_LINKS)
    }

    pub fn declaration(self, units: &'u Units<'a>) -> Declaration<'u, 'a> {
        let mut found = Declaration {
            root: self,
            name: None,
            linkage_name: None,
            file: None,
            line: None,
            column: None,
            outlined: None,
        };
        for (die, entry) in self.with_origins(units) {
            let string = |name: DwAt| {
                let value = entry.attr_value(name)?;
                die.unit.dwarf.attr_string(&die.unit.raw, value).ok()
            };
            found.root = die;
            found.name = found.name.or_else(|| string(gimli::DW_AT_name));
            found.linkage_name = (found.linkage_name)
                .or_else(|| string(gimli::DW_AT_linkage_name))
                .or_else(|| string(gimli::DW_AT_MIPS_linkage_name));
            let file = number(&entry, gimli::DW_AT_decl_file).map(|file| (die.unit, file));
            found.file = found.file.or(file);
            found.line = found.line.or(number(&entry, gimli::DW_AT_decl_line));
            found.column = found.column.or(number(&entry, gimli::DW_AT_decl_column));
            found.outlined = found.outlined.or(crate::parts::mark(&entry));
        }
        found
    }

    /// Where an inlined copy is called (§3.3.8.2).
    pub fn call_position(self) -> Position {
        let Ok(entry) = self.entry() else {
            return Position::default();
        };
        Position {
            file: number(&entry, gimli::DW_AT_call_file).and_then(|file| self.unit.path(file)),
            line: number(&entry, gimli::DW_AT_call_line).unwrap_or(0),
            column: number(&entry, gimli::DW_AT_call_column).unwrap_or(0),
        }
    }

    /// Its range entries as encoded, with the empty ones (§2.17).
    pub fn range_entries(self) -> Option<Vec<RangeEntry>> {
        let extent = Extent::of(self.unit, self.entry().ok()?.attrs()).ok()??;
        let mut entries = Vec::new();
        extent.read(self.unit, &mut entries).ok()?;
        Some(entries)
    }

    /// Where execution of a scope with these ranges begins (§2.18).
    pub fn entry_address(self, ranges: &[RangeEntry]) -> Option<u64> {
        let address = match self.entry().ok()?.attr_value(gimli::DW_AT_entry_pc) {
            None => ranges.iter().find_map(RangeEntry::code)?.start,
            Some(value) => match value.udata_value() {
                Some(offset) => ranges.first()?.begin.checked_add(offset)?,
                None => self.unit.dwarf.attr_address(&self.unit.raw, value).ok()??,
            },
        };
        (!self.unit.is_discarded(address)).then_some(address)
    }
}

fn origin<'a>(entry: &Entry<'a>) -> Option<AttributeValue<Slice<'a>>> {
    let origin = entry.attr_value(gimli::DW_AT_abstract_origin);
    origin.or_else(|| entry.attr_value(gimli::DW_AT_specification))
}

fn number(entry: &Entry<'_>, name: DwAt) -> Option<u64> {
    entry.attr(name)?.udata_value()
}

/// The names and source position of a function or parameter.
pub struct Declaration<'u, 'a> {
    /// The last DIE of the chain of origins, which all copies of one function share.
    root: Die<'u, 'a>,
    name: Option<Slice<'a>>,
    linkage_name: Option<Slice<'a>>,
    file: Option<(&'u Unit<'a>, u64)>,
    line: Option<u64>,
    column: Option<u64>,
    outlined: Option<bool>,
}

impl<'u, 'a> Declaration<'u, 'a> {
    /// The linkage name, which has the namespaces. The plain name where there is none, or where
    /// it does not demangle.
    pub fn name(&self) -> Option<String> {
        let plain = || Some(self.name?.to_string_lossy().into_owned());
        let Some(linkage_name) = self.linkage_name.map(|name| name.to_string_lossy()) else {
            return plain();
        };
        let name = demangle(&linkage_name);
        is_mangled(&name).then(plain).flatten().or(Some(name))
    }

    pub(crate) fn linkage_name(&self) -> Option<String> {
        Some(self.linkage_name?.to_string_lossy().into_owned())
    }

    pub(crate) fn has_linkage_name(&self) -> bool {
        self.linkage_name.is_some()
    }

    /// Where a member function's class is declared. GCC states that for a lambda, and no place for its function.
    pub(crate) fn class_position(&self, units: &'u Units<'a>) -> Option<Position> {
        let class = self.root.parent()?;
        let is_class = matches!(
            class.entry().ok()?.tag(),
            gimli::DW_TAG_structure_type | gimli::DW_TAG_class_type
        );
        is_class.then(|| class.declaration(units).position())
    }

    /// What all copies of one function share.
    pub fn function(&self) -> DieKey {
        self.root.key()
    }

    /// A destructor's or constructor's variants share a root, and differ in their linkage names.
    pub fn is_same_function(&self, other: &Self) -> bool {
        self.root.key() == other.root.key() && self.linkage_name == other.linkage_name
    }

    /// Whether it is the middle of a function, and no entry (`spec/outlined-parts.md`, rule 1).
    pub fn is_outlined(&self) -> bool {
        self.outlined == Some(true)
    }

    /// The unit whose file table `position` uses. It differs from the DIE's after LTO or dwz.
    pub fn declaring_unit(&self) -> Option<&'u Unit<'a>> {
        self.file.map(|(unit, _)| unit)
    }

    pub fn position(&self) -> Position {
        Position {
            file: self.file.and_then(|(unit, file)| unit.path(file)),
            line: self.line.unwrap_or(0),
            column: self.column.unwrap_or(0),
        }
    }
}
