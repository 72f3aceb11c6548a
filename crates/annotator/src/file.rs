//! Annotates one ELF file, unit by unit, and accounts for each of its functions.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::container::DebugFile;
use opdwarf_dwarf::container::raw::ElfTables;
use opdwarf_dwarf::meaning::{OpText, RangeEntry, Unit, Units};
use opdwarf_importer::recovered::Function;
use opdwarf_importer::{Code, Recovery};
use opdwarf_producer::Encoding;

use crate::annotation::Annotation;
use crate::edit::{FileEditor, Machine};
use crate::error::{Cause, Error};
use crate::output;
use crate::plan::{CodeSections, Outcome, UnitPlan, source_of};

/// Writes what has been recovered of an object or a linked image into its DWARF. Messages call the
/// file `name`.
pub fn rewrite(
    elf: &[u8],
    name: &Path,
    code: &Code,
    recovery: &Recovery,
    encoding: Encoding,
) -> Result<Annotation, Error> {
    let file = DebugFile::from_bytes(elf.to_vec()).map_err(|error| Error::file(name, error))?;
    rewrite_opened(elf, &file, name, code, recovery, encoding)
}

/// Like [`rewrite`], for a caller that has already opened `elf` as `file`.
pub(crate) fn rewrite_opened(
    elf: &[u8],
    file: &DebugFile,
    name: &Path,
    code: &Code,
    recovery: &Recovery,
    encoding: Encoding,
) -> Result<Annotation, Error> {
    let mut annotation = rewrite_elf(elf, file, code, recovery, encoding)
        .map_err(|cause| Error::file(name, cause))?;
    for warning in &mut annotation.warnings {
        *warning = format!("{}: {warning}", name.display());
    }
    if annotation.kept > 0 {
        annotation.warnings.extend(recovery.mismatches.clone());
    }
    Ok(annotation)
}

fn rewrite_elf(
    elf: &[u8],
    file: &DebugFile,
    code: &Code,
    recovery: &Recovery,
    encoding: Encoding,
) -> Result<Annotation, Cause> {
    let tables = ElfTables::parse(elf)?;
    let units = Units::new(file);
    if let Some(damage) = units.unapplied_relocation() {
        return Err(damage.into());
    }
    let all_units = (0..units.count()).map(|index| units.get(index));
    let all_units: Vec<&Unit<'_>> = all_units.collect::<Result<_, _>>()?;
    let (sections, op_text) = (CodeSections::new(&tables, file), OpText::read(&units)?);
    let unit_ranges = unit_ranges(&all_units);
    let machine = Machine {
        header: tables.header,
        max_ops: code.max_ops(),
        word_size: code.word_size(),
    };

    let mut by_unit: BTreeMap<usize, Vec<(u64, &Function)>> = BTreeMap::new();
    for function in &recovery.functions {
        let address = sections.address(function.section, function.address);
        for index in unit_ranges.at(address) {
            by_unit.entry(index).or_default().push((address, function));
        }
    }
    let mut editor = FileEditor::new(&units, machine, encoding);
    let mut outcomes: HashMap<u64, Outcome> = HashMap::new();
    for (index, mut functions) in by_unit {
        let unit = all_units[index];
        // An inline function has a copy in each IR file that uses it, and its own unit's is the best.
        let source = source_of(unit);
        functions.sort_by_key(|(address, function)| (*address, function.unit != source));
        let mut plan = UnitPlan::new(unit, &units, (&sections, &op_text), encoding);
        for (address, function) in functions {
            if let None | Some(Outcome::Kept(_)) = outcomes.get(&address) {
                let outcome = plan.add(function, address)?;
                if !matches!(outcome, Outcome::Kept(_)) || !outcomes.contains_key(&address) {
                    outcomes.insert(address, outcome);
                }
            }
        }
        editor.edit_unit(plan)?;
    }

    let has_dwarf = |address| !unit_ranges.at(address).is_empty();
    let symbols = code.symbols();
    let symbols = symbols.map(|(name, section, value)| (name, sections.address(section, value)));
    let symbols: Vec<_> = symbols.filter(|&(_, address)| has_dwarf(address)).collect();
    // A function that an earlier run annotated needs no IR now.
    for &(_, address) in &symbols {
        let is_annotated = |index: &usize| all_units[*index].has_op_masks();
        if !op_text.within(address..address + 1).is_empty()
            && (encoding == Encoding::Legacy || unit_ranges.at(address).iter().any(is_annotated))
        {
            outcomes.entry(address).or_insert(Outcome::AlreadyAnnotated);
        }
    }
    let mut annotation = account(&symbols, &outcomes, recovery);
    annotation.bytes = match editor.finish()? {
        Some(edits) => output::write(elf, &tables, &edits)?,
        None => elf.to_vec(),
    };
    Ok(annotation)
}

/// The index of each compilation unit, by its addresses.
fn unit_ranges(units: &[&Unit<'_>]) -> Intervals<usize> {
    let ranges = units.iter().flat_map(|unit| {
        let entries = unit.root().range_entries().unwrap_or_default();
        let code: Vec<_> = entries.iter().filter_map(RangeEntry::code).collect();
        code.into_iter().map(|range| (range, unit.index))
    });
    Intervals::new(ranges)
}

/// Counts the functions at these symbols, and names those that keep the compiler's DWARF.
fn account(
    symbols: &[(&str, u64)],
    outcomes: &HashMap<u64, Outcome>,
    recovery: &Recovery,
) -> Annotation {
    let unmatched: HashMap<&str, &str> = (recovery.unmatched.iter().rev())
        .map(|(name, reason)| (name.as_str(), reason.as_str()))
        .collect();
    let mut annotation = Annotation::default();
    let mut kept: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut seen = HashSet::new();
    // Aliases, and functions that the linker folded, share one address.
    for aliases in symbols.chunk_by(|a, b| a.1 == b.1) {
        let (name, address) = aliases[0];
        if !seen.insert(address) {
            continue;
        }
        let reason = match outcomes.get(&address) {
            Some(&Outcome::Annotated { operations }) => {
                annotation.annotated += 1;
                annotation.operations += operations;
                continue;
            }
            Some(Outcome::AlreadyAnnotated) => {
                annotation.already_annotated += 1;
                continue;
            }
            Some(Outcome::Kept(cause)) => &cause.0,
            None => match aliases.iter().find_map(|(name, _)| unmatched.get(name)) {
                Some(reason) => *reason,
                None if recovery.is_partial => continue,
                None => "no IR file gives it",
            },
        };
        annotation.kept += 1;
        kept.entry(reason).or_default().push(name);
    }
    for (reason, names) in kept {
        annotation.warnings.push(match names[..] {
            [name] => format!("`{name}` keeps the compiler's DWARF, since {reason}"),
            _ => format!(
                "each of {} functions keeps the compiler's DWARF, since {reason}: {}",
                names.len(),
                names.join(", ")
            ),
        });
    }
    annotation
}
