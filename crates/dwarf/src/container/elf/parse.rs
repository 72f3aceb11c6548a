//! Parses an ELF file's headers, and reads a section that may be compressed.

use crate::container::format::Container;
use crate::container::joined::decompress;
use crate::container::magic;
use crate::container::section_names::{Key, key_of};
use std::borrow::Cow;

use gimli::RunTimeEndian;
use object::read::elf::FileHeader;
use object::{CompressedFileRange, Object, ObjectSection, elf};

use crate::container::error::{Error, ErrorKind};

pub(crate) fn parse(data: &[u8]) -> Result<(object::File<'_>, elf::Machine, RunTimeEndian), Error> {
    let other = match magic::container_of(data) {
        Some(Container::Elf) => None,
        Some(other) => Some(other),
        None if magic::is_universal(data) => Some(Container::MachO),
        None => return Err(Error::new(ErrorKind::NotElf, "not an ELF file")),
    };
    if let Some(other) = other {
        let message = format!(
            "it is a {other} file, and this command takes only ELF; dwlint and inline-chain read it"
        );
        return Err(Error::new(ErrorKind::NotElf, message));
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
    let stored = section
        .compressed_file_range()
        .map_err(|error| error.to_string())?;
    let bytes = decompress(stored.data(data).map_err(|error| error.to_string())?)?;
    Ok((stored, bytes))
}

/// Which debug section this is, by its name.
pub(super) fn debug_section_key(section: &object::Section<'_, '_>) -> Option<Key> {
    key_of(section.name().ok()?)
}
