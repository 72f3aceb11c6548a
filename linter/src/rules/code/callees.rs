//! What a call leads to, and which registers it is known to destroy.
//!
//! The psABI lets a callee overwrite many registers, but a compiler that sees the callee may keep
//! values in those that it leaves alone, as GCC's `-fipa-ra` does. So a register counts as destroyed
//! only if the callee is out of the compiler's sight, or an instruction of it writes the register.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Entry, ScopeId};
use opdwarf_machine::outline::{ControlTransfer, Outline, TransferKind};
use opdwarf_machine::{Base, Control, Machine, Registers, Source};

use super::call_sites::{self, CallSites};
use super::outlines::Outlines;
use super::program_code::ProgramCode;
use super::registers::{DwarfRegisters, is_stack_base};
use super::targets::{Target, resolve};
use crate::context::{Context, UnitAnalysis};

/// How many functions are searched for an instruction that writes a register.
const MAX_CALLEES: usize = 16;

/// The starts of the names of routines that compilers call without saving any register.
pub const PRESERVING: [&str; 13] = [
    "__fentry__",
    "mcount",
    "_mcount",
    "__morestack",
    "__chkstk",
    "__rust_probestack",
    "_save",
    "_rest",
    "__tls_get_addr_",
    "__hwasan_check",
    "__asan_check",
    "runtime.gcWriteBarrier",
    "runtime.duff",
];

/// Functions that never return, and that compilers call without a declaration that says so.
pub const NEVER_RETURNING: [&str; 13] = [
    "runtime.panic",
    "runtime.goPanic",
    "runtime.gopanic",
    "runtime.throw",
    "__stack_chk_fail",
    "_Unwind_Resume",
    "abort",
    "__builtin_",
    "__cxa_throw",
    "__cxa_rethrow",
    "__cxa_bad_",
    "__cxa_call_",
    "_ZSt9terminatev",
];

/// What one function's own instructions do.
#[derive(Default)]
struct Body {
    written: Registers,
    /// The registers that it stores on the stack before it writes them, and loads from the stack.
    restored: Registers,
    /// The targets of its calls and tail calls. None for an indirect call.
    calls: Vec<Option<u64>>,
    can_return: bool,
}

impl Body {
    fn read(code: ProgramCode<'_, '_>, machine: Machine, outline: &Outline) -> Self {
        let (mut body, extent) = (Self::default(), outline.code());
        let (mut saved, mut loaded, mut previous) = (0, 0, None);
        for step in code.steps(extent.clone()) {
            if let Some(transfer) = step.transfer
                && transfer
                    .place
                    .is_some_and(|(base, _)| is_stack_base(machine, base))
            {
                let moved = transfer
                    .registers
                    .into_iter()
                    .flatten()
                    .filter(|&register| register < 32);
                let moved = moved.fold(0, |set: Registers, register| set | 1 << register);
                if transfer.is_store {
                    saved |= moved & !body.written;
                } else {
                    loaded |= moved;
                }
            }
            if !step.is_opaque {
                body.written |= step.written.to_general();
            }
            match step.control {
                Control::Call(None) if code.is_kernel() || is_descriptor_call(code, previous) => {}
                Control::Call(target) => body.calls.push(target),
                Control::Jump(Some(target)) | Control::Branch(Some(target))
                    if !extent.contains(&target) =>
                {
                    body.calls.push(Some(target));
                    // The code that it jumps to may be an epilogue that several routines share.
                    loaded = !0;
                    body.can_return = true;
                }
                Control::Return | Control::Jump(None) => body.can_return = true,
                _ => {}
            }
            previous = Some(step.address);
        }
        body.restored = saved & loaded;
        body
    }
}

/// Whether an indirect call after the instruction at `previous` may be that of a TLS descriptor, which
/// takes its address in the result register and preserves all others.
fn is_descriptor_call(code: ProgramCode<'_, '_>, previous: Option<u64>) -> bool {
    let Some((image, previous)) = code.image.zip(previous) else {
        return false;
    };
    let assigned = image
        .decode(previous)
        .and_then(|instruction| instruction.assigned);
    matches!(assigned, Some((register, Source::Sum(sum))) if register == image.machine.result()
        && !matches!(sum.base, Base::Register(base) if base != register))
}

/// The functions that one unit calls, each read when a rule first needs it.
#[derive(Default)]
pub struct Callees {
    bodies: RefCell<HashMap<u64, Option<Rc<Body>>>>,
    destroyed: RefCell<HashMap<u64, DwarfRegisters>>,
}

impl UnitAnalysis for Callees {
    fn new(_: &Context<'_, '_>) -> Self {
        Self::default()
    }
}

impl Callees {
    fn body(
        &self,
        context: &Context<'_, '_>,
        code: ProgramCode<'_, '_>,
        address: u64,
    ) -> Option<Rc<Body>> {
        let read = || {
            let outline = context.analysis::<Outlines>().at(context, address)?;
            let (start, machine) = (outline.code().start, code.machine()?);
            let is_entry = address == start || address == code.local_entry(start);
            is_entry.then(|| Rc::new(Body::read(code, machine, &outline)))
        };
        self.bodies
            .borrow_mut()
            .entry(address)
            .or_insert_with(read)
            .clone()
    }

