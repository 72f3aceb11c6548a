//! The names of an index, and their series in the entry pool (DWARF 5 §6.1.1.4.6, §6.1.1.4.8).

use std::ffi::CStr;
use std::ops::Deref;

use opdwarf_dwarf::Field;
use opdwarf_dwarf::tables::name_index::{NameEntry, NameIndex};

use super::budget::WorkBudget;
use crate::rule::Rule;
use crate::table_faults::{Fault, lossy};

/// One row of the name table.
pub struct IndexedName<'a> {
    pub string_offset: Field,
    /// None if `.debug_str` has no string at that offset.
    pub text: Option<&'a [u8]>,
    /// Whether its series has been read, and starts with the terminator.
    pub has_no_entries: bool,
}

impl IndexedName<'_> {
    pub fn bytes(&self) -> &[u8] {
        self.text.unwrap_or(b"??")
    }

    pub fn shown(&self) -> String {
        lossy(self.bytes())
    }
}

/// An entry of the pool, with the name whose series it is in.
pub struct IndexEntry {
    /// The name's position in the name table, from 0.
    pub name: usize,
    pub stored: NameEntry,
}

impl Deref for IndexEntry {
    type Target = NameEntry;

    fn deref(&self) -> &NameEntry {
        &self.stored
    }
}

impl IndexEntry {
    /// A fault in this entry. `what` is the predicate of "the entry for NAME".
    pub fn fault(
        &self,
        rule: &'static Rule,
        name: &IndexedName<'_>,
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
            self.place.start,
            format!("the index entry for `{shown}` {what}"),
        )
        .about(name.bytes())
        .showing(format!("\"{shown}\": {}{stated}", self.tag), label)
    }
}

/// The names of one index, and the entries that have been read for them.
pub struct NameTable<'a> {
    pub names: Vec<IndexedName<'a>>,
    pub entries: Vec<IndexEntry>,
}

impl<'a> NameTable<'a> {
    /// Looks the names up in `strings`, which is `.debug_str`. It reads no entries.
    pub fn new(index: &NameIndex<'a>, strings: &'a [u8], budget: &WorkBudget) -> Self {
        let name = |string_offset: Field| {
            let start = usize::try_from(string_offset.value).unwrap_or(usize::MAX);
            let rest = strings.get(start..).unwrap_or_default();
            let text = CStr::from_bytes_until_nul(rest).ok().map(CStr::to_bytes);
            budget.spend(text.unwrap_or(rest).len());
            IndexedName {
                string_offset,
                text,
                has_no_entries: false,
            }
        };
        let offsets = index.string_offsets.iter();
        Self {
            names: offsets
                .take_while(|_| !budget.is_spent())
                .map(name)
                .collect(),
            entries: Vec::new(),
        }
    }
}
