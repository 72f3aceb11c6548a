//! Writes an ELF file again with new contents for some sections that are not loaded.
//!
//! Every section keeps its index, and all that a segment covers keeps its place in the file. Hexagon's
//! files are 32-bit and little-endian, and no others are written.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;

use object::read::elf::FileHeader;
use object::{LittleEndian, Pod, U32, elf, pod};
use opdwarf_dwarf::container::raw::ElfTables;

use crate::error::Cause;

type Header = elf::FileHeader32<LittleEndian>;
type SectionHeader = elf::SectionHeader32<LittleEndian>;
type Rela = elf::Rela32<LittleEndian>;
type CompressionHeader = elf::CompressionHeader32<LittleEndian>;

/// From this index on, a file needs extended section numbers (gABI, "Sections").
const MAX_SECTIONS: usize = 0xff00;
/// A larger alignment in the file would only waste space.
const MAX_FILE_ALIGNMENT: usize = 1 << 16;

pub struct Relocation {
    pub offset: u64,
    pub r_type: u32,
    pub symbol: usize,
    pub addend: i64,
}

pub struct Section<'d> {
    pub header: SectionHeader,
    /// As they are stored, so perhaps compressed. Borrowed until they change.
    pub bytes: Cow<'d, [u8]>,
    name: Vec<u8>,
}

pub struct ElfEditor<'d> {
    file: &'d [u8],
    header: Header,
    pub sections: Vec<Section<'d>>,
    /// The size of the start of the file, which has the headers and the segments.
    fixed_size: usize,
    /// Where the last thing that the headers describe ends.
    described_size: usize,
}

impl<'d> ElfEditor<'d> {
    pub fn new(file: &'d [u8], tables: &ElfTables<'_>) -> Result<Self, Cause> {
        let header = Header::parse(file)
            .ok()
            .filter(|header| header.is_little_endian());
        let header = *header.ok_or("it is not a 32-bit little-endian file")?;
        let headers = header.section_headers(LittleEndian, file)?;
        // New sections are added, and so are their relocations.
        if headers.len() + 16 > MAX_SECTIONS {
            return Err(format!(
                "it has {} sections, and the limit is {}",
                headers.len(),
                MAX_SECTIONS - 16
            )
            .into());
        }
        let program_headers = header.program_headers(LittleEndian, file)?;
        let segment_ends = tables
            .segments
            .iter()
            .map(|segment| (segment.offset + segment.file_size) as usize);
        let headers_end = header.e_phoff.get(LittleEndian) as usize + size_of_val(program_headers);
        let fixed_size = segment_ends.fold(headers_end.max(size_of::<Header>()), usize::max);
        let mut described_size =
            fixed_size.max(header.e_shoff.get(LittleEndian) as usize + size_of_val(headers));
        let mut sections = Vec::new();
        for (header, stored) in headers.iter().zip(&tables.sections) {
            let bytes = object::read::elf::SectionHeader::data(header, LittleEndian, file)?;
            if !bytes.is_empty() {
                described_size =
                    described_size.max(header.sh_offset.get(LittleEndian) as usize + bytes.len());
            }
            sections.push(Section {
                header: *header,
                bytes: bytes.into(),
                name: stored.name.to_vec(),
            });
        }
        if described_size > file.len() {
            return Err("one of its segments runs past its end".into());
        }
        Ok(Self {
            file,
            header,
            sections,
            fixed_size,
            described_size,
        })
    }

    pub fn symbol_table(&self) -> Option<usize> {
        self.sections
            .iter()
            .position(|section| section.sh_type() == elf::SHT_SYMTAB)
    }

    /// The contents of a section that is an array.
    pub fn entries<T: Pod>(&self, index: usize) -> Result<Vec<T>, Cause> {
        let entries = pod::slice_from_all_bytes(&self.sections[index].bytes);
        Ok(entries
            .map_err(|()| format!("its section {index} ends inside an entry"))?
            .to_vec())
    }

