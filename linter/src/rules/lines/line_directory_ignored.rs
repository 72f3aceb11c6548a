use gimli::SectionId;

use crate::context::Context;
use crate::first_fault::FirstFault;
use crate::report::Report;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-directory-ignored",
    severity: Severity::Note,
    summary: "A line table's file has an absolute name and a directory too.",
    why: "The standard ignores the directory, and a consumer that joins the two gets a path that \
        does not exist.",
    details: "Directory 0 is allowed, since an entry needs some index. There is one finding for each \
        table.",
    reference: "DWARF 5 §6.2.4",
};

pub(super) fn check<'a>(context: &Context<'_, 'a>, report: &mut Report<'_, 'a>) {
    let unit = context.unit;
    if !unit.owns_line_table() {
        return;
    }
    let Ok(Some(header)) = unit.line_header() else {
        return;
    };
    let mut ignored = FirstFault::default();
    for (index, file) in header.files.iter().enumerate() {
        if let Some(directory @ 1..) = file.directory_index
            && let Some(name) = file.path.and_then(|path| unit.string(path))
            && name.starts_with(b"/")
            && header.directory(directory).is_some()
        {
            ignored.add(index, (name, directory));
        }
    }
    if let Some((_, (name, directory))) = ignored.first() {
        let message = format!(
            "`{}` is absolute, and is in directory {directory}{}",
            String::from_utf8_lossy(name),
            ignored.in_all("files")
        );
        report.at(SectionId::DebugLine, header.start, message);
    }
}
