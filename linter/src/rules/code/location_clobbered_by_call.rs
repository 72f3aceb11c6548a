use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_machine::outline::{ControlTransfer, Outline};
use opdwarf_machine::{Base, Step};

use super::decoded_unit::DecodedUnit;
use super::program_code::ProgramCode;
use super::registers::{DwarfRegisters, is_stack_base};
use super::variables::each_location;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "location-clobbered-by-call",
    severity: Severity::Warning,
    summary: "A variable's location reads a register across a call that overwrites it.",
    why: "After the call, a debugger or tracer shows whatever the callee left in the register as the \
        variable's value.",
    details: "The location and the variable's scope must cover both the call and its return address. \
        A callee in the same file must have an instruction that writes the register, or call \
        something that does. The first result register is exempt, since `p = f(p)` keeps `p` \
        there. So are calls that do not return, and calls with their own convention: those in \
        `asm` statements, and those of profiling hooks and TLS descriptors. There is one finding \
        for a variable. It is a note for a local variable with a single location, which may have no \
        value yet, unless the register is reloaded from the stack just before or after the call.",
    reference: "DWARF 5 §2.6.2, and the machine's psABI",
};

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
    let (results, encoding) = (DwarfRegisters::results(machine), context.unit.encoding());
    let at_risk = DwarfRegisters::volatile(machine).without(results);
    let select = |expression| {
        Some(DwarfRegisters::read_by(expression, encoding))
            .filter(|&read| read & at_risk != DwarfRegisters::NONE)
    };
    each_location(context, select, |location, read| {
        // GCC gives a local variable that only ever has one register that location in its whole scope,
        // even on paths where the variable has no value yet.
        let may_be_unset = location.entry.is_none() && location.die.tag() == gimli::DW_TAG_variable;
        let mut doubtful = None;
        let found = location.find_call(context, code, &outlines, |outline, call| {
            if !callees.is_ordinary(context, code, (location.subprogram, outline), call) {
                return None;
            }
            let register = (callees.destroyed_by(context, code, call) & read & at_risk).first()?;
            if may_be_unset && !is_in_use(code, outline, call, register) {
                doubtful.get_or_insert((*call, register, Severity::Note));
                return None;
            }
            Some((*call, register, RULE.severity))
        });
        let Some((call, register, severity)) = found.or(doubtful) else {
            return false;
        };
        // A result in pieces takes the registers after the first too.
        let mut operations = OperationIter::of(location.expression, encoding).flatten();
        if read & results != DwarfRegisters::NONE
            && operations.any(|operation| operation.is_piece())
        {
            return false;
        }
        let register = code.register_name(register);
        let message = format!(
            "the location of {} reads {register} {}, but {} may overwrite {register}",
            context.mention(*location.die),
            location.extent(context),
            code.describe_call(&call)
        );
        let label = format!("does not preserve {register}");
        code.show(
            location.report(context, report, message).graded(severity),
            call.address,
            Some(&label),
        );
        true
    });
}

/// Whether the straight-line code around a call shows that a register holds a value of the program's:
/// it is reloaded from the stack, before the call or after it. A value that is only computed before the
/// call is often just an argument.
fn is_in_use(
    code: ProgramCode<'_, '_>,
    outline: &Outline,
    call: &ControlTransfer,
    register: u16,
) -> bool {
    let (Some(image), Ok(register)) = (code.image, u8::try_from(register)) else {
        return false;
    };
    let extent = outline.code();
    let start = outline
        .transfer_before(call.address)
        .map_or(extent.start, |transfer| transfer.end);
    let next = outline.transfers_in(call.end..extent.end).first();
    let end = next.map_or(extent.end, |transfer| transfer.address);
    let is_reload = |step: &Step| {
        let is_loaded = step.written.contains(register)
            || step
                .transfer
                .is_some_and(|load| !load.is_store && load.registers.contains(&Some(register)));
        // A `pop` may only free the stack of a call's arguments.
        let memory = (is_loaded && step.assigned.is_none())
            .then(|| image.decode(step.address)?.memory)
            .flatten();
        memory.is_some_and(|memory| matches!(memory.address.base, Base::Register(base) if is_stack_base(image.machine, base)))
    };
    let before = code.steps(start..call.address);
    let last_write = before.iter().rfind(|step| step.written.contains(register));
    last_write.is_some_and(is_reload) || code.steps(call.end..end).iter().any(is_reload)
}
