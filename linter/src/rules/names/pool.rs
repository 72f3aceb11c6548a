//! The names of an index, and their series in the entry pool (DWARF 5 §6.1.1.4.6, §6.1.1.4.8).

use std::collections::HashMap;

use gimli::{DwTag, Encoding, Reader};
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::Class;

use super::abbreviations::Abbreviation;
use super::budget::Budget;
use super::index::{Index, Item};
use super::name_index_malformed::malformed;
use crate::table_faults::{Fault, lossy};

/// What keeping one entry counts for in the budget.
const ENTRY_COST: usize = size_of::<IndexEntry>();

pub struct Name<'a> {
    pub string_offset: Item,
    /// None if no string is there.
    pub text: Option<&'a [u8]>,
    /// Its series is known to end at once.
    pub is_empty: bool,
}

impl Name<'_> {
    pub fn bytes(&self) -> &[u8] {
        self.text.unwrap_or(b"??")
    }

    pub fn shown(&self) -> String {
        lossy(self.bytes())
    }
}

#[derive(Clone, Copy, Default)]
pub struct IndexEntry {
    pub offset: usize,
    pub end: usize,
    /// Its place in the name table, from 0.
    pub name: usize,
    pub tag: u16,
    pub compile_unit: Option<u64>,
    pub type_unit: Option<u64>,
    pub die_offset: Option<u64>,
    pub parent: Option<u64>,
    /// `DW_FORM_ref_addr` makes `die_offset` count from the start of the section.
    pub die_offset_is_absolute: bool,
    pub parent_is_constant: bool,
}

impl IndexEntry {
    /// A fault in this entry. `what` goes on from "the entry for NAME".
    pub fn fault(
        &self,
        rule: &'static crate::Rule,
        name: &Name<'_>,
        what: &str,
        label: &'static str,
    ) -> Fault {
        let fields = [
            ("compile_unit", self.compile_unit),
            ("type_unit", self.type_unit),
            ("die_offset", self.die_offset),
            ("parent", self.parent),
        ];
        let stated = fields
            .iter()
            .filter_map(|&(key, value)| Some(format!(", {key} {:#x}", value?)));
        let (shown, stated) = (name.shown(), stated.collect::<String>());
        Fault::new(
            rule,
            self.offset,
            format!("the index entry for `{shown}` {what}"),
        )
        .about(name.bytes())
        .showing(format!("\"{shown}\": {}{stated}", DwTag(self.tag)), label)
    }
}

#[derive(Default)]
pub struct Pool<'a> {
    pub names: Vec<Name<'a>>,
    pub entries: Vec<IndexEntry>,
}

impl<'a> Pool<'a> {
    /// The name table alone.
    pub fn new(index: &Index<'a>, strings: &'a [u8], budget: &Budget) -> Self {
        let name = |string_offset: Item| {
            let rest = usize::try_from(string_offset.value)
                .ok()
                .and_then(|at| strings.get(at..));
            let rest = rest.unwrap_or_default();
            let text = std::ffi::CStr::from_bytes_until_nul(rest)
                .ok()
                .map(|text| text.to_bytes());
            budget.spend(text.unwrap_or(rest).len());
            Name {
                string_offset,
                text,
                is_empty: false,
            }
        };
        let offsets = index
            .string_offsets
            .iter()
            .take_while(|_| !budget.is_spent());
        Self {
            names: offsets.map(name).collect(),
            entries: Vec::new(),
        }
    }

    /// Stops at the first damage.
    pub fn read_entries(
        &mut self,
        index: &Index<'a>,
        abbreviations: &[Abbreviation],
        budget: &Budget,
    ) -> Result<(), Fault> {
        let by_code: HashMap<_, _> = abbreviations.iter().map(|it| (it.code, it)).collect();
        for (place, (name, start)) in self
            .names
            .iter_mut()
            .zip(index.entry_offsets.iter())
            .enumerate()
        {
            let damage = |offset: usize, what: &str| {
                malformed(
                    offset,
                    &format!("the entries for `{}` {what}", name.shown()),
                )
                .about(name.bytes())
            };
            let Some(skipped) = usize::try_from(start.value)
                .ok()
                .filter(|&at| at < index.pool.len())
            else {
                let (at, size) = (start.value, index.pool.len());
                return Err(damage(
                    start.offset,
                    &format!("start at {at:#x}, in a pool of {size:#x} bytes"),
                ));
            };
            let (mut input, before) = (index.pool.range_from(skipped..), self.entries.len());
            while !budget.is_spent() {
                let offset = input.offset_from(index.section);
                let cut_short = |_| {
                    damage(
                        offset,
                        "run past the end of the pool, or hold too large a number",
                    )
                };
                let code = input.read_uleb128().map_err(cut_short)?;
                if code == 0 {
                    break;
                }
                let abbreviation = by_code.get(&code).ok_or_else(|| {
                    damage(
                        offset,
                        &format!("use abbreviation code {code}, which is not in the table"),
                    )
                })?;
                let entry = read_entry(index, abbreviation, &mut input).map_err(cut_short)?;
                budget.spend(ENTRY_COST + entry.end - offset);
                self.entries.push(IndexEntry {
                    offset,
                    name: place,
                    ..entry
                });
            }
            name.is_empty = self.entries.len() == before && !budget.is_spent();
        }
        Ok(())
    }
}

/// One value of this form. An index has no address size, and no use for one.
pub fn read_value<'a>(
    form: gimli::DwForm,
    input: &mut Slice<'a>,
    format: gimli::Format,
) -> gimli::Result<Value<'a>> {
    if matches!(form, gimli::DW_FORM_implicit_const | gimli::DW_FORM_addr) {
        return Err(gimli::Error::UnknownForm(form));
    }
    let encoding = Encoding {
        format,
        version: 5,
        address_size: 8,
    };
    crate::contributions::read_value(form, input, encoding)
}

fn read_entry(
    index: &Index<'_>,
    abbreviation: &Abbreviation,
    input: &mut Slice<'_>,
) -> gimli::Result<IndexEntry> {
    let mut entry = IndexEntry {
        tag: abbreviation.tag.0,
        ..IndexEntry::default()
    };
    for &(name, form) in &abbreviation.attributes {
        let value = read_value(form, input, index.format)?;
        let number = Some(value.number);
        match name {
            gimli::DW_IDX_compile_unit => entry.compile_unit = number,
            gimli::DW_IDX_type_unit => entry.type_unit = number,
            gimli::DW_IDX_die_offset => {
                entry.die_offset = number;
                entry.die_offset_is_absolute = form == gimli::DW_FORM_ref_addr;
            }
            // A flag says that the parent is not indexed.
            gimli::DW_IDX_parent if form != gimli::DW_FORM_flag_present => {
                entry.parent = number;
                entry.parent_is_constant = value.is(Class::Constant, 5);
            }
            _ => {}
        }
    }
    entry.end = input.offset_from(index.section);
    Ok(entry)
}
