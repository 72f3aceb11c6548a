//! Definitions of probe events, as `kprobe_events` and `uprobe_events` take them.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::answer::{CodeAddress, Definition, FileNames};
use crate::kernel::syntax;
use crate::kernel::syntax::{MAX_ARGUMENTS, MAX_LINE, MAX_RECORD};
use crate::kernel::text::KernelText;
use crate::names;
use crate::names::{MAX_EVENT_NAME, MAX_LABEL};
use crate::spec::Spec;
use crate::target::{Target, TargetKind};

/// A variable's name, or None for the kernel to number the argument, and its fetch.
pub type Argument = (Option<String>, String);

pub struct EventBuilder<'e, 'a> {
    pub target: &'e Target<'e, 'a>,
    pub spec: &'e Spec,
    pub names: &'e FileNames<'e>,
    /// Where the kernel allows no kprobe. It is read for the first point of a kernel or module.
    pub kernel_text: OnceLock<KernelText>,
}

impl EventBuilder<'_, '_> {
    pub fn code_address(&self, pc: u64) -> CodeAddress {
        let (layout, symbols) = (self.target.units.layout(), self.target.units.symbols());
        let section = if layout.is_relocatable {
            layout.code_at(pc)
        } else {
            None
        };
        CodeAddress {
            section: section.map(|section| section.name.clone()),
            address: pc - section.map_or(0, |section| section.address),
            symbol: (symbols.at(pc)).map(|symbol| (symbol.name.to_owned(), pc - symbol.address)),
        }
    }

    /// The event for a probe at `pc`. The error says why the kernel would refuse every such line.
    /// Whether it allows the address itself is for the caller to check.
    pub fn definition(
        &self,
        function: &str,
        pc: u64,
        arguments: &[Argument],
    ) -> Result<Definition, String> {
        let (group, place) = match self.target.kind() {
            TargetKind::User => (format!("probe_{}", self.names.stem), self.user_place(pc)?),
            _ => ("probe".to_owned(), self.kernel_place(pc)?),
        };
        let definition = Definition {
            group: identifier(self.spec.group.as_ref().unwrap_or(&group), MAX_EVENT_NAME),
            event: identifier(
                self.spec.event.as_deref().unwrap_or(function),
                MAX_EVENT_NAME,
            ),
            place,
            arguments: with_distinct_labels(arguments),
        };
        check_size(&definition)?;
        Ok(definition)
    }

    fn user_place(&self, pc: u64) -> Result<String, String> {
        let path = self.names.path;
        let offset = (self.target.program().file_offset(pc))
            .ok_or("a uprobe needs the code's offset in the file that runs; give that file")?;
        if !self.has_usable_path() {
            return Err("the kernel cannot quote this file's path; probe it through a link with a plain one".to_owned());
        }
        Ok(format!("{path}:{offset:#x}"))
    }

    /// Whether a uprobe's line can hold the path. One that is not UTF-8 has lost its bytes.
    pub fn has_usable_path(&self) -> bool {
        names::is_one_word(self.names.path)
            && !self.names.path.contains(char::REPLACEMENT_CHARACTER)
    }

    /// An address would be wrong under KASLR, so a place counts from a symbol.
    fn kernel_place(&self, pc: u64) -> Result<String, String> {
        let (layout, kind) = (self.target.units.layout(), self.target.kind());
        if kind == TargetKind::Bare && !layout.is_relocatable && self.target.symbol_at(pc).is_none()
        {
            return Ok(format!("{pc:#x}"));
        }
        let section_start = layout.code_at(pc).map_or(0, |section| section.address);
        let (address, symbol) = (self.target.anchor_in(section_start..=pc))
            .filter(|(address, _)| u32::try_from(pc - address).is_ok())
            .ok_or("no symbol up to this place in its section has a name that is unique and that the kernel can parse")?;
        if kind != TargetKind::Module {
            return Ok(format!("{symbol}+{}", pc - address));
        }
        let module = self
            .target
            .module_name()
            .unwrap_or(self.names.stem)
            .replace('-', "_");
        if !names::is_identifier(&format!("_{module}")) {
            return Err("the module's name is not one that the kernel can parse".to_owned());
        }
        Ok(format!("{module}:{symbol}+{}", pc - address))
    }
}

