//! Reads each section that a proposal declares, once for all rules.

use opdwarf_dwarf::Slice;
use opdwarf_dwarf::tables::contributions::BadLength;
use opdwarf_dwarf::tables::declared_sections::{DeclaredTable, declared_tables};
use opdwarf_dwarf::tables::operands::Undecodable;
use opdwarf_vocabulary::DeclaredSection;

use super::expressions::OperandChecker;
use super::{header_fields, operands};
use crate::excerpt::hex;
use crate::file_context::{FileAnalysis, FileContext};

/// A fault in a declared section.
pub struct SectionFault {
    pub offset: usize,
    pub message: String,
    /// The bytes from `offset` on, in hexadecimal.
    pub bytes: String,
}

/// What one declared section holds.
#[derive(Default)]
pub struct SectionContents {
    /// None if the file has no such section.
    pub size: Option<usize>,
    /// The offsets of the tables, of the ends of their headers and of the entries, in order.
    pub places: Vec<usize>,
    /// Whether all of it decodes, so that `places` lacks none.
    pub is_whole: bool,
    /// The first fault of each table.
    pub faults: Vec<SectionFault>,
}

/// The contents of each section, in the order of `Declared::sections`.
pub struct DeclaredSections(pub Vec<SectionContents>);

impl FileAnalysis for DeclaredSections {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let declared = file.vocabulary.declared().sections.iter();
        Self(declared.map(|section| read(file, section)).collect())
    }
}

fn read(file: &FileContext<'_, '_>, declared: &DeclaredSection) -> SectionContents {
    let (container, name) = (file.program.file, declared.name);
    let unread = |why: &str| {
        file.gaps.add(format!("{name} is not checked, since {why}"));
        SectionContents {
            size: Some(usize::MAX),
            ..SectionContents::default()
        }
    };
    let bytes = match container.relocated_section(name) {
        _ if container.count_sections(name) > 1 => {
            return unread("the file has several sections of that name");
        }
        Ok(Some(bytes)) => bytes,
        Ok(None) => return SectionContents::default(),
        Err(why) => return unread(&why),
    };
    // A 16-bit machine's file has larger addresses than its DWARF.
    let first_unit = (file.program.count() > 0)
        .then(|| file.program.header(0).ok())
        .flatten();
    let address_size = first_unit.map_or(container.header().address_size, |unit| {
        unit.encoding.address_size
    });
    let mut contents = SectionContents {
        size: Some(bytes.len()),
        is_whole: true,
        ..SectionContents::default()
    };
    let section = Slice::new(&bytes, file.program.endian());
    for table in declared_tables(section, declared.header.as_deref(), address_size) {
        let fault = match table {
            Ok(table) => contents.add_table(file, declared, section, &table),
            Err(bad) => {
                contents.is_whole = false;
                Some((bad.start, length_fault(bad)))
            }
        };
        contents
            .faults
            .extend(fault.map(|(offset, message)| SectionFault {
                offset,
                message,
                bytes: hex(&bytes[offset..]),
            }));
    }
    contents
}

fn length_fault(bad: BadLength) -> String {
    match bad.overrun {
        Some((length, left)) => {
            format!("a table has the length {length:#x}, and only {left:#x} bytes follow")
        }
        None => "a table's length is cut short or reserved".to_owned(),
    }
}

impl SectionContents {
    /// Records a table's places, and returns the offset and the message of its first fault.
    fn add_table(
        &mut self,
        file: &FileContext<'_, '_>,
        declared: &DeclaredSection,
        section: Slice<'_>,
        table: &DeclaredTable<'_>,
    ) -> Option<(usize, String)> {
        let (start, proposal) = (table.place.start, &*declared.proposal);
        self.places.push(start);
        let Some(values) = &table.fields else {
            self.is_whole = false;
            return Some((
                start,
                format!(
                    "a table has no room for the header that the proposal `{proposal}` gives it"
                ),
            ));
        };
        // Another version may have other entries.
        if let Some((field, clause)) = header_fields::first_wrong(
            declared.header.as_deref().unwrap_or_default(),
            values,
            proposal,
        ) {
            self.is_whole = false;
            return Some((field.place.start, format!("a table's {clause}")));
        }
        self.places.push(table.first_entry());
        let checker = OperandChecker::in_file(file, section, table.encoding);
        let mut first = None;
        for entry in table.entries(file.vocabulary.operations(declared.language)) {
            let (offset, subject, predicate) = match entry {
                Ok(entry) => {
                    self.places.push(entry.place.start);
                    let Some(predicate) = checker.first_fault_of(&entry) else {
                        continue;
                    };
                    (entry.place.start, entry.operation, predicate)
                }
                Err((offset, Undecodable::Operands(kind))) => {
                    self.is_whole = false;
                    (offset, kind, operands::cut_short(kind))
                }
                Err((offset, _)) => {
                    self.is_whole = false;
                    return first.or(Some((
                        offset,
                        format!(
                            "an entry has a code that the proposal `{proposal}` does not declare"
                        ),
                    )));
                }
            };
            first.get_or_insert((
                offset,
                format!("the entry `{subject}` of the proposal `{proposal}` {predicate}"),
            ));
        }
        first
    }
}
