use opdwarf_vocabulary::Language;

use crate::context::Context;
use crate::proposals::uses::FaultyOperation;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "proposal-operation-malformed",
    severity: Severity::Error,
    summary: "A proposal's expression operation has operands that are cut short or invalid.",
    why: "A reader cannot evaluate the expression, so the value or location is lost.",
    details: "It needs `--proposal`. A branch must land on an operation of its own expression, \
        or on the end. A reference must be to the start of a DIE, though a `ref_udata` of 0 means \
        the generic type. A sub-opcode must be declared. In an `expression` operand, the same holds for every operation.\n\n\
        It reads the expressions in attributes and in their location lists, each up to any opcode \
        that is not known, and reports the first fault of each attribute. The group `locations` \
        checks the stack by each operation's `pops` and `pushes`.",
    reference: "DWARF 5 §2.5.1.5, §7.7.1 and §7.7.3, and the proposal",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let Some(uses) = &context.uses else {
        return;
    };
    for FaultyOperation {
        site,
        attribute,
        section,
        fault,
    } in &uses.faulty_operations
    {
        let proposal = (uses.vocabulary.declared())
            .proposal_of_opcode(Language::Expression, fault.operation.opcode);
        let message = format!(
            "in {}, {} of the proposal `{}` {}",
            context.names.attribute(*attribute),
            fault.subject,
            proposal.unwrap_or_default(),
            fault.cause
        );
        let label = format!(
            "{} is at {}+{:#x}",
            fault.subject,
            section.name(),
            fault.offset
        );
        let Some(die) = context.tree.at(site.offset) else {
            continue;
        };
        if *section == context.unit.home {
            report.attribute(die, *attribute, message, label);
        } else {
            report.entry(die, *attribute, (*section, fault.offset), message, label);
        }
    }
}