    /// The registers that a call or tail call is known to destroy, if the psABI allows that.
    pub fn destroyed_by(
        &self,
        context: &Context<'_, '_>,
        code: ProgramCode<'_, '_>,
        call: &ControlTransfer,
    ) -> DwarfRegisters {
        let Some(address) = call.target else {
            return DwarfRegisters::ALL;
        };
        let search = || {
            let (mut pending, mut destroyed) =
                (vec![(address, DwarfRegisters::NONE)], DwarfRegisters::NONE);
            for index in 0..MAX_CALLEES {
                let Some(&(address, restored)) = pending.get(index) else {
                    break;
                };
                let target = resolve(code, address);
                let body = match target {
                    _ if target.has_name(code, &PRESERVING) => continue,
                    Target::Linked(..) => return destroyed | DwarfRegisters::ALL.without(restored),
                    Target::Local(address) => self.body(context, code, address),
                };
                let Some(body) = body else { continue };
                let restored = restored | DwarfRegisters::general(body.restored);
                destroyed = destroyed | DwarfRegisters::general(body.written).without(restored);
                for &call in &body.calls {
                    match call {
                        None => return destroyed | DwarfRegisters::ALL.without(restored),
                        Some(next)
                            if pending.len() < MAX_CALLEES
                                && pending.iter().all(|known| known.0 != next) =>
                        {
                            pending.push((next, restored))
                        }
                        Some(_) => {}
                    }
                }
            }
            destroyed
        };
        *self
            .destroyed
            .borrow_mut()
            .entry(address)
            .or_insert_with(search)
    }

    /// Whether the compiler wrote a call in `subprogram` by the psABI, and expects it to return.
    /// Calls in `asm` statements, of profiling hooks and of TLS descriptors follow their own rules.
    pub fn is_ordinary(
        &self,
        context: &Context<'_, '_>,
        code: ProgramCode<'_, '_>,
        (subprogram, outline): (ScopeId, &Outline),
        call: &ControlTransfer,
    ) -> bool {
        let sites = context.analysis::<CallSites>();
        let site = sites.of(call);
        let target = call.target.map(|address| resolve(code, address));
        if site.is_none() {
            // Clang leaves out the sites of some calls, so a call of another file's function counts.
            let is_imported = matches!(target, Some(Target::Linked(Some(_), _)));
            if code.is_kernel() || (sites.are_listed_in(context, subprogram) && !is_imported) {
                return false;
            }
        }
        let previous = || Some(outline.instruction_at(call.address.checked_sub(1)?)?.start);
        let callee = site.and_then(|site| call_sites::callee(context, context.tree.node(site.die)));
        // A function's first call may reach a profiling hook through the GOT, or a stub without a name.
        let may_be_hook = site.is_none() && outline.transfers()[0].address == call.address;
        let has_own_rules = match target {
            None => may_be_hook || (callee.is_none() && is_descriptor_call(code, previous())),
            Some(Target::Linked(None, None)) => may_be_hook,
            Some(target) => target.has_name(code, &PRESERVING),
        };
        if has_own_rules || callee.is_some_and(|callee| is_special(context, callee)) {
            return false;
        }
        match target {
            Some(target) if target.has_name(code, &NEVER_RETURNING) => false,
            Some(Target::Local(address)) => self
                .body(context, code, address)
                .is_some_and(|body| body.can_return),
            // Without a declaration, a label after the call may mean that only a jump leads there.
            _ => callee.is_some() || !outline.has_label_in(call.end..call.end.saturating_add(16)),
        }
    }
}

/// Whether a function is declared not to return, or to have a calling convention of its own.
fn is_special<'a>(context: &Context<'_, 'a>, function: Entry<'_, 'a>) -> bool {
    context
        .with_origins(function)
        .any(|entry| entry.is_flagged(DW_AT_noreturn))
        || has_own_convention(context, function)
}

/// Whether a function has a vendor's calling convention, such as LLVM's `preserve_most`.
pub fn has_own_convention<'a>(context: &Context<'_, 'a>, function: Entry<'_, 'a>) -> bool {
    let is_vendors = |code: u64| code >= DW_CC_lo_user.0.into();
    context.with_origins(function).any(|entry| {
        entry
            .unsigned(DW_AT_calling_convention)
            .is_some_and(is_vendors)
    })
}

/// The calls that start in `range` and also return into it. On PowerPC the `nop` or reload of r2 after
/// a call is a part of it, and compilers end locations after that.
pub fn calls_within<'o>(
    code: ProgramCode<'_, '_>,
    outline: &'o Outline,
    range: Range<u64>,
) -> impl Iterator<Item = &'o ControlTransfer> {
    let end = range.end.min(outline.code().end);
    let is_power = matches!(code.machine(), Some(Machine::Power { .. }));
    let ends_in_call = move |call: &ControlTransfer| {
        is_power && end - call.end <= 4 && code.is_filler(call.end..call.end + 4)
    };
    let transfers = outline.transfers_in(range).iter();
    transfers.filter(move |call| {
        call.kind == TransferKind::Call && call.end < end && !ends_in_call(call)
    })
}
