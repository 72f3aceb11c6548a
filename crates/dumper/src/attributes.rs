//! Writes an attribute's value, with its form unless that is the one that the producer would choose.

use gimli::SectionId;
use gimli::constants::*;
use opdwarf_producer::round_trip::Aspect;
use opdwarf_vocabulary::{
    Class, Classes, DW_AT_LLVM_stmt_sequence, Kind, Set, names_a_file, required_by,
};

use crate::expressions::Context;
use crate::lists::ListKind;
use crate::model::Dumper;
use crate::names::{is_padded, leb128_size, with_size};
use crate::parse::{Place, Unit, Value};
use crate::paths::path_value;
use crate::yaml::{self, Mapping, Yaml, hex_bytes};

/// A value, and whether the model gets its form without naming it.
type Written = (Yaml, bool);

/// The DIE that a value belongs to.
pub struct Owner<'o> {
    pub unit: &'o Unit,
    pub values: &'o [Value],
    /// Where its next sibling would start, if `sibling: next` means that.
    pub next: Option<usize>,
}

fn raw(number: String) -> Written {
    (
        Mapping::default().with("raw", yaml::number(number)).into(),
        false,
    )
}

impl<'d> Dumper<'d> {
    /// A code is named only in a unit where it is the proposal's.
    pub fn attribute_name(&self, unit: &Unit, name: DwAt) -> String {
        let vocabulary = &self.options.vocabulary;
        let requires = match vocabulary.declared().attributes.get(&name.0) {
            Some(declared) => declared.placement.requires.map(DwAt),
            None => required_by(name),
        };
        let is_ours =
            requires.is_none_or(|required| self.input.root_value(unit, required).is_some());
        vocabulary
            .names(Set::Attribute)
            .name(name.0)
            .filter(|_| is_ours)
            .map_or_else(|| yaml::hex(name.0), yaml::quoted)
    }

    pub fn attribute(&self, owner: &Owner<'_>, value: &Value) -> Yaml {
        let (mut written, is_default) = self.value(owner, value);
        let size = value.operand.place.len() as i128;
        let has_padded_length = value.operand.kind == Kind::Block
            && value.operand.value as usize > leb128_size(size, false)
            && self.options.function.is_none();
        if !is_default || !value.indirections.is_empty() || has_padded_length {
            let form = self
                .options
                .vocabulary
                .names(Set::Form)
                .name(value.form.0)
                .unwrap_or_default();
            let mut keys = Mapping::default().with(form, written);
            keys.put_if(has_padded_length, "length_size", value.operand.value);
            written = keys.into();
        }
        for form in value.indirections.iter().rev() {
            let mut keys = Mapping::default().with("indirect", written);
            keys.put_if(is_padded(form), "form_size", form.place.len());
            written = keys.into();
        }
        if value.name == DW_AT_LLVM_stmt_sequence {
            self.assume(Aspect::Lines);
        }
        written
    }

