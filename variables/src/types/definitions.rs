//! Finds the definition of a type that one unit only declares (DWARF 5 §2.13.1).

use std::collections::HashMap;
use std::sync::OnceLock;

use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_reader::internal::{Slice, Unit, Units};

use super::{Kind, Type};
use crate::attributes;

/// A definition outside all functions, namespaces and classes.
struct Found<'u, 'a> {
    /// Those that references from it are followed in, and those that hold it.
    units: [&'u Units<'a>; 2],
    unit: usize,
    offset: UnitOffset,
    size: u64,
}

/// By name, and whether it is a union. None where units disagree.
type Index<'u, 'a> = HashMap<(&'a [u8], bool), Option<Found<'u, 'a>>>;

pub struct Definitions<'u, 'a> {
    units: &'u Units<'a>,
    index: OnceLock<Index<'u, 'a>>,
}

impl<'u, 'a> Definitions<'u, 'a> {
    /// The whole file is read when the first declaration is met.
    pub fn new(units: &'u Units<'a>) -> Self {
        let index = OnceLock::new();
        Self { units, index }
    }

    /// The peeled type, or for a declaration its definition. None if units give it different sizes.
    pub fn complete(&self, ty: Type<'u, 'a>) -> Option<Type<'u, 'a>> {
        let ty = ty.peeled();
        if !ty.is_declaration() {
            return Some(ty);
        }
        let is_union = match ty.kind() {
            Kind::Struct => false,
            Kind::Union => true,
            _ => return None,
        };
        let name = ty.scoped(ty.die()?, attributes::name(ty.units, ty.die()?)?);
        let index: &HashMap<(&[u8], bool), _> = self.index.get_or_init(|| self.index());
        let found = index.get(&(name.as_bytes(), is_union))?.as_ref()?;
        let [units, home] = found.units;
        Some(Type::at(
            units,
            home.get(found.unit).ok()?.die(found.offset),
        ))
    }

    fn index(&self) -> Index<'u, 'a> {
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
        let mut index = Index::new();
        for units @ [_, home] in homes {
            for unit in (0..home.count()).filter_map(|index| home.open(index).ok()) {
                // A damaged unit gives what comes before the damage.
                _ = each_definition(&unit, |name, is_union, offset, size| {
                    let found = Found {
                        units,
                        unit: unit.index,
                        offset,
                        size,
                    };
                    let known = index.entry((name.slice(), is_union)).or_insert(Some(found));
                    known.take_if(|first| first.size != size);
                });
            }
        }
        index
    }
}

fn each_definition<'a>(
    unit: &Unit<'a>,
    mut found: impl FnMut(Slice<'a>, bool, UnitOffset, u64),
) -> gimli::Result<()> {
    let (mut dies, mut attributes) = (unit.raw.entries_raw(None)?, Vec::new());
    while !dies.is_empty() {
        let (offset, depth) = (dies.next_offset(), dies.next_depth());
        let Some(abbreviation) = dies.read_abbreviation()? else {
            continue;
        };
        let tag = abbreviation.tag();
        if depth != 1
            || !matches!(
                tag,
                DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type
            )
        {
            dies.skip_attributes(abbreviation.attributes())?;
            continue;
        }
        dies.read_attributes(abbreviation.attributes(), &mut attributes)?;
        let get = |name| attributes.iter().find(|it| it.name() == name);
        if let (Some(name), Some(size), None, None) = (
            get(DW_AT_name).and_then(|it| unit.dwarf.attr_string(&unit.raw, it.value()).ok()),
            get(DW_AT_byte_size).and_then(gimli::Attribute::udata_value),
            get(DW_AT_declaration),
            get(DW_AT_specification),
        ) {
            found(name, tag == DW_TAG_union_type, offset, size);
        }
    }
    Ok(())
}
