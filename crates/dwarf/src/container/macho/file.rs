//! Reads a Mach-O object, program or dSYM file.
//!
//! An object's sections already have distinct addresses, which its DWARF holds. They are kept, so
//! only the relocations that name a symbol change anything.

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionFlags, macho,
};

use crate::container::description::{DescribedSection, Description, Fixup, FixupBase, text};
use crate::container::error::Error;
use crate::container::format::{Container, Linkage};

/// The ends of the names that do not fit a header's 16 bytes after `__` or `__z`.
const LONG_NAMES: [&str; 10] = [
    "apple_namespaces",
    "debug_cu_index",
    "debug_gnu_pubnames",
    "debug_gnu_pubtypes",
    "debug_line_str",
    "debug_loclists",
    "debug_pubnames",
    "debug_pubtypes",
    "debug_rnglists",
    "debug_str_offsets",
];

pub(in crate::container) fn describe(data: &[u8]) -> Result<Description, Error> {
    let file =
        object::File::parse(data).map_err(|cause| Error::damaged(Container::MachO, cause))?;
    let sections = file.sections().map(|section| describe_section(&section));
    let mut description = Description::new(Container::MachO, &file, sections.collect());
    if description.header.linkage == Linkage::Relocatable {
        for (described, section) in description.sections.iter_mut().zip(file.sections()) {
            if described.is_debug() {
                let fixups = section.relocations().filter_map(|(offset, relocation)| {
                    Some((offset as usize, fixup(&file, &relocation).transpose()?))
                });
                described.fixups = fixups.collect();
            }
        }
    }
    description.read_symbols(&file, source_name);
    description.build_id = file.mach_uuid().ok().flatten();
    let has_dwarf = description.sections.iter().any(DescribedSection::is_debug);
    if !has_dwarf && !file.object_map().objects().is_empty() {
        let advice = "it has only a debug map, which leaves the DWARF in its objects, so run \
            `dsymutil` on it";
        description.dwarf_elsewhere = Some(advice.to_owned());
    }
    Ok(description)
}

fn describe_section(section: &object::Section<'_, '_>) -> DescribedSection {
    let has =
        |flag| matches!(section.flags(), SectionFlags::MachO { flags, .. } if flags.contains(flag));
    let is_dwarf = section.segment_name() == Ok(Some("__DWARF"));
    let name = text(section.name_bytes());
    let mut described =
        DescribedSection::new(section, if is_dwarf { elf_name(&name) } else { name });
    described.is_loaded = !is_dwarf && !has(macho::S_ATTR_DEBUG);
    described.is_code =
        has(macho::S_ATTR_PURE_INSTRUCTIONS) || has(macho::S_ATTR_SOME_INSTRUCTIONS);
    // A dSYM file keeps the program's section headers, with an offset of 0.
    described.stored.take_if(|stored| stored.start == 0);
    described
}

/// The name that a section of the `__DWARF` segment has in ELF.
fn elf_name(name: &str) -> String {
    let stem = name.trim_start_matches('_');
    let (mark, stem) = stem
        .strip_prefix('z')
        .map_or(("", stem), |rest| ("z", rest));
    let is_its_whole = |long: &&str| name.len() == 16 && long.starts_with(stem);
    let whole = LONG_NAMES.into_iter().find(is_its_whole).unwrap_or(stem);
    format!(".{mark}{whole}")
}

/// A compiler puts `_` before each name, and starts its own labels with `l` or `L`.
fn source_name(name: &[u8]) -> Option<&[u8]> {
    match name {
        [b'_', rest @ ..] => Some(rest),
        [b'l' | b'L', ..] => None,
        _ => Some(name),
    }
}

/// None if the field already holds its value.
fn fixup(
    file: &object::File<'_>,
    relocation: &object::Relocation,
) -> Result<Option<Fixup>, String> {
    if relocation.kind() != RelocationKind::Absolute {
        return Err("the relocation's type is not one for an address".to_owned());
    }
    let symbol = |index| {
        let symbol = file.symbol_by_index(index);
        symbol.map_err(|_| "the relocation's symbol does not exist".to_owned())
    };
    let (base, mut addend) = match relocation.target() {
        RelocationTarget::Symbol(index) => match symbol(index)? {
            target if target.is_undefined() || target.is_common() => {
                let name = text(
                    target
                        .name_bytes()
                        .map(|name| source_name(name).unwrap_or(name)),
                );
                (FixupBase::Undefined(name), 0)
            }
            target => (FixupBase::Zero, target.address()),
        },
        _ if relocation.subtractor().is_none() => return Ok(None),
        _ => (FixupBase::Zero, 0),
    };
    if let Some(index) = relocation.subtractor() {
        addend = addend.wrapping_sub(symbol(index)?.address());
    }
    Ok(Some(Fixup {
        size: relocation.size() / 8,
        base,
        addend,
        adds_stored: true,
    }))
}
