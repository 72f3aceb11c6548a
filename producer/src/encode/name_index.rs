//! One name index of `.debug_names` (§6.1.1.4, §7.19).

use std::collections::HashMap;

use gimli::Format;
use gimli::constants::*;
use opdwarf_yaml::Mistakes;

use super::header::Fields;
use crate::assembly::{Fragment, Label, Number, Object, Shape};
use crate::dwarf::Header;

/// The contents of an index. `N` is an offset that may not be known yet.
pub struct NameIndex<N> {
    /// The size of the index's offsets.
    pub format: Format,
    /// The augmentation string, padded to a multiple of 4 bytes.
    pub augmentation: Vec<u8>,
    /// The offsets of the compilation units in `.debug_info`.
    pub compile_units: Vec<N>,
    /// The offsets of the type units in the same file.
    pub local_type_units: Vec<N>,
    /// The signatures of the type units in split files.
    pub foreign_type_units: Vec<u64>,
    /// The names, in any order.
    pub names: Vec<IndexedName<N>>,
    /// The entries of all names.
    pub entries: Vec<NameEntry<N>>,
}

/// One row of the name table (§6.1.1.4.6).
pub struct IndexedName<N> {
    /// The hash of §6.1.1.4.5.
    pub hash: u32,
    /// The name's offset in `.debug_str`.
    pub string: N,
    /// Its entries, as indexes in [`NameIndex::entries`].
    pub entries: Vec<usize>,
}

/// The entry for one DIE (§6.1.1.4.8).
pub struct NameEntry<N> {
    /// The DIE's tag.
    pub tag: DwTag,
    /// An index into the compilation units.
    pub compile_unit: Option<u64>,
    /// An index into the local type units, which the foreign ones continue.
    pub type_unit: Option<u64>,
    /// The DIE's offset in its unit.
    pub die_offset: N,
    /// What `DW_IDX_parent` says.
    pub parent: IndexedParent,
}

/// What a name index says of a DIE's parent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum IndexedParent {
    /// The entry has no `DW_IDX_parent`.
    Unknown,
    /// The parent is in no index, which LLVM says with a flag.
    NotIndexed,
    /// The parent's entry, as an index in [`NameIndex::entries`].
    Entry(usize),
}

/// An entry's tag, and its attributes with their forms (§6.1.1.4.7).
type Abbreviation = (DwTag, Vec<(DwIdx, DwForm)>);

pub fn name_index<N>(
    index: &NameIndex<N>,
    number: impl Fn(&N) -> Number,
    object: &mut Object,
    mistakes: &mut Mistakes,
) -> Fragment {
    // About two names share a bucket, and those of one bucket are adjacent.
    let bucket_count = index.names.len().div_ceil(2).max(1);
    let bucket_of = |name: &IndexedName<N>| name.hash as usize % bucket_count;
    let mut names: Vec<&IndexedName<N>> = index.names.iter().collect();
    names.sort_by_key(|name| (bucket_of(name), name.hash));
    let mut buckets = vec![0; bucket_count];
    for (position, name) in names.iter().enumerate().rev() {
        buckets[bucket_of(name)] = position + 1;
    }

    let pool_start = object.label("pool");
    let series: Vec<Label> = names.iter().map(|_| object.label("series")).collect();
    let entry_labels: Vec<Label> = (index.entries.iter().map(|_| object.label("entry"))).collect();
    let (mut pool, mut abbreviations) = (object.fragment(), object.fragment());
    let mut codes: HashMap<Abbreviation, usize> = HashMap::new();
    pool.label(pool_start);
    for (name, &label) in names.iter().zip(&series) {
        pool.label(label);
        for &position in &name.entries {
            let entry = &index.entries[position];
            let parent = |parent: usize| Number::between(pool_start, entry_labels[parent]);
            let values = values(entry, number(&entry.die_offset), parent);
            let attributes = values.iter().map(|&(name, form, _)| (name, form));
            let next_code = codes.len() + 1;
            let code = codes
                .entry((entry.tag, attributes.collect()))
                .or_insert_with_key(|abbreviation| {
                    declare(&mut abbreviations, next_code, abbreviation);
                    next_code
                });
            pool.label(entry_labels[position]);
            pool.uleb128(*code);
            for (_, form, value) in values {
                match form {
                    DW_FORM_udata => pool.uleb128(value),
                    DW_FORM_ref4 => pool.number(value, Shape::Unsigned(4), "an offset"),
                    _ => {}
                }
            }
        }
        pool.u8(0);
    }
    abbreviations.u8(0);

    let (header, out) = (Header::default(), object.fragment());
    let mut fields = Fields::new(&header, out, Some("unit_length"), index.format, object);
    fields.version(5);
    fields.write("padding", 0, Shape::Unsigned(2));
    for (field, count) in [
        ("comp_unit_count", index.compile_units.len()),
        ("local_type_unit_count", index.local_type_units.len()),
        ("foreign_type_unit_count", index.foreign_type_units.len()),
        ("bucket_count", bucket_count),
        ("name_count", names.len()),
        ("abbrev_table_size", abbreviations.bytes.len()),
        ("augmentation_string_size", index.augmentation.len()),
    ] {
        fields.write(field, count, Shape::Unsigned(4));
    }
    let (out, offset) = (&mut fields.out, Shape::Unsigned(index.format.word_size()));
    out.write(&index.augmentation);
    for unit in index.compile_units.iter().chain(&index.local_type_units) {
        out.number(number(unit), offset, "a unit's offset");
    }
    for &signature in &index.foreign_type_units {
        out.number(signature, Shape::Unsigned(8), "a signature");
    }
    for bucket in buckets {
        out.number(bucket, Shape::Unsigned(4), "a bucket");
    }
    for name in &names {
        out.number(name.hash, Shape::Unsigned(4), "a hash");
    }
    for name in &names {
        out.number(number(&name.string), offset, "a string's offset");
    }
    for label in series {
        out.number(Number::between(pool_start, label), offset, "an offset");
    }
    out.append(abbreviations);
    out.append(pool);
    // A linker aligns each object's index to 4 bytes, and readers allow no gap between two indexes.
    let size = out.known_size().unwrap_or(0);
    out.write(&vec![0; size.next_multiple_of(4) - size]);
    fields.finish(mistakes)
}

/// An entry's attributes, each with its form and value. `parent` gives an entry's offset in the pool.
fn values<N>(
    entry: &NameEntry<N>,
    die_offset: Number,
    parent: impl Fn(usize) -> Number,
) -> Vec<(DwIdx, DwForm, Number)> {
    let unit = |name, index: Option<u64>| Some((name, DW_FORM_udata, Number::from(index?)));
    let parent = match entry.parent {
        IndexedParent::Unknown => None,
        IndexedParent::NotIndexed => Some((DW_IDX_parent, DW_FORM_flag_present, Number::default())),
        IndexedParent::Entry(index) => Some((DW_IDX_parent, DW_FORM_ref4, parent(index))),
    };
    let all = [
        unit(DW_IDX_compile_unit, entry.compile_unit),
        unit(DW_IDX_type_unit, entry.type_unit),
        Some((DW_IDX_die_offset, DW_FORM_ref4, die_offset)),
        parent,
    ];
    all.into_iter().flatten().collect()
}

fn declare(out: &mut Fragment, code: usize, (tag, attributes): &Abbreviation) {
    out.uleb128(code);
    out.uleb128(tag.0);
    for (name, form) in attributes {
        out.uleb128(name.0);
        out.uleb128(form.0);
    }
    out.write(&[0, 0]);
}
