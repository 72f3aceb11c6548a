//! bpftrace, which reads no location: it takes parameter N from argument register N.

use gimli::constants::*;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::Entry;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_variables::frames::Frame;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::variable::Role;

use super::VariableAtPc;
use crate::abi::RegisterShift;
use crate::target::Target;
use crate::verdict::{Cause, Outcome, Verdict};
use crate::{Tracer, machine};

/// Why neither bpftrace nor BTF offers this variable here.
pub fn unavailable_parameter(at_pc: &VariableAtPc<'_, '_, '_>) -> Option<Verdict> {
    let probed = at_pc.probed;
    if probed.variable.role != Role::Parameter || probed.is_inlined() {
        Some(Verdict::refused(
            "only a real function's parameters are offered",
        ))
    } else if !at_pc.context.is_entry {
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
        TypeKind::Base(DW_ATE_float | DW_ATE_complex_float | DW_ATE_decimal_float)
    )
}

fn is_aggregate(ty: Type<'_, '_>) -> bool {
    matches!(
        ty.kind(),
        TypeKind::Struct | TypeKind::Union | TypeKind::Array
    )
}

/// Whether the calling convention passes the parameter in this location.
pub fn is_passed_in(at_pc: &VariableAtPc<'_, '_, '_>, location: &Location) -> bool {
    let probed = at_pc.probed;
    let earlier = probed.earlier_parameters();
    let register = machine::argument_registers(probed.target.machine).get(earlier);
    register.is_some_and(|&number| *location == Location::Register(number))
        && !probed.is_inlined()
        && matches!(probed.register_shift(), Ok(None))
        && !has_own_convention(probed.target, probed.frame)
}

/// Whether the compiler says that it changed how the function is called.
pub fn has_own_convention(target: &Target<'_, '_>, frame: &Frame<'_, '_>) -> bool {
    let symbol = target.symbol_at(frame.point.pc).unwrap_or_default();
    let is_nocall = |entry: Entry<'_, '_>| {
        entry.unsigned(DW_AT_calling_convention) == Some(DW_CC_nocall.0.into())
    };
    [".isra", ".constprop", ".part"]
        .iter()
        .any(|suffix| symbol.contains(suffix))
        || (frame.subprogram.with_origins(frame.point.units)).any(|(_, entry)| is_nocall(entry))
}

/// What bpftrace reads for a parameter that a script names by number, as `arg0`.
pub fn bpftrace(at_pc: &VariableAtPc<'_, '_, '_>) -> Verdict {
    if let Some(verdict) = unavailable_parameter(at_pc) {
        return verdict;
    }
    let probed = at_pc.probed;
    let earlier = probed.earlier_parameters();
    let (target, ty) = (probed.target, probed.variable.ty());
    let registers = machine::argument_registers(target.machine);
    if registers.is_empty() {
        return Verdict::unknown("this machine's argument registers are not known here");
    } else if probed.variable.depth > 0 {
        let why = "it lies in a lexical block, and bpftrace looks only at the function's children";
        return Verdict::refused(why);
    } else if is_float(ty) || is_aggregate(ty) || ty.size() > Some(at_pc.fetcher().word) {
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
            && !at_pc.is_not_yet_stored()
            && matches!(
                at_pc.location,
                Location::Memory(Term::Register {
                    register: 7,
                    offset: 8..
                })
            )
    };
    match (held_in(&at_pc.location), &at_pc.location) {
        (Some(held), _) if held == register => Verdict::usable(),
        _ if is_computed(&at_pc.location) => wrong(&format!("it is the {}", at_pc.describe())),
        (Some(_), _) => wrong(&format!("it is in {}", at_pc.describe())),
        (_, Location::Unknown(why)) => Verdict::unknown(why),
        _ if is_on_stack() => wrong("it is on the stack"),
        (_, Location::OptimizedOut) if has_own_convention(target, probed.frame) => {
            wrong("this clone of the function has no location for it").because(Cause::Missing)
        }
        _ if has_own_convention(target, probed.frame) => {
            wrong("this clone of the function is not passed it there")
        }
        (_, location) => match (probed.register_shift(), location) {
            (Err(why), _) => Verdict::unknown(why),
            (Ok(Some(RegisterShift::Result)), _) => {
                wrong("the address of the result takes the first register")
            }
            (Ok(Some(RegisterShift::Parameter(name))), _) => wrong(&format!(
                "`{name}` before it does not take one argument register"
            )),
            // A location in memory is the parameter's place once the prologue has run.
            (Ok(None), Location::Memory(_)) => Verdict::usable(),
            (Ok(None), _) => Verdict::unknown(format!(
                "the calling convention puts it in {name}, but the DWARF does not confirm that"
            )),
        },
    }
}

/// Whether bpftrace can attach at this address. It gives the kernel a kprobe's place as a symbol's
/// name, never as an address.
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
pub fn bpftrace_by_name(at_pc: &VariableAtPc<'_, '_, '_>) -> Verdict {
    let (probed, verdict) = (at_pc.probed, bpftrace(at_pc));
    let at_symbol = bpftrace_at_symbol(probed.target, at_pc.context.pc);
    if at_symbol.outcome == Outcome::Refused {
        return at_symbol;
    } else if verdict.outcome == Outcome::Refused || probed.target.kind().is_kernel() {
        return verdict;
    }
    let earlier = probed.earlier_parameters();
    let count = probed.parameters().list.len();
    let registers = machine::argument_registers(probed.target.machine).len();
    if count > registers && verdict.outcome == Outcome::Usable {
        return Verdict::refused(format!(
            "from release 0.19, bpftrace refuses `args` for a function with more than {registers} \
            parameters; `arg{earlier}` still works"
        ));
    }
    match probed.access.fault(Tracer::Bpftrace) {
        Some(fault) => verdict.or_worse(fault.clone()),
        None => verdict,
    }
}

/// Whether the value is a register's contents plus a constant, and so is in no register.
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
