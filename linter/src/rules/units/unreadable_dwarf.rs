use crate::context::Context;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rule::{Check, Rule, Severity};
use crate::rules::vliw::op_index_out_of_range::is_no_slots;
use opdwarf_reader::internal::Damage;

pub static RULE: Rule = Rule {
    name: "unreadable-dwarf",
    severity: Severity::Error,
    summary: "A unit, DIE, range list or line table does not decode.",
    why: "Consumers lose everything from that place to the end of the unit or table.",
    details: "dwlint checks what comes before the damage, and goes on with the next unit where \
        the damaged unit's length can be trusted.",
    reference: "DWARF 5 §7.5, §7.22 and §7.25",
    checks: &[Check::Unit(check)],
};

fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let in_lines = context
        .lines
        .damage
        .iter()
        .filter(|damage| !is_no_slots(damage));
    for damage in context.scopes.damage.iter().chain(in_lines) {
        report.damage(damage);
    }
}

pub fn report_unopened(
    _file: &FileContext<'_, '_>,
    _index: usize,
    damage: &Damage,
    report: &mut FileReport<'_, '_>,
) {
    report.damage(damage);
}
