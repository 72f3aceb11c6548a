//! Gives every label its offset, and every number its bytes.

use opdwarf_yaml::{Mistakes, Span};

use super::{Label, MarkKind, Number, Object, SectionKind};
use crate::options::Format;

/// A LEB128 that grows can make another grow. Real files settle in four passes or fewer.
const MAX_PASSES: usize = 100;

/// What a relocation refers to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Section(usize),
    Undefined(Label),
}

pub struct Layout {
    /// Each label's section and offset.
    places: Vec<Option<(usize, u64)>>,
    /// Each section's address.
    bases: Vec<u64>,
    is_split: Vec<bool>,
    is_linked: bool,
}

impl Layout {
    /// Lays out the object. Afterwards each section's `bytes` are complete, and its marks hold final offsets.
    pub fn new(object: &mut Object, mistakes: &mut Mistakes) -> Self {
        let is_linked = object.format == Format::Exec;
        let sections = || object.sections.iter();
        let mut layout = Self {
            places: vec![None; object.hints.len()],
            bases: sections()
                .map(|section| if is_linked { section.address } else { 0 })
                .collect(),
            is_split: sections().map(super::Section::is_split).collect(),
            is_linked,
        };
        if (0..MAX_PASSES).all(|_| layout.grow(object)) {
            let message = format!(
                "LEB128s that hold offsets still grow after the limit of {MAX_PASSES} passes"
            );
            mistakes
                .add(Span::default(), message)
                .help("give them a size, as in `ref_udata: name:4`");
        }
        for start in object
            .nonzero
            .iter()
            .filter(|start| (is_linked || start.plus.is_none()) && layout.value(start) == 0)
        {
            let help = "write `end_of_list` if that is what you want";
            mistakes
                .add(
                    start.span,
                    "before DWARF 5, an empty range at 0 ends its list",
                )
                .help(help);
        }
        for index in 0..object.sections.len() {
            layout.fill(object, index, mistakes);
            layout.patch(object, index, mistakes);
        }
        layout
    }

    /// Places the labels, and says whether a number then needs more room.
    fn grow(&mut self, object: &mut Object) -> bool {
        for (index, section) in object.sections.iter().enumerate() {
            let mut inserted = 0;
            for mark in &section.contents.marks {
                match mark.kind {
                    MarkKind::Label(label) => {
                        self.places[label.index()] = Some((
                            section.replaced_by.unwrap_or(index),
                            (mark.at + inserted) as u64,
                        ));
                    }
                    MarkKind::Number { size, .. } => inserted += usize::from(size),
                    _ => {}
                }
            }
        }
        let mut has_grown = false;
        for mark in object
            .sections
            .iter_mut()
            .flat_map(|section| &mut section.contents.marks)
        {
            if let MarkKind::Number {
                number,
                shape,
                size,
                ..
            } = &mut mark.kind
                && shape.is_leb128()
            {
                let needed = shape.size(self.value(number));
                has_grown |= needed > *size;
                *size = needed.max(*size);
            }
        }
        has_grown
    }

    /// The index of the label's section and its offset there. None for an undefined symbol.
    pub fn place(&self, label: Label) -> Option<(usize, u64)> {
        self.places[label.index()]
    }

    /// The number's final value. In a relocatable file, a label counts from the start of its section.
    pub fn value(&self, number: &Number) -> i128 {
        let of = |label: Option<Label>| {
            let place = label.and_then(|label| self.place(label));
            place.map_or(0, |(section, offset)| {
                i128::from(self.bases[section]) + i128::from(offset)
            })
        };
        of(number.plus) - of(number.minus) + number.addend()
    }

    /// What a number in this section is relative to, if a linker has to finish it.
    pub fn target(&self, section: usize, number: &Number) -> Option<Target> {
        if self.is_linked || number.minus.is_some() {
            return None;
        }
        let label = number.plus?;
        match self.place(label) {
            // The linker does not process split DWARF sections (§7.3.2.2).
            Some((target, _)) if self.is_split[section] || self.is_split[target] => None,
            Some((target, _)) => Some(Target::Section(target)),
            None => Some(Target::Undefined(label)),
        }
    }

    fn fill(&self, object: &mut Object, index: usize, mistakes: &mut Mistakes) {
        let contents = &object.sections[index].contents;
        if !contents
            .marks
            .iter()
            .any(|mark| matches!(mark.kind, MarkKind::Number { .. }))
        {
            return;
        }
        let empty = contents.sibling();
        let mut old = std::mem::replace(&mut object.sections[index].contents, empty);
        let (mut bytes, mut copied) = (Vec::with_capacity(old.bytes.len()), 0);
        for mark in &mut old.marks {
            bytes.extend_from_slice(&old.bytes[copied..mark.at]);
            (copied, mark.at) = (mark.at, bytes.len());
            let MarkKind::Number {
                number,
                shape,
                size,
                field,
            } = &mark.kind
            else {
                continue;
            };
            let (value, range) = (self.value(number), shape.range());
            shape.write(value, *size, old.is_big_endian, &mut bytes);
            if !number.truncates && !range.contains(&value) {
                let message = format!(
                    "{value} does not fit in {field}, which holds {} to {}",
                    range.start(),
                    range.end()
                );
                let help = if field.starts_with("DW_FORM_") {
                    "choose a wider form, or ask for the fault with `truncate: true`"
                } else {
                    "to make a fault on purpose, write the bytes that you want"
                };
                mistakes.add(number.span, message).help(help);
            } else if shape.is_leb128() && number.width > 0 && *size > number.width {
                mistakes.add(
                    number.span,
                    format!(
                        "{value} needs {size} bytes as a LEB128, not {}",
                        number.width
                    ),
                );
            } else if let Some(cause) =
                self.unwritable(object, index, number, (!shape.is_leb128()).then_some(*size))
            {
                mistakes
                    .add(number.span, cause)
                    .help("build it with the format `exec`");
            }
        }
        bytes.extend_from_slice(&old.bytes[copied..]);
        old.bytes = bytes;
        object.sections[index].contents = old;
    }

