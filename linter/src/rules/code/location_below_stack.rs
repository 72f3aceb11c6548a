use foldhash::{HashMap, HashSet};
use gimli::Encoding;
use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::expression::{Operation, OperationIter};
use opdwarf_dwarf::tables::frames::{FrameRow, FrameRows};
use opdwarf_machine::Machine;
use opdwarf_machine::outline::{ControlTransfer, Outline};

use super::decoded_unit::DecodedUnit;
use super::program_code::ProgramCode;
use super::registers::is_stack_base;
use super::variables::{Location, each_location};
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "location-below-stack",
    severity: Severity::Warning,
    summary: "A variable's stack slot lies below the stack pointer during a call.",
    why: "The slot is no part of the function's frame there, so a debugger shows the callee's data as \
        the variable's value.",
    details: "The stack pointer at a call comes from the call frame information. Where that counts \
        from a frame pointer, the slot must lie below all that the function allocates. An entry \
        of a location list is wrong if this holds at any call in its range. A single location \
        is wrong only if it holds at every call in the scope, since compilers let it cover the \
        prologue. Calls are chosen as for `location-clobbered-by-call`. There is one finding for \
        a unit, with a count of functions.",
    reference: "DWARF 5 §2.6.2 and §6.4, and the machine's psABI",
};

/// A stack that grows by this much at once is probed in a loop, which no sum of constants measures.
const PAGE: i32 = 4096;

/// What a slot's offset counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Anchor {
    FrameBase,
    Cfa,
    Register(u64),
}

/// The slot that holds a variable, its first piece, or the pointer that leads to it.
#[inline]
pub(super) fn slot(
    expression: Slice<'_>,
    encoding: Encoding,
    machine: Machine,
) -> Option<(Anchor, i64)> {
    if !matches!(
        DwOp(*expression.first()?),
        DW_OP_fbreg | DW_OP_call_frame_cfa | DwOp(0x70..=0x8f)
    ) {
        return None;
    }
    let mut operations = OperationIter::of(expression, encoding);
    let first = operations.next()?.ok()?;
    let slot = match first.register_offset() {
        Some((register, _)) if !is_stack_base(machine, register as u8) => return None,
        Some((register, offset)) => (Anchor::Register(register), offset),
        None if first.opcode == DW_OP_fbreg => (Anchor::FrameBase, first.operands[0] as i64),
        None => (Anchor::Cfa, 0),
    };
    let is_read = |next: Result<_, _>| {
        matches!(
            next,
            Ok(Operation {
                opcode: DW_OP_piece | DW_OP_deref | DW_OP_deref_size,
                ..
            })
        )
    };
    operations.next().is_none_or(is_read).then_some(slot)
}

/// The slot with the subprogram's frame base put in, if that is the CFA or counts from a register.
pub(super) fn without_frame_base(
    context: &Context<'_, '_>,
    location: &Location<'_, '_>,
    (anchor, offset): (Anchor, i64),
) -> Option<(Anchor, i64)> {
    if anchor != Anchor::FrameBase {
        return Some((anchor, offset));
    }
    let base = context
        .tree
        .of_scope(location.subprogram)
        .value(DW_AT_frame_base)?
        .expression()?;
    let mut operations = OperationIter::of(
        Slice::new(base, context.units.endian()),
        context.unit.encoding(),
    );
    let (only, None) = (operations.next()?.ok()?, operations.next()) else {
        return None;
    };
    if only.opcode == DW_OP_call_frame_cfa {
        return Some((Anchor::Cfa, offset));
    }
    let (register, base_offset) = only
        .register_offset()
        .or(only.register().map(|register| (register, 0)))?;
    Some((Anchor::Register(register), offset.checked_add(base_offset)?))
}

/// How far below the CFA a function's constant adjustments can take the stack pointer. None if it moves
/// the stack pointer in any other way.
fn greatest_depth(code: ProgramCode<'_, '_>, machine: Machine, outline: &Outline) -> Option<i64> {
    let (stack_pointer, extent) = (machine.stack_pointer(), outline.code());
    let mut depth = if machine == Machine::X86 { 8 } else { 0 };
    for step in code.steps(extent) {
        match step
            .assigned
            .filter(|&(target, ..)| target == stack_pointer)
        {
            Some((_, source, offset)) if source == stack_pointer && offset > -PAGE => {
                depth -= i64::from(offset.min(0))
            }
            Some((_, source, _)) if source == machine.frame_pointer() => {}
            _ if step.written.contains(stack_pointer) => return None,
            _ => {}
        }
    }
    Some(depth)
}

