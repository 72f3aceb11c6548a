use gimli::constants::*;

use super::expression::{Expression, Fault};
use crate::context::Context;
use crate::coverage::Coverage;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "frame-base-missing",
    severity: Severity::Error,
    summary: "`DW_OP_fbreg` is used where there is no frame base.",
    why: "The variable's address cannot be computed.",
    details: "The subprogram around it needs `DW_AT_frame_base`, and that attribute cannot use \
        `DW_OP_fbreg` itself. There is one finding for a function, and a function with no code of \
        its own is skipped. In a call site it is a note, since no variable is lost: LLVM writes \
        such call sites with its minimal debug information.",
    reference: "DWARF 5 §2.5.1.2 and §3.3.5",
};

pub fn judge<'a>(context: &Context<'_, 'a>, expression: &Expression<'_, 'a>) -> Option<Fault> {
    let operation = expression
        .operations
        .iter()
        .find(|operation| operation.opcode == DW_OP_fbreg)?;
    if expression.attribute == DW_AT_frame_base {
        return Some(Fault::of(
            operation,
            "makes the frame base depend on itself",
        ));
    }
    let Some(id) = context.analysis::<Coverage>().subprogram(expression.die) else {
        let is_variable = expression.die.tag() == DW_TAG_variable
            && context.tree.is_whole()
            && expression.die.parent().is_some_and(|parent| parent.id == 0);
        return is_variable.then(|| Fault::of(operation, "is used outside any function"));
    };
    let function = context.tree.of_scope(id);
    let in_call_site = matches!(
        expression.die.tag(),
        DW_TAG_call_site
            | DW_TAG_call_site_parameter
            | DW_TAG_GNU_call_site
            | DW_TAG_GNU_call_site_parameter
    );
    let has_code = || function.has(DW_AT_low_pc) || function.has(DW_AT_ranges);
    let is_lacking =
        !function.has(DW_AT_frame_base) && has_code() && context.lacks(*function, DW_AT_frame_base);
    // An alternate entry point may have a frame base of its own (§3.3.5).
    let parent_has_one = || {
        expression
            .die
            .parent()
            .is_some_and(|parent| parent.has(DW_AT_frame_base))
    };
    (is_lacking && !parent_has_one()).then(|| Fault {
        root_cause: Some(function.offset),
        severity: in_call_site.then_some(Severity::Note),
        ..Fault::of(
            operation,
            format_args!("needs a frame base, and {} has none", context.describe(id)),
        )
    })
}
