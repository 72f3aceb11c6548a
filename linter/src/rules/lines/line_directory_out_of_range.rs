use super::faults::LineFault;
use super::table::DecodedLineTable;
use crate::first_fault::FirstFault;
use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "line-directory-out-of-range",
    severity: Severity::Error,
    summary: "A line table's file names a directory that the table lacks.",
    why: "Consumers lose the file's directory, or reject the table.",
    details: "In DWARF 5 the directories count from 0, and directory 0 must be listed. In earlier \
        versions they count from 1, and 0 is the compilation directory. There is one finding for each \
        table.",
    reference: "DWARF 5 §6.2.4",
};

pub(super) fn find(table: &DecodedLineTable<'_, '_>) -> Option<LineFault> {
    let end = table.header.directories.len() as u64 + table.header.first_index();
    if table.last_directory? < end {
        return None;
    }
    let mut past = FirstFault::default();
    for (index, file) in (table.header.first_index()..).zip(table.header.files.iter()) {
        if let Some(directory) = file.directory_index.filter(|&directory| directory >= end) {
            past.add(file.place.start, (index, directory, file.clone()));
        }
    }
    let &(offset, (index, directory, ref file)) = past.first()?;
    let has = match end {
        0 => "the table lists none".to_owned(),
        _ => format!("the last is {}", end - 1),
    };
    Some(LineFault {
        offset,
        message: format!(
            "file {index} is in directory {directory}, but {has}{}",
            past.in_all("files")
        ),
        text: table.bytes(file.place.clone()),
        label: "the file's entry",
    })
}
