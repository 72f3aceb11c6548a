//! The encodings that proposal files declare, without which their bytes cannot be read or written.

use std::collections::BTreeMap;
use std::sync::Arc;

use gimli::{DwForm, DwUt};

use crate::classes::{Class, Classes};
use crate::operations::{Kind, Operation, Operations};

/// What a decoder has to know of proposals. Each code here wins over a built-in one.
#[derive(Clone, Debug, Default)]
pub struct Extensions {
    /// The declared forms, by code.
    pub forms: BTreeMap<u16, Arc<Form>>,
    /// The built-in attribute codes that have been given another meaning. Each has the attribute, if any,
    /// that a unit's first DIE must have for that meaning to hold.
    pub redefined_attributes: BTreeMap<u16, Option<u16>>,
    /// The declared unit types, by code.
    pub unit_types: BTreeMap<u8, UnitType>,
    /// The declared expression operations.
    pub operations: Operations,
    /// The declared call frame instructions.
    pub frame_instructions: Operations,
    /// The declared kinds of range list entry.
    pub range_list_entries: Operations,
    /// The declared kinds of location list entry.
    pub location_list_entries: Operations,
    /// Whether a register, an implicit location or a composite is an entry of the expression stack,
    /// which later operations may use.
    pub has_locations_on_stack: bool,
}

/// A form that a proposal declares.
#[derive(Debug, PartialEq, Eq)]
pub struct Form {
    /// The form's name, and the fields in which a value is stored.
    pub layout: Arc<Operation>,
    /// What a value means.
    pub meaning: FormMeaning,
}

/// What the value of a declared form means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormMeaning {
    /// The form's one field means what the number of this standard form does.
    Like(DwForm),
    /// The form is of this class, and only the proposal's text says what its fields mean.
    Opaque(Class),
}

impl Form {
    /// The standard form whose meaning a value has, or `DW_FORM_null` if there is none.
    pub fn standard_form(&self) -> DwForm {
        match self.meaning {
            FormMeaning::Like(form) => form,
            FormMeaning::Opaque(_) => gimli::DW_FORM_null,
        }
    }

    /// The classes that the form can encode in this DWARF version.
    pub fn classes(&self, version: u16) -> Classes {
        match self.meaning {
            FormMeaning::Like(form) => Classes::of_form(form, version),
            FormMeaning::Opaque(class) => Classes::of(&[class]),
        }
    }
}

/// A unit type that a proposal declares (§7.5.1).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitType {
    /// The standard type whose header it starts with, and as which it is treated.
    pub like: DwUt,
    /// The fields that follow that header.
    pub fields: Vec<HeaderField>,
}

/// A number in a header that a proposal declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderField {
    /// The key by which a model gives its value.
    pub name: &'static str,
    /// How it is stored.
    pub kind: Kind,
    /// The only valid value, if there is just one.
    pub value: Option<u64>,
}
