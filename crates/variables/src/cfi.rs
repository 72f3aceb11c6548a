//! The canonical frame address at an instruction, from `.debug_frame` or `.eh_frame` (DWARF 5 §6.4).

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use opdwarf_dwarf::container::Layout;
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::tables::frames::{CfaRow, CfaRule, Cie, FrameError, FrameSection};
use opdwarf_dwarf::{Damage, DecodeError, Intervals};

use crate::cache::Cache;
use crate::interpret::cfa_expression;
use crate::location::Term;

/// A file's call frame information, indexed by address when it is first needed.
pub struct Cfi<'a> {
    layout: &'a Layout,
    sections: Vec<IndexedSection<'a>>,
}

struct IndexedSection<'a> {
    section: FrameSection<'a>,
    /// A relocation that could not be applied, after which no address can be trusted.
    unapplied: Option<&'a Damage>,
    index: OnceLock<FdeIndex<'a>>,
    /// By the FDE's offset.
    columns: Cache<usize, CfaColumn>,
}

struct FdeIndex<'a> {
    /// The FDEs' offsets by their addresses.
    fdes: Intervals<usize>,
    /// The CIEs that FDEs point to, by offset.
    cies: HashMap<u64, Result<Cie<'a>, FrameError>>,
    /// The first damage that may hide an FDE.
    damage: Option<Damage>,
}

/// The CFA's column of one FDE's table (§6.4.1).
#[derive(Default)]
struct CfaColumn {
    /// The addresses of each rule, in order. A rule is `None` if it is absent or not interpreted.
    rules: Vec<(Range<u64>, Option<Term>)>,
    /// Why the rules end early.
    damage: Option<Damage>,
}

impl CfaColumn {
    fn at(&self, pc: u64) -> Result<Option<Term>, Damage> {
        let index = self.rules.partition_point(|(range, _)| range.end <= pc);
        match self.rules.get(index) {
            Some((_, rule)) => Ok(rule.clone()),
            None => self.damage.clone().map_or(Ok(None), Err),
        }
    }
}

impl<'a> Cfi<'a> {
    /// Finds the sections, and reads nothing of them yet.
    pub fn new(units: &Units<'a>) -> Self {
        let indexed = |(section, unapplied)| IndexedSection {
            section,
            unapplied,
            index: OnceLock::new(),
            columns: Cache::default(),
        };
        Self {
            layout: units.layout(),
            sections: units.frame_sections().into_iter().map(indexed).collect(),
        }
    }

    /// The CFA before the instruction at `pc` runs, or why that is not known.
    pub fn cfa(&self, pc: u64) -> Result<Term, String> {
        let mut cause = None;
        for section in &self.sections {
            let column = section.column_at(self.layout, pc);
            match column.and_then(|column| column.map_or(Ok(None), |column| column.at(pc))) {
                Ok(Some(cfa)) => return Ok(cfa),
                Ok(None) => {}
                Err(damage) => _ = cause.get_or_insert(damage.to_string()),
            }
        }
        let sections = self.sections.iter().map(|indexed| &indexed.section);
        let mut eh_frames = sections.filter(|section| section.is_eh_frame()).peekable();
        let has_only_header =
            eh_frames.peek().is_some() && eh_frames.all(|section| section.bytes.is_empty());
        let why_absent = if has_only_header {
            "a separate debug file has no .eh_frame; give the stripped file instead"
        } else {
            "no entry of .eh_frame or .debug_frame covers the address"
        };
        Err(cause.unwrap_or_else(|| why_absent.to_owned()))
    }

    /// Every rule for the CFA in the FDE that covers `pc`, in the order of addresses.
    pub(crate) fn rules(&self, pc: u64) -> Vec<(Range<u64>, Term)> {
        let mut sections = self.sections.iter();
        let Some(column) = sections.find_map(|section| section.column_at(self.layout, pc).ok()?)
        else {
            return Vec::new();
        };
        let rules = column.rules.iter().cloned();
        rules
            .filter_map(|(range, rule)| Some((range, rule?)))
            .collect()
    }
}

