//! Finds the function that `--function` names.

use std::collections::BTreeSet;

use gimli::constants::*;
use opdwarf_demangle::demangle_or_keep;

use crate::Error;
use crate::model::Dumper;
use crate::parse::{Address, Place, Unit};

/// How many callers a message suggests.
const MAX_CALLERS: usize = 3;

struct Search<'s> {
    name: &'s str,
    /// Those of the symbols with this name, such as `f.part.0`.
    addresses: Vec<Address>,
    found: Vec<Place>,
    /// The functions that hold an inlined copy.
    callers: BTreeSet<String>,
    is_damaged: bool,
}

impl Search<'_> {
    /// A template's arguments and a C++ function's parameters may be left out.
    fn matches(&self, [name, linkage_name]: [Option<&[u8]>; 2]) -> bool {
        let starts = |full: &[u8]| {
            full.strip_prefix(self.name.as_bytes())
                .is_some_and(|rest| matches!(rest, [] | [b'<' | b'(', ..]))
        };
        let qualified = linkage_name
            .filter(|_| self.name.contains([':', '(']))
            .map(|mangled| demangle_or_keep(&String::from_utf8_lossy(mangled)));
        name.is_some_and(starts)
            || linkage_name == Some(self.name.as_bytes())
            || qualified.is_some_and(|full| starts(full.as_bytes()))
    }
}

impl Dumper<'_> {
    /// The subprograms of this name that have code.
    pub fn find(&self, name: &str) -> Result<Vec<Place>, Error> {
        let symbols = self
            .input
            .file
            .symbols
            .iter()
            .filter(|symbol| symbol.name == name);
        let addresses = symbols.map(|symbol| self.address_of(symbol)).collect();
        let mut search = Search {
            name,
            addresses,
            found: Vec::new(),
            callers: BTreeSet::new(),
            is_damaged: false,
        };
        self.input
            .units
            .iter()
            .for_each(|unit| self.search_unit(unit, &mut search, false));
        if search.found.is_empty() && !search.addresses.is_empty() {
            self.input
                .units
                .iter()
                .for_each(|unit| self.search_unit(unit, &mut search, true));
        }
        if !search.found.is_empty() {
            return Ok(search.found);
        }
        if !search.callers.is_empty() {
            let callers = Vec::from_iter(search.callers).join("` or `");
            return Err(Error::NoFunction(format!(
                "`{name}` exists only inlined; keep a function that holds a copy, such as `{callers}`"
            )));
        }
        let is_skeleton = |unit: &Unit| {
            !unit.is_split()
                && [DW_AT_dwo_name, DW_AT_GNU_dwo_name]
                    .iter()
                    .any(|&name| self.input.root_value(unit, name).is_some())
        };
        let why = if self
            .input
            .file
            .debug
            .iter()
            .any(|section| section.name == ".debug_cu_index")
        {
            "; the units of a .dwp package are not decoded, so try the .dwo file"
        } else if self.input.units.iter().any(is_skeleton) {
            "; the file uses split DWARF, so try its .dwo files"
        } else if search.is_damaged {
            ", unless it lies in DIEs that do not decode"
        } else {
            ""
        };
        Err(Error::NoFunction(format!(
            "no function with the name, linkage name or symbol `{name}` has code here{why}"
        )))
    }

    fn search_unit(&self, unit: &Unit, search: &mut Search<'_>, is_by_address: bool) {
        // Not kept, since a kernel has ten million DIEs.
        let entries = self.input.read_entries(unit);
        search.is_damaged |= entries.end < unit.end;
        let mut caller = None;
        for entry in &entries.list[..entries.list.first().map_or(0, |root| root.next)] {
            let tag = entry
                .abbreviation
                .as_ref()
                .map(|abbreviation| abbreviation.tag);
            let names = |entry| self.input.names(unit, self.input.values(unit, entry));
            if tag == Some(DW_TAG_inlined_subroutine)
                && search.found.is_empty()
                && search.callers.len() < MAX_CALLERS
                && search.matches(names(entry))
            {
                search.callers.extend(
                    caller
                        .and_then(|caller| names(caller)[0])
                        .map(|name| String::from_utf8_lossy(name).into()),
                );
            }
            if tag != Some(DW_TAG_subprogram) {
                continue;
            }
            caller = Some(entry);
            let values = self.input.values(unit, entry);
            let is_at = |(start, _): &(Address, u64)| {
                search.addresses.iter().any(|symbol| symbol.names(start))
            };
            let has_code = values
                .iter()
                .any(|value| matches!(value.name, DW_AT_low_pc | DW_AT_ranges));
            if !has_code
                || !(if is_by_address {
                    self.code_of(unit, &values).iter().any(is_at)
                } else {
                    search.matches(names(entry))
                })
            {
                continue;
            }
            search.found.push((unit.section, entry.offset));
            self.selection
                .borrow_mut()
                .code
                .entry(unit.index)
                .or_default()
                .extend(self.code_of(unit, &values));
            if !entries.is_sound {
                let section = &self.input.file.debug[unit.section].name;
                let warning = format!(
                    "{section}+{:#x}: the unit is damaged, and the model has only what decodes; dump the whole file to keep the damage",
                    entries.end
                );
                self.warn(warning);
            }
        }
    }
}
