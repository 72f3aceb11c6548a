//! Combines what a model states about a DIE with what is derived for that DIE.

use gimli::DwTag;

use crate::assembly::{Label, Number};
use crate::dwarf::{Attribute, Die, InfoEntry};

/// All that a model can say about one DIE.
#[derive(Clone, Default)]
pub struct Overlay {
    pub label: Option<Label>,
    pub tag: Option<DwTag>,
    /// Attributes that replace any derived attribute of the same name.
    pub attributes: Vec<Attribute>,
    /// Attributes that are appended even if the DIE already has one of the same name.
    pub repeated: Vec<Attribute>,
    pub children: Option<Vec<InfoEntry>>,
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
        out: &mut Vec<InfoEntry>,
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
        out.extend(self.label.map(InfoEntry::Label));
        out.push(InfoEntry::Die(Box::new(Die {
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
    pub fn close(&self, has_children: bool, out: &mut Vec<InfoEntry>) {
        out.extend(self.children.iter().flatten().cloned());
        if (has_children || self.children.is_some()) && !self.lacks_terminator {
            out.push(InfoEntry::End);
        }
        out.extend(self.next.map(InfoEntry::Label));
    }
}
