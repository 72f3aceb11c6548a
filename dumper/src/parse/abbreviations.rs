//! Abbreviation tables (§7.5.3).

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use gimli::{DwAt, DwForm, DwTag};
use opdwarf_vocabulary::internal::{Instructions, Kind};

use super::{Input, Place, unsigned};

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
    /// It has no code twice, and ends as it should. Otherwise deriving it again would lose a fault.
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
                let code = cursor.operand(Kind::Uleb128).map(|code| code.value as u64);
                let Some(abbreviation) = code
                    .filter(|&code| code != 0)
                    .and_then(|code| declaration(code, &mut cursor))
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

fn declaration(code: u64, cursor: &mut Instructions<'_>) -> Option<Abbreviation> {
    let code_of =
        |cursor: &mut Instructions<'_>| u16::try_from(cursor.operand(Kind::Uleb128)?.value).ok();
    let tag = DwTag(code_of(cursor)?);
    let has_children = unsigned(cursor, 1).filter(|&flag| flag <= 1)? == 1;
    let mut attributes = Vec::new();
    loop {
        let (name, form) = (DwAt(code_of(cursor)?), DwForm(code_of(cursor)?));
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
                attributes.push((name, form, cursor.operand(Kind::Sleb128)?.value))
            }
            _ => attributes.push((name, form, 0)),
        }
    }
}
