//! The canonical frame address at an instruction, from `.debug_frame` or `.eh_frame` (DWARF 5 §6.4).

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use gimli::{BaseAddresses, CallFrameInstruction, Reader, SectionId, UnwindSection};
use opdwarf_dwarf::container::{FrameTable, Layout};
use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::{Damage, Intervals, Slice};

use crate::cache::Cache;
use crate::interpret::cfa_expression;
use crate::location::Term;

pub struct Cfi<'a> {
    layout: &'a Layout,
    tables: Vec<Table<'a>>,
}

struct Table<'a> {
    section: FrameTable<'a>,
    bases: BaseAddresses,
    /// The offsets of the FDEs, and the first damage that may hide one.
    index: OnceLock<(Intervals<usize>, Option<Damage>)>,
    /// By the FDE's offset.
    rows: Cache<usize, Rows>,
}

/// The CFA's column of one FDE's table (§6.4.1).
#[derive(Default)]
struct Rows {
    /// The addresses of each rule, in order. A rule is None if it is absent or not interpreted.
    rules: Vec<(Range<u64>, Option<Term>)>,
    /// Why the rules end early.
    damage: Option<Damage>,
}

impl Rows {
    fn at(&self, pc: u64) -> Result<Option<Term>, Damage> {
        let index = self.rules.partition_point(|(range, _)| range.end <= pc);
        match self.rules.get(index) {
            Some((_, rule)) => Ok(rule.clone()),
            None => self.damage.clone().map_or(Ok(None), Err),
        }
    }
}

impl<'a> Cfi<'a> {
    /// Each table is indexed when first needed.
    pub fn new(units: &Units<'a>) -> Self {
        let first_unit = (units.count() > 0).then(|| units.header(0).ok()).flatten();
        let table = |mut section: FrameTable<'a>| {
            // Before version 4, a CIE does not state its address size.
            if let (SectionId::DebugFrame, Some(header)) = (section.id, &first_unit) {
                section.address_size = header.encoding.address_size;
            }
            Table {
                bases: BaseAddresses::default().set_eh_frame(section.address),
                section,
                index: OnceLock::new(),
                rows: Cache::default(),
            }
        };
        Self {
            layout: units.layout(),
            tables: units.frame_tables().into_iter().map(table).collect(),
        }
    }

    /// The CFA before the instruction at `pc` runs, or why that is not known.
    pub fn cfa(&self, pc: u64) -> Result<Term, String> {
        let mut cause = None;
        for table in &self.tables {
            let rows = table.rows(self.layout, pc);
            match rows.and_then(|rows| rows.map_or(Ok(None), |rows| rows.at(pc))) {
                Ok(Some(cfa)) => return Ok(cfa),
                Ok(None) => {}
                Err(damage) => _ = cause.get_or_insert(damage.to_string()),
            }
        }
        let eh_frames = || (self.tables.iter()).filter(|it| it.section.id == SectionId::EhFrame);
        let is_left_behind =
            eh_frames().count() > 0 && eh_frames().all(|it| it.section.bytes.is_empty());
        Err(cause.unwrap_or_else(|| match is_left_behind {
            true => "a separate debug file has no .eh_frame; give the stripped file instead".into(),
            false => "no entry of .eh_frame or .debug_frame covers the address".into(),
        }))
    }

    /// Every rule for the CFA in the FDE that covers `pc`, in the order of addresses.
    pub(crate) fn rules(&self, pc: u64) -> Vec<(Range<u64>, Term)> {
        let mut tables = self.tables.iter();
        let Some(rows) = tables.find_map(|table| table.rows(self.layout, pc).ok()?) else {
            return Vec::new();
        };
        let rules = rows.rules.iter().cloned();
        rules
            .filter_map(|(range, rule)| Some((range, rule?)))
            .collect()
    }
}

impl<'a> Table<'a> {
    fn rows(&self, layout: &Layout, pc: u64) -> Result<Option<Arc<Rows>>, Damage> {
        if let Some(damage) = self.section.unapplied {
            return Err(damage.clone());
        }
        // With this, gimli reads opcode 0x2d. It has no operands and leaves the CFA, on SPARC too.
        let vendor = gimli::Vendor::AArch64;
        if self.section.id == SectionId::EhFrame {
            let mut section = gimli::EhFrame::from(self.section.bytes);
            section.set_address_size(self.section.address_size);
            section.set_vendor(vendor);
            self.find(&section, layout, pc)
        } else {
            let mut section = gimli::DebugFrame::from(self.section.bytes);
            section.set_address_size(self.section.address_size);
            section.set_vendor(vendor);
            self.find(&section, layout, pc)
        }
    }

