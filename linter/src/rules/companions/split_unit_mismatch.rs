use gimli::{DW_AT_GNU_dwo_id, DW_AT_GNU_dwo_name, DW_AT_dwo_name};
use opdwarf_dwarf::meaning::Unpaired;

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "split-unit-mismatch",
    severity: Severity::Error,
    summary: "A skeleton's split file has no unit with its `dwo_id`, version and address size.",
    why: "Consumers refuse the file, and so lose the unit's functions, variables and types.",
    details: "Most often the `.dwo` file or the package is from another build, or two objects \
        wrote the same `.dwo` file. Each file gives one finding. A split unit that matches no \
        skeleton is still checked, except for its addresses.",
    reference: "DWARF 5 §3.1.2 and §7.5.1.2",
};

pub(super) fn check(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    for split in file.units.split_files() {
        let mut unpaired =
            (split.skeletons.iter()).filter_map(|skeleton| match split.pair(skeleton) {
                Err(Unpaired::Mismatch(how)) => Some((skeleton, how)),
                _ => None,
            });
        let Some((skeleton, how)) = unpaired.next() else {
            continue;
        };
        let name = split.name();
        let message = match unpaired.count() {
            0 => format!("`{name}` does not fit this skeleton: {how}"),
            more => format!("`{name}` does not fit this skeleton and {more} more: {how}"),
        };
        let (root, index) = (skeleton.root(), Some(skeleton.index));
        let attributes = &[DW_AT_dwo_name, DW_AT_GNU_dwo_name, DW_AT_GNU_dwo_id];
        report
            .of_unit(index, skeleton.home, root.section_offset(), message)
            .about(skeleton.dwo_name.clone().unwrap_or(name))
            .underline(root, attributes, "has no split unit");
    }
}
