//! Finds the function that `--function` names.

use std::collections::BTreeSet;

use gimli::constants::*;
use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::tables::lists::ListEntryKind;

use crate::dumper::Dumper;
use crate::error::Error;
use crate::input::{Address, SectionOffset, Unit};

/// How many callers a message suggests.
const MAX_CALLERS: usize = 3;

/// A search of all units for one function.
struct FunctionSearch<'s> {
    name: &'s str,
    /// The addresses of the symbols with this name, such as `f.part.0`, which no DIE has.
    symbols: Vec<Address>,
    /// Subprograms are matched by `symbols` instead of by their names.
    is_by_symbol: bool,
    found: Vec<SectionOffset>,
    /// The names of some functions into which it is inlined.
    callers: BTreeSet<String>,
    /// Some unit has DIEs that do not decode.
    has_met_damage: bool,
}

impl FunctionSearch<'_> {
    /// Whether a DIE with these names is the function. The user may leave out a template's arguments
    /// and a C++ function's parameters.
    fn matches(&self, [name, linkage_name]: [Option<&[u8]>; 2]) -> bool {
        let matches_start = |full: &[u8]| {
            let rest = full.strip_prefix(self.name.as_bytes());
            matches!(rest, Some([] | [b'<' | b'(', ..]))
        };
        let matches_demangled = |mangled: &[u8]| {
            matches_start(demangle_or_keep(&String::from_utf8_lossy(mangled)).as_bytes())
        };
        name.is_some_and(matches_start)
            || linkage_name == Some(self.name.as_bytes())
            || (self.name.contains([':', '(']) && linkage_name.is_some_and(matches_demangled))
    }
}

impl Dumper<'_> {
    /// Finds the subprograms of this name that have code, and adds that code to the selection.
    pub fn find(&self, name: &str) -> Result<Vec<SectionOffset>, Error> {
        let symbols = self.elf.defined_symbols();
        let symbols = symbols.filter(|(index, _)| self.elf.symbols[*index].name == name.as_bytes());
        let mut search = FunctionSearch {
            name,
            symbols: symbols.map(|(_, address)| address).collect(),
            is_by_symbol: false,
            found: Vec::new(),
            callers: BTreeSet::new(),
            has_met_damage: false,
        };
        for unit in &self.input.units {
            self.search_unit(unit, &mut search);
        }
        if search.found.is_empty() && !search.symbols.is_empty() {
            search.is_by_symbol = true;
            for unit in &self.input.units {
                self.search_unit(unit, &mut search);
            }
        }
        if search.found.is_empty() {
            return Err(Error::NoFunction(self.why_not_found(search)));
        }
        Ok(search.found)
    }

    fn why_not_found(&self, search: FunctionSearch<'_>) -> String {
        let name = search.name;
        if !search.callers.is_empty() {
            let callers = Vec::from_iter(search.callers).join("` or `");
            return format!(
                "`{name}` exists only inlined; keep a function that holds a copy, such as `{callers}`"
            );
        }
        let is_skeleton = |unit: &Unit| {
            let has = |name: DwAt| self.input.root_attribute(unit, name).is_some();
            !unit.is_split() && (has(DW_AT_dwo_name) || has(DW_AT_GNU_dwo_name))
        };
        let advice = if self
            .input
            .section(gimli::SectionId::DebugCuIndex, false)
            .is_some()
        {
            "; the units of a .dwp package are not decoded, so try the .dwo file"
        } else if self.input.units.iter().any(is_skeleton) {
            "; the file uses split DWARF, so try its .dwo files"
        } else if search.has_met_damage {
            ", unless it lies in DIEs that do not decode"
        } else {
            ""
        };
        format!("no function with the name, linkage name or symbol `{name}` has code here{advice}")
    }

    fn search_unit(&self, unit: &Unit, search: &mut FunctionSearch<'_>) {
        // The tree is not cached, since a kernel has ten million DIEs.
        let tree = self.input.read_tree(unit);
        search.has_met_damage |= tree.end < unit.end;
        let (already_found, mut last_subprogram) = (search.found.len(), None);
        for entry in tree.root_and_descendants() {
            if entry.tag == Some(DW_TAG_subprogram) {
                last_subprogram = Some(entry.offset);
                if let Some(code) = self.code_if_matching(unit, entry.offset, search) {
                    self.warn_of_opaque_ranges(unit, entry.offset);
                    search.found.push((unit.section, entry.offset));
                    let mut selection = self.selection.borrow_mut();
                    selection.code.entry(unit.index).or_default().extend(code);
                }
            } else if entry.tag == Some(DW_TAG_inlined_subroutine)
                && search.found.is_empty()
                && search.callers.len() < MAX_CALLERS
                && search.matches(self.input.names(unit, entry.offset))
                && let Some(caller) = last_subprogram
                && let [Some(name), _] = self.input.names(unit, caller)
            {
                search.callers.insert(String::from_utf8_lossy(name).into());
            }
        }
        if search.found.len() > already_found && !self.input.is_intact(unit, &tree) {
            let (section, end) = (&self.input.file.debug[unit.section].name, tree.end);
            self.warn(format!(
                "{section}+{end:#x}: the unit is damaged, and the model has only what decodes; dump the whole file to keep the damage"
            ));
        }
    }

    /// An excerpt keeps the rows and frames of the code that it knows of, which may not be all.
    fn warn_of_opaque_ranges(&self, unit: &Unit, offset: usize) {
        let values = self.input.attributes(unit, offset);
        let ranges = values.iter().find(|value| value.name == DW_AT_ranges);
        let entries = ranges
            .and_then(|ranges| self.input.list_of(unit, ranges, &self.options.vocabulary))
            .and_then(|(kind, list)| self.input.whole_list(kind, list, unit));
        if (entries.iter().flatten()).any(|entry| entry.kind == ListEntryKind::Opaque) {
            self.warn("the function has a proposal's range list entry without `like`, and the model lacks the code, rows and frames of that range".to_owned());
        }
    }

    /// The ranges of the subprogram at this offset, if it has code and is the one that is sought.
    fn code_if_matching(
        &self,
        unit: &Unit,
        offset: usize,
        search: &FunctionSearch<'_>,
    ) -> Option<Vec<(Address, u64)>> {
        let values = self.input.attributes(unit, offset);
        if !values
            .iter()
            .any(|value| matches!(value.name, DW_AT_low_pc | DW_AT_ranges))
        {
            return None;
        }
        let code = || {
            self.input
                .code_ranges(unit, &values, &self.options.vocabulary)
        };
        if !search.is_by_symbol {
            return search.matches(self.input.names(unit, offset)).then(code);
        }
        let has_symbol = |(start, _): &(Address, u64)| {
            search
                .symbols
                .iter()
                .any(|symbol| symbol.is_symbol_for(start))
        };
        Some(code()).filter(|code| code.iter().any(has_symbol))
    }
}
