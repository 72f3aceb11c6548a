//! One ELF file's debug sections, decompressed, joined and relocated.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use gimli::SectionId::{self, *};
use object::{CompressedFileRange, CompressionFormat, Object, ObjectKind, ObjectSection, elf};

use crate::error::{Damage, Error};
use crate::layout::Layout;
use crate::relocate::Relocator;

/// The sections that units refer to, so that a wrong value in one can mislead any reading.
#[rustfmt::skip]
const CORE: [SectionId; 12] = [
    DebugInfo, DebugTypes, DebugAbbrev, DebugAddr, DebugLine, DebugLineStr, DebugLoc, DebugLocLists,
    DebugRanges, DebugRngLists, DebugStr, DebugStrOffsets,
];

/// The sections that nothing else depends on.
#[rustfmt::skip]
const LEAVES: [SectionId; 11] = [
    DebugAranges, DebugCuIndex, DebugTuIndex, DebugFrame, DebugMacinfo, DebugMacro, DebugNames,
    DebugPubNames, DebugPubTypes, DebugGnuPubNames, DebugGnuPubTypes,
];

/// A section, and whether it is the one whose name ends in `.dwo` (§7.3.2).
type Key = (SectionId, bool);

enum Contents {
    InFile(Range<usize>),
    Copied(Vec<u8>),
}

#[derive(Default)]
pub(crate) struct Sections {
    contents: HashMap<Key, Contents>,
    /// For each section, the first relocation that could not be applied.
    pub unapplied: Vec<Damage>,
}

pub(crate) fn key(section: &object::Section<'_, '_>) -> Option<Key> {
    let name = section.name().ok()?;
    let stem = name.strip_prefix(".z").or(name.strip_prefix('.'))?;
    let (stem, is_dwo) = stem
        .strip_suffix(".dwo")
        .map_or((stem, false), |stem| (stem, true));
    let mut known = CORE.into_iter().chain(LEAVES);
    Some((known.find(|id| id.name()[1..] == *stem)?, is_dwo))
}

impl Sections {
    pub fn load(
        elf: &object::File<'_>,
        data: &[u8],
        machine: elf::Machine,
        layout: &Layout,
    ) -> Result<Self, Error> {
        let mut sections = Self::default();
        let mut pieces = Vec::new();
        // A linked file may keep its relocations, as amd64 vmlinux does, but they are applied.
        let relocate = elf.kind() == ObjectKind::Relocatable;
        for section in elf.sections() {
            let Some(key) = key(&section) else {
                continue;
            };
            let damaged = |cause: String| Error::damaged_elf(format!("{}: {cause}", key.0.name()));
            let (stored, bytes) = read_section(&section, data).map_err(damaged)?;
            if bytes.is_empty() {
                continue;
            }
            let relocate = relocate && section.relocations().next().is_some();
            let contents = &mut sections.contents;
            if stored.format == CompressionFormat::None && !relocate && !contents.contains_key(&key)
            {
                let start = stored.offset as usize;
                contents.insert(key, Contents::InFile(start..start + bytes.len()));
                pieces.push((section, key, 0..bytes.len()));
                continue;
            }
            // COMDAT groups repeat a name. Join them as the linker would.
            let mut joined = match contents.remove(&key) {
                Some(Contents::InFile(range)) => data[range].to_vec(),
                Some(Contents::Copied(joined)) => joined,
                None => Vec::new(),
            };
            let start = joined.len();
            if start == 0 {
                joined = bytes.into_owned();
            } else {
                joined.extend_from_slice(&bytes);
            }
            pieces.push((section, key, start..joined.len()));
            contents.insert(key, Contents::Copied(joined));
        }

        let debug_starts: HashMap<_, _> = pieces
            .iter()
            .map(|(section, _, range)| (section.index(), range.start as u64))
            .collect();
        let relocator = Relocator {
            elf,
            machine,
            start: &|index| {
                layout
                    .section(index)
                    .map(|section| section.address)
                    .or_else(|| debug_starts.get(&index).copied())
            },
        };
        for (section, key, range) in pieces.into_iter().filter(|_| relocate) {
            if let Some(Contents::Copied(joined)) = sections.contents.get_mut(&key)
                && let Some((offset, message)) =
                    relocator.apply(&section, &mut joined[range.clone()], |_, _, _| {})
                && sections
                    .unapplied
                    .iter()
                    .all(|damage| damage.section != key.0)
            {
                sections.unapplied.push(Damage {
                    section: key.0,
                    offset: range.start.saturating_add(offset),
                    message,
                    cause: None,
                });
            }
        }
        Ok(sections)
    }

    /// Empty if the file, whose bytes are `data`, has no such section.
    pub fn get<'d>(&'d self, data: &'d [u8], id: SectionId, is_dwo: bool) -> &'d [u8] {
        match self.contents.get(&(id, is_dwo)) {
            Some(Contents::InFile(range)) => &data[range.clone()],
            Some(Contents::Copied(copy)) => copy,
            None => &[],
        }
    }

    /// The first relocation after which any value may be wrong.
    pub fn unapplied_in_core(&self) -> Option<&Damage> {
        self.unapplied
            .iter()
            .find(|damage| CORE.contains(&damage.section))
    }
}

/// Where a section is stored, and its contents once decompressed.
pub(crate) fn read_section<'d>(
    section: &object::Section<'d, '_>,
    data: &'d [u8],
) -> Result<(CompressedFileRange, Cow<'d, [u8]>), String> {
    // zstd's decoder fills all the memory that a damaged header claims before it notices.
    const ALWAYS_ALLOWED: u64 = 64 << 20;
    const DEFLATES_BEST_RATIO: u64 = 1032;
    let stored = section.compressed_file_range().map_err(|e| e.to_string())?;
    let limit = ALWAYS_ALLOWED.max(stored.compressed_size.saturating_mul(DEFLATES_BEST_RATIO));
    let size = stored.uncompressed_size;
    if size > limit {
        return Err(format!(
            "it claims {size} bytes when decompressed, past the limit of {limit}"
        ));
    }
    let bytes = stored.data(data).and_then(|data| data.decompress());
    Ok((stored, bytes.map_err(|e| e.to_string())?))
}
