use gimli::{DW_AT_GNU_dwo_name, DW_AT_dwo_name, SectionId};

use crate::file_context::FileContext;
use crate::report::FileReport;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "unread-companion",
    severity: Severity::Warning,
    summary: "A split or supplementary file is missing, or cannot be read.",
    why: "gdb loses the functions, types and names in it, and a clean result does not cover them.",
    details: "The finding says where dwlint looked. Put the file there, or name its tree with \
        `--debug-dir`. Nothing that depends on the file is checked. More than three split files \
        give one finding, with their count.",
    reference: "DWARF 5 §3.1.2 and §7.3.6",
};

/// If more split files than this are missing, they probably have one cause, such as a build directory
/// that is gone, and so get one finding.
const MAX_LISTED_FILES: usize = 3;

pub(super) fn supplementary(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let unread = file.units.unread_supplementary();
    if let Some(why) = unread.filter(|why| !why.is_mismatch())
        && let Some(name) = file.units.supplementary_name()
    {
        let message = format!("shared DIEs and names are in `{name}`, which is not read: {why}");
        report.at(SectionId::DebugInfo, 0, message).about(name);
    }
}

pub(super) fn split(file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let files = file.units.split_files().iter();
    let unread: Vec<_> = files
        .filter_map(|split| Some((split, split.skeletons.first()?, split.units().err()?)))
        .collect();
    for (split, skeleton, why) in &unread {
        let (name, count) = (split.name(), unread.len());
        let message = match count {
            ..=MAX_LISTED_FILES => {
                format!("this unit's DIEs are in `{name}`, which is not read: {why}")
            }
            _ => format!("{count} split files are not read, of which `{name}` is the first: {why}"),
        };
        let root = skeleton.root();
        let finding = report
            .of_unit(
                Some(skeleton.index),
                skeleton.home,
                root.section_offset(),
                message,
            )
            .underline(
                root,
                &[DW_AT_dwo_name, DW_AT_GNU_dwo_name],
                "the split file",
            );
        if count > MAX_LISTED_FILES {
            break;
        }
        finding.about(name);
    }
}
