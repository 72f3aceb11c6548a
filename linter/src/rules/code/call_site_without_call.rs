use foldhash::HashSet;
use gimli::constants::*;
use opdwarf_machine::outline::{Outline, TransferKind};

use super::call_sites::{self, CallSite, CallSites};
use super::outlines::Outlines;
use super::program_code::ProgramCode;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "call-site-without-call",
    severity: Severity::Warning,
    summary: "No call returns to a call site's return address, or stands at its `DW_AT_call_pc`.",
    why: "gdb finds call sites by the return address in a frame, so entry values and tail calls \
        are lost.",
    details: "A tail call needs a jump, and any other site a call. A `nop`, a trap or a landing pad \
        may lie between it and the return address. A call that the linker has removed is skipped, \
        as for an undefined weak function or a thread-local variable. There is one finding for a \
        function.",
    reference: "DWARF 5 §3.4.1",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(code) = ProgramCode::of(context) else {
        return;
    };
    let (sites, outlines) = (
        context.analysis::<CallSites>(),
        context.analysis::<Outlines>(),
    );
    let mut reported = HashSet::default();
    for site in sites.list.iter().filter(|site| site.call().is_none()) {
        let is_return_address = site.attribute != DW_AT_call_pc;
        let inside = site.address - u64::from(is_return_address);
        let Some(outline) = outlines.at(context, inside) else {
            continue;
        };
        let Some(instruction) = outline.instruction_at(inside) else {
            continue;
        };
        let is_on_boundary = site.address
            == if is_return_address {
                instruction.end
            } else {
                instruction.start
            };
        if (is_on_boundary && is_removed(context, code, &outline, site, instruction.start))
            || !reported.insert(outline.code().start)
        {
            continue;
        }
        let truth = match site.transfer {
            Some(transfer) if transfer.kind == TransferKind::Call => {
                "it is marked as a tail call, and the instruction is a call"
            }
            Some(_) => "it is not marked as a tail call, and the instruction is a jump",
            None if !is_on_boundary => "that is inside an instruction",
            None if is_return_address => "the instruction before that is no call",
            None => "the instruction there is no call",
        };
        let noun = if is_return_address {
            "return address"
        } else {
            "address"
        };
        let message = format!(
            "a call site has the {noun} {}, but {truth}",
            context.address(site.address)
        );
        let finding = report.attribute(
            context.tree.node(site.die),
            site.attribute,
            message,
            "does not fit the code",
        );
        let earlier = outline.transfer_before(instruction.start);
        if let Some(call) =
            earlier.filter(|call| call.end == instruction.start && call.kind == TransferKind::Call)
        {
            code.show(
                finding,
                call.address,
                Some("this call returns to the next instruction"),
            );
        }
        code.show(finding, instruction.start, None);
    }
}

/// Whether a linker may have put the instruction at `address` in the place of the site's call.
fn is_removed(
    context: &Context<'_, '_>,
    code: ProgramCode<'_, '_>,
    outline: &Outline,
    site: &CallSite,
    address: u64,
) -> bool {
    let Some(instruction) = outline.instruction_at(address) else {
        return false;
    };
    let is_linked = !context.unit.program().is_object();
    // A call for a thread-local variable has no source, so its site names no function of the program.
    let is_for_thread = || {
        let callee = call_sites::callee(context, context.tree.node(site.die));
        let name = callee.and_then(|callee| callee.die().declaration(context.units).name());
        name.is_none_or(|name| name.contains("tls_get_addr")) && has_thread_locals(context)
    };
    match site.transfer {
        // GNU ld turns a call of an undefined weak function into a jump to the next instruction.
        Some(jump) => is_linked && jump.target == Some(jump.end),
        None => code.is_filler(instruction) || (is_linked && is_for_thread()),
    }
}

fn has_thread_locals(context: &Context<'_, '_>) -> bool {
    let mut sections = context.unit.layout().sections().iter();
    sections.any(|section| matches!(&*section.name, ".tbss" | ".tdata"))
}
