//! Chooses a value's form, and writes the value in it (§7.5.5, §7.5.6).

use gimli::constants::*;
use gimli::{Format, SectionId};
use opdwarf_vocabulary::{Class, Language};

use super::info::section_of;
use super::{Context, Encoder};
use crate::assembly::{Fragment, Number, Shape};
use crate::dwarf::{Attribute, Value};

/// How a form stores its number, or its block's length. None where it stores neither.
fn shape(form: DwForm, context: &Context) -> Option<Shape> {
    Some(match form {
        DW_FORM_addr => context.address(),
        DW_FORM_data1 => Shape::Data(1),
        DW_FORM_data2 => Shape::Data(2),
        DW_FORM_data4 => Shape::Data(4),
        DW_FORM_data8 | DW_FORM_ref_sig8 => Shape::Data(8),
        DW_FORM_flag | DW_FORM_block1 | DW_FORM_ref1 | DW_FORM_strx1 | DW_FORM_addrx1 => {
            Shape::Unsigned(1)
        }
        DW_FORM_block2 | DW_FORM_ref2 | DW_FORM_strx2 | DW_FORM_addrx2 => Shape::Unsigned(2),
        DW_FORM_strx3 | DW_FORM_addrx3 => Shape::Unsigned(3),
        DW_FORM_block4 | DW_FORM_ref4 | DW_FORM_ref_sup4 | DW_FORM_strx4 | DW_FORM_addrx4 => {
            Shape::Unsigned(4)
        }
        DW_FORM_ref8 | DW_FORM_ref_sup8 => Shape::Unsigned(8),
        DW_FORM_ref_addr => context.reference_in_section(),
        DW_FORM_sec_offset | DW_FORM_strp | DW_FORM_line_strp | DW_FORM_strp_sup
        | DW_FORM_GNU_ref_alt | DW_FORM_GNU_strp_alt => context.offset(),
        DW_FORM_sdata => Shape::Sleb128,
        DW_FORM_udata
        | DW_FORM_block
        | DW_FORM_exprloc
        | DW_FORM_ref_udata
        | DW_FORM_strx
        | DW_FORM_addrx
        | DW_FORM_loclistx
        | DW_FORM_rnglistx
        | DW_FORM_GNU_addr_index
        | DW_FORM_GNU_str_index => Shape::Uleb128,
        _ => return None,
    })
}

impl Context {
    /// How `DW_FORM_ref_addr` is stored. In DWARF 2 (§7.5.4) it has the size of an address.
    pub(super) fn reference_in_section(&self) -> Shape {
        if self.encoding.version == 2 {
            Shape::Unsigned(self.encoding.address_size)
        } else {
            self.offset()
        }
    }
}

