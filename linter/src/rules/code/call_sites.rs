//! A unit's call site entries, each paired with the instruction that it describes (DWARF 5 §3.4.1).

use foldhash::HashSet;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Entry, ScopeId};
use opdwarf_machine::outline::{ControlTransfer, Outline, TransferKind};

use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::{Context, UnitAnalysis};
use crate::coverage::Coverage;
use crate::tree::Node;

/// How many bytes may lie between a call and its stated return address, as `nop`s and landing pads.
const MAX_FILLER: u64 = 16;

/// One `DW_TAG_call_site` or `DW_TAG_GNU_call_site` in code that can be read.
pub struct CallSite {
    pub die: u32,
    /// The attribute that gives `address`.
    pub attribute: DwAt,
    pub address: u64,
    pub is_tail: bool,
    /// The call or jump at that address, or that returns to it. None if there is none.
    pub transfer: Option<ControlTransfer>,
}

impl CallSite {
    /// The site's instruction, if that is a jump for a tail call and a call for any other.
    pub fn call(&self) -> Option<ControlTransfer> {
        self.transfer
            .filter(|transfer| self.is_tail != (transfer.kind == TransferKind::Call))
    }
}

/// The call sites of one unit.
#[derive(Default)]
pub struct CallSites {
    /// Sorted by address.
    pub list: Vec<CallSite>,
    /// The subprograms that have any.
    callers: HashSet<ScopeId>,
}

impl CallSites {
    /// The entry for a call instruction.
    pub fn of(&self, call: &ControlTransfer) -> Option<&CallSite> {
        let later = &self.list[self
            .list
            .partition_point(|site| site.address < call.address)..];
        let mut near = later
            .iter()
            .take_while(|site| site.address.saturating_sub(call.end) <= MAX_FILLER);
        near.find(|site| {
            site.transfer
                .is_some_and(|transfer| transfer.address == call.address)
        })
    }

    /// Whether the compiler has listed the calls that it wrote in a subprogram.
    pub fn are_listed_in(&self, context: &Context<'_, '_>, subprogram: ScopeId) -> bool {
        let die = context.tree.of_scope(subprogram);
        self.callers.contains(&subprogram)
            || die.is_flagged(DW_AT_call_all_calls)
            || die.is_flagged(DW_AT_GNU_all_call_sites)
    }
}

/// The DIE of the function that a call site calls.
pub fn callee<'c, 'a>(context: &'c Context<'_, 'a>, site: Node<'c, 'a>) -> Option<Entry<'c, 'a>> {
    let origin = context.target(*site, DW_AT_call_origin);
    let origin = origin.or_else(|| context.target(*site, DW_AT_abstract_origin));
    origin.filter(|origin| origin.tag() == DW_TAG_subprogram)
}

impl UnitAnalysis for CallSites {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut sites = Self::default();
        let Some(code) = ProgramCode::of(context).filter(|code| code.machine().is_some()) else {
            return sites;
        };
        let (outlines, coverage) = (
            context.analysis::<Outlines>(),
            context.analysis::<Coverage>(),
        );
        let is_site = |tag| matches!(tag, DW_TAG_call_site | DW_TAG_GNU_call_site);
        for die in context
            .tree
            .with_abbreviation(|abbreviation| is_site(abbreviation.tag))
        {
            let Some(caller) = coverage.subprogram(die) else {
                continue;
            };
            let Some(covered) = coverage.scope(caller) else {
                continue;
            };
            sites.callers.insert(caller);
            let is_tail =
                die.is_flagged(DW_AT_call_tail_call) || die.is_flagged(DW_AT_GNU_tail_call);
            for attribute in [DW_AT_call_return_pc, DW_AT_low_pc, DW_AT_call_pc] {
                let Some(address) = die
                    .value(attribute)
                    .and_then(|value| context.address_in(die, value))
                else {
                    continue;
                };
                // `call-site-outside-caller` reports an address that is outside the function.
                let inside = address.wrapping_sub((attribute != DW_AT_call_pc).into());
                if covered.has(inside) {
                    sites.list.push(CallSite {
                        die: die.id,
                        attribute,
                        address,
                        is_tail,
                        transfer: None,
                    });
                }
            }
        }
        sites
            .list
            .sort_unstable_by_key(|site| (site.address, site.die));
        sites.list.retain_mut(|site| {
            let is_return_address = site.attribute != DW_AT_call_pc;
            let inside = site.address - u64::from(is_return_address);
            let Some(outline) = outlines
                .at(context, inside)
                .filter(|outline| outline.code().contains(&inside))
            else {
                return false;
            };
            site.transfer = if is_return_address {
                returning_to(code, &outline, site.address)
            } else {
                outline
                    .transfers_in(inside..inside + 1)
                    .first()
                    .copied()
                    .filter(can_call)
            };
            true
        });
        sites
    }
}

fn can_call(transfer: &ControlTransfer) -> bool {
    !matches!(transfer.kind, TransferKind::Return | TransferKind::Trap)
}

/// The call or jump that ends at `address`, or that only filler parts from it.
fn returning_to(
    code: ProgramCode<'_, '_>,
    outline: &Outline,
    address: u64,
) -> Option<ControlTransfer> {
    let before = outline.transfers_in(address.saturating_sub(2 * MAX_FILLER)..address);
    let transfer = *before.iter().rfind(|transfer| can_call(transfer))?;
    let filler = address.checked_sub(transfer.end)?;
    (filler == 0 || (filler <= MAX_FILLER && code.is_filler(transfer.end..address)))
        .then_some(transfer)
}
