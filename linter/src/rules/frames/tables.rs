//! One pass over `.debug_frame` and `.eh_frame`, for all the rules of the group.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use gimli::SectionId;
use opdwarf_dwarf::DecodeError;
use opdwarf_dwarf::tables::frames::{
    BadEntry, CfaState, Cie, FrameEntry, FrameError, FrameSection,
};

use super::faults::{Fault, FaultKind, Subject};
use super::instructions::{InstructionChecker, unknown_register};
use crate::file_context::{FileAnalysis, FileContext};
use crate::report::FileReport;

/// An FDE for code that the linker kept.
pub struct LiveFde {
    pub section: SectionId,
    pub offset: usize,
    pub code: Range<u64>,
    /// The bytes of its instructions in the section.
    pub instructions: Range<usize>,
}

impl LiveFde {
    pub fn subject(&self) -> Subject {
        Subject {
            code: Some(self.code.clone()),
            ..Subject::new(self.section, self.offset, "FDE")
        }
    }
}

/// What the pass finds.
#[derive(Default)]
pub struct Frames {
    pub faults: Vec<(Subject, Fault)>,
    /// Sorted by section, and then by address. Empty where the file's addresses are not known.
    pub fdes: Vec<LiveFde>,
    /// Whether the file may have FDEs that are not in `fdes`.
    pub is_incomplete: bool,
    /// The bytes of the `CIE_pointer` and the `initial_location` of each FDE in the file's own
    /// `.debug_frame`, which an object must relocate.
    pub pointers: Vec<[Range<usize>; 2]>,
}

impl FileAnalysis for Frames {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (units, mut frames) = (file.units, Self::default());
        if units.is_split() {
            frames.is_incomplete = true;
            return frames;
        }
        let sections = units.frame_sections();
        for id in [SectionId::DebugFrame, SectionId::EhFrame] {
            // A separate debug file keeps only the header of `.eh_frame`, and its stripped file the contents.
            let copies = || sections.iter().filter(|(section, _)| section.id == id);
            match copies().find(|(section, _)| !section.bytes.is_empty()) {
                Some((section, None)) => SectionChecker {
                    file,
                    section,
                    frames: &mut frames,
                }
                .check(),
                _ => frames.is_incomplete |= copies().next().is_some(),
            }
        }
        if file.section(SectionId::DebugFrame).is_empty() {
            frames.pointers.clear();
        }
        // An object's sections all lie at 0, unless its debug sections have relocations.
        let at_zero = (units.layout().code_sections()).filter(|section| section.address == 0);
        if at_zero.count() > 1 {
            (frames.fdes, frames.is_incomplete) = (Vec::new(), true);
        }
        (frames.fdes).sort_unstable_by_key(|fde| (fde.section, fde.code.start, fde.offset));
        frames
    }
}

/// A CIE whose header decodes.
struct CheckedCie<'a> {
    cie: Cie<'a>,
    /// The state after its instructions, if all of them ran.
    state: Option<CfaState<'static>>,
}

struct SectionChecker<'c, 'a> {
    file: &'c FileContext<'c, 'a>,
    section: &'c FrameSection<'a>,
    frames: &'c mut Frames,
}

