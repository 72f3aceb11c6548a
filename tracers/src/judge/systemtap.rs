//! SystemTap, as `translate` in its `loc2stap.cxx` has it.

use gimli::Operation;
use gimli::constants::*;
use opdwarf_variables::internal::{Expression, Location, Raw, Term};

use super::{Cause, Moment, Verdict, check_form, producer_has};
use crate::machine;

/// The size of x86's `call __fentry__`.
const FENTRY_SIZE: u64 = 5;

pub fn judge(moment: &Moment<'_, '_, '_>) -> Verdict {
    let (subject, pc) = (moment.subject, moment.context.pc);
    if subject.frame.point.unit.skeleton().is_some() {
        return Verdict::unknown("release 4.8 finds no variable in split DWARF");
    } else if let Err(why) = check_form(subject.variable.die, DW_AT_location) {
        return Verdict::refused(why);
    }
    let raw = match &subject.raw {
        Err(why) => return Verdict::unknown(why),
        Ok(Raw::Constant(_)) => return Verdict::usable(),
        Ok(Raw::Absent) if subject.variable.is_external() => return Verdict::usable(),
        Ok(raw) => raw,
    };
    let retries = || {
        moment.context.is_entry
            && machine::is_x86(subject.target.machine)
            && producer_has(subject.frame.subprogram, "-mfentry")
    };
    match raw.expression_at(pc) {
        Some(expression) => translate(moment, expression),
        None if retries() => {
            let later = subject.at(pc.saturating_add(FENTRY_SIZE));
            let expression = raw.expression_at(later.context.pc);
            expression.map_or_else(Verdict::missing, |it| translate(&later, it))
        }
        None => Verdict::missing(),
    }
}

fn translate(moment: &Moment<'_, '_, '_>, expression: Expression<'_, '_>) -> Verdict {
    let operations = match expression.operations() {
        Ok(operations) => operations,
        Err(error) => return Verdict::unknown(format!("its location cannot be read: {error}")),
    };
    let context = &moment.context;
    let has_base = !matches!(context.frame_base, None | Some(Term::Cfa { .. }));
    for (code, operation) in &operations {
        if let Operation::FrameOffset { .. } = operation
            && let Err(why) = check_form(moment.subject.frame.subprogram, DW_AT_frame_base)
        {
            return Verdict::refused(why);
        }
        match operation {
            Operation::Bra { target: ..0 } | Operation::Skip { target: ..0 } => {
                return Verdict::refused("SystemTap takes no branch backwards");
            }
            Operation::FrameOffset { .. } if !has_base => {
                return Verdict::refused("the frame base is not known here").because(Cause::Frame);
            }
            Operation::CallFrameCFA if context.cfa.is_none() => {
                let why = "no call frame information covers this address";
                return Verdict::refused(why).because(Cause::Frame);
            }
            _ if !evaluates(*code) => {
                return Verdict::refused(format!("SystemTap does not evaluate {code}"));
            }
            _ => {}
        }
    }
    let (fetcher, subject) = (moment.fetcher(), moment.subject);
    let is_lost = |location: &Location| *location == Location::OptimizedOut;
    match fetcher
        .piece(&moment.location)
        .map_or(&moment.location, |it| it.0)
    {
        Location::Unknown(why) => Verdict::unknown(why),
        Location::OptimizedOut => Verdict::missing(),
        Location::Pieces(pieces) if pieces.iter().any(|it| is_lost(&it.location)) => {
            Verdict::refused("a piece of it has no location here").because(Cause::Missing)
        }
        Location::ImplicitPointer { .. } if subject.access.offsets.len() == 1 => {
            Verdict::refused("the pointer is optimised out, and only what it points at can be read")
                .because(Cause::Missing)
        }
        &Location::Register(register)
            if machine::fetch_register(subject.target.machine, register) == Ok(None) =>
        {
            Verdict::unknown(
                "which other registers than the general ones it reads varies by release",
            )
        }
        _ => Verdict::usable(),
    }
}

pub fn evaluates(code: DwOp) -> bool {
    match code {
        DW_OP_xderef | DW_OP_xderef_size => false,
        // DWARF 2's operations.
        DwOp(0x03..=0x96) => true,
        DW_OP_form_tls_address | DW_OP_GNU_push_tls_address | DW_OP_call_frame_cfa => true,
        DW_OP_implicit_value | DW_OP_stack_value | DW_OP_GNU_parameter_ref => true,
        DW_OP_implicit_pointer | DW_OP_GNU_implicit_pointer => true,
        DW_OP_entry_value | DW_OP_GNU_entry_value => true,
        _ => false,
    }
}
