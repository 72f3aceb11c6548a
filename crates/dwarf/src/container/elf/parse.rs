//! Parses an ELF file's headers, and reads a section that may be compressed.

use std::borrow::Cow;

use gimli::RunTimeEndian;
use object::read::elf::FileHeader;
use object::{CompressedFileRange, Object, ObjectSection, elf};

use crate::container::error::{Error, ErrorKind};

/// The first bytes of every ELF file.
pub(crate) const MAGIC: [u8; 4] = elf::ELFMAG;

/// Whether a file that starts with these bytes is ELF.
pub(crate) fn is_elf(start: &[u8]) -> bool {
    start.starts_with(&MAGIC)
}

pub(crate) fn parse(data: &[u8]) -> Result<(object::File<'_>, elf::Machine, RunTimeEndian), Error> {
    if !is_elf(data) {
        return Err(Error::new(ErrorKind::NotElf, "not an ELF file"));
    }
    let elf = object::File::parse(data).map_err(Error::damaged_elf)?;
    let machine = match &elf {
        object::File::Elf32(file) => file.elf_header().e_machine(file.endian()),
        object::File::Elf64(file) => file.elf_header().e_machine(file.endian()),
        _ => elf::EM_NONE,
    };
    let endian = match elf.endianness() {
        object::Endianness::Little => RunTimeEndian::Little,
        object::Endianness::Big => RunTimeEndian::Big,
    };
    Ok((elf, machine, endian))
}

pub(crate) fn no_dwarf(elf: &object::File<'_>) -> Error {
    let is_for_lto =
        |name: &str| name.starts_with(".gnu.debuglto_") || name.starts_with(".gnu.lto_");
    let advice = if let Ok(Some((name, _))) = elf.gnu_debuglink() {
        let name = String::from_utf8_lossy(name);
        format!("its debug link names `{name}`, so give that file instead")
    } else if elf
        .sections()
        .any(|section| section.name().is_ok_and(is_for_lto))
    {
        "it is an object for link-time optimisation, so give the linked file instead".to_owned()
    } else {
        "it was stripped, or built without -g".to_owned()
    };
    let message = format!("no DWARF: the file has no .debug_info; {advice}");
    Error::new(ErrorKind::NoDwarf, message)
}

/// Where a section is stored, and its contents once decompressed.
pub fn read_section<'d>(
    section: &object::Section<'d, '_>,
    data: &'d [u8],
) -> Result<(CompressedFileRange, Cow<'d, [u8]>), String> {
    // zstd's decoder fills all the memory that a damaged header claims before it notices.
    const ALWAYS_ALLOWED: u64 = 64 << 20;
    const DEFLATES_BEST_RATIO: u64 = 1032;
    let stored = section
        .compressed_file_range()
        .map_err(|error| error.to_string())?;
    let limit = ALWAYS_ALLOWED.max(stored.compressed_size.saturating_mul(DEFLATES_BEST_RATIO));
    let size = stored.uncompressed_size;
    if size > limit {
        return Err(format!(
            "it claims {size} bytes when decompressed, past the limit of {limit}"
        ));
    }
    let bytes = stored.data(data).and_then(|data| data.decompress());
    Ok((stored, bytes.map_err(|error| error.to_string())?))
}
