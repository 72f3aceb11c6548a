//! The instruction boundaries and transfers of the functions that a unit's addresses lie in. Each
//! function is read when a rule first asks about it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use opdwarf_machine::outline::{InstructionSet, Outline};

use super::program_code::ProgramCode;
use crate::context::{Context, UnitAnalysis};
use crate::coverage::Coverage;
use crate::file_context::{FileAnalysis, FileContext};

/// A function of this many bytes is kept for the whole file, since any number of units may refer to it.
const MIN_SHARED_SIZE: u64 = 16 << 10;

/// A function's addresses, with its outline unless its bytes do not look like a function.
type Function = (Range<u64>, Option<Arc<Outline>>);

#[derive(Default)]
struct LargeFunctions(Mutex<HashMap<Range<u64>, Option<Arc<Outline>>>>);

impl FileAnalysis for LargeFunctions {
    fn new(_: &FileContext<'_, '_>) -> Self {
        Self::default()
    }
}

/// The functions that have been read for one unit.
#[derive(Default)]
pub struct Outlines {
    by_start: RefCell<BTreeMap<u64, Function>>,
    last: RefCell<Function>,
}

impl UnitAnalysis for Outlines {
    fn new(_: &Context<'_, '_>) -> Self {
        Self::default()
    }
}

impl Outlines {
    /// The function that holds an address. None if there is none, or its bytes cannot be trusted.
    pub fn at(&self, context: &Context<'_, '_>, address: u64) -> Option<Arc<Outline>> {
        self.select(context, address)?;
        self.last.borrow().1.clone()
    }

    /// The instruction that `address` lies inside and does not start, with its function.
    #[inline]
    pub fn split_by(
        &self,
        context: &Context<'_, '_>,
        set: InstructionSet,
        address: u64,
    ) -> Option<(Arc<Outline>, Range<u64>)> {
        if set.starts_at_every_word() && address.is_multiple_of(4) {
            return None;
        }
        self.select(context, address)?;
        let last = self.last.borrow();
        let outline = last
            .1
            .as_ref()
            .filter(|outline| !outline.is_start(address))?;
        let instruction = outline.instruction_at(address)?;
        // A symbol inside an instruction is a second way to read its bytes, as in Linux's return thunks.
        if !ProgramCode::of(context)?
            .symbols()
            .within(instruction.start + 1..=address)
            .is_empty()
        {
            return None;
        }
        // In assembly and in Hexagon's `asm` statements, bytes that nothing leads to may be data.
        let may_have_data = set == InstructionSet::Hexagon || context.unit.is_assembly();
        (!may_have_data || outline.is_reached(instruction.start))
            .then(|| (Arc::clone(outline), instruction))
    }

    /// Makes `last` the function that holds an address.
    #[inline]
    fn select(&self, context: &Context<'_, '_>, address: u64) -> Option<()> {
        if self.last.borrow().0.contains(&address) {
            return Some(());
        }
        let mut by_start = self.by_start.borrow_mut();
        let before = by_start.range(..=address).next_back();
        let function = match before.filter(|(_, function)| function.0.contains(&address)) {
            Some((_, function)) => function.clone(),
            None => {
                let code = ProgramCode::of(context)?;
                let extent = extent(context, code, address)?;
                let function = (extent.clone(), read_once(context, code, &extent));
                by_start.insert(extent.start, function.clone());
                function
            }
        };
        self.last.replace(function);
        Some(())
    }
}

/// The addresses of the function around `address`. A symbol's come first, since the DWARF's are under
/// check.
fn extent(
    context: &Context<'_, '_>,
    code: ProgramCode<'_, '_>,
    address: u64,
) -> Option<Range<u64>> {
    match code.symbols().at(address) {
        Some(symbol) if symbol.is_variable => None,
        Some(symbol) if symbol.size > 0 => Some(symbol.range()),
        _ => {
            let coverage = context.analysis::<Coverage>();
            let ranges = coverage.scope(context.subprogram_at(address)?)?.ranges;
            let range = ranges.get(ranges.partition_point(|range| range.end <= address))?;
            range.contains(&address).then(|| range.clone())
        }
    }
}

fn read_once(
    context: &Context<'_, '_>,
    code: ProgramCode<'_, '_>,
    extent: &Range<u64>,
) -> Option<Arc<Outline>> {
    let read = || {
        let layout = context.unit.layout();
        let outline = code.outline(extent.clone())?;
        // Arbitrary bytes often end in what reads as a jump, but seldom in one that leads to code.
        let leads_to_code = layout.is_relocatable
            || (outline.last().target).is_none_or(|target| layout.code_at(target).is_some());
        (leads_to_code && !layout.is_overlaid(extent.start)).then(|| Arc::new(outline))
    };
    if extent.end - extent.start < MIN_SHARED_SIZE {
        return read();
    }
    let large = context.file.analysis::<LargeFunctions>();
    let mut large = large.0.lock().unwrap_or_else(PoisonError::into_inner);
    large.entry(extent.clone()).or_insert_with(read).clone()
}