    /// The relocations of each debug section that has any, by its index.
    pub fn debug_relocations(&self) -> Result<BTreeMap<usize, Vec<Relocation>>, Cause> {
        let mut all = BTreeMap::new();
        for (index, section) in self.sections.iter().enumerate() {
            let target = section.header.sh_info.get(LittleEndian) as usize;
            let is_debug = |target: &Section<'_>| target.name.starts_with(b".debug_");
            match section.sh_type() {
                _ if !self.sections.get(target).is_some_and(is_debug) => {}
                elf::SHT_RELA if !all.contains_key(&target) => {
                    let entries =
                        self.entries::<Rela>(index)?
                            .into_iter()
                            .map(|entry| Relocation {
                                offset: entry.r_offset.get(LittleEndian).into(),
                                r_type: entry.r_type(LittleEndian).0,
                                symbol: entry.r_sym(LittleEndian) as usize,
                                addend: entry.r_addend.get(LittleEndian).into(),
                            });
                    all.insert(target, entries.collect());
                }
                elf::SHT_RELA | elf::SHT_REL | elf::SHT_CREL => {
                    let name = String::from_utf8_lossy(&self.sections[target].name);
                    return Err(
                        format!("the relocations of {name} are not one SHT_RELA section").into(),
                    );
                }
                _ => {}
            }
        }
        Ok(all)
    }

