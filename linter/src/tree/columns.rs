//! A unit's attribute values, as one column for each attribute of each abbreviation.
//!
//! Rules choose columns by attribute and form, which is decided once for each pair that the unit has.
//! A rule on the attributes that most DIEs have then asks for a column's summary: its largest number,
//! or the tags that its references lead to. It decodes the values only if the summary allows a fault.
//! Each reference is thus resolved once, however many rules judge it.

use std::cell::OnceCell;

use foldhash::HashMap;
use gimli::constants::*;
use gimli::{Endianity, Reader};
use opdwarf_dwarf::tables::abbreviations::Abbreviation;
use opdwarf_dwarf::tables::value::{Reference, Value, fixed_size};

use super::{DieExtent, NONE, Node, Tree};

/// In `Columns::tags`, the bits that hold a DIE's tag. A tag that does not fit has them all set.
const TAG_BITS: u8 = 0x7f;
/// In `Columns::tags`, the bit of a DIE that has an abstract origin or a specification.
const HAS_ORIGIN: u8 = 0x80;

/// Each tag's bit in `Targets::tags`. A load is quicker than a shift of 128 bits.
static TAG_MASKS: [u128; 128] = {
    let (mut masks, mut tag) = ([0; 128], 0);
    while tag < masks.len() {
        masks[tag] = 1 << tag;
        tag += 1;
    }
    masks
};

/// The values of one attribute in all the DIEs of one abbreviation.
pub struct Column {
    pub tag: DwTag,
    pub name: DwAt,
    /// The abbreviation's form, which may be `DW_FORM_indirect`. That stands for a proposal's form too.
    pub form: DwForm,
    /// The attribute's index in its abbreviation.
    attribute: u16,
    /// The index in `Tree::abbreviations`.
    abbreviation: u32,
    /// The index of the previous column with the same attribute and form, or `NONE`.
    previous_alike: u32,
    targets: OnceCell<Option<Targets>>,
}

/// A summary of the DIEs that a column's references lead to, where all are in the column's own unit.
#[derive(Clone, Copy)]
pub struct Targets {
    /// A bit for each tag, by `TAG_BITS`.
    tags: [u64; 2],
    /// Whether some reference leads to its own DIE or a later one, and that DIE has an abstract origin
    /// or a specification.
    pub has_later_with_origin: bool,
}

impl Targets {
    /// The tags of the referenced DIEs. `DW_TAG_lo_user` stands for any tag that does not fit in
    /// `TAG_BITS`.
    pub fn tags(self) -> impl Iterator<Item = DwTag> {
        let mut bits = u128::from(self.tags[0]) | u128::from(self.tags[1]) << 64;
        std::iter::from_fn(move || {
            let tag = (bits != 0).then(|| bits.trailing_zeros() as u8)?;
            bits &= bits - 1;
            Some(if tag == TAG_BITS {
                DW_TAG_lo_user
            } else {
                DwTag(tag.into())
            })
        })
    }
}

/// The columns of one unit.
pub struct Columns {
    /// The columns, in the order of the abbreviations' first uses, and then of their attributes.
    list: Vec<Column>,
    /// Each pair of attribute and form that the unit has, with its last column.
    pairs: Vec<(DwAt, DwForm, u32)>,
    /// For each byte of the unit: 0, or `TAG_BITS` and `HAS_ORIGIN` of the DIE that starts there.
    tags: OnceCell<Vec<u8>>,
}

impl Columns {
    pub fn new(tree: &Tree<'_, '_>) -> Self {
        let used = || tree.abbreviations.iter().map(|used| used.abbreviation);
        let mut list = Vec::with_capacity(
            used()
                .map(|abbreviation| abbreviation.attributes.len())
                .sum(),
        );
        let mut pairs = Vec::new();
        let mut pair_indexes: HashMap<u32, usize> =
            HashMap::with_capacity_and_hasher(list.capacity().min(128), Default::default());
        // The last pair seen for each low byte of an attribute's code, which saves most of the hashing.
        let mut recent = [(None, 0); 256];
        for (abbreviation, abbreviation_index) in used().zip(0..) {
            for (spec, attribute) in abbreviation.attributes.iter().zip(0..) {
                let key = u32::from(spec.name.0) << 16 | u32::from(spec.form.0);
                let (recent_key, recent_pair) = &mut recent[usize::from(spec.name.0 as u8)];
                if *recent_key != Some(key) {
                    *recent_key = Some(key);
                    *recent_pair = *pair_indexes.entry(key).or_insert_with(|| {
                        pairs.push((spec.name, spec.form, NONE));
                        pairs.len() - 1
                    });
                }
                let pair = *recent_pair;
                let previous_alike = std::mem::replace(&mut pairs[pair].2, list.len() as u32);
                list.push(Column {
                    tag: abbreviation.tag,
                    name: spec.name,
                    form: spec.form,
                    attribute,
                    abbreviation: abbreviation_index,
                    previous_alike,
                    targets: OnceCell::new(),
                });
            }
        }
        Self {
            list,
            pairs,
            tags: OnceCell::new(),
        }
    }
}

