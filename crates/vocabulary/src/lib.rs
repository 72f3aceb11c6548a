//! The names, classes and operands of DWARF's codes, and proposal files that add to them.
//!
//! ```
//! let proposal = "
//! version: 1
//! name: heat
//! attributes:
//!   - {name: DW_AT_ACME_heat, code: 0x3d00, classes: [constant], tags: [subprogram]}
//! ";
//! let mut vocabulary = opdwarf_vocabulary::Vocabulary::default();
//! vocabulary.add_proposal("heat.yaml", proposal.as_bytes())?;
//! # Ok::<(), opdwarf_vocabulary::InvalidProposal>(())
//! ```

#![warn(missing_docs)]

mod machine;
mod names;
mod proposal;
mod sections;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

pub use machine::*;
pub use names::{Names, Set};
pub use opdwarf_codes::*;
pub use opdwarf_yaml::Mistake;
pub use proposal::{
    DIE_KEYS, Declared, DeclaredAttribute, DeclaredLineContent, DeclaredSection, DeclaredTag,
    Proposal, VALUE_KEYS,
};
pub use sections::*;

/// The tags, attributes, forms, operations and other codes that are known by name.
///
/// The default has those of DWARF 2 to 5, of vendors, and of opdwarf's own proposals.
#[derive(Clone)]
pub struct Vocabulary(Arc<Tables>);

#[derive(Clone)]
struct Tables {
    names: HashMap<Set, Names>,
    classes: foldhash::HashMap<u16, Classes>,
    operations: HashMap<Language, Operations>,
    declared: Declared,
    extensions: Arc<Extensions>,
}

impl Default for Vocabulary {
    fn default() -> Self {
        static KNOWN: LazyLock<Vocabulary> = LazyLock::new(|| {
            Vocabulary(Arc::new(Tables {
                names: names::known(),
                classes: known_classes().into_iter().collect(),
                operations: known_operations(),
                declared: Declared::default(),
                extensions: Arc::default(),
            }))
        });
        KNOWN.clone()
    }
}

impl std::fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Vocabulary").finish_non_exhaustive()
    }
}

impl Vocabulary {
    /// Adds what a proposal file declares, or nothing if the file has a mistake. Diagnostics call
    /// the file `name`.
    pub fn add_proposal(&mut self, name: &str, proposal: &[u8]) -> Result<(), InvalidProposal> {
        let mut grown = self.clone();
        opdwarf_yaml::read(proposal, name, "proposal", |root, decoder| {
            let proposal = opdwarf_yaml::Decode::decode(root, "", decoder)?;
            grown.declare(&proposal, decoder.mistakes);
            Some(())
        })
        .map_err(|mistakes| InvalidProposal { mistakes })?;
        *self = grown;
        Ok(())
    }

    /// The names of one set of codes, such as the tags.
    pub fn names(&self, set: Set) -> &Names {
        &self.0.names[&set]
    }

    /// The classes that an attribute may have. None for an attribute that is not known.
    pub fn classes(&self, attribute: u16) -> Option<Classes> {
        self.0.classes.get(&attribute).copied()
    }

    /// The opcodes of expressions, lists, line programs or call frame instructions.
    pub fn operations(&self, language: Language) -> &Operations {
        &self.0.operations[&language]
    }

    /// What proposals have added to the known codes.
    pub fn declared(&self) -> &Declared {
        &self.0.declared
    }

    /// The encodings that proposals have added, for the decoding layer.
    pub fn extensions(&self) -> &Arc<Extensions> {
        &self.0.extensions
    }

    /// Whether the code of [`DW_AT_str_offsets`] has the meaning that the draft of DWARF 6 gives it. A
    /// proposal may give the code to another attribute.
    pub fn has_draft_str_offsets(&self) -> bool {
        let name = self.names(Set::Attribute).name(DW_AT_str_offsets.0);
        name.is_none_or(|name| name == "str_offsets")
    }

    /// The form that a proposal declares with this code.
    pub fn declared_form(&self, form: gimli::DwForm) -> Option<&Arc<Form>> {
        self.0.extensions.forms.get(&form.0)
    }

    /// The standard form whose meaning this form has. That is the form itself, unless it is declared.
    pub fn standard_form(&self, form: gimli::DwForm) -> gimli::DwForm {
        self.declared_form(form)
            .map_or(form, |declared| declared.standard_form())
    }

    /// The classes that a form can encode in this DWARF version, whether or not it is declared.
    pub fn classes_of_form(&self, form: gimli::DwForm, version: u16) -> Classes {
        match self.declared_form(form) {
            Some(declared) => declared.classes(version),
            None => Classes::of_form(form, version),
        }
    }
}

/// Why a proposal file cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("the proposal has {} {}", mistakes.len(), if mistakes.len() == 1 { "mistake" } else { "mistakes" })]
pub struct InvalidProposal {
    mistakes: Vec<Mistake>,
}

impl InvalidProposal {
    /// All of the mistakes, in the order of the text.
    pub fn mistakes(&self) -> &[Mistake] {
        &self.mistakes
    }

    /// The mistakes, for a caller that reports them with its own.
    pub fn into_mistakes(self) -> Vec<Mistake> {
        self.mistakes
    }
}

/// The JSON Schema of a proposal file.
pub fn proposal_schema() -> String {
    opdwarf_yaml::json_schema::<proposal::Proposal>()
}
