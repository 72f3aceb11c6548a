//! What SystemTap makes of a location: `translate` in its `loc2stap.cxx`, and `translate_location`
//! and `translate_base_ref` in its `dwflpp.cxx`. This follows releases 4.8 to 5.5.

use gimli::constants::*;
use opdwarf_dwarf::meaning::types::TypeKind;
use opdwarf_dwarf::tables::expression::Operation;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::expression::Expression;
use opdwarf_variables::location::{Location, Term};

use super::{VariableAtPc, perf};
use crate::attributes::{check_form, producer_has};
use crate::verdict::{Cause, Outcome, Verdict};
use crate::{Tracer, machine};

/// The size of x86's `call __fentry__`.
const FENTRY_SIZE: u64 = 5;

/// What SystemTap reads for a variable. `inlined_entry` is the entry of the innermost function at the
/// address, if that is an inlined copy.
pub fn judge(at_pc: &VariableAtPc<'_, '_, '_>, inlined_entry: Option<u64>) -> Verdict {
    let verdict = locate(at_pc, inlined_entry).unwrap_or_else(|verdict| verdict);
    match at_pc.probed.access.fault(Tracer::Systemtap) {
        _ if verdict.outcome == Outcome::Refused => verdict,
        Some(fault) if fault.outcome == Outcome::Refused => fault.clone(),
        Some(fault) => verdict.or_worse(fault.clone()),
        None => verdict,
    }
}

fn locate(
    at_pc: &VariableAtPc<'_, '_, '_>,
    inlined_entry: Option<u64>,
) -> Result<Verdict, Verdict> {
    let (probed, pc) = (at_pc.probed, at_pc.context.pc);
    if probed.frame.point.unit.skeleton().is_some() {
        return Err(Verdict::unknown(
            "release 4.8 finds no variable in split DWARF",
        ));
    }
    check_form(probed.variable.die, DW_AT_location).map_err(Verdict::refused)?;
    match probed.description() {
        Err(why) => return Err(Verdict::unknown(why)),
        Ok(LocationDescription::Absent) if probed.variable.is_external() => {
            return Ok(external(at_pc));
        }
        Ok(LocationDescription::Absent) => return Err(Verdict::missing()),
        Ok(_) if probed.variable.is_omitted => {
            let why = "only the abstract instance lists it, and SystemTap does not look there";
            return Err(Verdict::refused(why).because(Cause::Missing));
        }
        Ok(_) if probed.is_out_of_scope(pc) => return Err(Verdict::missing()),
        Ok(LocationDescription::Constant(_)) => return Ok(constant(at_pc)),
        Ok(_) => {}
    }
    if let Some(expression) = probed.expression_at(pc) {
        return translate(at_pc, expression, inlined_entry);
    }
    let retries = at_pc.context.is_entry
        && machine::is_x86(probed.target.machine)
        && producer_has(probed.frame.subprogram, "-mfentry");
    if !retries {
        return Err(Verdict::missing());
    }
    let later = probed.at(pc.saturating_add(FENTRY_SIZE));
    let expression = probed
        .expression_at(later.context.pc)
        .ok_or_else(Verdict::missing)?;
    translate(&later, expression, inlined_entry)
}

/// The verdict on a variable that this unit only declares.
fn external(at_pc: &VariableAtPc<'_, '_, '_>) -> Verdict {
    let probed = at_pc.probed;
    let linkage_name = crate::attributes::string(probed.variable.die, DW_AT_linkage_name)
        .map(String::from_utf8_lossy);
    let name = linkage_name
        .as_deref()
        .unwrap_or(&probed.access.path.variable);
    if probed.target.addresses_of(name).is_empty() {
        return Verdict::refused(
            "another file defines it, and SystemTap looks only at this one's symbols",
        );
    }
    at_pc.per_cpu_fault().unwrap_or_else(Verdict::usable)
}

