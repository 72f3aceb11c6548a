//! The model's `segments`: the program headers, without which a rebuilt program does not run.

use object::read::elf::{FileHeader, ProgramHeader};
use object::{Endianness, elf};
use opdwarf_producer::round_trip::{MAX_CODE_BYTES, Segment, file_offsets};
use opdwarf_vocabulary::SectionKind;

use super::{Role, Section};
use crate::model::Dumper;
use crate::yaml::{self, Mapping, hex};

pub fn read<H: FileHeader<Endian = Endianness>>(
    parsed: &object::read::elf::ElfFile<'_, H>,
) -> Vec<Segment> {
    let endian = parsed.endian();
    let segment = |header: &H::ProgramHeader| Segment {
        p_type: header.p_type(endian).0,
        flags: header.p_flags(endian).0,
        offset: header.p_offset(endian).into(),
        address: header.p_vaddr(endian).into(),
        physical_address: header.p_paddr(endian).into(),
        file_size: header.p_filesz(endian).into(),
        memory_size: header.p_memsz(endian).into(),
        alignment: header.p_align(endian).into(),
    };
    parsed.elf_program_headers().iter().map(segment).collect()
}

impl Dumper<'_> {
    /// Whether the model has code that a loader could map. A debug file has no code, and the
    /// segments that the producer derives are not aligned.
    fn is_of_loadable_file(&self) -> bool {
        let is_mapped =
            |segment: &Segment| segment.p_type == elf::PT_LOAD.0 && segment.alignment > 1;
        let is_code = |section: &Section<'_>| self.kind_of(section) == SectionKind::Code;
        !self.input.file.is_relocatable
            && self.options.function.is_none()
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
        let is_in_place = |segment: &Segment| {
            let follows_file_header =
                segment.offset <= size_of::<elf::FileHeader64<Endianness>>() as u64;
            segment.offset.max(segment.file_size) <= MAX_CODE_BYTES
                && (segment.p_type != elf::PT_PHDR.0 || follows_file_header)
        };
        // rustc's `.debug_gdb_scripts` is the one debug section that the model gives an address.
        let has_address = |section: &&Section<'_>| {
            section.role == Role::Plain || section.name == b".debug_gdb_scripts"
        };
        loaded.iter().all(has_address)
            && file.segments.iter().all(is_in_place)
            && file_offsets(&file.segments, &addresses, file.machine.is_64()).is_ok()
    }

    pub fn stated_segments(&self) -> Vec<Mapping> {
        if !self.is_of_loadable_file() {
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
