//! Looks up the chain of an operation or of a location view.

use std::sync::OnceLock;

use opdwarf_dwarf::Damage;
use opdwarf_dwarf::container::{Architecture, DebugFile, Error, ErrorKind};
use opdwarf_dwarf::meaning::{IA64_BUNDLE_SIZE, IA64_SLOTS, OpText, Units};

use crate::address::{self, Address};
use crate::chain::{Chain, Doubt, Owner};
use crate::functions::{FunctionFinder, Functions};
use crate::point::Point;
use crate::views::Views;

/// Answers lookups in one file. It parses a unit when first asked about it, and threads can share it.
///
/// Many lookups are fastest in the order of their addresses.
pub struct Symbolizer<'a> {
    pub(crate) functions: FunctionFinder<'a>,
    op_text: OnceLock<Result<OpText, Error>>,
}

impl std::fmt::Debug for Symbolizer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbolizer").finish_non_exhaustive()
    }
}

impl<'a> Symbolizer<'a> {
    /// Indexes the file's units.
    pub fn new(file: &'a DebugFile) -> Self {
        let functions = FunctionFinder::new(file);
        if file.options().reads_into_memory {
            // Otherwise a split file is opened on first use, when it may have been overwritten.
            for split in functions.units.units.split_files() {
                _ = split.units();
            }
        }
        Self {
            functions,
            op_text: OnceLock::new(),
        }
    }

