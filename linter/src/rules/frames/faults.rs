//! What is wrong with one CIE or FDE, and how that becomes a finding.

use std::ops::Range;

use gimli::SectionId;

use crate::file_context::{FileAnalysis, FileContext};
use crate::finding::Finding;
use crate::report::FileReport;

/// The kinds of fault that the pass over the sections finds. One rule reports each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FaultKind {
    AddressSizeMismatch,
    InvalidCiePointer,
    InvalidExpression,
    LocationOutOfRange,
    MalformedEntry,
    MalformedInstruction,
    MisplacedInstruction,
    NothingRemembered,
    OffsetWithoutRegister,
    UnalignedEntry,
    UnknownAugmentation,
    UnknownRegister,
    UnknownVersion,
}

pub struct Fault {
    pub kind: FaultKind,
    /// What the entry does wrong, as the rest of a sentence about it.
    pub predicate: String,
    /// The offset and text of the instruction at fault.
    pub instruction: Option<(usize, String)>,
}

impl Fault {
    pub fn new(kind: FaultKind, predicate: String) -> Self {
        Self {
            kind,
            predicate,
            instruction: None,
        }
    }

    /// Makes a finding of this fault.
    pub fn report(
        &self,
        subject: &Subject,
        file: &FileContext<'_, '_>,
        report: &mut FileReport<'_, '_>,
    ) {
        let (text, finding) = (
            subject.text(file),
            subject.report(file, report, &self.predicate),
        );
        match &self.instruction {
            Some((offset, name)) => {
                finding
                    .show(subject.offset, text, None)
                    .show(*offset, name, Some("here"))
            }
            None => finding.show(subject.offset, text, Some("this entry")),
        };
    }
}

/// The CIE or FDE that a finding is about.
#[derive(Clone)]
pub struct Subject {
    pub section: SectionId,
    pub offset: usize,
    /// `CIE`, `FDE` or `entry`.
    pub kind: &'static str,
    /// An FDE's addresses, unless the linker dropped its code.
    pub code: Option<Range<u64>>,
}

/// Each function symbol's address and name, sorted.
struct Functions(Vec<(u64, String)>);

impl FileAnalysis for Functions {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let all = file.units.names().functions(file.units.layout());
        let owned = |(address, name)| (address, String::from_utf8_lossy(name).into_owned());
        Self(all.into_iter().map(owned).collect())
    }
}

impl Subject {
    pub fn new(section: SectionId, offset: usize, kind: &'static str) -> Self {
        Self {
            section,
            offset,
            kind,
            code: None,
        }
    }

    /// The name of the function symbol at an FDE's first address.
    fn function(&self, file: &FileContext<'_, '_>) -> Option<String> {
        let start = self.code.as_ref()?.start;
        let functions = &file.analysis::<Functions>().0;
        let (address, name) =
            functions.get(functions.partition_point(|(address, _)| *address < start))?;
        (*address == start).then(|| name.clone())
    }

    /// The entry as the subject of a message.
    pub fn describe(&self, file: &FileContext<'_, '_>) -> String {
        match (self.function(file), &self.code) {
            (Some(name), _) => format!("the FDE of `{name}`"),
            (None, Some(code)) => {
                format!("the FDE for {}", file.units.layout().display(code.start))
            }
            (None, None) => format!("the {}", self.kind),
        }
    }

    /// The entry's line in an excerpt.
    pub fn text(&self, file: &FileContext<'_, '_>) -> String {
        let layout = file.units.layout();
        match &self.code {
            Some(code) => {
                let (start, size) = (layout.display(code.start), code.end - code.start);
                format!("FDE {start}, {size:#x} bytes")
            }
            None => {
                let bytes = section_bytes(file, self.section);
                let start = &bytes[self.offset..bytes.len().min(self.offset + 16)];
                format!("{} {}", self.kind, crate::excerpt::hex(start))
            }
        }
    }

    /// A finding at this entry, with no excerpt yet.
    pub fn report<'r>(
        &self,
        file: &FileContext<'_, '_>,
        report: &'r mut FileReport<'_, '_>,
        predicate: &str,
    ) -> &'r mut Finding {
        let message = format!("{} {predicate}", self.describe(file));
        let finding = report.at(self.section, self.offset, message);
        finding.function = self.function(file);
        match finding.function.clone() {
            Some(name) => finding.about(name),
            None => finding,
        }
    }
}

/// The contents of `.debug_frame` or `.eh_frame`, which may be in the stripped file.
pub fn section_bytes<'a>(file: &FileContext<'_, 'a>, id: SectionId) -> &'a [u8] {
    let mut sections = file.units.frame_sections().into_iter();
    let found = sections.find(|(section, _)| section.id == id && !section.bytes.is_empty());
    found.map_or(&[], |(section, _)| section.bytes.slice())
}