    fn find<S: UnwindSection<Slice<'a>>>(
        &self,
        section: &S,
        layout: &Layout,
        pc: u64,
    ) -> Result<Option<Arc<Rows>>, Damage> {
        let (index, damage) = self.index.get_or_init(|| self.index(section, layout));
        let read = |offset: usize| {
            self.rows.get(offset, || {
                let mut rules = Vec::new();
                let fde = section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset);
                let error = fde
                    .and_then(|fde| run(section, &self.bases, &fde, &mut rules))
                    .err();
                let damage =
                    error.map(|error| damage_of(self.section.id, offset, "the FDE", error));
                Rows { rules, damage }
            })
        };
        let offsets = index.at(pc);
        let Some((&first, others)) = offsets.split_first() else {
            return damage.clone().map_or(Ok(None), Err);
        };
        let rows = read(first);
        let cfa = rows.at(pc)?;
        // Folded functions agree. Overlays, and dropped code where address 0 is real, need not.
        let agrees = |&offset: &usize| read(offset).at(pc).is_ok_and(|other| other == cfa);
        if others.iter().all(agrees) {
            return Ok(Some(rows));
        }
        Err(Damage {
            section: self.section.id,
            offset: first,
            message: "this FDE and another cover the address, and disagree".into(),
            cause: None,
        })
    }

    fn index<S: UnwindSection<Slice<'a>>>(
        &self,
        section: &S,
        layout: &Layout,
    ) -> (Intervals<usize>, Option<Damage>) {
        let (mut fdes, mut cies, mut damage) = (Vec::new(), HashMap::new(), None);
        let mut note = |offset: usize, what: &str, error| {
            damage.get_or_insert_with(|| damage_of(self.section.id, offset, what, error));
        };
        // gimli's iterator ends at the first entry that it cannot read.
        let mut rest = self.section.bytes;
        while !rest.is_empty() {
            let offset = self.section.bytes.len() - rest.len();
            let length = rest.read_initial_length();
            match length.and_then(|(length, _)| rest.split(length)) {
                Ok(entry) if entry.is_empty() => continue,
                Ok(_) => {}
                Err(error) => {
                    note(offset, "the entry", error);
                    break;
                }
            }
            let fde = section.fde_from_offset(&self.bases, offset.into(), |section, bases, cie| {
                let known = cies.entry(gimli::UnwindOffset::into(cie));
                (known.or_insert_with(|| section.cie_from_offset(bases, cie))).clone()
            });
            match fde {
                Ok(fde) if layout.is_discarded(fde.initial_address(), fde.cie().address_size()) => {
                }
                Ok(fde) => fdes.push((fde.initial_address()..fde.end_address(), offset)),
                Err(gimli::Error::NotCiePointer(_)) => {}
                Err(error) => note(offset, "the FDE or its CIE", error),
            }
        }
        (Intervals::new(fdes), damage)
    }
}

/// Follows only the CFA's column (§6.4.2.2). gimli's own table has a limit of four remembered
/// states, and refuses a return from an expression to a register, which unwinders accept.
fn run<'a, S: UnwindSection<Slice<'a>>>(
    section: &S,
    bases: &BaseAddresses,
    fde: &gimli::FrameDescriptionEntry<Slice<'a>>,
    rules: &mut Vec<(Range<u64>, Option<Term>)>,
) -> gimli::Result<()> {
    use CallFrameInstruction::*;

    #[derive(Clone, Copy, Default)]
    struct Rule {
        register: Option<gimli::Register>,
        offset: i64,
        expression: Option<gimli::UnwindExpression<usize>>,
    }

    let cie = fde.cie();
    let scaled = |factored: i64| factored.wrapping_mul(cie.data_alignment_factor());
    let term = |rule: Rule| -> gimli::Result<Option<Term>> {
        if let Some(expression) = rule.expression {
            return Ok(cfa_expression(expression.get(section)?.0, cie.encoding()));
        }
        Ok(rule.register.map(|register| {
            let base = Term::Register {
                register: register.0,
                offset: 0,
            };
            base.plus(rule.offset, cie.address_size())
        }))
    };
    // The first address that has no rule yet.
    let mut start = fde.initial_address();
    let (mut rule, mut remembered, mut at) = (Rule::default(), Vec::new(), fde.initial_address());
    for instruction in (cie.instructions(section, bases)).chain(fde.instructions(section, bases)) {
        let instruction = instruction?;
        if let DefCfa { register, .. } | DefCfaSf { register, .. } | DefCfaRegister { register } =
            instruction
        {
            (rule.register, rule.expression) = (Some(register), None);
        }
        match instruction {
            SetLoc { address } => at = address,
            AdvanceLoc { delta } => {
                at = at.saturating_add(cie.code_alignment_factor().saturating_mul(delta.into()));
            }
            DefCfa { offset, .. } | DefCfaOffset { offset } => rule.offset = offset as i64,
            DefCfaSf {
                factored_offset, ..
            }
            | DefCfaOffsetSf { factored_offset } => {
                rule.offset = scaled(factored_offset);
            }
            DefCfaExpression { expression } => rule.expression = Some(expression),
            RememberState => remembered.push(rule),
            RestoreState => rule = remembered.pop().ok_or(gimli::Error::PopWithEmptyStack)?,
            _ => {}
        }
        if at > start {
            rules.push((start..at, term(rule)?));
            start = at;
        }
    }
    rules.push((start..fde.end_address().max(start), term(rule)?));
    Ok(())
}

fn damage_of(section: SectionId, offset: usize, what: &str, cause: gimli::Error) -> Damage {
    let why = match cause {
        // gimli's own text for this one holds a pointer, which differs from run to run.
        gimli::Error::UnexpectedEof(_) => "it runs past the end of its data".to_owned(),
        _ => cause.to_string(),
    };
    Damage::with_message(section, offset, format!("{what} cannot be read: {why}"))
}