impl<'a> SectionChecker<'_, 'a> {
    fn check(&mut self) {
        let mut bad_entry = None;
        let entries = self.section.entries();
        let entries: Vec<FrameEntry> = entries
            .map_while(|entry| entry.map_err(|bad| bad_entry = Some(bad)).ok())
            .collect();
        // An FDE may come before its CIE.
        let cies = entries.iter().filter(|entry| entry.cie_offset.is_none());
        let cies: HashMap<u64, Option<CheckedCie<'a>>> = cies
            .map(|entry| (entry.place.start as u64, self.check_cie(entry)))
            .collect();

        let unread = bad_entry.map_or(0..0, |bad| {
            bad.start() as u64..self.section.bytes.len() as u64
        });
        let (mut bad_pointers, mut unaligned) = (HashSet::new(), Vec::new());
        for entry in &entries {
            let cie_offset = entry.cie_offset.unwrap_or(entry.place.start as u64);
            match cies.get(&cie_offset) {
                Some(Some(checked)) => {
                    let address_size = checked.cie.address_size;
                    if !self.section.is_eh_frame()
                        && entry.place.len() % usize::from(address_size) != 0
                    {
                        unaligned.push((entry, address_size));
                    }
                    if entry.cie_offset.is_some() {
                        self.check_fde(entry, checked);
                    }
                }
                None if !unread.contains(&cie_offset) && bad_pointers.insert(cie_offset) => {
                    let predicate =
                        format!("looks for its CIE at offset {cie_offset:#x}, where none starts");
                    self.skip(
                        self.subject(entry),
                        Some(Fault::new(FaultKind::InvalidCiePointer, predicate)),
                    );
                }
                _ => self.frames.is_incomplete = true,
            }
        }
        if let Some(bad) = bad_entry {
            let subject = Subject::new(self.section.id, bad.start(), "entry");
            self.skip(subject, Some(length_fault(bad)));
        }
        if let Some(&(entry, address_size)) = unaligned.first() {
            let size = entry.place.len();
            let mut predicate = format!(
                "has {size} bytes, which is no multiple of the address size {address_size}"
            );
            if unaligned.len() > 1 {
                predicate += &format!(" ({} such entries in all)", unaligned.len());
            }
            self.add(
                self.subject(entry),
                Some(Fault::new(FaultKind::UnalignedEntry, predicate)),
            );
        }
    }

    fn subject(&self, entry: &FrameEntry) -> Subject {
        let kind = if entry.cie_offset.is_some() {
            "FDE"
        } else {
            "CIE"
        };
        Subject::new(self.section.id, entry.place.start, kind)
    }

    fn add(&mut self, subject: Subject, fault: Option<Fault>) {
        self.frames
            .faults
            .extend(fault.map(|fault| (subject, fault)));
    }

    /// Records an entry that cannot be read, and its fault if it has one.
    fn skip(&mut self, subject: Subject, fault: Option<Fault>) {
        self.frames.is_incomplete = true;
        self.add(subject, fault);
    }

    fn check_cie(&mut self, entry: &FrameEntry) -> Option<CheckedCie<'a>> {
        let (file, section, subject) = (self.file, self.section, self.subject(entry));
        let cie = section.cie(entry).and_then(|cie| match cie.version {
            2 => Err(DecodeError::UnknownVersion(2).into()),
            _ => Ok(cie),
        });
        let cie = cie
            .map_err(|error| self.skip(subject.clone(), header_fault(&error)))
            .ok()?;
        self.add(subject.clone(), address_size_fault(file, section, &cie));
        let checker = InstructionChecker {
            file,
            section,
            cie: &cie,
            code: None,
            is_initial: true,
        };
        let mut state = CfaState::default();
        let outcome = checker.run(cie.instructions.clone(), &mut state);
        let return_address = || unknown_register(file, cie.return_address_register.value);
        self.add(subject, outcome.fault.or_else(return_address));
        Some(CheckedCie {
            cie,
            state: outcome.is_complete.then_some(state),
        })
    }

    fn check_fde(&mut self, entry: &FrameEntry, CheckedCie { cie, state }: &CheckedCie<'a>) {
        let (file, section, mut subject) = (self.file, self.section, self.subject(entry));
        let fde = match section.fde(entry, cie) {
            Ok(fde) => fde,
            Err(error) => return self.skip(subject, header_fault(&error)),
        };
        if section.is_eh_frame() {
            // The loader may have an absolute address still to fill in.
            self.frames.is_incomplete |= fde.addresses.as_ref().is_some_and(|code| code.start == 0);
        } else if cie.pointer_encoding == gimli::DW_EH_PE_absptr {
            self.frames
                .pointers
                .push([entry.id.place.clone(), fde.initial_location.place]);
        }
        let layout = file.units.layout();
        let code = (fde.addresses)
            .filter(|code| !code.is_empty() && !layout.is_discarded(code.start, cie.address_size));
        subject.code = code.clone();
        self.frames.fdes.extend(code.clone().map(|code| LiveFde {
            section: section.id,
            offset: entry.place.start,
            code,
            instructions: fde.instructions.clone(),
        }));
        if let Some(state) = state {
            let mut state = state.for_fde(code.as_ref().map_or(0, |code| code.start));
            let checker = InstructionChecker {
                file,
                section,
                cie,
                code,
                is_initial: false,
            };
            self.add(subject, checker.run(fde.instructions, &mut state).fault);
        }
    }
}

