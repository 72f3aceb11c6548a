//! Reads a WebAssembly object or module ("DWARF for WebAssembly", and the tool conventions' "Linking").
//!
//! A code address is an offset in the contents of the code section. Data lies in linear memory,
//! which is another address space, so the code is the only section that counts as loaded.

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, wasm,
};

use super::description::{DescribedSection, Description, Fixup, FixupBase, text};
use super::error::{Error, ErrorKind};
use super::format::Container;

pub(super) fn describe(data: &[u8]) -> Result<Description, Error> {
    // The header's last two bytes are the layer, which is 1 in the component model.
    if data.get(6..8) == Some(&[1, 0]) {
        let message = "it is a Wasm component, and only modules are read; extract them with \
            `wasm-tools component unbundle`";
        return Err(Error::new(ErrorKind::NotElf, message));
    }
    let file = object::File::parse(data).map_err(|cause| Error::damaged(Container::Wasm, cause))?;
    let sections = file.sections().map(|section| {
        let is_code = section.kind() == SectionKind::Text;
        let name = if is_code {
            "CODE".to_owned()
        } else {
            text(section.name_bytes())
        };
        let mut described = DescribedSection::new(&section, name);
        (described.is_loaded, described.is_code) = (is_code, is_code);
        if described.is_debug() {
            let fixups = section.relocations().filter_map(|(offset, relocation)| {
                Some((offset as usize, fixup(&file, &relocation).transpose()?))
            });
            described.fixups = fixups.collect();
        }
        described
    });
    let mut description = Description::new(Container::Wasm, &file, sections.collect());
    description.read_symbols(&file, |name| Some(name));
    if file.section_by_name("external_debug_info").is_some() {
        let advice = "its `external_debug_info` section names another file, so give that instead";
        description.dwarf_elsewhere = Some(advice.to_owned());
    }
    Ok(description)
}

/// None for a data address or a global's index. An object holds provisional values for those.
fn fixup(
    file: &object::File<'_>,
    relocation: &object::Relocation,
) -> Result<Option<Fixup>, String> {
    let (RelocationFlags::Wasm { r_type }, RelocationTarget::Symbol(index)) =
        (relocation.flags(), relocation.target())
    else {
        return Ok(None);
    };
    let symbol = file.symbol_by_index(index);
    let symbol = symbol.map_err(|_| "the relocation's symbol does not exist")?;
    let (base, start) = match (r_type, symbol.section_index()) {
        (wasm::R_WASM_FUNCTION_OFFSET_I32 | wasm::R_WASM_FUNCTION_OFFSET_I64, Some(_)) => {
            (FixupBase::Zero, symbol.address())
        }
        (wasm::R_WASM_SECTION_OFFSET_I32, Some(section)) => (FixupBase::Section(section.0), 0),
        _ => return Ok(None),
    };
    Ok(Some(Fixup {
        size: relocation.size() / 8,
        base,
        addend: start.wrapping_add_signed(relocation.addend()),
        adds_stored: false,
    }))
}
