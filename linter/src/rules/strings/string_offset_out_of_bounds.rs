use super::pools::{Flaw, Pool, Pools};
use super::uses::FaultyUses;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Check, Rule, Severity};

pub static RULE: Rule = Rule {
    name: "string-offset-out-of-bounds",
    severity: Severity::Error,
    summary: "An attribute's string lies past the end of its section.",
    why: "Consumers lose the name, and some give up the whole unit.",
    details: "It covers `strp`, `line_strp`, their supplementary forms, and the entries of \
        `.debug_str_offsets` that an attribute indexes. There is one finding for each unit and \
        section.\n\n\
        An offset into the middle of a string is valid: linkers let one string be the tail of \
        another. A supplementary file that was not found is not judged.",
    reference: "DWARF 5 §7.5.5 and §7.26",
    checks: &[Check::Unit(check)],
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let uses = context.analysis::<FaultyUses>();
    for pool in Pool::ALL {
        let past = uses.with(pool, Flaw::OutOfBounds);
        if let Some((_, first)) = past.first() {
            let predicate = format!(
                "is the string at {:#x}, but {pool} ends at {:#x}{}",
                first.number,
                context.file.analysis::<Pools>().size(pool),
                past.in_all("values")
            );
            first.report(context, report, &predicate, "past the end of the section");
        }
    }
}
