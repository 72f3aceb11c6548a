//! What is unused or unterminated in `.debug_abbrev` (DWARF 5 §7.5.3).

use std::collections::BTreeMap;

use gimli::{DwAt, SectionId};
use opdwarf_dwarf::tables::abbreviations::Abbreviations;

use crate::file_context::{FileAnalysis, FileContext};

/// An abbreviation that no DIE uses.
pub struct UnusedAbbreviation {
    pub offset: usize,
    pub code: u64,
    pub size: usize,
    /// The lowest attribute that it has twice.
    pub repeated: Option<DwAt>,
}

/// Whether no table can be unterminated or repeat an attribute, so that none need be read again.
pub fn are_all_plain(file: &FileContext<'_, '_>) -> bool {
    let mut summaries = file.summaries().iter().flatten();
    summaries.all(|summary| summary.has_plain_abbreviations)
}

/// The faults and the waste in the abbreviation tables that units use. It is empty if a unit is
/// damaged, and for split files, since a package gives each unit its own part of the section.
#[derive(Default)]
pub struct AbbreviationAudit {
    /// The start of each table that lacks its null entry, and the index of the first unit that uses it.
    pub unterminated: Vec<(usize, usize)>,
    /// For each table with unused abbreviations, the index of its first unit, and those abbreviations.
    pub unused: Vec<(usize, Vec<UnusedAbbreviation>)>,
    /// The start and size of each stretch of the section that is in no unit's table.
    pub unreferenced: Vec<(usize, usize)>,
}

impl FileAnalysis for AbbreviationAudit {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut found = Self::default();
        if file.units.is_split() {
            return found;
        }
        let Some(summaries) = file.sound_summaries() else {
            return found;
        };
        let mut used: BTreeMap<usize, (usize, Vec<u64>)> = BTreeMap::new();
        for (index, summary) in summaries.iter().enumerate() {
            used.entry(summary.abbreviation_table)
                .or_insert((index, Vec::new()))
                .1
                .extend(&summary.codes);
        }
        let section = file.section(SectionId::DebugAbbrev);
        let mut end = 0;
        let mut note_unreferenced = |end: usize, next: usize| {
            let between = section
                .get(end..next)
                .filter(|bytes| bytes.iter().any(|&byte| byte != 0));
            found
                .unreferenced
                .extend(between.map(|bytes| (end, bytes.len())));
        };
        let mut tables = used.into_iter().peekable();
        while let Some((start, (unit, mut codes))) = tables.next() {
            note_unreferenced(end, start);
            let Ok(header) = file.units.header(unit) else {
                continue;
            };
            let table =
                Abbreviations::read(section, start, header.encoding, file.units.extensions());
            end = table.end.unwrap_or(section.len());
            // Other units' tables may start in the middle of this one.
            while let Some((_, (_, more))) = tables.next_if(|(start, _)| *start < end) {
                codes.extend(more);
            }
            codes.sort_unstable();
            found
                .unterminated
                .extend(table.end.is_none().then_some((start, unit)));
            let unused = table
                .list
                .iter()
                .filter(|abbreviation| codes.binary_search(&abbreviation.code).is_err());
            let unused = Vec::from_iter(unused.map(|abbreviation| UnusedAbbreviation {
                offset: abbreviation.place.start,
                code: abbreviation.code,
                size: abbreviation.place.len(),
                repeated: abbreviation.repeated(),
            }));
            if !unused.is_empty() {
                found.unused.push((unit, unused));
            }
        }
        note_unreferenced(end, section.len());
        found
    }
}
