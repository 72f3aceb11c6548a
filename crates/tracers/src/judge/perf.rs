//! `perf probe`, as `convert_variable_location` in its `probe-finder.c` has it in Linux 6.1 and 6.12.

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, Unit};
use opdwarf_dwarf::tables::abbreviations::AttributeSpecification;
use opdwarf_dwarf::tables::expression::Operation;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_variables::expression::Expression;
use opdwarf_variables::location::{Location, Term};

use super::{VariableAtPc, bpftrace};
use crate::attributes::{check_form, has};
use crate::fetch::{Fetch, FetchBase};
use crate::spec::PathStep;
use crate::target::TargetKind;
use crate::types::stated_size;
use crate::verdict::{Cause, Outcome, Verdict};
use crate::{Tracer, machine};

/// Where perf takes the variable to be.
enum PerfLocation {
    /// At the symbol of its name.
    Symbol,
    At(Location),
    /// At the location that the variable has only from this later address on.
    Late(Location, u64),
    /// A constant that perf cannot decode, and writes anyway.
    Garbage,
}

/// What perf reads for a variable. `die` is the DIE that perf finds by the variable's name, which need
/// not be the variable's.
pub fn judge<'u, 'a>(at_pc: &VariableAtPc<'_, 'u, 'a>, die: Option<Die<'u, 'a>>) -> Verdict {
    try_judge(at_pc, die).unwrap_or_else(|verdict| verdict)
}

fn try_judge<'u, 'a>(
    at_pc: &VariableAtPc<'_, 'u, 'a>,
    die: Option<Die<'u, 'a>>,
) -> Result<Verdict, Verdict> {
    let (probed, fetcher) = (at_pc.probed, at_pc.fetcher());
    let (target, access) = (probed.target, &probed.access);
    if target.has_own_cfi && at_pc.context.cfa.is_none() && at_pc.has_cfa_base() {
        let why = "the frame base is the CFA, and no call frame information covers this address";
        return Err(Verdict::refused(why).because(Cause::Frame));
    }
    let die = die.ok_or_else(|| match (&at_pc.location, probed.description()) {
        (Location::OptimizedOut, _) => Verdict::missing(),
        _ if is_found_by_name(probed.variable.die) => {
            Verdict::gap("perf looks for it in another scope, where it is not declared")
        }
        _ => Verdict::gap("perf does not take a location or constant from an abstract origin"),
    })?;
    let perf_location = location_by_perf(at_pc, die)?;
    if let PerfLocation::At(Location::Register(_)) | PerfLocation::Late(Location::Register(_), _) =
        perf_location
        && let Some(PathStep::Dot(_)) = access.path.steps.first()
    {
        return Err(Verdict::refused(
            "perf reads no member of a structure in registers",
        ));
    }
    let fault = access.fault(Tracer::Perf).cloned();
    if let Some(fault) = fault
        .clone()
        .filter(|fault| fault.outcome == Outcome::Refused)
    {
        return Err(fault);
    }
    let fetch = match &perf_location {
        PerfLocation::Symbol => fetcher.at_symbol(access.path.variable.clone()),
        PerfLocation::At(location) | PerfLocation::Late(location, _) => fetcher.of(location),
        PerfLocation::Garbage => {
            let why = "its constant is a block or a string, and perf writes an undefined number";
            return Err(Verdict::wrong(why));
        }
    };
    let fetch = fetch.ok_or_else(|| Verdict::refused("it is not in memory, so has no parts"))?;
    let text = fetcher
        .text(&fetch)
        .ok_or_else(|| no_register(at_pc, &fetch))?;
    let size = stated_size(probed.variable.units, access.ty);
    let text = text + &fetcher.suffix(size, access.perf_bits.or(access.bits));

    let is_own = die.key() == probed.variable.die.key();
    let mut verdict = compare(at_pc, &perf_location, &fetch, is_own);
    if verdict.outcome == Outcome::Usable && access.path.cast.is_none() {
        match size {
            Some(size @ 9..) => verdict.reason = format!("only the first 8 of its {size} bytes"),
            Some(size @ (3 | 5..=7)) => {
                verdict = Verdict::refused(format!("the kernel has no type of {size} bytes"));
            }
            _ => {}
        }
    }
    if let Some(fault) = fault
        && !verdict.outcome.is_failure()
    {
        verdict = fault;
    }
    // An error from the kernel comes before any value.
    let by_kernel = fetcher.check(&text);
    verdict = match by_kernel.outcome {
        Outcome::Refused if verdict.outcome != Outcome::Refused => by_kernel,
        _ => verdict.or_worse(by_kernel),
    };
    verdict.fetch = (!access.perf_has_other_offsets).then_some(text);
    Ok(verdict)
}

