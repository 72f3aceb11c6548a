//! Reads a COFF object or a PE image (Microsoft's "PE Format").
//!
//! An image's addresses include its image base, as those in its DWARF do. A section's bytes end at
//! its virtual size, since the raw size is padded to the file's alignment.

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationKind, RelocationTarget,
    SectionFlags, pe,
};

use super::description::{DescribedSection, Description, Fixup, FixupBase, text};
use super::error::Error;
use super::format::{Architecture, Container, Linkage};

pub(super) fn describe(data: &[u8]) -> Result<Description, Error> {
    let damaged = |cause| Error::damaged(Container::Coff, cause);
    let file = object::File::parse(data).map_err(damaged)?;
    let sections = file.sections().map(|section| describe_section(&section));
    let sections = sections.collect::<Result<_, _>>().map_err(damaged)?;
    let mut description = Description::new(Container::Coff, &file, sections);
    if description.header.linkage == Linkage::Relocatable {
        let mut count = 0;
        for (described, section) in description.sections.iter_mut().zip(file.sections()) {
            if described.is_debug() {
                let fixups = (section.relocations())
                    .map(|(offset, relocation)| (offset as usize, fixup(&file, &relocation)));
                described.fixups = fixups.collect();
                count += described.fixups.len();
            }
            if count > data.len() {
                return Err(Error::damaged(Container::Coff, "its relocations overlap"));
            }
        }
    }
    if description.header.linkage != Linkage::Relocatable {
        description.code_starts = code_starts(&file);
    }
    let has_underscores = description.header.architecture == Architecture::I386;
    description.read_symbols(&file, |name| match name {
        // A leading dot marks the name of a section, or a label such as `.refptr.x`.
        [b'.', ..] => None,
        [b'_', rest @ ..] if has_underscores => Some(rest),
        _ => Some(name),
    });
    Ok(description)
}

/// GNU ld keeps the symbol of each code section that it takes in. Where an object's static functions have
/// lost their own symbols, only that shows where the function before them ends.
fn code_starts(file: &object::File<'_>) -> Vec<u64> {
    let names_code = |symbol: &object::Symbol<'_, '_>| {
        let name = symbol.name_bytes().unwrap_or_default();
        symbol.is_local() && matches!(name.strip_prefix(b".text"), Some([] | [b'$' | b'.', ..]))
    };
    let mut starts = Vec::from_iter(
        file.symbols()
            .filter(names_code)
            .map(|symbol| symbol.address()),
    );
    starts.sort_unstable();
    starts
}

fn describe_section(section: &object::Section<'_, '_>) -> object::Result<DescribedSection> {
    let has = |flag| matches!(section.flags(), SectionFlags::Coff { characteristics } if characteristics.contains(flag));
    // A name of more than 8 bytes, as every debug section has, is in the string table.
    let mut described = DescribedSection::new(section, text(Ok(section.name_bytes()?)));
    described.is_code = has(pe::IMAGE_SCN_CNT_CODE) || has(pe::IMAGE_SCN_MEM_EXECUTE);
    described.is_loaded = !described.name.starts_with(".debug")
        && !has(pe::IMAGE_SCN_LNK_REMOVE)
        && (described.is_code || !has(pe::IMAGE_SCN_MEM_DISCARDABLE));
    described.stored.take_if(|stored| stored.is_empty());
    Ok(described)
}

fn fixup(file: &object::File<'_>, relocation: &object::Relocation) -> Result<Fixup, String> {
    let is_offset = match (relocation.kind(), relocation.flags()) {
        (RelocationKind::Absolute, _) => false,
        (RelocationKind::SectionOffset, _) if relocation.size() == 32 => true,
        (_, RelocationFlags::Coff { typ }) => {
            return Err(format!(
                "COFF relocation type {} is not one for DWARF",
                typ.0
            ));
        }
        _ => return Err("the relocation's type is unknown".to_owned()),
    };
    let symbol = match relocation.target() {
        RelocationTarget::Symbol(index) => file.symbol_by_index(index).ok(),
        _ => None,
    };
    let symbol = symbol.ok_or("the relocation's symbol does not exist")?;
    let home = (symbol.section_index()).and_then(|index| file.section_by_index(index).ok());
    let (base, addend) = match home {
        None => (FixupBase::Undefined(text(symbol.name_bytes())), 0),
        Some(home) => {
            // An offset in a debug section counts from the start of all those of its name. One in
            // a loaded section is a thread-local variable's, and does not move with the section.
            let stays = is_offset && !text(home.name_bytes()).starts_with(".debug_");
            let base = if stays {
                FixupBase::Zero
            } else {
                FixupBase::Section(home.index().0)
            };
            (base, symbol.address().wrapping_sub(home.address()))
        }
    };
    Ok(Fixup {
        size: relocation.size() / 8,
        base,
        addend,
        adds_stored: true,
    })
}
