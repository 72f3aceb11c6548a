use gimli::SectionId;
use gimli::constants::*;
use opdwarf_vocabulary::Kind;

use super::expression::{Expression, Fault, Op};
use crate::context::Context;
use crate::die_starts::Target;
use crate::rule::{Check, Rule, Severity};
use crate::rules::references::type_not_a_type::may_be_type;
use crate::rules::tables::entry_count;

pub static RULE: Rule = Rule {
    name: "expression-operand-invalid",
    severity: Severity::Error,
    summary: "An operation names a DIE, address or size that cannot be.",
    why: "gdb stops with an error, and the value is lost.",
    details: "A typed operation needs a base type in its own unit, though `DW_OP_convert` and \
        `DW_OP_reinterpret` may have 0. `DW_OP_call4`, `DW_OP_implicit_pointer` and their like \
        need the start of a DIE that is no type. An address index must be in the unit's table. \
        `DW_OP_deref_size` reads no more than an address.\n\n\
        GCC leaves each implicit pointer of a split unit to a relocation, which a `.dwo` file \
        cannot have, so that it refers to 0. That is one warning for the unit.",
    reference: "DWARF 5 §2.5.1 and §2.6.1.1.4",
    checks: &[Check::Unit(super::expressions::report)],
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let judge = |op: &Op<'_>, (kind, value): (Kind, u64)| {
        let fault = op.fault(cause(context, expression.die.tag(), op.code, kind, value)?);
        let is_lost_relocation =
            kind == Kind::ReferenceInSection && value == 0 && context.unit.is_split();
        Some(match is_lost_relocation {
            true => Fault {
                shared: Some(context.unit.root().offset),
                severity: Some(Severity::Warning),
                ..fault
            },
            false => fault,
        })
    };
    expression
        .ops
        .iter()
        .find_map(|op| op.operands().find_map(|operand| judge(op, operand)))
}

fn cause(
    context: &Context<'_, '_>,
    owner: DwTag,
    code: DwOp,
    kind: Kind,
    value: u64,
) -> Option<String> {
    let (target, frame) = match kind {
        Kind::ReferenceUleb128
            if value == 0
                && matches!(
                    code,
                    DW_OP_convert | DW_OP_reinterpret | DW_OP_GNU_convert | DW_OP_GNU_reinterpret
                ) =>
        {
            return None;
        }
        Kind::ReferenceUleb128 | Kind::Reference(_) => (context.in_unit(value), "its unit"),
        Kind::ReferenceInSection => (context.in_section(value), ".debug_info"),
        Kind::AddressIndex => {
            let count = entry_count(context, SectionId::DebugAddr)?;
            return (value >= count)
                .then(|| format!("has the index {value}, past the unit's {count} addresses"));
        }
        _ => {
            let size = context.unit.address_size();
            return (matches!(code, DW_OP_deref_size | DW_OP_xderef_size) && value > size.into())
                .then(|| format!("reads {value} bytes, and an address has {size}"));
        }
    };
    match target {
        Target::Nothing => Some(format!(
            "refers to {value:#x} in {frame}, where no DIE starts"
        )),
        Target::Die(entry) if kind == Kind::ReferenceUleb128 && entry.tag() != DW_TAG_base_type => {
            Some(format!(
                "refers to a {}, not a base type",
                context.mention(entry)
            ))
        }
        Target::Die(entry)
            if kind != Kind::ReferenceUleb128
                && entry.tag().max(owner) < DW_TAG_lo_user
                && may_be_type(entry.tag()) =>
        {
            Some(format!(
                "refers to a {}, which has no value",
                context.mention(entry)
            ))
        }
        _ => None,
    }
}
