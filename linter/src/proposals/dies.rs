//! Walks a unit's DIEs with their true forms, and finds the values that hold expressions.

use std::ops::Range;

use gimli::{AttributeValue, DwAt, DwForm, DwTag, Reader, Section, UnitOffset};
use opdwarf_reader::internal::{Slice, Unit};
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::{Class, Classes};

use super::in_force::InForce;

pub struct Visited<'w, 'a> {
    pub offset: UnitOffset,
    pub tag: DwTag,
    /// How many DIEs lie around it.
    pub depth: usize,
    pub attributes: &'w [Attribute<'a>],
}

pub struct Attribute<'a> {
    pub name: DwAt,
    /// Never `DW_FORM_indirect`, but the form that it leads to (DWARF 5 §7.5.3).
    pub form: DwForm,
    /// Where its value starts in `.debug_info`.
    pub offset: usize,
    value: AttributeValue<Slice<'a>>,
}

pub enum Holds {
    /// At this place in `.debug_info`.
    Expression(Range<usize>),
    /// At this offset of the section for the unit's version.
    List(usize),
}

/// Leaves out the attributes whose `requires` the unit lacks. Stops at damage, which
/// `unreadable-dwarf` reports.
pub fn walk<'a>(
    unit: &Unit<'a>,
    vocabulary: &Vocabulary,
    mut visit: impl FnMut(Visited<'_, 'a>),
) -> Option<()> {
    // Any attribute may hold an expression.
    let wants_all = !vocabulary.declared().operations.is_empty();
    let in_force = InForce::new(vocabulary, unit);
    let mut dies = unit.raw.entries_raw(None).ok()?;
    let (mut attributes, mut depth) = (Vec::new(), 0_usize);
    while !dies.is_empty() {
        let offset = dies.next_offset();
        let Some(abbreviation) = dies.read_abbreviation().ok()? else {
            depth = depth.saturating_sub(1);
            continue;
        };
        attributes.clear();
        for &spec in abbreviation.attributes() {
            let (name, start) = (spec.name(), dies.next_offset());
            let value = dies.read_attribute(spec).ok()?.raw_value();
            if in_force.has(name).unwrap_or(wants_all) {
                attributes.push(Attribute {
                    name,
                    form: true_form(unit, spec.form(), start)?,
                    offset: unit.die(start).section_offset(),
                    value,
                });
            }
        }
        visit(Visited {
            offset,
            tag: abbreviation.tag(),
            depth,
            attributes: &attributes,
        });
        depth += usize::from(abbreviation.has_children());
    }
    Some(())
}

fn true_form(unit: &Unit<'_>, mut form: DwForm, value: UnitOffset) -> Option<DwForm> {
    if form == gimli::DW_FORM_indirect {
        let mut bytes = unit.raw.range_from(value..).ok()?;
        while form == gimli::DW_FORM_indirect {
            form = DwForm(bytes.read_uleb128_u16().ok()?);
        }
    }
    Some(form)
}

impl<'a> Attribute<'a> {
    /// None too where the form leaves a choice among the attribute's classes.
    pub fn holds(&self, unit: &Unit<'a>, vocabulary: &Vocabulary) -> Option<Holds> {
        let expression = |bytes: Slice<'a>| {
            let start = bytes.offset_from(*unit.dwarf.debug_info.reader());
            Some(Holds::Expression(start..start + bytes.len()))
        };
        let is_only = |class: Class, rivals: &[Class]| {
            Classes::of_form(self.form, unit.raw.version()).has(class)
                && (vocabulary.classes(self.name.0)).is_some_and(|allowed| {
                    allowed.has(class) && !allowed.meets(Classes::of(rivals))
                })
        };
        // A constant is no rival: `data4` and `data8` are offsets if they can be (DWARF 3 §7.5.4).
        let is_list = || is_only(Class::Loclist, &[Class::Rnglist, Class::Offset]);
        let list = match self.value {
            AttributeValue::Exprloc(bytes) => return expression(bytes.0),
            AttributeValue::Block(bytes) if is_only(Class::Exprloc, &[Class::Block]) => {
                return expression(bytes);
            }
            AttributeValue::DebugLocListsIndex(index) if unit.raw.version() >= 5 => {
                unit.dwarf.locations_offset(&unit.raw, index).ok()?.0
            }
            AttributeValue::SecOffset(offset) if is_list() => offset,
            AttributeValue::Data4(offset) if is_list() => offset.try_into().ok()?,
            AttributeValue::Data8(offset) if is_list() => offset.try_into().ok()?,
            _ => return None,
        };
        Some(Holds::List(list))
    }
}