impl Encoder<'_> {
    pub(super) fn default_form(&mut self, attribute: &Attribute, context: &Context) -> DwForm {
        let (version, is_split) = (context.encoding.version, context.is_split);
        match &attribute.value {
            Value::Address(_) if is_split && version < 5 => DW_FORM_GNU_addr_index,
            Value::Address(_) if is_split => DW_FORM_addrx,
            Value::Address(_) => DW_FORM_addr,
            Value::Expression(_) if version >= 4 => DW_FORM_exprloc,
            Value::Block(_) | Value::Expression(_) => DW_FORM_block,
            Value::Constant(number) | Value::Raw(number) => {
                let classes = self
                    .vocabulary
                    .classes(attribute.name.0)
                    .unwrap_or_default();
                // Before DWARF 4, the wider forms would be read as a list's offset.
                let is_narrow =
                    version < 4 && (classes.has(Class::Loclist) || classes.has(Class::Rnglist));
                match number.constant() {
                    _ if number.width > 0 && number.addend() >= 0 => DW_FORM_udata,
                    Some(..0) => DW_FORM_sdata,
                    Some(0..=0xff) => DW_FORM_data1,
                    Some(0x100..=0xffff) => DW_FORM_data2,
                    _ if is_narrow => DW_FORM_udata,
                    Some(0x1_0000_0000..) => DW_FORM_data8,
                    _ => DW_FORM_data4,
                }
            }
            Value::Flag(flag) if version >= 4 && flag.constant() == Some(1) => DW_FORM_flag_present,
            Value::Flag(_) => DW_FORM_flag,
            Value::List(Language::RangeList, _) if is_split && version >= 5 => DW_FORM_rnglistx,
            Value::List(..) if is_split && version >= 5 => DW_FORM_loclistx,
            Value::List(..) | Value::Offset(_) if version >= 4 => DW_FORM_sec_offset,
            Value::List(..) | Value::Offset(_) if context.encoding.format == Format::Dwarf64 => {
                DW_FORM_data8
            }
            Value::List(..) | Value::Offset(_) => DW_FORM_data4,
            Value::Reference(target) => match self
                .unit_of(target)
                .filter(|&target_unit| Some(target_unit) != context.unit.map(|(unit, _)| unit))
            {
                None => DW_FORM_ref4,
                Some(_) if self.signature(target).is_some() => DW_FORM_ref_sig8,
                Some(_) => DW_FORM_ref_addr,
            },
            Value::String(_) if is_split && version < 5 => DW_FORM_GNU_str_index,
            Value::String(_) if is_split => DW_FORM_strx,
            Value::String(_) | Value::File(_) | Value::Opaque(_) | Value::Absent => DW_FORM_strp,
        }
    }

    pub(super) fn value(
        &mut self,
        out: &mut Fragment,
        attribute: &Attribute,
        stored_form: DwForm,
        context: &Context,
    ) {
        let (vocabulary, owners) = (self.vocabulary, context.unit.map(|(_, owners)| owners));
        let form = vocabulary.standard_form(stored_form);
        let number = match (&attribute.value, owners) {
            (Value::Opaque(fields), _) => return self.instructions(out, fields, context),
            (Value::Block(_) | Value::Expression(_), _) => {
                return self.block(out, attribute, form, context);
            }
            (Value::Address(address), _) if form != DW_FORM_addr => {
                self.address_index(address, context)
            }
            (Value::List(language, entries), _) => {
                let list = self.list(*language, entries, context);
                self.list_reference(
                    Number::from(list).at(attribute.span),
                    attribute.name,
                    form,
                    context,
                )
            }
            (Value::Offset(offset), _) => {
                self.list_reference(*offset, attribute.name, form, context)
            }
            (Value::Reference(target), _) => self.reference(*target, form, context),
            (Value::String(text), owners) => match (form, owners) {
                (DW_FORM_strp, _) => self
                    .string(context.section(SectionId::DebugStr), text)
                    .into(),
                (DW_FORM_line_strp, _) => self.string(SectionId::DebugLineStr.name(), text).into(),
                (DW_FORM_string, _) | (_, None) => return out.string(text),
                (_, Some(owners)) => Number::from(
                    self.tables[owners.strings]
                        .strings
                        .index(text.clone(), text),
                )
                .at(attribute.span),
            },
            (
                Value::Address(number)
                | Value::Constant(number)
                | Value::Flag(number)
                | Value::Raw(number),
                _,
            ) => *number,
            (Value::File(_) | Value::Absent, _) => return,
        };
        if let Some(declared) = vocabulary.declared_form(stored_form)
            && let [kind] = declared.layout.operands[..]
        {
            return out.number(number, context.shape_of(kind), kind.word());
        }
        let shape = match shape(form, context) {
            // `DW_FORM_indirect` leaves the abbreviation no room for the constant.
            None if form == DW_FORM_implicit_const && !attribute.indirections.is_empty() => {
                Shape::Sleb128
            }
            None => return,
            Some(shape) => shape,
        };
        out.number(number, shape, form.static_string().unwrap_or_default());
    }

    fn block(
        &mut self,
        out: &mut Fragment,
        attribute: &Attribute,
        form: DwForm,
        context: &Context,
    ) {
        let mut contents = out.sibling();
        match &attribute.value {
            Value::Block(bytes) => contents.write(bytes),
            Value::Expression(expression) => self.instructions(&mut contents, expression, context),
            _ => {}
        }
        match (shape(form, context), &attribute.length) {
            (Some(shape), None) => {
                return self.object.counted(
                    out,
                    contents,
                    (shape, attribute.length_size),
                    attribute.span,
                );
            }
            (Some(shape), Some(length)) => out.number(**length, shape, "the length's field"),
            (None, _) => {}
        }
        out.append(contents);
    }

    /// The index of the unit that holds the DIE.
    fn unit_of(&self, target: &Number) -> Option<usize> {
        self.unit_of_label.get(&target.plus?).copied()
    }

    /// The signature of the type unit whose type this is (§7.5.1.2).
    fn signature(&self, target: &Number) -> Option<Number> {
        let unit = &self.units[self.unit_of(target)?];
        if unit.type_die?.key() != target.key() {
            return None;
        }
        unit.id
    }

    pub(super) fn reference(&mut self, target: Number, form: DwForm, context: &Context) -> Number {
        if target.plus.is_none() || target.minus.is_some() {
            return target;
        }
        let fault = match (form, self.unit_of(&target)) {
            (DW_FORM_ref_sig8, _) => match self.signature(&target) {
                Some(signature) => return signature,
                None => "this label is no type unit's `type_die`, so it has no signature",
            },
            (DW_FORM_ref_addr, Some(target_unit))
                if section_of(&self.units[target_unit])
                    != (SectionId::DebugInfo, context.is_split) =>
            {
                "this DIE lies in another section, where DW_FORM_ref_addr cannot reach it"
            }
            (DW_FORM_ref_addr | DW_FORM_ref_sup4 | DW_FORM_ref_sup8 | DW_FORM_GNU_ref_alt, _) => {
                return target;
            }
            _ => return self.in_unit(target, context),
        };
        self.mistakes.add(target.span, fault);
        Number::default()
    }

    /// A DIE's offset from the start of the unit.
    pub(super) fn in_unit(&mut self, target: Number, context: &Context) -> Number {
        match context.unit {
            _ if target.plus.is_none() || target.minus.is_some() => target,
            Some((unit, _)) if self.unit_of(&target) == Some(unit) => {
                target.since(self.units[unit].label)
            }
            _ => {
                let message = "this reference counts from the start of its unit, and the label is no DIE of that unit";
                let help =
                    "use ref_addr or, for the fault, give the distance: `LABEL - UNIT_LABEL`";
                self.mistakes.add(target.span, message).help(help);
                Number::default()
            }
        }
    }
}
