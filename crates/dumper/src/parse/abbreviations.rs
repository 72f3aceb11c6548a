//! Abbreviation tables (§7.5.3).

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gimli::{DwAt, DwForm, DwTag};
use opdwarf_dwarf::tables::operands::Instructions;
use opdwarf_vocabulary::Kind;

use super::{Input, Place, unsigned};
use crate::names::is_padded;

pub struct Abbreviation {
    pub code: u64,
    pub tag: DwTag,
    pub has_children: bool,
    /// The number is that of `DW_FORM_implicit_const`.
    pub attributes: Vec<(DwAt, DwForm, i128)>,
}

#[derive(Default)]
pub struct Table {
    pub by_code: HashMap<u64, Rc<Abbreviation>>,
    /// It has no code twice and no padded LEB128, and ends as it should. Otherwise deriving it again would lose that.
    pub is_sound: bool,
}

pub type Cache = RefCell<HashMap<Place, Rc<Table>>>;

impl Input<'_> {
    /// Those before any damage.
    pub(super) fn abbreviation_table(&self, place: Place) -> Rc<Table> {
        let parse = || {
            let mut table = Table {
                by_code: HashMap::new(),
                is_sound: true,
            };
            let mut cursor = self.cursor(place.0, place.1..usize::MAX, self.default_encoding());
            loop {
                let code =
                    leb128(&mut cursor, Kind::Uleb128, &mut table.is_sound).map(|code| code as u64);
                let Some(abbreviation) = code
                    .filter(|&code| code != 0)
                    .and_then(|code| declaration(code, &mut cursor, &mut table.is_sound))
                else {
                    table.is_sound &= code == Some(0);
                    return Rc::new(table);
                };
                table.is_sound &= !table.by_code.contains_key(&abbreviation.code);
                table
                    .by_code
                    .entry(abbreviation.code)
                    .or_insert(Rc::new(abbreviation));
            }
        };
        Rc::clone(
            self.abbreviations
                .borrow_mut()
                .entry(place)
                .or_insert_with(parse),
        )
    }
}

/// Clears `is_sound` if it is padded.
fn leb128(cursor: &mut Instructions<'_>, kind: Kind, is_sound: &mut bool) -> Option<i128> {
    let operand = cursor.operand(kind)?;
    *is_sound &= !is_padded(&operand);
    Some(operand.value)
}

fn declaration(
    code: u64,
    cursor: &mut Instructions<'_>,
    is_sound: &mut bool,
) -> Option<Abbreviation> {
    let code_of = |cursor: &mut Instructions<'_>, is_sound: &mut bool| {
        u16::try_from(leb128(cursor, Kind::Uleb128, is_sound)?).ok()
    };
    let tag = DwTag(code_of(cursor, is_sound)?);
    let has_children = unsigned(cursor, 1).filter(|&flag| flag <= 1)? == 1;
    let mut attributes = Vec::new();
    loop {
        let (name, form) = (
            DwAt(code_of(cursor, is_sound)?),
            DwForm(code_of(cursor, is_sound)?),
        );
        match form {
            gimli::DW_FORM_null if name.0 == 0 => {
                return Some(Abbreviation {
                    code,
                    tag,
                    has_children,
                    attributes,
                });
            }
            gimli::DW_FORM_implicit_const => {
                attributes.push((name, form, leb128(cursor, Kind::Sleb128, is_sound)?))
            }
            _ => attributes.push((name, form, 0)),
        }
    }
}
