//! The sets of `.debug_aranges` (DWARF 5 §6.1.2, §7.21).

use std::ops::Range;

use gimli::{Reader, SectionId::DebugAranges};
use opdwarf_dwarf::container::Layout;
use opdwarf_dwarf::meaning::Units;

use super::aranges_malformed::RULE as MALFORMED;
use super::spans::Spans;
use crate::contributions::{Contribution, contributions, unit_at};
use crate::file_context::{FileAnalysis, FileContext};
use crate::finding::Finding;
use crate::report::FileReport;
use crate::rule::Severity;
use crate::rules::tables::has_damaged_range_lists;
use crate::table_faults::{Fault, Faults};

#[derive(Clone, Copy)]
pub struct Tuple {
    pub offset: usize,
    pub address: u64,
    pub length: u64,
    /// The linker dropped what it stood for.
    pub is_discarded: bool,
}

impl Tuple {
    pub fn is_terminator(&self) -> bool {
        self.address == 0 && self.length == 0
    }

    pub fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.length)
    }

    /// Address 0 may be code, but dropped functions lie there too.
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

pub struct Set {
    pub offset: usize,
    pub debug_info_offset: u64,
    /// None if no compilation unit starts there.
    pub unit: Option<usize>,
    /// Without the last terminator.
    pub tuples: Vec<Tuple>,
}

impl Set {
    /// The parts of its unit's code that it does not cover.
    pub fn omitted(&self, code: &Spans, layout: &Layout) -> Vec<Range<u64>> {
        let kept = self.tuples.iter().filter(|tuple| !tuple.is_discarded);
        let listed = Spans::new(kept.map(Tuple::range));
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

#[derive(Default)]
pub struct Sets {
    /// Those that decode.
    pub list: Vec<Set>,
    /// By unit, the places of its sets in `list`.
    pub by_unit: Vec<Vec<usize>>,
    pub damage: Faults,
}

impl FileAnalysis for Sets {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut sets = Self {
            by_unit: vec![Vec::new(); file.units.count()],
            ..Self::default()
        };
        for contribution in contributions(file.section(DebugAranges)) {
            let (start, set) = match contribution {
                Ok(it) => (it.start, read(file.units, it)),
                Err((start, cause)) => (start, Err(malformed(start, &cause))),
            };
            match set {
                Ok(set) => {
                    if let Some(unit) = set.unit {
                        sets.by_unit[unit].push(sets.list.len());
                    }
                    sets.list.push(set);
                }
                Err(fault) => sets.damage.add(DebugAranges, start, fault),
            }
        }
        sets
    }
}

impl Sets {
    /// Every set decodes and has a unit to itself. Otherwise what seems missing may be misplaced.
    pub fn is_sound(&self) -> bool {
        self.damage.count() == 0
            && self.list.iter().all(|set| set.unit.is_some())
            && self.by_unit.iter().all(|sets| sets.len() < 2)
    }
}

/// What a unit's own ranges cover, if it states any that can be trusted.
pub fn stated_code(file: &FileContext<'_, '_>, unit: usize) -> Option<Spans> {
    let summary = file.summaries().get(unit)?.as_ref()?;
    let is_sound = summary.version < 5 || !has_damaged_range_lists(file);
    let code = summary.code.as_ref().filter(|_| is_sound)?;
    Some(Spans::new(code.iter().cloned()))
}

fn malformed(offset: usize, cause: &str) -> Fault {
    let message = format!("the address range set cannot be read: {cause}");
    Fault::new(&MALFORMED, offset, message)
}

fn read(units: &Units<'_>, contribution: Contribution<'_>) -> Result<Set, Fault> {
    let Contribution {
        start,
        format,
        mut body,
    } = contribution;
    let section = units.section(DebugAranges);
    let cut_short = |_| malformed(start, "it ends inside its header");
    let version = body.read_u16().map_err(cut_short)?;
    if version != 2 {
        return Err(malformed(
            start,
            &format!("its version is {version}, not 2"),
        ));
    }
    let debug_info_offset = body
        .read_uint(format.word_size().into())
        .map_err(cut_short)?;
    let unit = unit_at(units, debug_info_offset).filter(|&unit| !units.is_type_unit(unit));
    let fault = |offset: usize, cause: String| malformed(offset, &cause).of_unit(unit);
    let [size, selector_size] = body.read_u8_array().map_err(cut_short)?;
    if !(1..=8).contains(&size) {
        return Err(fault(start, format!("its address_size is {size}")));
    }
    if selector_size != 0 {
        let cause = format!(
            "its segment_selector_size is {selector_size}, and ELF has no segments of that kind"
        );
        return Err(fault(start, cause).graded(Severity::Warning));
    }
    let (tuple_size, header_size) = (2 * usize::from(size), body.offset_from(section) - start);
    let padding = header_size.next_multiple_of(tuple_size) - header_size;
    body.skip(padding).map_err(cut_short)?;
    if body.len() % tuple_size != 0 {
        let cause = format!(
            "the {} bytes after its padded header are no whole number of {tuple_size}-byte tuples",
            body.len()
        );
        return Err(fault(start, cause));
    }
    // A unit with an impossible size has its own finding.
    let units_size = unit.and_then(|unit| Some(units.header(unit).ok()?.encoding.address_size));
    if let Some(other) = units_size.filter(|&other| other != size) {
        let cause = format!("its address_size is {size}, but its unit's is {other}");
        return Err(fault(start, cause));
    }
    let mut next = || {
        let offset = body.offset_from(section);
        let address = body.read_uint(size.into()).ok()?;
        Some(Tuple {
            offset,
            address,
            length: body.read_uint(size.into()).ok()?,
            is_discarded: units.layout().is_discarded(address, size),
        })
    };
    let mut tuples: Vec<Tuple> = std::iter::from_fn(&mut next).collect();
    match tuples.pop() {
        Some(last) if last.is_terminator() => Ok(Set {
            offset: start,
            debug_info_offset,
            unit,
            tuples,
        }),
        last => {
            let offset = last.map_or(start, |last| last.offset);
            Err(fault(
                offset,
                "it does not end with a tuple of zeros".into(),
            ))
        }
    }
}