/// Whether perf's search by name stops at this DIE.
pub fn is_found_by_name(die: Die<'_, '_>) -> bool {
    let marks = [DW_AT_external, DW_AT_location, DW_AT_const_value];
    (die.entry()).is_some_and(|entry| marks.iter().any(|&name| entry.has(name)))
}

fn location_by_perf<'u, 'a>(
    at_pc: &VariableAtPc<'_, 'u, 'a>,
    die: Die<'u, 'a>,
) -> Result<PerfLocation, Verdict> {
    let (probed, pc) = (at_pc.probed, at_pc.context.pc);
    let entry = die.entry().ok_or_else(Verdict::missing)?;
    if entry.has(DW_AT_external) {
        return Ok(PerfLocation::Symbol);
    } else if probed.is_out_of_scope(pc) {
        return Err(Verdict::missing());
    } else if let Some(constant) = entry.value(DW_AT_const_value) {
        let value = |number: i64| PerfLocation::At(Location::Value(Term::Constant(number.into())));
        return Ok(signed(constant).map_or(PerfLocation::Garbage, value));
    }
    check_form(die, DW_AT_location).map_err(Verdict::gap)?;
    let locations = probed.locations_of(die);
    let locations = (*locations).as_ref().map_err(Verdict::unknown)?;
    if let Some(expression) = locations.expression_at(pc) {
        return first_operation(at_pc, expression);
    }
    // perf allows for `-mfentry` by taking a parameter's first location, however late.
    let function = probed.frame.subprogram;
    let scans = entry.tag() == DW_TAG_formal_parameter
        && at_pc.context.is_entry
        && has(function, DW_AT_high_pc);
    if !scans {
        return Err(Verdict::missing());
    }
    let entries = locations.description.entries();
    let end = (function.range_entries()).and_then(|ranges| Some(ranges.first()?.end));
    let later = entries
        .iter()
        .filter_map(|entry| Some((entry.range.as_ref()?, entry)));
    let later = later
        .filter(|(range, _)| !range.is_empty() && range.start > pc && Some(range.start) <= end);
    let (range, first) =
        (later.min_by_key(|(range, _)| range.start)).ok_or_else(Verdict::missing)?;
    let perf_location = first_operation(at_pc, first.expression);
    Ok(
        match perf_location.map_err(|verdict| verdict.because(Cause::Missing))? {
            PerfLocation::At(location) => PerfLocation::Late(location, range.start),
            other => other,
        },
    )
}

/// A constant as libdw reads it, which extends the sign of every fixed-size form.
pub fn signed(value: Value<'_>) -> Option<i64> {
    let number = value.integer()? as i64;
    if !matches!(value.form, DW_FORM_data1 | DW_FORM_data2 | DW_FORM_data4) {
        return Some(number);
    }
    let unused_bits = 64 - 8 * value.bytes.len();
    Some(number << unused_bits >> unused_bits)
}

/// Whether perf accepts an expression that starts with this operation.
pub fn takes(code: DwOp) -> bool {
    matches!(
        code,
        DW_OP_addr | DwOp(0x50..=0x8f) | DW_OP_regx | DW_OP_bregx | DW_OP_fbreg
    )
}

