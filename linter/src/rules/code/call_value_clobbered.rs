use gimli::constants::*;
use opdwarf_dwarf::Slice;
use opdwarf_machine::outline::{ControlTransfer, Outline};

use super::call_sites::{self, CallSites};
use super::callees::has_own_convention;
use super::decoded_unit::DecodedUnit;
use super::program_code::ProgramCode;
use super::registers::DwarfRegisters;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "call-value-clobbered",
    severity: Severity::Warning,
    summary: "An argument's `DW_AT_call_value` reads a register that is gone once the callee runs.",
    why: "A debugger evaluates it in the caller's frame while the callee runs, so the parameter's \
        entry value is garbage.",
    details: "The register is one that the callee overwrites, as for `location-clobbered-by-call`, or \
        one that the epilogue before a tail call restores after the argument was computed. \
        Registers inside `DW_OP_entry_value` are fine. There is one finding for a call site.",
    reference: "DWARF 5 §3.4.2",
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
    let volatile = DwarfRegisters::volatile(machine);
    let preserved = DwarfRegisters::general(machine.preserved() & !(1 << machine.stack_pointer()));
    let mut last_reported = None;
    for site in &context.analysis::<CallSites>().list {
        let Some(call) = site.call().filter(|_| last_reported != Some(site.die)) else {
            continue;
        };
        let die = context.tree.node(site.die);
        for parameter in die.children() {
            let read_by = |attribute| {
                let expression = Slice::new(
                    parameter.value(attribute)?.expression()?,
                    context.units.endian(),
                );
                Some(DwarfRegisters::read_by(expression, context.unit.encoding()))
            };
            let attribute = if parameter.has(DW_AT_call_value) {
                DW_AT_call_value
            } else {
                DW_AT_GNU_call_site_value
            };
            let Some(read) = read_by(attribute) else {
                continue;
            };
            let is_ordinary = || {
                !call_sites::callee(context, die)
                    .is_some_and(|callee| has_own_convention(context, callee))
            };
            let mut fault = None;
            if read & volatile != DwarfRegisters::NONE && is_ordinary() {
                let destroyed = callees.destroyed_by(context, code, &call) & read & volatile;
                fault = destroyed.first().map(|register| (register, None));
            }
            if fault.is_none() && site.is_tail && read & preserved != DwarfRegisters::NONE {
                let argument = read_by(DW_AT_location)
                    .filter(|&argument| argument & volatile != DwarfRegisters::NONE);
                fault = outlines.at(context, call.address).zip(argument).and_then(
                    |(outline, argument)| {
                        let (register, restore) =
                            restored(code, &outline, &call, read & preserved, argument)?;
                        Some((register, Some(restore)))
                    },
                );
            }
            let Some((register, restore)) = fault else {
                continue;
            };
            let (register, at) = (code.register_name(register), code.describe_call(&call));
            let truth = match restore {
                Some(_) => "the epilogue has restored by then",
                None => "the callee may overwrite",
            };
            let message =
                format!("the value of an argument of {at} reads {register}, which {truth}");
            let finding =
                report.attribute(parameter, attribute, message, format!("reads {register}"));
            if let Some(address) = restore {
                code.show(
                    finding,
                    address,
                    Some(&format!("gives {register} the caller's value")),
                );
            }
            code.show(finding, call.address, None);
            last_reported = Some(site.die);
            break;
        }
    }
}

/// One of the registers in `read` that is loaded between the last write of `argument` and the jump,
/// with the address of that load.
fn restored(
    code: ProgramCode<'_, '_>,
    outline: &Outline,
    jump: &ControlTransfer,
    read: DwarfRegisters,
    argument: DwarfRegisters,
) -> Option<(u16, u64)> {
    let run_start = outline
        .transfer_before(jump.address)
        .map_or(outline.code().start, |transfer| transfer.end);
    let run = code.steps(run_start..jump.address);
    for step in run.iter().rev() {
        let written = DwarfRegisters::general(step.written.to_general());
        if written & argument != DwarfRegisters::NONE || step.is_opaque {
            return None;
        }
        if let Some(register) = (written & read).first() {
            return step.transfer.map(|_| (register, step.address));
        }
    }
    None
}