fn length_fault(entry: BadEntry) -> Fault {
    let predicate = match entry {
        BadEntry::TooShort { length, .. } => {
            format!("has the length {length}, too short for a CIE or an FDE")
        }
        BadEntry::Length(bad_length) => match bad_length.overrun {
            Some((length, left)) => {
                format!("has the length {length:#x}, but only {left:#x} bytes follow")
            }
            None => "has a length that is cut short or reserved".to_owned(),
        },
    };
    Fault::new(FaultKind::MalformedEntry, predicate)
}

/// The fault of a header that cannot be read. A pointer that needs the running program is no fault.
fn header_fault(error: &FrameError) -> Option<Fault> {
    let malformed = |predicate: String| Fault::new(FaultKind::MalformedEntry, predicate);
    Some(match error {
        FrameError::RunTimePointer(_) => return None,
        FrameError::Decode(DecodeError::UnknownVersion(version)) => {
            let predicate = format!("has version {version}, and the only ones are 1, 3 and 4");
            Fault::new(FaultKind::UnknownVersion, predicate)
        }
        FrameError::UnknownAugmentation(augmentation) => {
            let predicate = format!("has the unknown augmentation `{augmentation}`");
            Fault::new(FaultKind::UnknownAugmentation, predicate)
        }
        FrameError::Decode(DecodeError::Truncated) => {
            malformed("ends inside its header".to_owned())
        }
        FrameError::Decode(DecodeError::AddressSize(size)) => {
            malformed(format!("has the address size {size}"))
        }
        FrameError::InvalidPointerEncoding(byte) => {
            malformed(format!("has the invalid pointer encoding {byte:#x}"))
        }
        _ => malformed(format!("has an invalid header: {error}")),
    })
}

/// Reports the faults of one kind that the pass found.
pub fn report(kind: FaultKind, file: &FileContext<'_, '_>, report: &mut FileReport<'_, '_>) {
    let frames = file.analysis::<Frames>();
    for (subject, fault) in &frames.faults {
        if fault.kind == kind {
            fault.report(subject, file, report);
        }
    }
}

/// The distinct address sizes of the file's units, in order.
struct AddressSizes(Vec<u8>);

impl FileAnalysis for AddressSizes {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let headers = (0..file.units.count()).filter_map(|index| file.units.header(index).ok());
        let mut sizes: Vec<u8> = headers.map(|header| header.encoding.address_size).collect();
        sizes.sort_unstable();
        sizes.dedup();
        Self(sizes)
    }
}

/// The fault of a CIE whose address size is no unit's (§6.4.1).
fn address_size_fault(
    file: &FileContext<'_, '_>,
    section: &FrameSection<'_>,
    cie: &Cie<'_>,
) -> Option<Fault> {
    if section.is_eh_frame() || cie.address_size == section.address_size {
        return None;
    }
    let (size, sizes) = (cie.address_size, &file.analysis::<AddressSizes>().0);
    let unit_size = sizes.first()?;
    let predicate = format!("has the address size {size}, and the units have {unit_size}");
    (!sizes.contains(&size)).then(|| Fault::new(FaultKind::AddressSizeMismatch, predicate))
}
