use opdwarf_dwarf::meaning::Units;

use super::context::macro_offsets;
use super::section::MacroSection;
use crate::context::Context;
use crate::report::Report;
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, Faults};

pub static RULE: Rule = Rule {
    name: "macro-offset-invalid",
    severity: Severity::Error,
    summary: "A unit's `DW_AT_macros`, `DW_AT_GNU_macros` or `DW_AT_macro_info` leads to the \
        start of no macro unit.",
    why: "A debugger loses the unit's macros, or reads part of another unit's.",
    details: "The section is read from its start, one macro unit after another, as `readelf` \
        does. An offset past a damaged unit is not checked.",
    reference: "DWARF 5 §3.1.1 and §6.3",
};

/// Reports an offset into a section that is missing, which the group's walk never sees.
pub(super) fn check_without_section(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let unit = context.unit;
    for (name, id, offset) in macro_offsets(unit).filter(|&(_, id, _)| unit.section(id).is_empty())
    {
        let message = format!(
            "the unit's macros are at {}+{offset:#x}, but there is no such section",
            id.name()
        );
        let finding = report.die(unit.root().offset, None, message);
        finding
            .underline(unit.root(), vec![name], "leads nowhere")
            .caused_by(id, 0, 0);
    }
}

/// `roots` has the index of each compilation unit, with the offset of its macro unit.
pub fn find(
    units: &Units<'_>,
    section: &MacroSection<'_>,
    roots: &[(usize, u64)],
    faults: &mut Faults,
) {
    for &(index, offset) in roots {
        if let Some(location) = section.describe_bad_offset(offset)
            && let Ok(unit) = units.get(index)
        {
            let target = format!("{}+{offset:#x}", section.id.name());
            let fault = Fault::new(
                &RULE,
                unit.root().section_offset(),
                format!("the unit's macros are at {target}, {location}"),
            );
            faults.add(
                unit.home,
                0,
                fault.of_unit(Some(index)).showing(
                    format!("unit with macros at {target}"),
                    "starts no macro unit",
                ),
            );
        }
    }
}