    /// A number as an address. In a relocatable file it is an offset in `.text` or, where that is
    /// empty, in the one code section that is large enough.
    pub fn address(&self, value: u64) -> Result<Address<'a>, Error> {
        self.require_addresses()?;
        Address::from_number(self.units().layout(), value)
    }

    /// Reads `0x1000`, `1000`, `symbol`, `symbol+45`, `symbol+0x2d/0x5c [module]` or `.text+0x4dd`.
    ///
    /// An address that is given by a symbol means that symbol's function, where several share the code.
    /// A module or a build id that is not the file's is an error of the kind [`ErrorKind::OtherBuild`].
    pub fn parse_address(&self, text: &str) -> Result<Address<'a>, Error> {
        self.require_addresses()?;
        address::parse(text, self.units().file, || self.units().symbols())
    }

    /// The inverse of [`Address::placed`], for an address of code.
    pub fn address_at(&self, placed: u64) -> Address<'a> {
        Address::from_placed(self.units().layout(), placed)
    }

    pub(crate) fn require_addresses(&self) -> Result<(), Error> {
        let message = "a split DWARF file has no addresses; give the program that it belongs to";
        if self.units().is_split() {
            return Err(Error::new(ErrorKind::BadAddress, message));
        }
        Ok(())
    }

    /// The chain of one operation. The address may lie anywhere in the bundle.
    pub fn lookup(&self, address: &Address<'a>, op_index: u8) -> Result<Chain<'a>, Error> {
        let Some(functions) = self.functions_at(address)? else {
            return self.lookup_past_uncovered(address, op_index);
        };
        let lookup = functions.lookup();
        let slots = lookup.slots();
        if op_index >= slots {
            let limit = match lookup.line_header() {
                None => "the unit has no line table that can be read".to_owned(),
                Some(_) if lookup.is_ia64() => "an IA-64 bundle has 3 slots".to_owned(),
                Some(_) => {
                    format!("the line table's maximum_operations_per_instruction is {slots}")
                }
            };
            let message = format!("op index {op_index} is out of range at {address}: {limit}");
            return Err(Error::new(ErrorKind::OpIndexOutOfRange, message));
        }
        if !lookup.is_ia64() {
            return Ok(self.chain(&functions, address, op_index));
        }
        let pc = ia64_operation(lookup.pc, op_index);
        Ok(match self.functions.at(pc, address.symbol())? {
            Some(functions) => self.chain(&functions, address, op_index),
            None => self.uncovered(address, op_index),
        })
    }

    /// The chain of an operation at an address that nothing covers. On IA-64 the slot is added to the
    /// address, so a function that starts at a later slot may still have the operation.
    fn lookup_past_uncovered(
        &self,
        address: &Address<'a>,
        op_index: u8,
    ) -> Result<Chain<'a>, Error> {
        if op_index > 0
            && let Some(pc) = address.placed()
            && let Some(functions) = self
                .functions
                .at(ia64_operation(pc, op_index), address.symbol())?
            && functions.lookup().is_ia64()
            && op_index < functions.lookup().slots()
        {
            return Ok(self.chain(&functions, address, op_index));
        }
        Ok(self.uncovered(address, op_index))
    }

    /// The chain of every slot of the bundle, in order. Ordinary machines have one slot, and so
    /// has a bundle that nothing covers.
    pub fn lookup_bundle(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        if self.has_ia64_slots(address)? {
            let bundle = address.aligned(IA64_BUNDLE_SIZE);
            let slots = 0..IA64_SLOTS;
            return slots.map(|slot| self.lookup(&bundle, slot)).collect();
        }
        let Some(functions) = self.functions_at(address)? else {
            return Ok(vec![self.uncovered(address, 0)]);
        };
        let slots = 0..functions.lookup().slots();
        Ok(slots
            .map(|slot| self.chain(&functions, address, slot))
            .collect())
    }

    /// Whether the address is in an IA-64 bundle whose slots have addresses of their own. Each slot is
    /// tried, since a function may start after the first or end before the last.
    fn has_ia64_slots(&self, address: &Address<'a>) -> Result<bool, Damage> {
        if self.units().architecture() != Architecture::Ia64 {
            return Ok(false);
        }
        let Some(bundle) = address.aligned(IA64_BUNDLE_SIZE).placed() else {
            return Ok(false);
        };
        for slot in 0..IA64_SLOTS {
            let pc = ia64_operation(bundle, slot);
            if let Some(functions) = self.functions.at(pc, address.symbol())? {
                return Ok(functions.lookup().is_ia64());
            }
        }
        Ok(false)
    }

    /// The chain of one location view. An address has a view for each of its rows in the line table,
    /// or one if it has none. The last is the instruction's.
    pub fn lookup_view(&self, address: &Address<'a>, view: usize) -> Result<Chain<'a>, Error> {
        let Some(functions) = self.functions_with_views(address)? else {
            return Ok(self.uncovered_view(address, view));
        };
        let views = self.views(&functions);
        let limit = match views[0].count() {
            count if view < count => return Ok(self.view_chain(&functions, &views, address, view)),
            1 => "it has only view 0".to_owned(),
            count => format!("it has views 0 to {}", count - 1),
        };
        let message = format!("view {view} is out of range at {address}: {limit}");
        Err(Error::new(ErrorKind::ViewOutOfRange, message))
    }

    /// The chain of every location view of the address, in order. There is at least one.
    pub fn lookup_views(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        let Some(functions) = self.functions_with_views(address)? else {
            return Ok(vec![self.uncovered_view(address, 0)]);
        };
        let views = self.views(&functions);
        let chain = |view| self.view_chain(&functions, &views, address, view);
        Ok((0..views[0].count()).map(chain).collect())
    }

    /// The file's units in the decoding layer, for opdwarf's other crates.
    pub fn units(&self) -> &Units<'a> {
        &self.functions.units.units
    }

    /// The innermost scope of a chain, for opdwarf's other crates. Candidate 0 is [`Chain::frames`], and
    /// the rest are its alternatives.
    pub fn point(&self, chain: &Chain<'a>, candidate: usize) -> Option<Point<'_, 'a>> {
        let Owner { unit, pc, scope } = chain.candidates.get(candidate)?.owner?;
        self.functions.units.lookup_in(unit, pc).ok()?.point(scope)
    }

    /// The innermost scope at an address of the layout, if there is exactly one. It is for opdwarf's
    /// other crates.
    pub fn point_at(&self, pc: u64, op_index: u8) -> Option<Point<'_, 'a>> {
        let functions = self.functions.at(pc, None).ok()??;
        let lookup = functions
            .only_lookup()
            .filter(|lookup| !lookup.is_restored)?;
        match lookup.claims(op_index).innermost[..] {
            [scope] => lookup.point(scope),
            _ => None,
        }
    }

    /// Where the DWARF starts the function, if `pc` is among the nops that `-fpatchable-function-entry`
    /// puts before that.
    pub fn entry_after_nops(&self, pc: u64) -> Option<u64> {
        let functions = self.functions.at(pc, None).ok()??;
        let entry = functions.only_lookup()?.pc;
        (entry > pc).then_some(entry)
    }

    pub(crate) fn functions_at(
        &self,
        address: &Address<'a>,
    ) -> Result<Option<Functions<'_, 'a>>, Damage> {
        match address.placed() {
            Some(pc) => self.functions.at(pc, address.symbol()),
            None => Ok(None),
        }
    }

    /// The views of the address, for each of the functions' lookups.
    fn views<'v, 's>(&'v self, functions: &'v Functions<'s, 'a>) -> Vec<Views<'v, 's, 'a>> {
        // A label without a size may mark an end as well as a start.
        let has_symbol = || {
            let symbol = self.units().symbols().at(functions.lookup().pc);
            symbol.is_some_and(|symbol| symbol.size > 0)
        };
        let lookups = functions.lookups();
        Vec::from_iter(lookups.map(|lookup| Views::new(lookup, has_symbol)))
    }

    fn functions_with_views(
        &self,
        address: &Address<'a>,
    ) -> Result<Option<Functions<'_, 'a>>, Error> {
        let functions = self.functions_at(address)?;
        if (functions.as_ref()).is_some_and(|found| found.lookup().slots() > 1) {
            let message = format!("{address} is in a VLIW bundle, which has op indexes, not views");
            return Err(Error::new(ErrorKind::ViewOutOfRange, message));
        }
        Ok(functions)
    }

    /// The chain of one view. Views are counted in the first function, and another may have fewer or more.
    fn view_chain(
        &self,
        functions: &Functions<'_, 'a>,
        views: &[Views<'_, '_, 'a>],
        address: &Address<'a>,
        view: usize,
    ) -> Chain<'a> {
        let count = views[0].count();
        let found = functions.candidates(|index, _| {
            let last = views[index].count() - 1;
            let own = if view + 1 == count {
                last
            } else {
                view.min(last)
            };
            views[index].candidates(own)
        });
        Chain {
            view: Some((view, count)),
            ..Chain::new(address, 0, found)
        }
    }

    fn chain(
        &self,
        functions: &Functions<'_, 'a>,
        address: &Address<'a>,
        op_index: u8,
    ) -> Chain<'a> {
        let found = functions.candidates(|_, lookup| {
            let slot = if lookup.is_ia64() { 0 } else { op_index };
            lookup.candidates(slot)
        });
        Chain::new(address, op_index, found)
    }

    fn uncovered_view(&self, address: &Address<'a>, view: usize) -> Chain<'a> {
        Chain {
            view: Some((view, 1)),
            ..self.uncovered(address, 0)
        }
    }

    fn uncovered(&self, address: &Address<'a>, op_index: u8) -> Chain<'a> {
        let missing = self.units().file.missing_dwarf();
        let doubt = missing.map(|error| Doubt::Unread {
            cause: error.to_string(),
        });
        Chain::new(address, op_index, (Vec::new(), Vec::from_iter(doubt)))
    }

    pub(crate) fn op_text(&self) -> Result<&OpText, Error> {
        let read = || OpText::read(self.units());
        self.op_text
            .get_or_init(read)
            .as_ref()
            .map_err(Error::clone)
    }

    /// How many operations the bundle has. DWARF does not say, so without their text this counts up to
    /// the last slot that has a row or an owner of its own (`spec/op-masks.md`, rules 6 and 7).
    pub(crate) fn operation_count(&self, address: &Address<'a>) -> Result<u8, Error> {
        let Some(pc) = address.placed() else {
            return Ok(1);
        };
        let Some(lookup) = self.functions.units.lookup(pc)? else {
            let has_slots = self.has_ia64_slots(address)?;
            return Ok(if has_slots { IA64_SLOTS } else { 1 });
        };
        if let [bundle, ..] = self
            .op_text()?
            .within(lookup.pc..lookup.pc.saturating_add(1))
        {
            return Ok(bundle.operations.min(lookup.slots()).max(1));
        }
        if lookup.is_ia64() {
            return Ok(lookup.slots());
        }
        let owners = |slot| lookup.claims(slot).innermost;
        let by_masks = (1..lookup.slots()).rfind(|&slot| owners(slot) != owners(slot - 1));
        let by_rows = lookup.first_sequence().and_then(|sequence| {
            let last = lookup.row_at(sequence, (pc, u8::MAX))?;
            let is_here = last.address == lookup.pc || lookup.unit.has_op_masks();
            is_here.then(|| last.op_index.saturating_sub(last.end_sequence.into()))
        });
        let last = by_masks.max(by_rows).unwrap_or(0);
        Ok(last.saturating_add(1).min(lookup.slots()).max(1))
    }
}

/// The address of an IA-64 operation: `pc` plus the slot, but never in the next bundle.
fn ia64_operation(pc: u64, slot: u8) -> u64 {
    let last = pc | (IA64_BUNDLE_SIZE - 1);
    last.min(pc.saturating_add(slot.into()))
}
