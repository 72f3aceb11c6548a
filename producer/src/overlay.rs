//! Combines what a model states about a DIE with what is derived for that DIE.

use gimli::DwTag;

use crate::assembly::{Label, Number};
use crate::dwarf::{Attribute, Die, Entry};

/// All that a model can say about one DIE.
#[derive(Clone, Default)]
pub struct Overlay {
    pub label: Option<Label>,
    pub tag: Option<DwTag>,
    /// These take the place of derived ones.
    pub attributes: Vec<Attribute>,
    /// These are added in any case.
    pub repeated: Vec<Attribute>,
    pub children: Option<Vec<Entry>>,
    pub has_children: Option<bool>,
    pub lacks_terminator: bool,
    pub abbrev: Option<Number>,
    pub code: Option<Number>,
    /// The label that `sibling: next` refers to.
    pub next: Option<Label>,
}

impl Overlay {
    /// Writes what comes before the DIE's children.
    pub fn open(
        &self,
        tag: DwTag,
        mut attributes: Vec<Attribute>,
        has_children: bool,
        out: &mut Vec<Entry>,
    ) {
        let derived = attributes.len();
        for attribute in &self.attributes {
            match attributes[..derived]
                .iter_mut()
                .find(|derived| derived.name == attribute.name)
            {
                Some(derived) => *derived = attribute.clone(),
                None => attributes.push(attribute.clone()),
            }
        }
        attributes.extend_from_slice(&self.repeated);
        out.extend(self.label.map(Entry::Label));
        out.push(Entry::Die(Box::new(Die {
            tag: self.tag.unwrap_or(tag),
            has_children: self
                .has_children
                .unwrap_or(has_children || self.children.is_some()),
            attributes,
            abbrev: self.abbrev,
            code: self.code,
        })));
    }

    /// Writes what comes after the children that are derived.
    pub fn close(&self, has_children: bool, out: &mut Vec<Entry>) {
        out.extend(self.children.iter().flatten().cloned());
        if (has_children || self.children.is_some()) && !self.lacks_terminator {
            out.push(Entry::End);
        }
        out.extend(self.next.map(Entry::Label));
    }
}