/// The rows of the FDEs that have been asked for, by the FDE's first address.
#[derive(Default)]
pub(super) struct CfaRules(HashMap<u64, Option<FrameRows>>);

impl CfaRules {
    /// The row for an address.
    pub(super) fn row(&mut self, code: ProgramCode<'_, '_>, address: u64) -> Option<FrameRow<'_>> {
        let fdes = code.file.fdes();
        let fde = fdes.at(address)?;
        let read = || {
            let mut rows = FrameRows::default();
            fdes.rows(fde, &mut rows).then_some(rows)
        };
        self.0
            .entry(fde.code.start)
            .or_insert_with(read)
            .as_ref()?
            .at(address)
    }

    /// The register and the offset that give the CFA at an address.
    fn at(&mut self, code: ProgramCode<'_, '_>, address: u64) -> Option<(u64, i64)> {
        let cfa = self.row(code, address)?.cfa;
        Some((
            cfa.register.filter(|_| cfa.expression.is_none())?,
            cfa.offset,
        ))
    }
}

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(DecodedUnit {
        code,
        machine,
        outlines,
        callees,
    }) = DecodedUnit::of(context)
    else {
        return;
    };
    let (stack_pointer, encoding) = (u64::from(machine.stack_pointer()), context.unit.encoding());
    let (mut rules, mut depths) = (CfaRules::default(), HashMap::default());
    // By how many bytes, at least, a slot starts below the stack pointer at a call. It may be negative.
    let mut shortfall = |(anchor, offset): (Anchor, i64),
                         is_whole: bool,
                         outline: &Outline,
                         call: &ControlTransfer| {
        if anchor == Anchor::Register(stack_pointer) {
            return offset.checked_neg();
        }
        let (register, cfa_offset) = rules.at(code, call.address)?;
        let below_cfa = match anchor {
            Anchor::Register(base) if base == register => cfa_offset.checked_sub(offset)?,
            Anchor::Cfa => offset.checked_neg()?,
            _ => return None,
        };
        if register == stack_pointer {
            return below_cfa.checked_sub(cfa_offset);
        }
        let depth = || greatest_depth(code, machine, outline);
        let depth =
            is_whole.then(|| *depths.entry(outline.code().start).or_insert_with(depth))??;
        below_cfa.checked_sub(depth)
    };

    let (mut faults, mut functions) = (FirstFault::<_, u64>::default(), HashSet::default());
    each_location(
        context,
        |expression| slot(expression, encoding, machine),
        |location, slot| {
            let Some(slot) = without_frame_base(context, location, slot)
                .filter(|_| !functions.contains(&location.subprogram))
            else {
                return true;
            };
            let mut first = None;
            let stopped = location.find_call(context, code, &outlines, |outline, call| {
            let is_whole = || matches!(context.scopes.entries(location.subprogram), [only] if only.begin == outline.code().start);
            let Some(bytes @ 1..) = shortfall(slot, is_whole(), outline, call) else {
                return location.entry.is_none().then_some(());
            };
            if first.is_none() && callees.is_ordinary(context, code, (location.subprogram, outline), call) {
                first = Some((*call, bytes));
            }
            location.entry.and(first).map(drop)
        });
            let Some((call, bytes)) =
                first.filter(|_| location.entry.is_some() || stopped.is_none())
            else {
                return false;
            };
            functions.insert(location.subprogram);
            let message = format!(
                "{} has a stack slot {}, but at {} the slot is {bytes} bytes below the stack pointer",
                context.mention(*location.die),
                location.extent(context),
                code.describe_call(&call)
            );
            let entry = location
                .entry
                .map(|(list, entry)| (list.section, entry.offset));
            faults.add(call.address, (location.die.id, entry, call, message));
            true
        },
    );
    if let Some((_, (die, entry, call, message))) = faults.first() {
        let (die, message) = (
            context.tree.node(*die),
            format!("{message}{}", faults.in_all("functions in this unit")),
        );
        let label = "names a slot outside the frame";
        let finding = match *entry {
            Some(place) => report.entry(die, DW_AT_location, place, message, label),
            None => report.attribute(die, DW_AT_location, message, label),
        };
        code.show(
            finding,
            call.address,
            Some("the callee's frame takes the slot"),
        );
    }
}