fn first_operation(
    at_pc: &VariableAtPc<'_, '_, '_>,
    expression: Expression<'_, '_>,
) -> Result<PerfLocation, Verdict> {
    let operations = (expression.operations())
        .map_err(|error| Verdict::unknown(format!("its location cannot be read: {error}")))?;
    let first = operations.first().ok_or_else(Verdict::missing)?;
    let (register, offset) = match first.opcode {
        DW_OP_addr => return Ok(PerfLocation::Symbol),
        DW_OP_fbreg => {
            let (register, base) = frame_base(at_pc)?;
            (register, base.wrapping_add(first.operands[0] as i64))
        }
        _ => register_and_offset(first, "location")?,
    };
    if first.register().is_some() {
        return Ok(PerfLocation::At(Location::Register(register)));
    }
    Ok(PerfLocation::At(Location::Memory(Term::Register {
        register,
        offset,
    })))
}

/// The register that the first operation of `what` names, with its offset or 0.
fn register_and_offset(first: &Operation, what: &str) -> Result<(u16, i64), Verdict> {
    let in_register = first.register().map(|register| (register, 0));
    let Some((register, offset)) = in_register.or(first.register_offset()) else {
        let why = format!("perf takes no {what} that starts with {}", first.opcode);
        return Err(Verdict::refused(why));
    };
    Ok((crate::verdict::register_number(register)?, offset))
}

/// The register and offset that perf takes for the frame base. As with a location, it reads only the
/// first operation.
fn frame_base(at_pc: &VariableAtPc<'_, '_, '_>) -> Result<(u16, i64), Verdict> {
    let frame = at_pc.probed.frame;
    check_form(frame.subprogram, DW_AT_frame_base).map_err(Verdict::refused)?;
    let lacks = |why: &str| Verdict::refused(why).because(Cause::Frame);
    let base = at_pc.probed.frame_base_at(at_pc.context.pc);
    let base = base.and_then(|expression| expression.operations().ok());
    match base.as_deref().unwrap_or_default() {
        [] => Err(lacks("the function has no frame base here")),
        [only] if only.opcode == DW_OP_call_frame_cfa => match &at_pc.context.cfa {
            None => Err(lacks(
                "the frame base is the CFA, and the file has no call frame information",
            )),
            Some(_) if !at_pc.probed.target.has_own_cfi => Err(lacks(
                "the frame base is the CFA, and perf does not read the stripped file's .eh_frame",
            )),
            Some(cfa) => {
                first_register(cfa).ok_or_else(|| Verdict::unknown("the CFA is an expression here"))
            }
        },
        [first, ..] => register_and_offset(first, "frame base"),
    }
}

/// A function that realigns its stack loads the CFA from its frame.
fn first_register(cfa: &Term) -> Option<(u16, i64)> {
    match cfa {
        &Term::Register { register, offset } => Some((register, offset)),
        Term::Deref { address, .. } => first_register(address),
        _ => None,
    }
}

fn no_register(at_pc: &VariableAtPc<'_, '_, '_>, fetch: &Fetch) -> Verdict {
    let target = at_pc.probed.target;
    match fetch.base {
        FetchBase::Register(register)
            if machine::fetch_register(target.machine, register).is_ok() =>
        {
            let name = Location::Register(register).describe(target.units);
            Verdict::refused(format!("a probe cannot read the register {name}"))
        }
        _ => Verdict::unknown("perf's registers for this machine are not known here"),
    }
}

