//! The abbreviations table of a name index (DWARF 5 §6.1.1.4.7).

use gimli::{DwForm, DwIdx, DwTag, Reader};
use opdwarf_dwarf::Slice;

use super::index::Index;
use super::name_index_malformed::malformed;
use crate::table_faults::Fault;

/// Real ones have under 10. Each entry costs time by this count, even one of a single byte.
const MAX_ATTRIBUTES: usize = 64;

pub struct Abbreviation {
    pub offset: usize,
    pub code: u64,
    pub tag: DwTag,
    pub attributes: Vec<(DwIdx, DwForm)>,
}

impl Abbreviation {
    pub fn has(&self, name: DwIdx) -> bool {
        self.attributes.iter().any(|attribute| attribute.0 == name)
    }
}

pub fn read(index: &Index<'_>) -> Result<Vec<Abbreviation>, Fault> {
    let (mut input, mut all) = (index.abbreviations, Vec::new());
    loop {
        let offset = input.offset_from(index.section);
        match read_one(&mut input, offset) {
            Ok(None) => return Ok(all),
            Ok(Some(one)) if one.attributes.len() > MAX_ATTRIBUTES => {
                let cause = format!(
                    "an abbreviation is past dwlint's limit of {MAX_ATTRIBUTES} attributes"
                );
                return Err(malformed(offset, &cause));
            }
            Ok(Some(one)) => all.push(one),
            Err(gimli::Error::UnexpectedEof(_)) => {
                let size = index.abbreviations.len();
                let cause =
                    format!("its abbreviations table does not end within its {size:#x} bytes");
                return Err(malformed(offset, &cause));
            }
            Err(_) => {
                return Err(malformed(
                    offset,
                    "a number in an abbreviation is too large",
                ));
            }
        }
    }
}

fn read_one(input: &mut Slice<'_>, offset: usize) -> gimli::Result<Option<Abbreviation>> {
    let code = input.read_uleb128()?;
    if code == 0 {
        return Ok(None);
    }
    let (tag, mut attributes) = (DwTag(input.read_uleb128_u16()?), Vec::new());
    loop {
        match (input.read_uleb128_u16()?, input.read_uleb128_u16()?) {
            (0, 0) => {
                return Ok(Some(Abbreviation {
                    offset,
                    code,
                    tag,
                    attributes,
                }));
            }
            (name, form) => attributes.push((DwIdx(name), DwForm(form))),
        }
    }
}
