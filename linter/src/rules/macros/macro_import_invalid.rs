use opdwarf_dwarf::Cursor;
use opdwarf_dwarf::tables::macros::{MacroDirective, MacroHeader};

use super::context::MacroContext;
use crate::contributions::names_supplementary;
use crate::rule::{Rule, Severity};
use crate::table_faults::Fault;

pub static RULE: Rule = Rule {
    name: "macro-import-invalid",
    severity: Severity::Error,
    summary: "A `DW_MACRO_import` or `DW_MACRO_import_sup` leads to the start of no macro \
        unit.",
    why: "A debugger loses the macros that were meant, or reads nonsense as macros.",
    details: "An import from the supplementary file must lead to a header there. It is not \
        checked if that file is named but missing.",
    reference: "DWARF 5 §6.3.4",
};

pub fn find(context: &mut MacroContext<'_, '_>) {
    let (section, units) = (context.section, context.units);
    let in_supplementary = |target: u64| {
        if !names_supplementary(units) {
            return Some("in a supplementary file, but the file names none".to_owned());
        }
        let section = units.supplementary()?.section(section.id);
        let start = usize::try_from(target).unwrap_or(usize::MAX);
        MacroHeader::format_at(Cursor::at(section, start))
            .is_none()
            .then(|| "where the supplementary file has no macro unit".to_owned())
    };
    for (position, unit) in section.units.iter().enumerate() {
        for entry in section.entries(unit) {
            let offset = entry.offset;
            let (target, location) = match entry.directive {
                MacroDirective::Import(target)
                    if !context.imports.is_unresolved(section, target) =>
                {
                    (target, section.describe_bad_offset(target))
                }
                MacroDirective::ImportSupplementary(target) => (target, in_supplementary(target)),
                _ => continue,
            };
            if let Some(location) = location {
                let fault = Fault::new(
                    &RULE,
                    offset,
                    format!("the import leads to {target:#x}, {location}"),
                );
                context.add(
                    position,
                    fault.showing(
                        format!("{} {target:#x}", entry.opcode),
                        "starts no macro unit",
                    ),
                );
            }
        }
    }
}
