//! Finds the definition of a type that one unit only declares (§2.13.1).

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::OnceLock;

use gimli::UnitOffset;
use gimli::constants::*;

use super::{ArrayLayout, MAX_TYPE_LINKS, Type, TypeKind};
use crate::meaning::die::Entry;
use crate::meaning::unit::Unit;
use crate::meaning::units::Units;

/// A definition outside all functions, namespaces and classes.
struct Definition<'u, 'a> {
    /// The units in which its references are followed, and the units that hold it. They differ for a
    /// supplementary file.
    units: [&'u Units<'a>; 2],
    unit: usize,
    offset: UnitOffset,
    /// A hash of its size, and of its members' names and offsets.
    shape: u64,
}

/// The definitions by their name and whether they are unions. None where units define a name
/// differently.
type DefinitionIndex<'u, 'a> = HashMap<(&'a [u8], bool), Option<Definition<'u, 'a>>>;

/// The structures, classes and unions that a file defines, for the units that only declare them.
pub struct TypeDefinitions<'u, 'a> {
    units: &'u Units<'a>,
    index: OnceLock<DefinitionIndex<'u, 'a>>,
}

impl<'u, 'a> TypeDefinitions<'u, 'a> {
    /// Reads nothing yet. The whole file is read when the first declaration is looked up.
    pub fn new(units: &'u Units<'a>) -> Self {
        let index = OnceLock::new();
        Self { units, index }
    }

    /// The peeled type, or for a declaration its definition. None if units define it differently.
    pub fn complete(&self, ty: Type<'u, 'a>) -> Option<Type<'u, 'a>> {
        let ty = ty.peeled();
        if !ty.is_declaration() {
            return Some(ty);
        }
        let is_union = match ty.kind() {
            TypeKind::Struct => false,
            TypeKind::Union => true,
            _ => return None,
        };
        let name = ty.scoped(ty.die()?, ty.die()?.source_name(ty.units)?);
        let index: &HashMap<(&[u8], bool), _> = self.index.get_or_init(|| self.index());
        let found = index.get(&(name.as_bytes(), is_union))?.as_ref()?;
        let [units, home] = found.units;
        Some(Type::at(
            units,
            home.get(found.unit).ok()?.die(found.offset),
        ))
    }

    /// Like [`Type::size`], but also for a type that is only declared, and for an array of such.
    pub fn size(&self, ty: Type<'u, 'a>) -> Option<u64> {
        ty.size_within(&|declared| self.complete(declared), MAX_TYPE_LINKS)
    }

    /// Where an array's elements lie. None if the type is no array, or that is known only at run time.
    pub fn array_layout(&self, ty: Type<'u, 'a>) -> Option<ArrayLayout<'u, 'a>> {
        ty.layout_within(&|declared| self.complete(declared), MAX_TYPE_LINKS)
    }

    fn index(&self) -> DefinitionIndex<'u, 'a> {
        let own = self.units;
        let split = own
            .split_files()
            .iter()
            .filter_map(|file| file.units().ok());
        let homes = ([own]
            .into_iter()
            .chain(own.supplementary())
            .map(|home| [own, home]))
        .chain(split.map(|units| [units, units]));
        let mut index = DefinitionIndex::new();
        for units @ [_, home] in homes {
            for unit in (0..home.count()).filter_map(|index| home.open(index).ok()) {
                // A damaged unit gives what comes before the damage.
                each_definition(&unit, |name, is_union, offset, shape| {
                    let found = Definition {
                        units,
                        unit: unit.index,
                        offset,
                        shape,
                    };
                    let known = index.entry((name, is_union)).or_insert(Some(found));
                    known.take_if(|first| first.shape != shape);
                });
            }
        }
        index
    }
}

/// Calls `found` with the name of each structure, class or union at the unit's top level, whether it
/// is a union, its offset, and a hash of its layout.
fn each_definition<'a>(unit: &Unit<'a>, mut found: impl FnMut(&'a [u8], bool, UnitOffset, u64)) {
    let mut entries = unit.entries();
    let mut dies = entries.with_depths().peekable();
    while let Some((depth, die)) = dies.next() {
        let is_aggregate = matches!(
            die.tag(),
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type
        );
        if depth != 1 || !is_aggregate || die.has(DW_AT_declaration) || die.has(DW_AT_specification)
        {
            continue;
        }
        let (Some(name), Some(size)) = (die.string(DW_AT_name), die.unsigned(DW_AT_byte_size))
        else {
            continue;
        };
        let mut layout = DefaultHasher::new();
        size.hash(&mut layout);
        while let Some((depth, inner)) = dies.next_if(|&(depth, _)| depth > 1) {
            if depth == 2 && inner.tag() == DW_TAG_member {
                hash_member(inner, &mut layout);
            }
        }
        found(
            name,
            die.tag() == DW_TAG_union_type,
            die.offset,
            layout.finish(),
        );
    }
}

/// Leaves out what depends on the DWARF version: static members, and the offsets of bit fields.
fn hash_member(member: Entry<'_, '_>, layout: &mut DefaultHasher) {
    if member.has(DW_AT_declaration) {
        return;
    }
    member.string(DW_AT_name).hash(layout);
    let place = member
        .value(DW_AT_bit_size)
        .or(member.value(DW_AT_data_member_location));
    place
        .and_then(|place| place.unsigned())
        .unwrap_or(0)
        .hash(layout);
}
