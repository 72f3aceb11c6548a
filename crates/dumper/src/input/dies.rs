//! Reads a unit's DIEs, as far as a model can state them (§7.5.2).

use std::rc::Rc;

use gimli::{DwAt, SectionId};
use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::tables::abbreviations::Abbreviations;
use opdwarf_dwarf::tables::dies::{DieWalk, RawDie};
use opdwarf_dwarf::tables::operands::Operand;
use opdwarf_dwarf::tables::padding::EncodedValue;
use opdwarf_vocabulary::Kind;

use super::address::SectionOffset;
use super::die_tree::DieTree;
use super::file::Input;
use super::unit::Unit;

/// The largest size that a model can give a padded LEB128.
const MAX_LEB128_BYTES: usize = 255;

/// Each `DW_FORM_indirect` takes a level of YAML, whose nesting has a limit.
const MAX_INDIRECTIONS: usize = 255;

/// False for a LEB128, or a block's length, that has more padding than a model can state.
pub fn fits_in_model(operand: &Operand) -> bool {
    operand
        .padded_size()
        .is_none_or(|size| size <= MAX_LEB128_BYTES)
}

impl Input<'_> {
    fn abbreviations<'u>(&self, unit: &'u Unit) -> &'u Abbreviations {
        unit.abbreviations.get_or_init(|| {
            let Some(section) = self.section(SectionId::DebugAbbrev, unit.is_split()) else {
                return Rc::default();
            };
            let start = unit.debug_abbrev_offset;
            let read = || {
                Rc::new(Abbreviations::read(
                    self.slice(section),
                    start,
                    unit.encoding,
                    Some(&self.extensions),
                ))
            };
            let mut tables = self.abbreviations.borrow_mut();
            Rc::clone(
                tables
                    .entry(((section, start), unit.encoding))
                    .or_insert_with(read),
            )
        })
    }

    /// Whether the unit decodes to its end, by an abbreviation table that the producer would derive
    /// from those DIEs: one with a terminator, no repeated code and no padded LEB128.
    pub fn is_intact(&self, unit: &Unit, tree: &DieTree) -> bool {
        tree.end == unit.end
            && self
                .abbreviations(unit)
                .is_shortest_encoding(unit.debug_abbrev_offset)
    }

    /// The entries from `offset` on, each with the offset past it.
    fn walk<'u>(&self, unit: &'u Unit, offset: usize) -> impl Iterator<Item = (RawDie<'u>, usize)> {
        let cursor = Cursor::new(self.slice(unit.section), offset..unit.end);
        let mut walk = DieWalk::new(cursor, self.abbreviations(unit), unit.encoding);
        std::iter::from_fn(move || Some((walk.next()?, walk.offset())))
            .take_while(move |(die, end)| self.can_state(unit, die, *end))
    }

    /// Whether a model can give the entry's exact bytes, which run up to `end`.
    fn can_state(&self, unit: &Unit, die: &RawDie<'_>, end: usize) -> bool {
        let code_size = die.values - die.offset;
        if die.abbreviation.is_none() {
            return code_size == 1;
        }
        // Nearly every DIE is too short to pass either limit.
        if end - die.offset <= MAX_LEB128_BYTES.min(MAX_INDIRECTIONS) {
            return true;
        }
        let fits = |value: &EncodedValue| {
            value.form_codes.len() <= MAX_INDIRECTIONS && value.fields().all(fits_in_model)
        };
        code_size <= MAX_LEB128_BYTES && self.read_values(unit, die).iter().all(fits)
    }

    fn read_values(&self, unit: &Unit, die: &RawDie<'_>) -> Vec<EncodedValue> {
        let Some((_, abbreviation)) = die.abbreviation else {
            return Vec::new();
        };
        let mut cursor = Cursor::new(self.slice(unit.section), die.values..unit.end);
        let attributes = abbreviation.attributes.iter();
        attributes
            .map_while(|attribute| {
                EncodedValue::read(abbreviation, attribute, &mut cursor, unit.encoding).ok()
            })
            .collect()
    }

    /// The unit's tree, which is read once and cached.
    pub fn tree<'u>(&self, unit: &'u Unit) -> &'u DieTree {
        unit.tree.get_or_init(|| self.read_tree(unit))
    }

    /// The unit's tree, which is not cached.
    pub fn read_tree(&self, unit: &Unit) -> DieTree {
        DieTree::new(unit.first_die, self.walk(unit, unit.first_die))
    }

    /// The attributes of the DIE at this offset. Empty unless all of them decode.
    pub fn attributes(&self, unit: &Unit, offset: usize) -> Vec<EncodedValue> {
        let die = self.walk(unit, offset).next();
        die.map_or_else(Vec::new, |(die, _)| self.read_values(unit, &die))
    }

    /// The abbreviation code of the DIE at this offset.
    pub fn abbreviation_code(&self, unit: &Unit, offset: usize) -> Option<Operand> {
        let (die, _) = self.walk(unit, offset).next()?;
        Some(Operand {
            kind: Kind::Uleb128,
            place: die.offset..die.values,
            value: die.abbreviation?.1.code.into(),
        })
    }

    /// An attribute of the unit's first DIE.
    pub fn root_attribute<'u>(&self, unit: &'u Unit, name: DwAt) -> Option<&'u EncodedValue> {
        let attributes = unit
            .root_attributes
            .get_or_init(|| self.attributes(unit, unit.first_die));
        attributes.iter().find(|value| value.name == name)
    }

    /// The DIE that starts at this offset, as its unit and its index in that unit's tree.
    pub fn die_at(&self, place: SectionOffset) -> Option<(&Unit, usize)> {
        let unit = self.unit_at(place)?;
        let entries = &self.tree(unit).entries;
        let index = entries
            .binary_search_by_key(&place.1, |entry| entry.offset)
            .ok()?;
        entries[index].tag.is_some().then_some((unit, index))
    }

    /// The start of the DIE whose bytes include this offset.
    pub fn die_containing(&self, (section, offset): SectionOffset) -> Option<SectionOffset> {
        let tree = self.tree(self.unit_at((section, offset))?);
        let after = tree.entries.partition_point(|entry| entry.offset <= offset);
        let entry = tree.entries[..after].last()?;
        (entry.tag.is_some() && offset < tree.end).then_some((section, entry.offset))
    }
}