    /// Replaces the relocations of a section.
    pub fn set_relocations(
        &mut self,
        target: usize,
        relocations: &[Relocation],
    ) -> Result<(), Cause> {
        let is_table = |section: &Section<'_>| {
            section.sh_type() == elf::SHT_RELA
                && section.header.sh_info.get(LittleEndian) as usize == target
        };
        let table = match self.sections.iter().position(is_table) {
            Some(table) => table,
            None => {
                let symbols = self.symbol_table().ok_or("it has no symbol table")?;
                let table = self.add_section(
                    &[b".rela", &self.sections[target].name[..]].concat(),
                    elf::SHT_RELA,
                );
                let header = &mut self.sections[table].header;
                header.sh_flags = flags(elf::SHF_INFO_LINK);
                header.sh_link.set(LittleEndian, symbols as u32);
                header.sh_info.set(LittleEndian, target as u32);
                header.sh_addralign.set(LittleEndian, 4);
                header
                    .sh_entsize
                    .set(LittleEndian, size_of::<Rela>() as u32);
                table
            }
        };
        let entries = relocations.iter().map(|relocation| Rela {
            r_offset: U32::new(LittleEndian, relocation.offset as u32),
            r_info: Rela::r_info(
                LittleEndian,
                relocation.symbol as u32,
                elf::RelocationType(relocation.r_type),
            ),
            r_addend: object::I32::new(LittleEndian, relocation.addend as i32),
        });
        self.set_contents(table, pod::bytes_of_slice(&entries.collect::<Vec<_>>()))
    }

    /// Adds an empty debug section, and returns its index.
    pub fn add_debug_section(&mut self, name: &str) -> usize {
        let index = self.add_section(name.as_bytes(), elf::SHT_PROGBITS);
        if name.ends_with("_str") {
            let header = &mut self.sections[index].header;
            header.sh_flags = flags(elf::SHF_MERGE | elf::SHF_STRINGS);
            header.sh_entsize.set(LittleEndian, 1);
        }
        index
    }

    fn add_section(&mut self, name: &[u8], sh_type: elf::SectionType) -> usize {
        // The null section's header has only zeros.
        let mut header = self.sections[0].header;
        header.sh_type.set(LittleEndian, sh_type);
        header.sh_addralign.set(LittleEndian, 1);
        header.sh_offset.set(LittleEndian, u32::MAX);
        if let Some(names) = self
            .sections
            .get_mut(usize::from(self.header.e_shstrndx.get(LittleEndian).0))
        {
            header.sh_name.set(LittleEndian, names.bytes.len() as u32);
            names.bytes.to_mut().extend(name.iter().chain(&[0]));
        }
        self.sections.push(Section {
            header,
            bytes: Vec::new().into(),
            name: name.to_vec(),
        });
        self.sections.len() - 1
    }

    /// Replaces a section's contents. One that was compressed is compressed in the same way.
    pub fn set_contents(&mut self, index: usize, contents: &[u8]) -> Result<(), Cause> {
        let section = &mut self.sections[index];
        if !section
            .header
            .sh_flags
            .get_u64(LittleEndian)
            .contains(elf::SHF_COMPRESSED)
        {
            if *section.bytes != *contents {
                section.bytes = contents.to_vec().into();
            }
            return Ok(());
        }
        let header = pod::from_bytes::<CompressionHeader>(&section.bytes);
        let mut header = *header.map_err(|()| "a compressed section has no header")?.0;
        header.ch_size.set(LittleEndian, contents.len() as u32);
        let mut bytes = pod::bytes_of(&header).to_vec();
        if header.ch_type.get(LittleEndian) == elf::ELFCOMPRESS_ZSTD {
            ruzstd::encoding::compress(
                contents,
                &mut bytes,
                ruzstd::encoding::CompressionLevel::Fastest,
            );
        } else {
            let mut encoder =
                flate2::write::ZlibEncoder::new(bytes, flate2::Compression::default());
            encoder.write_all(contents)?;
            bytes = encoder.finish()?;
        }
        section.bytes = bytes.into();
        Ok(())
    }

    pub fn write(mut self) -> Result<Vec<u8>, Cause> {
        let mut out = self.file[..self.fixed_size].to_vec();
        let mut order: Vec<usize> = (1..self.sections.len()).collect();
        order.sort_by_key(|&index| self.sections[index].header.sh_offset.get(LittleEndian));
        for index in order {
            let Section { header, bytes, .. } = &mut self.sections[index];
            let end = header.sh_offset.get(LittleEndian) as usize + bytes.len();
            let is_loaded = header
                .sh_flags
                .get_u64(LittleEndian)
                .contains(elf::SHF_ALLOC);
            // A linked image's `.bss` has no bytes, and its offset may lie past the segments' own.
            let is_placed = end <= self.fixed_size
                || (is_loaded && bytes.is_empty() && self.header.e_phnum.get(LittleEndian) > 0);
            if matches!(bytes, Cow::Borrowed(_)) && is_placed {
                continue;
            }
            let alignment =
                (header.sh_addralign.get(LittleEndian) as usize).clamp(1, MAX_FILE_ALIGNMENT);
            out.resize(out.len().next_multiple_of(alignment), 0);
            header.sh_offset.set(LittleEndian, out.len() as u32);
            if let Cow::Owned(_) = bytes {
                header.sh_size.set(LittleEndian, bytes.len() as u32);
            }
            out.extend_from_slice(bytes);
        }
        out.resize(out.len().next_multiple_of(4), 0);
        self.header.e_shoff.set(LittleEndian, out.len() as u32);
        self.header
            .e_shnum
            .set(LittleEndian, self.sections.len() as u16);
        for section in &self.sections {
            out.extend(pod::bytes_of(&section.header));
        }
        // Some tools append data that no header describes.
        out.extend(&self.file[self.described_size..]);
        if u32::try_from(out.len()).is_err() {
            return Err("it would be larger than a 32-bit file can be".into());
        }
        out[..size_of::<Header>()].copy_from_slice(pod::bytes_of(&self.header));
        Ok(out)
    }
}

impl Section<'_> {
    fn sh_type(&self) -> elf::SectionType {
        self.header.sh_type.get(LittleEndian)
    }
}

fn flags(flags: elf::SectionFlags) -> U32<LittleEndian, elf::SectionFlags> {
    U32::new_u64_truncate(LittleEndian, flags)
}
