//! The sets of `.debug_aranges`, each tied to its unit (DWARF 5 §6.1.2, §7.21).

use std::ops::Range;

use gimli::SectionId::DebugAranges;
use opdwarf_dwarf::DecodeError;
use opdwarf_dwarf::container::Layout;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::address_ranges::AddressRangeSet;
use opdwarf_dwarf::tables::contributions::Contribution;

use super::address_set::AddressSet;
use crate::contributions::{checked_contributions, unit_at};
use crate::file_context::{FileAnalysis, FileContext};
use crate::finding::Finding;
use crate::indexed_tables::headers::has_damaged_range_lists;
use crate::report::FileReport;
use crate::rule::Severity;

/// One tuple of a set that has no segment selectors.
#[derive(Clone, Copy)]
pub struct RangeTuple {
    pub offset: usize,
    pub address: u64,
    pub length: u64,
    /// The linker dropped the code or data that the tuple describes.
    pub is_discarded: bool,
}

impl RangeTuple {
    pub fn is_terminator(&self) -> bool {
        self.address == 0 && self.length == 0
    }

    pub fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.length)
    }

    /// Whether the tuple covers code that was kept. Address 0 does not count, since dropped functions
    /// lie there too.
    pub fn is_surely_code(&self, layout: &Layout) -> bool {
        self.length > 0 && self.address > 0 && !self.is_discarded && is_code(layout, self.address)
    }

    pub fn show(&self, layout: &Layout, finding: &mut Finding, label: Option<&str>) {
        let text = format!(
            "address {}, length {:#x}",
            layout.display(self.address),
            self.length
        );
        finding.show(self.offset, text, label);
    }
}

pub fn is_code(layout: &Layout, address: u64) -> bool {
    layout
        .code_at(address)
        .is_some_and(|section| address < section.end())
}

/// A set that is well formed.
pub struct RangeSet {
    pub offset: usize,
    pub debug_info_offset: u64,
    /// The index of the compilation unit at `debug_info_offset`, if one starts there.
    pub unit: Option<usize>,
    /// All tuples but the terminator at the end.
    pub tuples: Vec<RangeTuple>,
}

impl RangeSet {
    /// The parts of `code`, which is its unit's, that the set does not cover.
    pub fn omitted(&self, code: &AddressSet, layout: &Layout) -> Vec<Range<u64>> {
        let kept = self.tuples.iter().filter(|tuple| !tuple.is_discarded);
        let listed = AddressSet::new(kept.map(RangeTuple::range));
        let gaps = code.iter().flat_map(|span| listed.gaps(span));
        gaps.filter(|gap| is_code(layout, gap.start)).collect()
    }

    pub fn report<'r>(
        &self,
        report: &'r mut FileReport<'_, '_>,
        offset: usize,
        message: String,
    ) -> &'r mut Finding {
        report.of_unit(self.unit, DebugAranges, offset, message)
    }

    pub fn show(&self, finding: &mut Finding, label: Option<&str>) {
        let text = format!("set with debug_info_offset {:#x}", self.debug_info_offset);
        finding.show(self.offset, text, label);
    }
}

/// A set that the rules cannot use.
pub struct MalformedSet {
    /// The offset of the header, or of the tuple that is at fault.
    pub offset: usize,
    pub unit: Option<usize>,
    /// A clause about the set.
    pub cause: String,
    pub severity: Severity,
}

/// All of `.debug_aranges`.
#[derive(Default)]
pub struct RangeSets {
    /// The sets that are well formed, in order.
    pub list: Vec<RangeSet>,
    /// For each unit, the positions of its sets in `list`.
    pub by_unit: Vec<Vec<usize>>,
    pub malformed: Vec<MalformedSet>,
}