/// Checks the kernel's limits on a whole line.
fn check_size(definition: &Definition) -> Result<(), String> {
    let (count, length) = (definition.arguments.len(), definition.to_string().len());
    let recorded: u64 = definition
        .arguments
        .iter()
        .map(|(_, fetch)| syntax::record_size(fetch))
        .sum();
    let excess = if count > MAX_ARGUMENTS {
        format!("have {count} arguments, and the kernel takes {MAX_ARGUMENTS}")
    } else if length > MAX_LINE {
        format!("have {length} characters, and the kernel takes {MAX_LINE}")
    } else if recorded > MAX_RECORD {
        format!("record {recorded} bytes, and the kernel takes {MAX_RECORD}")
    } else {
        return Ok(());
    };
    Err(format!(
        "the definition would {excess}; ask for fewer variables"
    ))
}

/// The kernel refuses a label that is repeated or reserved, and gives argument N without one `argN`.
fn with_distinct_labels(arguments: &[Argument]) -> Vec<Argument> {
    let numbered = arguments
        .iter()
        .zip(1..)
        .filter(|((label, _), _)| label.is_none());
    let mut used: HashSet<String> = numbered.map(|(_, number)| format!("arg{number}")).collect();
    let mut distinct = |name: &str, number: usize| {
        let numbered = (number..).map(|number| with_suffix(name, number, MAX_LABEL));
        let mut candidates = std::iter::once(identifier(name, MAX_LABEL)).chain(numbered);
        candidates.find(|label| names::check_label(label).is_ok() && used.insert(label.clone()))
    };
    (arguments.iter().zip(1..))
        .map(|((name, fetch), number)| {
            (
                name.as_ref().and_then(|name| distinct(name, number)),
                fetch.clone(),
            )
        })
        .collect()
}

/// The kernel adds a place to an existing event only if its arguments have the same labels and
/// types, and refuses a line that it already has. So that all the lines can be loaded together, one
/// that differs or repeats gets a numbered event.
pub fn separate_events<'d>(definitions: impl Iterator<Item = &'d mut Definition>) {
    let (mut by_fields, mut names) = (HashMap::new(), HashSet::new());
    let mut occurrences = HashMap::<String, usize>::new();
    let mut next_number = 1;
    for definition in definitions {
        let occurrence = occurrences.entry(definition.to_string()).or_default();
        *occurrence += 1;
        let field = |(label, fetch): &Argument| {
            (
                label.clone(),
                fetch.split_once(':').map(|(_, ty)| ty.to_owned()),
            )
        };
        let fields: Vec<_> = definition.arguments.iter().map(field).collect();
        let event = by_fields
            .entry((definition.event.clone(), fields, *occurrence))
            .or_insert_with(|| {
                let mut name = definition.event.clone();
                while !names.insert(name.clone()) {
                    name = with_suffix(&definition.event, next_number, MAX_EVENT_NAME);
                    next_number += 1;
                }
                name
            });
        definition.event.clone_from(event);
    }
}

fn with_suffix(name: &str, number: usize, limit: usize) -> String {
    let suffix = format!("_{number}");
    identifier(name, limit - suffix.len()) + &suffix
}

/// The nearest name that the kernel takes for a group, event or argument.
fn identifier(name: &str, limit: usize) -> String {
    let name = name
        .split('(')
        .next()
        .filter(|stem| !stem.is_empty())
        .unwrap_or(name);
    let lead = (name.is_empty() || name.starts_with(|c: char| c.is_ascii_digit())).then_some('_');
    let kept = name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c } else { '_' });
    lead.into_iter().chain(kept).take(limit).collect()
}
