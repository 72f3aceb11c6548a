//! Writes DIEs in order, and finds out which have children.

use gimli::DwTag;

use crate::assembly::Label;
use crate::dwarf::{Attribute, InfoEntry};
use crate::overlay::Overlay;
use crate::program::PlainDie;

struct Open<'p> {
    overlay: &'p Overlay,
    /// Its tag and attributes, until it is known whether it has children.
    unwritten: Option<(DwTag, Vec<Attribute>)>,
}

pub struct Tree<'p> {
    entries: Vec<InfoEntry>,
    open: Vec<Open<'p>>,
    no_overlay: &'p Overlay,
}

impl<'p> Tree<'p> {
    pub fn new(no_overlay: &'p Overlay) -> Self {
        Self {
            entries: Vec::new(),
            open: Vec::new(),
            no_overlay,
        }
    }

    /// Depth 0 is the unit's own DIE.
    pub fn add(
        &mut self,
        depth: usize,
        label: Option<Label>,
        tag: DwTag,
        attributes: Vec<Attribute>,
        overlay: Option<&'p Overlay>,
    ) {
        self.close_to(depth);
        if let Some(parent) = self.open.last_mut()
            && let Some((tag, attributes)) = parent.unwritten.take()
        {
            parent
                .overlay
                .open(tag, attributes, true, &mut self.entries);
        }
        self.entries.extend(label.map(InfoEntry::Label));
        self.open.push(Open {
            overlay: overlay.unwrap_or(self.no_overlay),
            unwritten: Some((tag, attributes)),
        });
    }

    pub fn add_plain(&mut self, depth: usize, die: &'p PlainDie) {
        self.add(
            depth,
            die.label,
            die.tag,
            die.attributes.clone(),
            die.overlay.as_deref(),
        );
        die.children
            .iter()
            .for_each(|child| self.add_plain(depth + 1, child));
    }

    fn close_to(&mut self, depth: usize) {
        for Open { overlay, unwritten } in self.open.drain(depth.min(self.open.len())..).rev() {
            let has_children = unwritten.is_none();
            if let Some((tag, attributes)) = unwritten {
                overlay.open(tag, attributes, false, &mut self.entries);
            }
            overlay.close(has_children, &mut self.entries);
        }
    }

    pub fn finish(mut self) -> Vec<InfoEntry> {
        self.close_to(0);
        self.entries
    }
}