impl FileAnalysis for RangeSets {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut sets = Self {
            by_unit: vec![Vec::new(); file.units.count()],
            ..Self::default()
        };
        for contribution in checked_contributions(file.section(DebugAranges)) {
            let contribution = contribution.map_err(|(start, cause)| malformed(start, None, cause));
            match contribution.and_then(|contribution| read_set(file.units, contribution)) {
                Ok(set) => {
                    if let Some(unit) = set.unit {
                        sets.by_unit[unit].push(sets.list.len());
                    }
                    sets.list.push(set);
                }
                Err(set) => sets.malformed.push(set),
            }
        }
        sets
    }
}

impl RangeSets {
    /// Whether every set decodes and has a unit to itself. If not, ranges that seem to be missing may
    /// be in a set that names the wrong unit.
    pub fn is_sound(&self) -> bool {
        self.malformed.is_empty()
            && self.list.iter().all(|set| set.unit.is_some())
            && self.by_unit.iter().all(|sets| sets.len() < 2)
    }
}

/// What a unit's own ranges cover, if it states any that can be trusted.
pub fn stated_code(file: &FileContext<'_, '_>, unit: usize) -> Option<AddressSet> {
    let summary = file.summaries().get(unit)?.as_ref()?;
    if summary.version >= 5 && has_damaged_range_lists(file) {
        return None;
    }
    Some(AddressSet::new(summary.code.as_ref()?.iter().cloned()))
}

fn malformed(offset: usize, unit: Option<usize>, cause: impl Into<String>) -> MalformedSet {
    MalformedSet {
        offset,
        unit,
        cause: cause.into(),
        severity: Severity::Error,
    }
}

fn read_set(units: &Units<'_>, contribution: Contribution<'_>) -> Result<RangeSet, MalformedSet> {
    let start = contribution.start;
    let truncated = || malformed(start, None, "it ends inside its header");
    let header = AddressRangeSet::read(contribution).map_err(|_| truncated())?;
    if header.version != 2 {
        let cause = format!("its version is {}, not 2", header.version);
        return Err(malformed(start, None, cause));
    }
    let (debug_info_offset, size) = (header.debug_info_offset.value, header.address_size);
    let unit = unit_at(units, debug_info_offset).filter(|&unit| !units.is_type_unit(unit));
    let stored_tuples = match (header.tuples(), header.segment_selector_size) {
        (Err(DecodeError::AddressSize(_)), _) => {
            return Err(malformed(
                start,
                unit,
                format!("its address_size is {size}"),
            ));
        }
        (_, selector_size @ 1..) => {
            let cause = format!(
                "its segment_selector_size is {selector_size}, and ELF has no segments of that kind"
            );
            return Err(MalformedSet {
                severity: Severity::Warning,
                ..malformed(start, unit, cause)
            });
        }
        (tuples, 0) => tuples.map_err(|_| truncated())?,
    };
    let (bytes, tuple_size) = (stored_tuples.remaining_bytes(), header.tuple_size());
    if !bytes.is_multiple_of(tuple_size) {
        let cause = format!(
            "the {bytes} bytes after its padded header are no whole number of {tuple_size}-byte tuples"
        );
        return Err(malformed(start, unit, cause));
    }
    // A unit whose header does not decode has a finding of its own.
    if let Some(Ok(unit_header)) = unit.map(|unit| units.header(unit))
        && let unit_size = unit_header.encoding.address_size
        && unit_size != size
    {
        let cause = format!("its address_size is {size}, but its unit's is {unit_size}");
        return Err(malformed(start, unit, cause));
    }
    let mut tuples = Vec::from_iter(stored_tuples.map(|tuple| RangeTuple {
        offset: tuple.address.place.start,
        address: tuple.address.value,
        length: tuple.length.value,
        is_discarded: units.layout().is_discarded(tuple.address.value, size),
    }));
    if tuples.pop_if(|last| last.is_terminator()).is_none() {
        let offset = tuples.last().map_or(start, |last| last.offset);
        return Err(malformed(
            offset,
            unit,
            "it does not end with a tuple of zeros",
        ));
    }
    Ok(RangeSet {
        offset: start,
        debug_info_offset,
        unit,
        tuples,
    })
}