/// The values of a unit's DIEs, by column.
#[derive(Clone, Copy)]
pub struct Values<'t, 'a> {
    pub tree: &'t Tree<'t, 'a>,
    pub columns: &'t Columns,
}

impl<'t, 'a> Values<'t, 'a> {
    /// Whether some abbreviation of the unit has an attribute and form that `is_wanted` accepts.
    pub fn has(self, is_wanted: impl Fn(DwAt, DwForm) -> bool) -> bool {
        self.columns
            .pairs
            .iter()
            .any(|&(name, form, _)| is_wanted(name, form))
    }

    /// The columns whose attribute and form are wanted, in order. A column in `DW_FORM_indirect` may
    /// hold any form, so it is always among them.
    #[inline]
    pub fn columns(
        self,
        is_wanted: impl Fn(DwAt, DwForm) -> bool,
    ) -> impl Iterator<Item = &'t Column> {
        let mut indexes = Vec::new();
        for &(name, form, last) in &self.columns.pairs {
            if form == DW_FORM_indirect || is_wanted(name, form) {
                let mut index = last;
                indexes.reserve(64);
                while let Some(column) = self.columns.list.get(index as usize) {
                    indexes.push(index);
                    index = column.previous_alike;
                }
            }
        }
        indexes.sort_unstable();
        indexes
            .into_iter()
            .map(move |index| &self.columns.list[index as usize])
    }

    /// Calls `visit` with every value of this attribute.
    #[inline]
    pub fn each_attribute(self, name: DwAt, visit: impl FnMut(Node<'t, 'a>, Value<'a>)) {
        self.each_value(|other, _| other == name, visit);
    }

    /// Calls `visit` with every value whose attribute and form are wanted.
    #[inline]
    pub fn each_value(
        self,
        is_wanted: impl Fn(DwAt, DwForm) -> bool,
        visit: impl FnMut(Node<'t, 'a>, Value<'a>),
    ) {
        self.each_suspect(is_wanted, |_| true, visit);
    }

    /// Calls `visit` as `each_value` does, but skips the columns that `is_suspect` rejects. That test
    /// should look only at a column's tag or summary.
    #[inline]
    pub fn each_suspect(
        self,
        is_wanted: impl Fn(DwAt, DwForm) -> bool,
        is_suspect: impl Fn(&Column) -> bool,
        mut visit: impl FnMut(Node<'t, 'a>, Value<'a>),
    ) {
        for column in self.columns(&is_wanted).filter(|column| is_suspect(column)) {
            let abbreviation = self.abbreviation(column);
            for die in self.dies(column) {
                let die = self.tree.node_of(die, abbreviation);
                if let Some(value) = die.value_at(column.attribute.into())
                    && (column.form != DW_FORM_indirect || is_wanted(value.name, value.form))
                {
                    visit(die, value);
                }
            }
        }
    }

    /// One DIE of a column, with its value.
    #[inline]
    pub fn value(self, column: &Column, id: u32) -> Option<(Node<'t, 'a>, Value<'a>)> {
        let die = self.tree.node(id);
        Some((die, die.value_at(column.attribute.into())?))
    }

    /// Calls `visit` with the id of each DIE of a column, and with its `Value::number`.
    #[inline(always)]
    pub fn each_number(self, column: &Column, mut visit: impl FnMut(u32, u64)) {
        self.scan(column, |die, number| visit(die.id, number));
    }

    /// Calls `visit` with the offset in the unit of each DIE of a column, and with its `Value::number`.
    #[inline(always)]
    pub fn each_by_offset(self, column: &Column, mut visit: impl FnMut(usize, u64)) {
        self.scan(column, |die, number| visit(die.offset as usize, number));
    }

    /// The abbreviation of a column's DIEs.
    pub fn abbreviation(self, column: &Column) -> &'t Abbreviation {
        self.tree.abbreviations[column.abbreviation as usize].abbreviation
    }

    /// Whether `test` holds for some DIE's id and `Value::number` in a column.
    #[inline(always)]
    pub fn any_number(self, column: &Column, test: impl Fn(u32, u64) -> bool) -> bool {
        let mut is_found = false;
        self.scan(column, |die, number| is_found |= test(die.id, number));
        is_found
    }

    /// The tag of the DIE that starts at an offset of the unit, as in `Targets::tags`.
    #[inline]
    pub fn tag_at(self, offset: u64) -> Option<DwTag> {
        match self.tags().get(usize::try_from(offset).ok()?)? & TAG_BITS {
            0 => None,
            TAG_BITS => Some(DW_TAG_lo_user),
            tag => Some(DwTag(tag.into())),
        }
    }

    /// Whether a DIE starts at an offset of the unit, and has no abstract origin or specification.
    #[inline]
    pub fn is_without_origin(self, offset: u64) -> bool {
        let byte = usize::try_from(offset)
            .ok()
            .and_then(|offset| self.tags().get(offset));
        byte.is_some_and(|&byte| byte != 0 && byte & HAS_ORIGIN == 0)
    }

    /// The largest `Value::number` of a column.
    pub fn max(self, column: &Column) -> u64 {
        if column.form == DW_FORM_implicit_const {
            let abbreviation = self.tree.abbreviations[column.abbreviation as usize].abbreviation;
            return abbreviation.attributes[usize::from(column.attribute)].implicit_const as u64;
        }
        let mut max = 0;
        self.scan(column, |_, number| max = max.max(number));
        max
    }

    /// What a column's references lead to. None unless each leads to a DIE of this unit.
    pub fn targets(self, column: &Column) -> Option<Targets> {
        *column.targets.get_or_init(|| {
            let Reference::InUnit(_) = Reference::new(column.form, 0)? else {
                return None;
            };
            let tags = self.tags();
            let (mut seen, mut later) = (0_u128, 0);
            self.scan(column, |die, target| {
                let byte = tags.get(target as usize).copied().unwrap_or(0);
                seen |= TAG_MASKS[usize::from(byte & TAG_BITS)];
                later |= if target >= die.offset.into() { byte } else { 0 };
            });
            (seen & 1 == 0).then_some(Targets {
                tags: [seen as u64, (seen >> 64) as u64],
                has_later_with_origin: later & HAS_ORIGIN != 0,
            })
        })
    }

    #[inline]
    fn tags(self) -> &'t [u8] {
        self.columns.tags.get_or_init(|| {
            let mut tags = vec![0; self.tree.unit.bytes.len()];
            for used in &self.tree.abbreviations {
                let abbreviation = used.abbreviation;
                let has_origin = abbreviation.has(DW_AT_abstract_origin)
                    || abbreviation.has(DW_AT_specification);
                let byte = abbreviation.tag.0.min(TAG_BITS.into()) as u8
                    | if has_origin { HAS_ORIGIN } else { 0 };
                for die in &self.tree.by_abbreviation[used.dies.clone()] {
                    tags[die.offset as usize] = byte;
                }
            }
            tags
        })
    }

    #[inline]
    fn dies(self, column: &Column) -> &'t [DieExtent] {
        &self.tree.by_abbreviation[self.tree.abbreviations[column.abbreviation as usize]
            .dies
            .clone()]
    }

    /// Reads a column's numbers. Nearly all lie at a fixed distance from one end of their DIEs.
    #[inline(always)]
    fn scan(self, column: &Column, mut visit: impl FnMut(&DieExtent, u64)) {
        let (unit, dies) = (self.tree.unit, self.dies(column));
        let abbreviation = self.tree.abbreviations[column.abbreviation as usize].abbreviation;
        let attribute = usize::from(column.attribute);
        let from_start = abbreviation
            .fixed_position(attribute)
            .map(|distance| (0, distance));
        let from_end = || {
            Some((
                1,
                abbreviation
                    .fixed_position_from_end(attribute)?
                    .wrapping_neg(),
            ))
        };
        let size = fixed_size(column.form, unit.encoding()).filter(|size| (1..=8).contains(size));
        let (bytes, is_little_endian) =
            (unit.bytes.slice(), unit.bytes.endian().is_little_endian());
        let unused_bits = 64 - 8 * u32::from(size.unwrap_or(8));
        let mask = u64::MAX >> unused_bits;
        // A column that has no fixed place gets one past the end of the unit.
        let (bound, distance) = from_start
            .or_else(from_end)
            .filter(|_| size.is_some())
            .unwrap_or((0, bytes.len()));
        let constant = (column.form == DW_FORM_implicit_const)
            .then(|| abbreviation.attributes[attribute].implicit_const as u64);
        // `visit` is called in one place, so that it is inlined.
        for die in dies {
            let place = (die.bounds[bound & 1] as usize).wrapping_add(distance);
            let number = match bytes.get(place..).and_then(<[u8]>::first_chunk) {
                Some(&word) if is_little_endian => u64::from_le_bytes(word) & mask,
                Some(&word) => u64::from_be_bytes(word) >> unused_bits,
                None => constant.unwrap_or_else(|| self.decode_number(column, die.id)),
            };
            visit(die, number);
        }
    }

    #[inline(never)]
    fn decode_number(self, column: &Column, id: u32) -> u64 {
        self.value(column, id).map_or(0, |(_, value)| value.number)
    }
}
