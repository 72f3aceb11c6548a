use opdwarf_dwarf::meaning::types::Type;
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_dwarf::tables::frames::RegisterRule;
use opdwarf_machine::Register;

use super::decoded_unit::DecodedUnit;
use super::location_below_stack::{Anchor, CfaRules, slot, without_frame_base};
use super::variables::{Location, each_single_location};
use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "location-over-saved-register",
    severity: Severity::Warning,
    summary: "A variable's stack slot covers the return address or a saved register.",
    why: "The slot's offset or the type's size is wrong. A debugger shows the saved value as a part of \
        the variable, and an assignment to the variable damages the frame.",
    details: "It covers a variable that has one slot for its whole scope. The slot, with the size of the \
        variable's type, is compared with the call frame information at the first call in that scope. \
        There is one finding for a unit, with a count.",
    reference: "DWARF 5 §2.6.1.1.2 and §6.4.1",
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
    let (encoding, mut rules) = (context.unit.encoding(), CfaRules::default());
    let mut overlap = |location: &Location<'_, 'a>, (anchor, offset): (Anchor, i64), call| {
        let row = rules
            .row(code, call)
            .filter(|row| row.cfa.expression.is_none())?;
        let start = match anchor {
            Anchor::Cfa => offset,
            Anchor::Register(base) if row.cfa.register == Some(base) => {
                offset.checked_sub(row.cfa.offset)?
            }
            _ => return None,
        };
        let saves = row.rules.iter().filter_map(|(register, rule)| match *rule {
            RegisterRule::Offset(saved) if start < saved.saturating_add(8) => {
                let register = Register::try_from(*register).ok()?;
                machine.is_saved(register).then_some((saved, register))
            }
            _ => None,
        });
        let (saved, register) = saves.min()?;
        let size = Type::of(context.units, location.die.die())
            .size()
            .filter(|&size| size > 0)?;
        (saved < start.checked_add_unsigned(size)?).then(|| {
            let what = if register == machine.return_address() {
                "the return address".to_owned()
            } else {
                format!("the caller's {}", machine.register_name(register))
            };
            format!("has {size} bytes at CFA{start:+}, but {what} is saved at CFA{saved:+}")
        })
    };
    let mut faults = FirstFault::<String, u32>::default();
    let whole_slot = |expression| {
        slot(expression, encoding, machine)
            .filter(|_| OperationIter::of(expression, encoding).nth(1).is_none())
    };
    each_single_location(context, whole_slot, |location, slot| {
        let Some(slot) = without_frame_base(context, location, slot) else {
            return;
        };
        // A profiling hook is called before the frame is built, so the first ordinary call decides.
        let verdict = location.find_call(context, code, &outlines, |outline, call| {
            let found = overlap(location, slot, call.address);
            let decides = found.is_none()
                || callees.is_ordinary(context, code, (location.subprogram, outline), call);
            decides.then_some(found)
        });
        if let Some(predicate) = verdict.flatten() {
            faults.add(location.die.id, predicate);
        }
    });
    report.first_variable(&faults, gimli::DW_AT_location, "overlaps a saved register");
}
