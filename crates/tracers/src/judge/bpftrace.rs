//! bpftrace, which reads no location: it takes parameter N from argument register N.

use gimli::constants::*;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Entry;
use opdwarf_dwarf::meaning::types::{Kind, Type};
use opdwarf_variables::frames::Frame;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::variable::Role;

use super::Moment;
use crate::abi::Shift;
use crate::target::Target;
use crate::verdict::{Cause, Outcome, Verdict};
use crate::{Tracer, machine};

/// Why neither bpftrace nor BTF offers this variable here.
pub fn out_of_reach(moment: &Moment<'_, '_, '_>) -> Option<Verdict> {
    let subject = moment.subject;
    if subject.variable.role != Role::Parameter || subject.is_inlined() {
        Some(Verdict::refused(
            "only a real function's parameters are offered",
        ))
    } else if !moment.context.is_entry {
        Some(Verdict::refused(
            "parameters are offered only at the function's entry",
        ))
    } else {
        None
    }
}

fn is_float(ty: Type<'_, '_>) -> bool {
    matches!(
        ty.kind(),
        Kind::Base(DW_ATE_float | DW_ATE_complex_float | DW_ATE_decimal_float)
    )
}

fn is_aggregate(ty: Type<'_, '_>) -> bool {
    matches!(ty.kind(), Kind::Struct | Kind::Union | Kind::Array)
}

/// Whether the calling convention puts the parameter there.
pub fn is_passed_in(moment: &Moment<'_, '_, '_>, location: &Location) -> bool {
    let subject = moment.subject;
    let earlier = subject.earlier_parameters();
    let register = machine::argument_registers(subject.target.machine).get(earlier);
    register.is_some_and(|&it| *location == Location::Register(it))
        && !subject.is_inlined()
        && matches!(subject.register_shift(), Ok(None))
        && !has_own_convention(subject.target, subject.frame)
}

/// Whether the compiler says that it changed how the function is called.
pub fn has_own_convention(target: &Target<'_, '_>, frame: &Frame<'_, '_>) -> bool {
    let symbol = target.symbol_at(frame.point.pc).unwrap_or_default();
    let is_nocall = |entry: Entry<'_, '_>| {
        entry.unsigned(DW_AT_calling_convention) == Some(DW_CC_nocall.0.into())
    };
    [".isra", ".constprop", ".part"]
        .iter()
        .any(|it| symbol.contains(it))
        || (frame.subprogram.with_origins(frame.point.units)).any(|(_, entry)| is_nocall(entry))
}