impl<'a> IndexedSection<'a> {
    /// The column of the FDE that covers `pc`, if one does.
    fn column_at(&self, layout: &Layout, pc: u64) -> Result<Option<Arc<CfaColumn>>, Damage> {
        if let Some(damage) = self.unapplied {
            return Err(damage.clone());
        }
        let index = self.index.get_or_init(|| self.build_index(layout));
        let column_of = |fde: usize| {
            self.columns
                .get(fde, || self.read_column(index, fde).unwrap_or_default())
        };
        let covering = index.fdes.at(pc);
        let Some((&first, others)) = covering.split_first() else {
            return index.damage.clone().map_or(Ok(None), Err);
        };
        let column = column_of(first);
        let cfa = column.at(pc)?;
        // Folded functions agree. Overlays, and dropped code where address 0 is real, need not.
        let agrees = |&fde: &usize| column_of(fde).at(pc).is_ok_and(|other| other == cfa);
        if others.iter().all(agrees) {
            return Ok(Some(column));
        }
        let message = "this FDE and another cover the address, and disagree".to_owned();
        Err(Damage::with_message(self.section.id, first, message))
    }

    fn build_index(&self, layout: &Layout) -> FdeIndex<'a> {
        let (mut fdes, mut cies, mut damage) = (Vec::new(), HashMap::new(), None);
        for entry in self.section.entries() {
            let entry = match entry {
                Ok(entry) => entry,
                Err(bad) => {
                    damage
                        .get_or_insert_with(|| self.damage(bad.start(), "the entry", bad.cause()));
                    continue;
                }
            };
            let Some(cie_offset) = entry.cie_offset else {
                continue;
            };
            let cie = cies
                .entry(cie_offset)
                .or_insert_with(|| self.cie_at(cie_offset));
            let cie = cie.as_ref().map_err(FrameError::clone);
            match cie.and_then(|cie| Ok((self.section.fde(&entry, cie)?, cie.address_size))) {
                Ok((fde, address_size)) => {
                    let live = fde
                        .addresses
                        .filter(|code| !layout.is_discarded(code.start, address_size));
                    fdes.extend(live.map(|code| (code, entry.place.start)));
                }
                Err(error) => {
                    damage.get_or_insert_with(|| {
                        self.damage(entry.place.start, "the FDE or its CIE", error)
                    });
                }
            }
        }
        FdeIndex {
            fdes: Intervals::new(fdes),
            cies,
            damage,
        }
    }

    fn cie_at(&self, offset: u64) -> Result<Cie<'a>, FrameError> {
        match self
            .section
            .entry_at(usize::try_from(offset).unwrap_or(usize::MAX))
        {
            Ok(entry) if entry.cie_offset.is_none() => self.section.cie(&entry),
            _ => Err(DecodeError::Other("its CIE pointer leads to no CIE").into()),
        }
    }

    /// Runs the instructions of the FDE at `offset`, whose header the index has read before.
    fn read_column(&self, index: &FdeIndex<'a>, offset: usize) -> Option<CfaColumn> {
        let entry = self.section.entry_at(offset).ok()?;
        let cie = index.cies.get(&entry.cie_offset?)?.as_ref().ok()?;
        let fde = self.section.fde(&entry, cie).ok()?;
        let mut rows = Vec::new();
        let error = self.section.cfa_rows(cie, &fde, &mut rows).err();
        let rule = |row: CfaRow| (row.addresses, self.term(row.cfa, cie));
        Some(CfaColumn {
            rules: rows.into_iter().map(rule).collect(),
            damage: error.map(|error| self.damage(offset, "the FDE", error)),
        })
    }

    fn term(&self, cfa: CfaRule, cie: &Cie<'_>) -> Option<Term> {
        if let Some(expression) = cfa.expression {
            return cfa_expression(self.section.bytes.range(expression), cie.encoding());
        }
        // A term cannot say which of a GPU's address spaces it lies in.
        if cfa.address_space.is_some_and(|space| space != 0) {
            return None;
        }
        let register = cfa.register?.try_into().ok()?;
        Some(
            Term::Register {
                register,
                offset: 0,
            }
            .plus(cfa.offset, cie.address_size),
        )
    }

    fn damage(&self, offset: usize, what: &str, cause: impl Display) -> Damage {
        Damage::with_message(
            self.section.id,
            offset,
            format!("{what} cannot be read: {cause}"),
        )
    }
}