/// Whether what perf reads is the variable.
fn compare(
    at_pc: &VariableAtPc<'_, '_, '_>,
    perf_location: &PerfLocation,
    fetch: &Fetch,
    is_own: bool,
) -> Verdict {
    let (fetcher, target) = (at_pc.fetcher(), at_pc.probed.target);
    if let Location::Unknown(why) = &at_pc.location {
        return Verdict::unknown(why);
    }
    let right = fetcher.of(&at_pc.location);
    let is_same = right
        .as_ref()
        .is_some_and(|right| fetcher.are_same(right, fetch));
    let is_whole = at_pc.probed.access.path.steps.is_empty();
    let has_more = matches!(&at_pc.location, Location::Pieces(pieces) if pieces.len() > 1);
    let wrong = |why: &str| Verdict::wrong(why);
    match perf_location {
        _ if !is_own && !is_same => wrong("perf finds another variable of this name first"),
        PerfLocation::Symbol if target.kind() == TargetKind::User => {
            Verdict::refused("perf names it by its symbol, which a uprobe cannot look up")
        }
        PerfLocation::Symbol if matches!(at_pc.location, Location::Memory(_)) => {
            (at_pc.per_cpu_fault()).unwrap_or_else(|| by_symbol(at_pc, fetch))
        }
        _ if at_pc.is_not_yet_stored() => {
            wrong("the prologue has not stored it in its slot yet").because(Cause::Prologue)
        }
        _ if is_whole && has_more => wrong("it is in pieces, and perf reads only the first"),
        _ if is_same => Verdict::usable(),
        PerfLocation::Late(location, _) if bpftrace::is_passed_in(at_pc, location) => {
            Verdict::usable()
        }
        PerfLocation::Late(_, start) => Verdict::wrong(format!(
            "it has no location at the entry, so perf takes the one that starts {} bytes later",
            start - at_pc.context.pc
        ))
        .because(Cause::Missing),
        PerfLocation::At(Location::Value(_)) => {
            wrong("perf extends the sign of a DW_AT_const_value that is narrower than its type")
        }
        _ if matches!(at_pc.location, Location::Uninitialized(_)) => {
            wrong("its place holds no value yet")
        }
        _ => wrong("perf reads only the first operation of a location or frame base"),
    }
}

/// perf leaves it to the kernel to find the variable's name among the symbols.
fn by_symbol(at_pc: &VariableAtPc<'_, '_, '_>, fetch: &Fetch) -> Verdict {
    let (symbols, name) = (
        at_pc.probed.target.units.symbols(),
        &at_pc.probed.access.path.variable,
    );
    let named = at_pc.probed.target.addresses_of(name);
    let Location::Memory(Term::Address(address)) = at_pc.location else {
        return match at_pc.fetcher().of(&at_pc.location) {
            Some(right) if right == *fetch => Verdict::usable(),
            _ => Verdict::wrong("perf reads only the first operation of a location"),
        };
    };
    let is_there = named.binary_search(&address).is_ok();
    match (named.len(), symbols.at(address)) {
        // `kallsyms_lookup_name` searches the kernel first, and then the modules in turn.
        (1, _) if is_there && at_pc.probed.target.kind() == TargetKind::Module => {
            Verdict::usable_with(format!(
                "unless the kernel or another module also has a symbol `{name}`"
            ))
        }
        (1, _) if is_there => Verdict::usable(),
        (0, None) => Verdict::usable(),
        (0, Some(symbol)) => Verdict::refused(format!(
            "perf names it as `@{name}`, which the kernel will not find: its symbol is `{}`",
            symbol.name
        )),
        (count, _) if is_there => Verdict::unknown(format!(
            "perf names it as `@{name}`, and the kernel takes any of {count} such symbols"
        )),
        _ => Verdict::wrong(format!(
            "perf names it as `@{name}`, which is another object's symbol"
        )),
    }
}

/// Whether perf takes the unit for optimised, which it does if any `DW_AT_location` has the form
/// `DW_FORM_sec_offset`. In other units it skips prologues.
pub fn looks_optimised(unit: &Unit<'_>) -> bool {
    let is_list = |spec: &AttributeSpecification| {
        (spec.name, spec.form) == (DW_AT_location, DW_FORM_sec_offset)
    };
    unit.entries()
        .flatten()
        .any(|die| die.abbreviation.attributes.iter().any(is_list))
}