fn constant(at_pc: &VariableAtPc<'_, '_, '_>) -> Verdict {
    let (variable, fetcher) = (at_pc.probed.variable, at_pc.fetcher());
    let mut origins = variable.die.with_origins(variable.units);
    let Some(attribute) = origins.find_map(|(_, entry)| entry.value(DW_AT_const_value)) else {
        return Verdict::missing();
    };
    match (attribute.form, perf::signed(attribute), &at_pc.location) {
        (
            DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4 | DW_FORM_string
            | DW_FORM_strp,
            ..,
        ) => check_shape(at_pc).unwrap_or_else(|verdict| verdict),
        (form, None, _) => Verdict::refused(format!("SystemTap takes no constant as a {form}")),
        (_, Some(read), &Location::Value(Term::Constant(value)))
            if !fetcher.are_same_constant(read, value as i64) =>
        {
            Verdict::wrong(
                "SystemTap extends the sign of a DW_AT_const_value that is narrower than its type",
            )
        }
        _ => check_shape(at_pc).unwrap_or_else(|verdict| verdict),
    }
}

fn translate(
    at_pc: &VariableAtPc<'_, '_, '_>,
    expression: Expression<'_, '_>,
    inlined_entry: Option<u64>,
) -> Result<Verdict, Verdict> {
    let mut verdict = Verdict::usable();
    for operation in operations(expression)? {
        let code = operation.opcode;
        let judged = match operation.standard_opcode() {
            DW_OP_bra | DW_OP_skip if (operation.operands[0] as i64) < 0 => {
                return Err(Verdict::refused("SystemTap takes no branch backwards"));
            }
            _ if !evaluates(code) => return Err(not_evaluated(code)),
            DW_OP_bra => Verdict::wrong(
                "from release 5.1 SystemTap takes every DW_OP_bra, whatever its condition; earlier ones refuse it",
            ),
            DW_OP_fbreg => frame_base(at_pc)?,
            DW_OP_call_frame_cfa if at_pc.has_cfa_base() => frame_base(at_pc)?,
            DW_OP_call_frame_cfa => frame_base(at_pc)?.or_worse(Verdict::wrong(
                "SystemTap takes DW_OP_call_frame_cfa for the frame base",
            )),
            DW_OP_entry_value => {
                let inner = Expression {
                    bytes: expression.bytes.range(operation.block()),
                    ..expression
                };
                entry_value(at_pc, inner, inlined_entry)?
            }
            DW_OP_GNU_parameter_ref if expression.unit.version() >= 5 => {
                return Err(Verdict::refused(
                    "SystemTap looks for a removed parameter only in DWARF 4's call sites",
                ));
            }
            DW_OP_GNU_parameter_ref => Verdict::unknown(
                "SystemTap reads a removed parameter only if the caller's call site describes it",
            ),
            DW_OP_form_tls_address if at_pc.probed.target.kind().is_kernel() => {
                Verdict::unknown("SystemTap finds thread-local storage only through glibc")
            }
            _ => match operation.named_register() {
                Some(register) => check_register(at_pc, register)?,
                None => Verdict::usable(),
            },
        };
        verdict = verdict.or_worse(judged);
        if matches!(code, DW_OP_entry_value | DW_OP_implicit_pointer) {
            verdict = verdict.or_worse(Verdict::usable_with(format!(
                "from release 4.9; earlier ones refuse {code}"
            )));
        }
    }
    let shape = check_shape(at_pc)?;
    if at_pc.is_not_yet_stored() {
        return Ok(
            Verdict::wrong("the prologue has not stored it in its slot yet")
                .because(Cause::Prologue),
        );
    }
    Ok(verdict.or_worse(at_pc.per_cpu_fault().unwrap_or(shape)))
}

fn operations(expression: Expression<'_, '_>) -> Result<Vec<Operation>, Verdict> {
    (expression.operations())
        .map_err(|error| Verdict::unknown(format!("its location cannot be read: {error}")))
}

fn not_evaluated(code: DwOp) -> Verdict {
    Verdict::refused(format!("SystemTap does not evaluate {code}"))
}

fn check_register(at_pc: &VariableAtPc<'_, '_, '_>, register: u64) -> Result<Verdict, Verdict> {
    let register = crate::verdict::register_number(register)?;
    let target = at_pc.probed.target;
    match machine::systemtap_reads(target.machine, register) {
        Some(true) => Ok(Verdict::usable()),
        Some(false) => {
            let name = Location::Register(register).describe(target.units);
            Err(Verdict::refused(format!(
                "SystemTap cannot read the register {name}"
            )))
        }
        None => Ok(Verdict::unknown(
            "SystemTap's registers for this machine are not known here",
        )),
    }
}

