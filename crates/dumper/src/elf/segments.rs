//! Writes the model's `segments`: the program headers, without which a rebuilt program does not run.

use object::{Endianness, elf};
use opdwarf_dwarf::container::raw::ElfSegment;
use opdwarf_producer::round_trip::{MAX_CODE_BYTES, Segment, file_offsets};
use opdwarf_vocabulary::SectionKind;
use opdwarf_yaml::write::{self as yaml, Mapping, hex};

use crate::dumper::Dumper;
use crate::input::{Role, Section};

fn for_producer(segment: &ElfSegment) -> Segment {
    Segment {
        p_type: segment.p_type,
        flags: segment.flags,
        offset: segment.offset,
        address: segment.address,
        physical_address: segment.physical_address,
        file_size: segment.file_size,
        memory_size: segment.memory_size,
        alignment: segment.alignment,
    }
}

impl Dumper<'_> {
    /// Whether the model has code that a loader could map. A debug file has no code, and the
    /// segments that the producer derives are not aligned.
    fn is_loadable(&self) -> bool {
        let is_mapped =
            |segment: &ElfSegment| segment.p_type == elf::PT_LOAD.0 && segment.alignment > 1;
        let is_code = |section: &Section<'_>| self.kind_of(section) == SectionKind::Code;
        !self.input.file.is_relocatable
            && !self.is_excerpt()
            && self.keeps_large_contents.get()
            && self.elf.segments.iter().any(is_mapped)
            && self.elf.sections.iter().any(is_code)
    }

    /// Whether the producer can write the program headers, and each section where they say.
    fn can_keep_segments(&self) -> bool {
        let file = self.elf;
        let is_loaded = |section: &&Section<'_>| section.header.flags.contains(elf::SHF_ALLOC);
        let loaded: Vec<_> = file.sections.iter().filter(is_loaded).collect();
        let addresses = loaded.iter().map(|section| {
            section.address..section.address.saturating_add(section.bytes.len() as u64)
        });
        let addresses: Vec<_> = addresses.collect();
        let can_be_written = |segment: &ElfSegment| {
            let follows_file_header =
                segment.offset <= size_of::<elf::FileHeader64<Endianness>>() as u64;
            segment.offset.max(segment.file_size) <= MAX_CODE_BYTES
                && (segment.p_type != elf::PT_PHDR.0 || follows_file_header)
        };
        // rustc's `.debug_gdb_scripts` is the one debug section that the model gives an address.
        let has_address = |section: &&Section<'_>| {
            section.role == Role::Plain || section.stored.name == b".debug_gdb_scripts"
        };
        let segments: Vec<_> = file.segments.iter().map(for_producer).collect();
        loaded.iter().all(has_address)
            && file.segments.iter().all(can_be_written)
            && file_offsets(&segments, &addresses, file.machine.is_64()).is_ok()
    }

    /// The items of `segments`. Without them, the producer derives its own.
    pub fn stated_segments(&self) -> Vec<Mapping> {
        if !self.is_loadable() {
            return Vec::new();
        }
        if !self.can_keep_segments() {
            self.warn(
                "the program headers cannot be kept, so the rebuilt file will not run".to_owned(),
            );
            return Vec::new();
        }
        let written = self.elf.segments.iter().map(|segment| {
            let mut out = Mapping::default().with("type", yaml::number(hex(segment.p_type)));
            for (key, value, default) in [
                ("flags", segment.flags.into(), 0),
                ("offset", segment.offset, 0),
                ("address", segment.address, 0),
                (
                    "physical_address",
                    segment.physical_address,
                    segment.address,
                ),
                ("file_size", segment.file_size, 0),
                ("memory_size", segment.memory_size, segment.file_size),
                ("alignment", segment.alignment, 0),
            ] {
                out.put_if(value != default, key, yaml::number(hex(value)));
            }
            out
        });
        written.collect()
    }
}
