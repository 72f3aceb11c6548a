//! Follows references, and finds what a DIE says through its abstract origin and its specification
//! (§2.13.2, §3.3.8).

use std::sync::Arc;

use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_codes::DW_AT_PART_outlined;
use opdwarf_demangle::{demangle_or_keep, is_mangled};

use super::die::{Die, DieKey, Entry};
use super::unit::Unit;
use super::units::Units;
use crate::tables::value::{Reference, Value};

/// Real chains of origins have three or four links. A longer one is taken for a loop.
pub const MAX_LINKS: usize = 16;

/// A place in the source (§2.14).
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// The file's path, as [`Unit::path`] gives it.
    pub file: Option<Arc<str>>,
    /// 0 means unknown.
    pub line: u64,
    /// 0 means unknown.
    pub column: u64,
}

impl<'u, 'a> Die<'u, 'a> {
    /// The DIE that one of this DIE's values refers to, if its file was read.
    #[inline]
    pub fn follow(self, units: &'u Units<'a>, value: Value<'a>) -> Option<Self> {
        self.unit.follow(units, value.reference()?)
    }

    /// This DIE, then each that it takes attributes from.
    pub fn with_origins(self, units: &'u Units<'a>) -> impl Iterator<Item = (Self, Entry<'u, 'a>)> {
        let entries = std::iter::successors(self.entry(), |entry| entry.origin(units)?.entry());
        entries.take(MAX_LINKS).map(|entry| (entry.die(), entry))
    }

    /// The first value of an attribute along the chain of origins, with the DIE that has it.
    pub fn inherited(self, units: &'u Units<'a>, name: DwAt) -> Option<(Self, Value<'a>)> {
        self.with_origins(units)
            .find_map(|(die, entry)| Some((die, entry.value(name)?)))
    }

    /// Its names and source position, each from the first DIE along its origins that has one.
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
            found.root = die;
            found.name = found.name.or_else(|| entry.string(DW_AT_name));
            found.linkage_name = (found.linkage_name)
                .or_else(|| entry.string(DW_AT_linkage_name))
                .or_else(|| entry.string(DW_AT_MIPS_linkage_name));
            found.file = found
                .file
                .or_else(|| Some((die.unit, entry.unsigned(DW_AT_decl_file)?)));
            found.line = found.line.or_else(|| entry.unsigned(DW_AT_decl_line));
            found.column = found.column.or_else(|| entry.unsigned(DW_AT_decl_column));
            found.outlined = found
                .outlined
                .or_else(|| entry.value(DW_AT_PART_outlined)?.flag());
        }
        found
    }

    /// Where an inlined copy is called (§3.3.8.2).
    pub fn call_position(self) -> Position {
        let Some(entry) = self.entry() else {
            return Position::default();
        };
        Position {
            file: entry
                .unsigned(DW_AT_call_file)
                .and_then(|file| self.unit.path(file)),
            line: entry.unsigned(DW_AT_call_line).unwrap_or(0),
            column: entry.unsigned(DW_AT_call_column).unwrap_or(0),
        }
    }
}

impl<'a> Unit<'a> {
    /// The DIE that a reference in this unit leads to, if its file was read.
    #[inline]
    pub fn follow<'u>(&'u self, units: &'u Units<'a>, reference: Reference) -> Option<Die<'u, 'a>> {
        // A supplementary file's references stay within it (§7.3.6).
        let home = match units.supplementary() {
            Some(supplementary) if self.is_supplementary() => supplementary,
            _ => units,
        };
        match reference {
            Reference::InUnit(offset) => Some(self.die(UnitOffset(offset.try_into().ok()?))),
            Reference::InSection(offset) => home.die_at(offset.try_into().ok()?),
            Reference::InSupplementary(offset) => {
                home.supplementary()?.die_at(offset.try_into().ok()?)
            }
            Reference::Signature(signature) => {
                let (index, offset) = home.with_signature(signature)?;
                Some(home.get(index).ok()?.die(offset))
            }
        }
    }
}

impl<'u, 'a> Entry<'u, 'a> {
    /// The DIE that one of its own attributes refers to, if its file was read.
    #[inline]
    pub fn target(self, units: &'u Units<'a>, name: DwAt) -> Option<Die<'u, 'a>> {
        self.die().follow(units, self.value(name)?)
    }

    /// The DIE that it takes attributes from: its abstract origin, or else its specification.
    #[inline]
    pub fn origin(self, units: &'u Units<'a>) -> Option<Die<'u, 'a>> {
        let value = self
            .value(DW_AT_abstract_origin)
            .or_else(|| self.value(DW_AT_specification));
        self.die().follow(units, value?)
    }
}

/// The names and source position of a function, variable or type.
pub struct Declaration<'u, 'a> {
    /// The last DIE of the chain of origins, which all copies of one function share.
    root: Die<'u, 'a>,
    name: Option<&'a [u8]>,
    linkage_name: Option<&'a [u8]>,
    file: Option<(&'u Unit<'a>, u64)>,
    line: Option<u64>,
    column: Option<u64>,
    outlined: Option<bool>,
}

impl<'u, 'a> Declaration<'u, 'a> {
    /// The demangled linkage name, which has the namespaces. The plain name where there is no
    /// linkage name, or where that does not demangle.
    pub fn name(&self) -> Option<String> {
        let plain = || Some(String::from_utf8_lossy(self.name?).into_owned());
        let Some(linkage_name) = self.linkage_name else {
            return plain();
        };
        let name = demangle_or_keep(&String::from_utf8_lossy(linkage_name));
        is_mangled(&name).then(plain).flatten().or(Some(name))
    }

    /// The bytes of the plain name and of the linkage name, which alone decide [`name`](Self::name).
    pub fn stored_names(&self) -> [Option<&'a [u8]>; 2] {
        [self.name, self.linkage_name]
    }

    /// The linkage name as it is stored.
    pub fn linkage_name(&self) -> Option<String> {
        Some(String::from_utf8_lossy(self.linkage_name?).into_owned())
    }

    /// Whether any DIE along the origins has a linkage name.
    pub fn has_linkage_name(&self) -> bool {
        self.linkage_name.is_some()
    }

    /// The DIE that all copies of one function lead to.
    pub fn function(&self) -> DieKey {
        self.root.key()
    }

    /// Whether both are of one function. A constructor's or destructor's variants share their last
    /// origin, and differ in their linkage names.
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

    /// Where a member function's class is declared. GCC states that for a lambda, and no place for its function.
    pub fn class_position(&self, units: &'u Units<'a>) -> Option<Position> {
        let class = self.root.parent()?;
        let is_class = matches!(
            class.entry()?.tag(),
            DW_TAG_structure_type | DW_TAG_class_type
        );
        is_class.then(|| class.declaration(units).position())
    }

    /// Where it is declared.
    pub fn position(&self) -> Position {
        Position {
            file: self.file.and_then(|(unit, file)| unit.path(file)),
            line: self.line.unwrap_or(0),
            column: self.column.unwrap_or(0),
        }
    }
}