pub fn bpftrace(moment: &Moment<'_, '_, '_>) -> Verdict {
    if let Some(verdict) = out_of_reach(moment) {
        return verdict;
    }
    let subject = moment.subject;
    let earlier = subject.earlier_parameters();
    let (target, ty) = (subject.target, subject.variable.ty());
    let registers = machine::argument_registers(target.machine);
    if registers.is_empty() {
        return Verdict::unknown("this machine's argument registers are not known here");
    } else if subject.variable.depth > 0 {
        let why = "it lies in a lexical block, and bpftrace looks only at the function's children";
        return Verdict::refused(why);
    } else if is_float(ty) || is_aggregate(ty) || ty.size() > Some(moment.fetcher().word) {
        return Verdict::refused("bpftrace reads only integers and pointers from a register");
    }
    let Some(&register) = registers.get(earlier) else {
        let (place, count) = (earlier + 1, registers.len());
        return Verdict::refused(format!(
            "it is parameter {place}, and there are {count} argument registers"
        ));
    };
    let name = Location::Register(register).describe(target.units);
    let wrong = |why: &str| {
        Verdict::wrong(format!(
            "bpftrace reads arg{earlier} from {name}, but {why}"
        ))
    };
    let is_on_stack = || {
        target.machine == Architecture::X86_64
            && !moment.is_unfilled()
            && matches!(
                moment.location,
                Location::Memory(Term::Register {
                    register: 7,
                    offset: 8..
                })
            )
    };
    match (held_in(&moment.location), &moment.location) {
        (Some(held), _) if held == register => Verdict::usable(),
        _ if is_computed(&moment.location) => wrong(&format!("it is the {}", moment.describe())),
        (Some(_), _) => wrong(&format!("it is in {}", moment.describe())),
        (_, Location::Unknown(why)) => Verdict::unknown(why),
        _ if is_on_stack() => wrong("it is on the stack"),
        (_, Location::OptimizedOut) if has_own_convention(target, subject.frame) => {
            wrong("this clone of the function has no location for it").because(Cause::Missing)
        }
        _ if has_own_convention(target, subject.frame) => {
            wrong("this clone of the function is not passed it there")
        }
        (_, location) => match (subject.register_shift(), location) {
            (Err(why), _) => Verdict::unknown(why),
            (Ok(Some(Shift::Result)), _) => {
                wrong("the address of the result takes the first register")
            }
            (Ok(Some(Shift::Parameter(name))), _) => wrong(&format!(
                "`{name}` before it does not take one argument register"
            )),
            // Its place once the prologue has run.
            (Ok(None), Location::Memory(_)) => Verdict::usable(),
            (Ok(None), _) => Verdict::unknown(format!(
                "the calling convention puts it in {name}, but the DWARF does not confirm that"
            )),
        },
    }
}

/// bpftrace gives the kernel a kprobe's place as a symbol's name, never as an address.
pub fn bpftrace_at_symbol(target: &Target<'_, '_>, pc: u64) -> Verdict {
    let name = target.symbol_at(pc).unwrap_or_default();
    let count = target.addresses_of(name).len();
    if count > 1 && target.kind().is_kernel() {
        return Verdict::refused(format!(
            "{count} symbols are named `{name}`, and the kernel refuses a kprobe by such a name"
        ));
    }
    Verdict::usable()
}

/// For a script that names the parameter, as `args.NAME`. A uprobe takes `args` and its types
/// from the DWARF (`resolve_args` in `args_resolver.cpp`); in a kernel they come from BTF.
pub fn bpftrace_by_name(moment: &Moment<'_, '_, '_>) -> Verdict {
    let (subject, verdict) = (moment.subject, bpftrace(moment));
    let at_symbol = bpftrace_at_symbol(subject.target, moment.context.pc);
    if at_symbol.outcome == Outcome::Refused {
        return at_symbol;
    } else if verdict.outcome == Outcome::Refused || subject.target.kind().is_kernel() {
        return verdict;
    }
    let earlier = subject.earlier_parameters();
    let count = subject.parameters().list.len();
    let registers = machine::argument_registers(subject.target.machine).len();
    if count > registers && verdict.outcome == Outcome::Usable {
        return Verdict::refused(format!(
            "from release 0.19, bpftrace refuses `args` for a function with more than {registers} \
            parameters; `arg{earlier}` still works"
        ));
    }
    match subject.access.fault(Tracer::Bpftrace) {
        Some(fault) => verdict.or_worse(fault.clone()),
        None => verdict,
    }
}

/// Whether it is a register's contents plus something, and so in no register.
pub fn is_computed(location: &Location) -> bool {
    matches!(location, Location::Value(Term::Register { offset, .. }) if *offset != 0)
}

/// The register that is the whole variable at a function's entry.
fn held_in(location: &Location) -> Option<u16> {
    let of_term = |term: &Term| match *term {
        Term::Register {
            register,
            offset: 0,
        } => Some(register),
        _ => None,
    };
    match location {
        Location::Register(register) => Some(*register),
        Location::Value(Term::EntryValue(term)) => of_term(term),
        Location::Value(term) => of_term(term),
        Location::Pieces(pieces) if pieces.len() == 1 => held_in(&pieces[0].location),
        _ => None,
    }
}
