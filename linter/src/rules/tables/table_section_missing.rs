use crate::context::Context;
use crate::indexed_tables::unit_tables::{UnitTable, UnitTables};
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "table-section-missing",
    severity: Severity::Error,
    summary: "A unit needs a table of string offsets, addresses or lists, but the section is \
        missing or empty.",
    why: "Every name, address or list that the unit gives by index is lost.",
    details: "A unit needs the section if it has the base attribute or an indexed form. There is \
        one finding for each section, at the first unit that needs it. A split unit that is read \
        without its skeleton is not asked for `.debug_addr`.",
    reference: "DWARF 5 §7.5.5, and §7.26 to §7.29",
};

pub(super) fn check(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    for (kind, table) in context.analysis::<UnitTables>().all() {
        if let UnitTable::SectionMissing(first) = table {
            let name = kind.section().name();
            let predicate = format!("needs {name}, which is missing or empty");
            first
                .report(context, report, &predicate, "leads nowhere")
                .caused_by(kind.section(), 0, 0)
                .about(name);
        }
    }
}