fn frame_base(at_pc: &VariableAtPc<'_, '_, '_>) -> Result<Verdict, Verdict> {
    let frame = at_pc.probed.frame;
    check_form(frame.subprogram, DW_AT_frame_base).map_err(Verdict::refused)?;
    let lacks = |why: &str| Verdict::refused(why).because(Cause::Frame);
    let base = at_pc.probed.frame_base_at(at_pc.context.pc);
    let base = operations(
        base.ok_or_else(|| lacks("the function has no frame base here, which SystemTap needs"))?,
    )?;
    match &base[..] {
        [only] if only.opcode == DW_OP_call_frame_cfa => match at_pc.context.cfa {
            None => Err(lacks("no call frame information covers this address")),
            Some(Term::Register { .. }) => Ok(Verdict::usable()),
            Some(_) => Ok(Verdict::wrong(
                "the CFA is an expression here, and SystemTap evaluates only its first operation",
            )),
        },
        [.., last] if last.register().is_some() || last.opcode == DW_OP_stack_value => {
            Err(Verdict::refused(format!(
                "SystemTap takes no frame base that ends in {}, as clang's do",
                last.opcode
            )))
        }
        _ => {
            match base.iter().map(|operation| operation.opcode).find(|code| {
                !evaluates(*code) || matches!(*code, DW_OP_fbreg | DW_OP_call_frame_cfa)
            }) {
                Some(code) => Err(not_evaluated(code)),
                None => Ok(Verdict::usable()),
            }
        }
    }
}

/// SystemTap saves an entry value with a second probe at the start of the innermost function, even
/// if that is an inlined one (`handle_GNU_entry_value`, and `query_addr` in `tapsets.cxx`).
fn entry_value(
    at_pc: &VariableAtPc<'_, '_, '_>,
    inner: Expression<'_, '_>,
    inlined_entry: Option<u64>,
) -> Result<Verdict, Verdict> {
    if let Some(operation) = operations(inner)?
        .iter()
        .find(|operation| !evaluates(operation.opcode))
    {
        return Err(not_evaluated(operation.opcode));
    }
    Ok(match inlined_entry {
        Some(entry) if !at_pc.probed.context(entry).is_entry => Verdict::wrong(
            "SystemTap saves an entry value at the start of the inlined call around this address, \
            not of the real function, and by then the register may have changed",
        ),
        _ => Verdict::usable(),
    })
}

/// Whether SystemTap can take the part that is asked for from this kind of location.
fn check_shape(at_pc: &VariableAtPc<'_, '_, '_>) -> Result<Verdict, Verdict> {
    let (fetcher, access) = (at_pc.fetcher(), &at_pc.probed.access);
    let follows_pointer = access.offsets.len() > 1;
    let is_scalar = follows_pointer
        || !matches!(
            access.ty.kind(),
            TypeKind::Struct | TypeKind::Union | TypeKind::Array
        );
    let piece = fetcher.piece(&at_pc.location);
    let (location, offset) = match piece {
        Some(piece) if is_scalar => piece,
        _ => (&at_pc.location, 0),
    };
    let lost = |why: &str| Verdict::refused(why).because(Cause::Missing);
    match location {
        Location::Unknown(why) => Ok(Verdict::unknown(why)),
        Location::OptimizedOut => Err(Verdict::missing()),
        Location::Pieces(pieces)
            if pieces
                .iter()
                .any(|piece| piece.location == Location::OptimizedOut) =>
        {
            Err(lost("a piece of it has no location here"))
        }
        Location::Pieces(_) if is_scalar => Ok(Verdict::wrong(
            "it is in pieces, and SystemTap reads only the first",
        )),
        Location::ImplicitPointer { .. } if !follows_pointer => Err(lost(
            "the pointer is optimised out, and only what it points at can be read",
        )),
        Location::ImplicitPointer { .. } => Ok(Verdict::unknown(
            "the pointer is optimised out, and its target is not followed here",
        )),
        Location::Memory(_) => Ok(Verdict::usable()),
        _ if !is_scalar && access.ty.kind() == TypeKind::Array && !access.path.is_pretty => Err(
            lost("SystemTap gives an array's address, and this one is not in memory"),
        ),
        Location::Register(_) | Location::Value(_) if offset != 0 => Err(Verdict::refused(
            "SystemTap reads only the start of a register or of a computed value",
        )),
        _ => Ok(Verdict::usable()),
    }
}

/// Whether SystemTap implements this operation.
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
