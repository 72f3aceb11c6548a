//! One parameter or variable (DWARF 5 §4.1).

use gimli::{DwTag, Reader};
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::meaning::{Die, DieKey, Entry, ReducedScope, Units};

use crate::cache::ListKey;
use crate::constants;
use crate::context::EvaluationContext;
use crate::description::{LocationDescription, LocationIndex};
use crate::location::{Location, Piece};

/// What a variable is to its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// A parameter.
    Parameter,
    /// A result, which Go lists among the parameters.
    Result,
    /// A local or static variable, or a named constant.
    Variable,
}

/// The DIE of a parameter, variable or constant, whose attributes are read when they are asked for.
#[derive(Clone, Copy)]
pub struct VariableDie<'u, 'a> {
    /// The units in which the DIE's references are followed.
    pub units: &'u Units<'a>,
    /// The concrete DIE, or the abstract one if `is_omitted`.
    pub die: Die<'u, 'a>,
    /// Whether it is a parameter.
    pub role: Role,
    /// Whether only the abstract instance lists the variable, and the copy has no DIE for it
    /// (§3.3.8.2).
    pub is_omitted: bool,
    /// How many lexical blocks lie between the variable and its function.
    pub depth: usize,
}

impl<'u, 'a> VariableDie<'u, 'a> {
    /// The children of a unit, function or block that are parameters or variables, declarations too.
    pub fn declared_in(units: &'u Units<'a>, parent: Die<'u, 'a>) -> Vec<Self> {
        let mut found = Vec::new();
        for (tag, die) in parent.children() {
            if tag == gimli::DW_TAG_GNU_formal_parameter_pack {
                found.extend(
                    die.children()
                        .filter_map(|(tag, die)| Self::new(units, tag, die)),
                );
            }
            found.extend(Self::new(units, tag, die));
        }
        found
    }

    fn new(units: &'u Units<'a>, tag: DwTag, die: Die<'u, 'a>) -> Option<Self> {
        // In other languages the flag marks a parameter that is passed by reference.
        let is_result = || {
            die.inherits_flag(units, gimli::DW_AT_variable_parameter)
                && die.unit.language() == Some(gimli::DW_LNAME_Go)
        };
        let role = match tag {
            gimli::DW_TAG_formal_parameter if is_result() => Role::Result,
            gimli::DW_TAG_formal_parameter => Role::Parameter,
            gimli::DW_TAG_variable | gimli::DW_TAG_constant => Role::Variable,
            _ => return None,
        };
        Some(Self {
            units,
            die,
            role,
            is_omitted: false,
            depth: 0,
        })
    }

    /// The variable's name in the source.
    pub fn name(&self) -> Option<String> {
        self.die.source_name(self.units)
    }

    /// The variable's type.
    pub fn ty(&self) -> Type<'u, 'a> {
        Type::of(self.units, self.die).never_void()
    }

    /// Whether the variable is visible outside its unit.
    pub fn is_external(&self) -> bool {
        self.die.inherits_flag(self.units, gimli::DW_AT_external)
    }

    /// Whether the DIE only declares the variable. A definition does not inherit `DW_AT_declaration`
    /// from the declaration that it completes (§2.13.2).
    pub fn is_declaration(&self) -> bool {
        let origins = self.die.with_origins(self.units);
        origins
            .map(|(_, entry)| entry)
            .find(|entry| !entry.has(gimli::DW_AT_abstract_origin) || has_location(entry))
            .is_some_and(|entry| {
                entry.is_flagged(gimli::DW_AT_declaration) && !has_location(&entry)
            })
    }

    /// The last DIE of its chain of origins, which all its copies share.
    pub(crate) fn root(&self) -> Die<'u, 'a> {
        let last = self.die.with_origins(self.units).last();
        last.map_or(self.die, |(die, _)| die)
    }

    pub(crate) fn key(&self) -> DieKey {
        self.root().key()
    }

    /// The variable's location or constant, from its own DIE or an origin. A location list is decoded
    /// whole.
    pub fn description(&self) -> Result<LocationDescription<'u, 'a>, Damage> {
        let Some((die, entry)) = self.located_origin() else {
            return LocationDescription::of(self.units, self.die, gimli::DW_AT_location);
        };
        if !entry.has(gimli::DW_AT_location) {
            return LocationDescription::of(self.units, die, gimli::DW_AT_const_value);
        }
        let description = LocationDescription::of(self.units, die, gimli::DW_AT_location)?;
        // An origin can be another function's code, whose registers and frame say nothing of this one.
        let is_inherited = self.is_omitted || die.key() != self.die.key();
        Ok(match description {
            LocationDescription::Single(expression) if is_inherited && expression.needs_frame() => {
                LocationDescription::Absent
            }
            _ => description,
        })
    }

    /// A key that is equal for variables which name the same location list. None without a list, and
    /// where `DW_AT_start_scope` limits the list for this variable alone.
    pub(crate) fn list_key(&self) -> Option<ListKey> {
        if self.die.entry()?.has(gimli::DW_AT_start_scope) {
            return None;
        }
        ListKey::of(self.located_origin()?.0, gimli::DW_AT_location)
    }

    /// The addresses to which `DW_AT_start_scope` limits the variable (§3.9). An origin's attribute is
    /// about other code.
    pub fn reduced_scope(&self) -> Result<Option<ReducedScope>, Damage> {
        match self.die.entry() {
            Some(entry) if !self.is_omitted => entry.reduced_scope(),
            _ => Ok(None),
        }
    }

    /// The first DIE among the variable's own and its origins that has a location or a constant value.
    fn located_origin(&self) -> Option<(Die<'u, 'a>, Entry<'u, 'a>)> {
        let mut origins = self.die.with_origins(self.units);
        origins.find(|(_, entry)| has_location(entry))
    }

    /// Its location description, indexed for many addresses. The error says why it cannot be read.
    pub fn location_index(&self) -> Result<LocationIndex<'u, 'a>, String> {
        self.description()
            .and_then(|description| {
                Ok(LocationIndex::new(description).limited_to(self.reduced_scope()?))
            })
            .map_err(|damage| damage.to_string())
    }

    /// The variable's location at the context's address.
    pub fn location(&self, context: &EvaluationContext) -> Location {
        match self
            .reduced_scope()
            .and_then(|scope| Ok((scope, self.description()?)))
        {
            Ok((Some(scope), _)) if !scope.contains(context.pc) => Location::OptimizedOut,
            Ok((_, description)) => self.typed(description.at(context)),
            Err(damage) => Location::Unknown(damage.to_string()),
        }
    }

    /// Reads a constant as a value of the variable's type, and pads a list of pieces to that type's
    /// size.
    pub fn typed(&self, location: Location) -> Location {
        match location {
            constant @ (Location::Bytes(_) | Location::Value(_)) => {
                constants::typed(constant, self.ty(), self.die.unit.bytes.endian())
            }
            Location::Pieces(mut pieces) => {
                // Compilers leave out the empty pieces at the end.
                let size = self.ty().size().unwrap_or(0).saturating_mul(8);
                let bits = pieces
                    .iter()
                    .fold(size, |rest, piece| rest.saturating_sub(piece.bits));
                pieces.extend((bits > 0).then_some(Piece {
                    bits,
                    bit_offset: 0,
                    location: Location::OptimizedOut,
                }));
                Location::Pieces(pieces)
            }
            location => location,
        }
    }
}

fn has_location(entry: &Entry<'_, '_>) -> bool {
    entry.has(gimli::DW_AT_location) || entry.has(gimli::DW_AT_const_value)
}
