//! Definitions of probe events, as `kprobe_events` and `uprobe_events` take them.

use std::collections::HashSet;

use super::answer::{Names, Site};
use crate::spec::Spec;
use crate::target::{Kind, Target};

/// The kernel's limits on the names of an event and of an argument.
const MAX_EVENT: usize = 63;
const MAX_LABEL: usize = 28;

pub struct Events<'e, 'a> {
    pub target: &'e Target<'e, 'a>,
    pub spec: &'e Spec,
    pub names: &'e Names<'e>,
}

impl Events<'_, '_> {
    pub fn site(&self, pc: u64) -> Site {
        let (layout, symbols) = (self.target.units.layout(), self.target.units.symbols());
        let section = layout.code_at(pc).filter(|_| layout.is_relocatable);
        Site {
            section: section.map(|it| it.name.clone()),
            address: pc - section.map_or(0, |it| it.address),
            symbol: (symbols.at(pc)).map(|it| (it.name.to_owned(), pc - it.address)),
        }
    }

    /// Each argument is a label, if it needs one, and its fetch.
    pub fn definition(
        &self,
        function: &str,
        pc: u64,
        arguments: &[(Option<&str>, &str)],
    ) -> Option<String> {
        let (group, place) = match self.target.kind() {
            Kind::User => (
                format!("probe_{}", self.names.stem),
                format!("{}:{:#x}", self.names.path, self.target.file_offset(pc)?),
            ),
            _ => ("probe".to_owned(), self.kernel_place(pc)?),
        };
        let group = identifier(self.spec.group.as_ref().unwrap_or(&group), MAX_EVENT);
        let event = identifier(self.spec.event.as_deref().unwrap_or(function), MAX_EVENT);
        let (mut text, mut used) = (format!("p:{group}/{event} {place}"), HashSet::new());
        for (index, (label, fetch)) in arguments.iter().enumerate() {
            text += &match label.map(|it| identifier(it, MAX_LABEL)) {
                None => format!(" {fetch}"),
                Some(label) if used.insert(label.clone()) => format!(" {label}={fetch}"),
                Some(label) => format!(" {label}_{}={fetch}", index + 1),
            };
        }
        Some(text)
    }

    /// The kernel refuses a name that several symbols have, so those count from one that is unique.
    fn kernel_place(&self, pc: u64) -> Option<String> {
        let (layout, symbols) = (self.target.units.layout(), self.target.units.symbols());
        let Some(own) = symbols.at(pc) else {
            return (!layout.is_relocatable).then(|| format!("{pc:#x}"));
        };
        let mut earlier = symbols
            .within(own.section.address..=own.address)
            .iter()
            .rev();
        let symbol = earlier.find(|it| symbols.named(it.name).len() == 1)?;
        let module = match self.target.kind() {
            Kind::Module => self.names.stem.replace('-', "_") + ":",
            _ => String::new(),
        };
        Some(format!("{module}{}+{}", symbol.name, pc - symbol.address))
    }
}

fn identifier(name: &str, limit: usize) -> String {
    let name = name
        .split('(')
        .next()
        .filter(|it| !it.is_empty())
        .unwrap_or(name);
    let lead = name
        .starts_with(|c: char| c.is_ascii_digit())
        .then_some('_');
    let kept = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    lead.into_iter().chain(kept).take(limit).collect()
}