    /// The reason why a relocatable file cannot hold the number, if there is one. `size` is None for a LEB128.
    fn unwritable(
        &self,
        object: &Object,
        section: usize,
        number: &Number,
        size: Option<u8>,
    ) -> Option<String> {
        let section_of = |label: Option<Label>| Some(self.place(label?)?.0);
        if !self.is_linked
            && number.minus.is_some()
            && (section_of(number.plus) != section_of(number.minus)
                || section_of(number.plus).is_none())
        {
            return Some(
                "these labels lie in different sections, so only a linker knows their distance"
                    .to_owned(),
            );
        }
        let is_address = self.target(section, number)?.is_address(object);
        if let Some(size) = size.filter(|size| !size.is_power_of_two())
            && object.format == Format::Asm
            && object.odd_relocation_name(is_address, size).is_none()
        {
            return Some(format!(
                "assembly needs `.reloc` for a value of {size} bytes, and the machine has no relocation type of that size with a `name`"
            ));
        }
        // For a machine that we do not know, the assembler is the judge.
        let is_known = |size: u8| {
            let is_usual = [4, 8, object.machine.address_size].contains(&size);
            object
                .machine
                .relocations()
                .map_or(is_usual, |types| types.get(is_address, size).is_some())
        };
        let cause = if size == Some(8) && !is_address {
            "`dwarf64`"
        } else {
            "this value"
        };
        let field = size.map_or("a LEB128".to_owned(), |size| format!("{size} bytes"));
        (!size.is_some_and(is_known)).then(|| {
            format!("{cause} needs a relocation, and dwgen knows none of {field} for the machine")
        })
    }

    /// Whether `at` is a label outside this section.
    fn is_elsewhere(&self, at: &Number, index: usize) -> bool {
        let is_outside = |label| self.place(label).is_none_or(|place| place.0 != index);
        at.minus.is_none() && at.plus.is_some_and(is_outside)
    }

    fn patch(&self, object: &mut Object, index: usize, mistakes: &mut Mistakes) {
        let section = &mut object.sections[index];
        for at in section.relocations.iter().map(|relocation| &relocation.at) {
            if self.is_elsewhere(at, index) {
                let message = format!("this lies in another section than `{}`", section.name);
                mistakes.add(at.span, message);
            }
        }
        let (bytes, marks) = (&mut section.contents.bytes, &mut section.contents.marks);
        if section.size.is_none() && section.patches.is_empty() {
            return;
        }
        if let Some(size) = section.size
            && section.kind != SectionKind::Bss
        {
            bytes.resize(size as usize, 0);
        }
        let mut changed = vec![
            false;
            if section.patches.is_empty() {
                0
            } else {
                bytes.len()
            }
        ];
        for (at, patch) in &section.patches {
            let base = if at.plus.is_some() && at.minus.is_none() {
                self.bases[index]
            } else {
                0
            };
            let start = usize::try_from(self.value(at) - i128::from(base)).unwrap_or(usize::MAX);
            let place = start..start.saturating_add(patch.len());
            if self.is_elsewhere(at, index) || place.end > bytes.len() {
                let (name, size) = (&section.name, bytes.len());
                mistakes.add(
                    at.span,
                    format!("this patch lies outside `{name}`, which has {size} bytes"),
                );
                continue;
            }
            bytes[place.clone()].copy_from_slice(patch);
            changed[place].fill(true);
        }
        // What was cut or patched is now just bytes.
        marks.retain_mut(|mark| {
            let end = match mark.kind {
                MarkKind::Number { size, .. } => mark.at + usize::from(size),
                MarkKind::String(size) => mark.at + size,
                MarkKind::Comment(_) => return mark.at < bytes.len(),
                MarkKind::Label(_) => return true,
            };
            end <= bytes.len()
                && !changed
                    .get(mark.at..end)
                    .is_some_and(|bytes| bytes.contains(&true))
        });
    }
}

impl Target {
    /// Whether the relocation is for an address, and not for an offset in a debug section.
    pub fn is_address(self, object: &Object) -> bool {
        match self {
            Self::Section(index) => object.sections[index].kind != SectionKind::Other,
            Self::Undefined(_) => true,
        }
    }
}