    /// Notes that the model has this string.
    pub fn string(&self, place: Place) -> Option<&'d [u8]> {
        self.used_strings.borrow_mut().insert(place);
        self.input.string(place.0, place.1 as i128)
    }

    fn value(&self, owner: &Owner<'_>, value: &Value) -> Written {
        let (unit, operand) = (owner.unit, &value.operand);
        let (allowed, holds) = (
            self.options
                .vocabulary
                .classes(value.name.0)
                .unwrap_or_default(),
            value.classes(3),
        );
        let only = |class: Class| allowed == Classes::of(&[class]);
        // In part of a file the layout is new in any case, and the forms that serve it say nothing.
        let is_partial = self.options.function.is_some();
        let number = || self.number(unit.section, operand, true);
        let sized = |text: String| {
            if is_partial {
                text
            } else {
                with_size(text, operand)
            }
        };

        if let Some(written) = self
            .list(owner, value, allowed)
            .or_else(|| self.table(unit, value))
        {
            written
        } else if holds.has(Class::String) {
            let is_indexed = !matches!(
                value.form,
                DW_FORM_string | DW_FORM_strp | DW_FORM_line_strp
            );
            let place = self.input.string_place(unit, unit.section, value);
            let place = place.filter(|_| {
                let has_usual_size = is_partial || !is_padded(operand);
                !is_indexed
                    || (has_usual_size
                        && self.keeps_index(unit, SectionId::DebugStrOffsets, operand.value))
            });
            let usual = match (unit.is_split(), unit.encoding.version) {
                (false, _) => DW_FORM_strp,
                (true, ..5) => DW_FORM_GNU_str_index,
                (true, _) => DW_FORM_strx,
            };
            let Some(text) = place.and_then(|place| self.string(place)) else {
                if !matches!(value.form, DW_FORM_strp_sup | DW_FORM_GNU_strp_alt) {
                    self.assume(Aspect::Strings);
                }
                return raw(number());
            };
            (
                yaml::text(text),
                only(Class::String) && (is_partial || value.form == usual),
            )
        } else if value.form == DW_FORM_addr {
            (
                yaml::number(number()),
                (only(Class::Address) || value.name == DW_AT_entry_pc) && !unit.is_split(),
            )
        } else if holds.has(Class::Address) {
            let address = self.indexed_address(unit, operand.value);
            address.map_or_else(
                || raw(number()),
                |address| {
                    (
                        yaml::number(sized(address)),
                        is_partial && only(Class::Address),
                    )
                },
            )
        } else if holds.has(Class::Reference) {
            let target = self.input.target(unit, value);
            let is_next = value.name == DW_AT_sibling
                && value.form != DW_FORM_ref_addr
                && target.is_some()
                && target.map(|(_, offset)| offset) == owner.next;
            let label = if is_next {
                Some("next".to_owned())
            } else {
                target.and_then(|target| self.die_label(target))
            };
            if label.is_none() && target.is_some() {
                self.assume(Aspect::Dies);
            }
            match label {
                Some(label) => (
                    sized(label).into(),
                    only(Class::Reference) && (is_partial || value.form == DW_FORM_ref4),
                ),
                None if self.input.address(unit.section, operand).0.is_some() => raw(number()),
                None => (yaml::number(number()), false),
            }
        } else if holds.has(Class::Flag) {
            let is_usual = (value.form == DW_FORM_flag_present)
                == (unit.encoding.version >= 4 && operand.value == 1);
            (
                if operand.value <= 1 {
                    (operand.value == 1).into()
                } else {
                    operand.value.into()
                },
                only(Class::Flag) && is_usual && operand.value <= 1,
            )
        } else if value.form == DW_FORM_exprloc
            || (holds.has(Class::Block) && allowed.has(Class::Exprloc))
        {
            let mut items = self.expression(operand.place.clone(), Context::of(unit, unit.section));
            let is_alone = items.len() == 1 && !items[0].starts_with("bytes ");
            let alone = items.pop_if(|_| is_alone);
            (
                alone.map_or(items.into(), Yaml::from),
                allowed.has(Class::Exprloc)
                    && !allowed.has(Class::String)
                    && value.form == DW_FORM_exprloc
                    && unit.encoding.version >= 4,
            )
        } else if holds.has(Class::Block) || value.form == DW_FORM_data16 {
            (
                hex_bytes(&self.input.bytes(unit.section)[operand.place.clone()]).into(),
                only(Class::Block) && value.form == DW_FORM_block,
            )
        } else if holds.has(Class::Constant) {
            self.constant(unit, value, allowed)
        } else if value.form != DW_FORM_sec_offset {
            raw(number())
        } else {
            (
                yaml::number(number()),
                only(Class::Offset) && unit.encoding.version >= 4,
            )
        }
    }

    fn constant(&self, unit: &Unit, value: &Value, allowed: Classes) -> Written {
        let (number, version) = (value.operand.value, unit.encoding.version);
        let written = self.number(unit.section, &value.operand, value.name == DW_AT_high_pc);
        let is_plain = opdwarf_yaml::parse_integer(&written).is_some();
        // A section's name would be read as that of a value or a file.
        let takes_names =
            self.options.vocabulary.values(value.name.0).is_some() || names_a_file(value.name);
        if takes_names && self.input.address(unit.section, &value.operand).0.is_some() {
            return raw(written);
        }
        let lines = || names_a_file(value.name).then(|| self.line_header_of(unit))?;
        let name = match self.options.vocabulary.values(value.name.0) {
            Some(names) => u16::try_from(number)
                .ok()
                .and_then(|code| names.name(code))
                .map(Yaml::from),
            None if self.options.function.is_some() => {
                lines().and_then(|header| Some(path_value(&header.full_path(number)?)))
            }
            None => lines().and_then(|header| Some(path_value(&header.exact_name(number)?))),
        };
        let usual = match number {
            ..0 => DW_FORM_sdata,
            0..=0xff => DW_FORM_data1,
            0x100..=0xffff => DW_FORM_data2,
            _ if version < 4 => DW_FORM_null,
            0x1_0000..=0xffff_ffff => DW_FORM_data4,
            _ => DW_FORM_data8,
        };
        // In part of a file, files have new indexes, and DIEs share other abbreviations.
        let is_shared = value.form == DW_FORM_implicit_const && (0..0x80).contains(&number);
        let is_new = self.options.function.is_some()
            && (is_shared || (names_a_file(value.name) && name.is_some()));
        let is_address =
            value.name == DW_AT_entry_pc || (value.name == DW_AT_high_pc && version < 4);
        let is_default = is_plain
            && allowed.has(Class::Constant)
            && !is_address
            && (is_new || value.form == usual);
        (
            name.filter(|_| is_plain)
                .unwrap_or_else(|| yaml::number(written)),
            is_default,
        )
    }

    fn list(&self, owner: &Owner<'_>, value: &Value, allowed: Classes) -> Option<Written> {
        let unit = owner.unit;
        let (kind, place) = self.list_of(unit, value)?;
        let is_partial = self.options.function.is_some();
        let is_usual = is_partial
            || (value.form == DW_FORM_sec_offset && unit.encoding.version >= 4 && !unit.is_split());
        let is_default = is_usual
            && (kind == ListKind::Views || allowed.meets(value.classes(3)))
            && !allowed.has(Class::Reference);
        if is_partial || self.lists.borrow().inline.contains(&place) {
            let items = self.inline_list(kind, place, unit, owner.values)?;
            // Only its first word tells a list from an expression.
            let is_clear = items
                .first()
                .is_some_and(|first| !first.starts_with("bytes "));
            return Some((items.into(), is_default && is_clear));
        }
        let lists = self.lists.borrow();
        if matches!(value.form, DW_FORM_rnglistx | DW_FORM_loclistx) {
            let indexes = lists
                .indexes
                .get(&self.input.base(unit, kind.section(5))?)?;
            indexes
                .get(&place.1)
                .filter(|&&first| first == value.operand.value)?;
        }
        Some((
            with_size(
                self.label(place, lists.labelled.get(&place)?.stem()),
                &value.operand,
            )
            .into(),
            is_default,
        ))
    }

    /// An attribute of the unit's own DIE that leads to one of its tables.
    fn table(&self, unit: &Unit, value: &Value) -> Option<Written> {
        let id = match value.name {
            DW_AT_stmt_list => SectionId::DebugLine,
            DW_AT_addr_base | DW_AT_GNU_addr_base => SectionId::DebugAddr,
            DW_AT_str_offsets_base => SectionId::DebugStrOffsets,
            DW_AT_rnglists_base => SectionId::DebugRngLists,
            DW_AT_loclists_base => SectionId::DebugLocLists,
            _ => return None,
        };
        let is_base = |base: &Place| {
            base.1 as i128 == value.operand.value && value.is_offset(unit.encoding.version)
        };
        let base = self
            .input
            .base(unit, id)
            .filter(|base| is_base(base) && (id == SectionId::DebugLine || !unit.is_split()))?;
        let label = match id {
            SectionId::DebugLine => self.line_header_of(unit).map(|_| self.label(base, "lines")),
            SectionId::DebugAddr | SectionId::DebugStrOffsets => self.index_label(unit, id),
            _ => self
                .lists
                .borrow()
                .indexes
                .contains_key(&base)
                .then(|| self.label(base, "lists")),
        };
        Some((
            label?.into(),
            value.form == DW_FORM_sec_offset && unit.encoding.version >= 4,
        ))
    }
}
