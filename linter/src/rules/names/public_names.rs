//! The one walk over `.debug_pubnames`, `.debug_pubtypes` (DWARF 4 §6.1.1, §7.19) and GNU's forms
//! of them, which have a byte of flags before each name.

use std::collections::HashSet;

use gimli::Reader;
use gimli::SectionId::{self, *};
use opdwarf_dwarf::Slice;

use super::budget::Budget;
use super::pubnames_malformed::malformed;
use super::split_units::SplitUnits;
use super::{
    pubnames_entry_dangling, pubnames_not_external, pubnames_unit_invalid, pubnames_unit_repeated,
};
use crate::contributions::{Contribution, contributions, unit_at};
use crate::file_context::{FileAnalysis, FileContext};
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, Faults, lossy};
use crate::tree::Tree;

const SECTIONS: [SectionId; 4] = [
    DebugPubNames,
    DebugPubTypes,
    DebugGnuPubNames,
    DebugGnuPubTypes,
];

pub struct PublicNames {
    pub faults: Faults,
}

pub struct Set<'a> {
    pub section: SectionId,
    pub start: usize,
    pub debug_info_offset: u64,
    pub debug_info_length: u64,
    pub pairs: Vec<Pair<'a>>,
}

pub struct Pair<'a> {
    pub offset: usize,
    pub die_offset: u64,
    /// Only in GNU's forms.
    pub flags: Option<u8>,
    pub name: &'a [u8],
}

impl Pair<'_> {
    /// `what` goes on from "the public name NAME".
    pub fn fault(&self, rule: &'static Rule, what: &str, label: &'static str) -> Fault {
        let name = lossy(self.name);
        Fault::new(
            rule,
            self.offset,
            format!("the public name `{name}` {what}"),
        )
        .about(self.name)
        .showing(format!("{:#x} \"{name}\"", self.die_offset), label)
    }
}

impl Set<'_> {
    pub fn fault(&self, rule: &'static Rule, what: &str, label: &'static str) -> Fault {
        let (offset, length) = (self.debug_info_offset, self.debug_info_length);
        let text = format!("set with debug_info_offset {offset:#x}, debug_info_length {length:#x}");
        Fault::new(rule, self.start, format!("the set of public names {what}")).showing(text, label)
    }
}

impl FileAnalysis for PublicNames {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut faults = Faults::default();
        let size: usize = SECTIONS.iter().map(|&id| file.section(id).len()).sum();
        if size == 0 {
            return Self { faults };
        }
        let units = file.units;
        let budget = Budget::new(size + file.size() + file.section(DebugStr).len());
        let units_are_sound = file.sound_summaries().is_some();
        let mut sets = Vec::new();
        for id in SECTIONS {
            let mut seen = HashSet::new();
            for contribution in contributions(file.section(id)) {
                let (start, set) = match contribution {
                    Ok(it) => (it.start, read(id, file.section(id), it)),
                    Err((start, cause)) => (start, Err(malformed(start, &cause))),
                };
                let (set, early_end) = match set {
                    Ok(read) => read,
                    Err(damage) => {
                        faults.add(id, start, damage);
                        continue;
                    }
                };
                let unit = unit_at(units, set.debug_info_offset);
                early_end
                    .into_iter()
                    .for_each(|fault| faults.add(id, 0, fault.of_unit(unit)));
                if !units_are_sound {
                    continue;
                }
                let fault = pubnames_unit_invalid::find(units, &set, unit)
                    .or_else(|| pubnames_unit_repeated::find(&set, &mut seen));
                match (fault, unit) {
                    (Some(fault), _) => faults.add(id, 0, fault.of_unit(unit)),
                    (None, unit) => sets.extend(unit.map(|unit| (unit, set))),
                }
            }
        }
        let split_units = SplitUnits::new(units);
        let has_type_units = split_units
            .all()
            .any(|units| (0..units.count()).any(|unit| units.is_type_unit(unit)));
        sets.sort_by_key(|&(unit, _)| unit);
        for group in sets.chunk_by(|a, b| a.0 == b.0) {
            let index = group[0].0;
            let Some((units, unit)) = split_units.open(index) else {
                continue;
            };
            let tree = Tree::parse(&unit);
            if tree.damage.is_some() {
                continue;
            }
            for (_, set) in group {
                let mut found = Vec::new();
                pubnames_entry_dangling::find(set, &tree, has_type_units, &mut found);
                if found.is_empty() {
                    pubnames_not_external::find(set, &tree, units, &budget, &mut found);
                }
                found
                    .into_iter()
                    .for_each(|fault| faults.add(set.section, 0, fault.of_unit(Some(index))));
            }
        }
        if let Some((_, set)) = sets.first() {
            budget.note_gap(file, set.section);
        }
        Self { faults }
    }
}

/// The set up to its first terminator, and a fault if more than padding follows that.
fn read<'a>(
    id: SectionId,
    section: Slice<'a>,
    contribution: Contribution<'a>,
) -> Result<(Set<'a>, Option<Fault>), Fault> {
    let Contribution {
        start,
        format,
        mut body,
    } = contribution;
    let word = usize::from(format.word_size());
    let cut_short = |_| malformed(start, "it ends inside its header");
    let version = body.read_u16().map_err(cut_short)?;
    if version != 2 {
        return Err(malformed(
            start,
            &format!("its version is {version}, not 2"),
        ));
    }
    let mut set = Set {
        section: id,
        start,
        debug_info_offset: body.read_uint(word).map_err(cut_short)?,
        debug_info_length: body.read_uint(word).map_err(cut_short)?,
        pairs: Vec::new(),
    };
    loop {
        let offset = body.offset_from(section);
        let cut_short = |_| malformed(offset, "it does not end with an offset of 0");
        let die_offset = body.read_uint(word).map_err(cut_short)?;
        if die_offset == 0 {
            let early_end = body.iter().any(|&byte| byte != 0).then(|| {
                let cause = format!(
                    "{:#x} bytes that are not all zero follow its terminator",
                    body.len()
                );
                malformed(offset, &cause).graded(Severity::Warning)
            });
            return Ok((set, early_end));
        }
        let is_gnu = matches!(id, DebugGnuPubNames | DebugGnuPubTypes);
        let flags = is_gnu
            .then(|| body.read_u8())
            .transpose()
            .map_err(cut_short)?;
        let name = body
            .read_null_terminated_slice()
            .map_err(cut_short)?
            .slice();
        set.pairs.push(Pair {
            offset,
            die_offset,
            flags,
            name,
        });
    }
}
