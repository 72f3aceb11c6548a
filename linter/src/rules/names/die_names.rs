//! What a DIE is called, itself or through its origin and specification (DWARF 5 §6.1.1.1).

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Entry, Units};

use super::budget::WorkBudget;

/// The attributes that decide under which names an index lists a DIE.
#[derive(Default)]
pub struct DieNames<'a> {
    pub name: Option<&'a [u8]>,
    pub linkage_name: Option<&'a [u8]>,
    pub is_external: bool,
    has_line: bool,
    /// Some attributes come from a DIE or a string that could not be read.
    pub is_incomplete: bool,
}

impl<'a> DieNames<'a> {
    pub fn new<'u>(die: Entry<'u, 'a>, units: &'u Units<'a>, budget: &WorkBudget) -> Self {
        const LINKS: [DwAt; 4] = [
            DW_AT_abstract_origin,
            DW_AT_specification,
            DW_AT_signature,
            DW_AT_extension,
        ];
        let has_link = |entry: Entry<'_, '_>| LINKS.iter().any(|&link| entry.has(link));
        let (mut found, mut last) = (Self::default(), die);
        found.add_attributes(die, budget);
        if has_link(die) {
            let origins = die.die().with_origins(units).skip(1);
            for origin in origins.map(|(_, origin)| origin) {
                found.add_attributes(origin, budget);
                last = origin;
            }
        }
        found.is_incomplete |= has_link(last);
        if die.tag() == DW_TAG_namespace && !found.is_incomplete {
            found.name.get_or_insert(b"(anonymous namespace)");
        }
        found
    }

    fn add_attributes(&mut self, entry: Entry<'_, 'a>, budget: &WorkBudget) {
        let mut string = |name: DwAt| {
            let text = entry.string(name);
            self.is_incomplete |= text.is_none() && entry.has(name);
            budget.spend(text.map_or(0, <[u8]>::len));
            text
        };
        self.name = self.name.or_else(|| string(DW_AT_name));
        self.linkage_name = (self.linkage_name)
            .or_else(|| string(DW_AT_linkage_name))
            .or_else(|| string(DW_AT_MIPS_linkage_name));
        self.is_external |= entry.is_flagged(DW_AT_external);
        self.has_line |= entry.has(DW_AT_decl_line);
    }

    /// Whether `indexed` can be the function's linkage name, which its DIE omits.
    pub fn may_omit_linkage_name(&self, indexed: &[u8]) -> bool {
        let is_mangled = matches!(indexed, [b'_', b'A'..=b'Z', ..] | [b'?' | b'$', ..]);
        // An `asm` label can be anything, so any name is accepted for a DIE that has as few attributes as
        // LLVM writes with line tables only.
        let is_minimal = !self.is_external && !self.has_line;
        self.linkage_name.is_none() && (is_mangled || is_minimal || self.name.is_none())
    }

    /// Whether an index may list the DIE under this name.
    pub fn may_be_indexed_as(&self, indexed: &[u8]) -> bool {
        // LLVM lists a template with and without its arguments, whichever the DIE has.
        let adds_arguments = |long: &[u8], short: &[u8]| {
            long.strip_prefix(short)
                .is_some_and(|rest| rest.trim_ascii_start().starts_with(b"<"))
        };
        let is_spelling = |name: &[u8]| {
            name == indexed || adds_arguments(name, indexed) || adds_arguments(indexed, name)
        };
        self.is_incomplete
            || self.linkage_name == Some(indexed)
            || self.name.is_some_and(is_spelling)
            || self.has_encoded_name()
    }

    /// Whether the indexed names differ from `DW_AT_name` by design.
    /// An Objective-C method is listed by the parts of its name, and `-gsimple-template-names=mangled`
    /// packs two names into one.
    pub fn has_encoded_name(&self) -> bool {
        let starts = [&b"-["[..], b"+[", b"_STN|"];
        self.name
            .is_some_and(|name| starts.iter().any(|start| name.starts_with(start)))
    }
}
