use gimli::SectionId::DebugInfo;

use crate::file_context::FileContext;
use crate::rule::{Rule, Severity};
use crate::table_faults::{Fault, Faults};

pub static RULE: Rule = Rule {
    name: "name-index-omits-unit",
    severity: Severity::Warning,
    summary: "The file has `.debug_names`, but no index there lists one of its compilation \
        units.",
    why: "gdb 13 knows only the units that are listed, and finds no line or name in the \
        others.",
    details: "This happens where only some objects are compiled with `-gpubnames`. LLDB \
        indexes the other units itself. Partial units and units with a single DIE are skipped. \
        A file has one finding at most.",
    reference: "DWARF 5 §6.1.1.3",
};

pub fn find(file: &FileContext<'_, '_>, listed_by: &[Option<usize>], faults: &mut Faults) {
    for index in (0..listed_by.len()).filter(|&index| listed_by[index].is_none()) {
        if let Ok(unit) = file.units.open(index)
            && let Some(root) = unit.root().entry()
            && (unit.is_skeleton()
                || (root.tag() == gimli::DW_TAG_compile_unit && root.abbreviation.has_children))
        {
            let fault = Fault::new(
                &RULE,
                file.units.start(index).1,
                "no name index lists the unit",
            );
            faults.add(
                DebugInfo,
                0,
                fault
                    .of_unit(Some(index))
                    .showing(root.tag().to_string(), "not indexed"),
            );
        }
    }
}
