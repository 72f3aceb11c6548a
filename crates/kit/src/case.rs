//! One test file: its model, and what a reader must say of it.

use opdwarf_dwarf::container::DebugFile;
use opdwarf_producer::Options;
use schemars::JsonSchema;
use serde::Serialize;

use crate::comments::{self, Row};
use crate::error::Error;
use crate::query::{Expect, Query};

/// What the target of a model starts with if any machine would do. The others are about their machine's
/// byte order, address size or conventions.
const ANY_MACHINE: &str = "machine: x86-64";

/// What a case is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// `op_index` in the line table, which is standard DWARF.
    Lines,
    /// Masks in each form that the proposal allows.
    Masks,
    /// Files that break a rule of the proposal.
    Faults,
}

impl Group {
    /// The name that selects the group's cases.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Masks => "masks",
            Self::Faults => "faults",
        }
    }
}

/// A case as it is embedded.
pub(crate) struct Source {
    pub name: &'static str,
    pub group: Group,
    pub model: &'static str,
    pub dwo_model: Option<&'static str>,
}

/// A test file, and what a reader must say of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Case {
    /// The name that selects it.
    pub name: &'static str,
    /// What it is about.
    pub group: Group,
    /// What it is for, as sentences for people.
    pub summary: String,
    /// The name of its ELF file.
    pub file: String,
    /// The one rule of dwlint that finds something in the file, if any does.
    pub dwlint_rule: Option<&'static str>,
    /// What a reader is asked, in order.
    pub queries: Vec<Query>,
    /// The rows of its line table, in the order encoded. Empty outside the group `lines`.
    pub rows: Vec<Row>,
    #[serde(skip)]
    pub(crate) model: String,
    #[serde(skip)]
    pub(crate) dwo_model: Option<String>,
}

/// The contents of a case's files.
#[non_exhaustive]
pub struct Built {
    /// The executable.
    pub elf: Vec<u8>,
    /// Its split unit, which it names as `NAME.dwo`.
    pub dwo: Option<Vec<u8>>,
}

impl Case {
    pub(crate) fn read(source: &Source) -> Result<Self, Error> {
        let &Source {
            name,
            group,
            model,
            dwo_model,
        } = source;
        let bad_case = |cause| Error::BadCase { case: name, cause };
        let expect = match group {
            Group::Lines | Group::Masks => Expect::Exact,
            Group::Faults => Expect::Tolerant,
        };
        let rows = comments::rows(model).map_err(bad_case)?;
        let mut queries = comments::queries(model, expect).map_err(bad_case)?;
        queries.extend(comments::queries_of_rows(&rows, expect));
        Ok(Self {
            name,
            group,
            summary: comments::summary(model),
            file: format!("{name}.elf"),
            dwlint_rule: comments::dwlint_rule(model),
            queries,
            rows,
            model: model.to_owned(),
            dwo_model: dwo_model.map(str::to_owned),
        })
    }

    /// Makes the case one for another machine, for a reader that opens only its own machine's files.
    /// `machine` is a name that a model can use, or an `e_machine` number. A case that is about one
    /// machine's byte order, address size or conventions keeps that machine.
    pub fn retarget(&mut self, machine: &str) -> Result<(), Error> {
        let is_in_a_name = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        if machine.is_empty() || !machine.bytes().all(is_in_a_name) {
            return Err(Error::BadMachine(machine.to_owned()));
        }
        for model in std::iter::once(&mut self.model).chain(&mut self.dwo_model) {
            *model = model.replace(ANY_MACHINE, &format!("machine: {machine}"));
        }
        if !self.rows_are_code_addresses()? {
            return Err(Error::OddAddresses(self.name));
        }
        Ok(())
    }

    /// False where a row is at an odd address, and the machine's low bit selects an instruction set.
    fn rows_are_code_addresses(&self) -> Result<bool, Error> {
        let Some(odd) = self.rows.iter().find(|row| row.address % 2 == 1) else {
            return Ok(true);
        };
        let file = DebugFile::from_bytes(self.build()?.elf).map_err(|error| Error::BadCase {
            case: self.name,
            cause: error.to_string(),
        })?;
        Ok(file.layout().without_mode_bit(odd.address) == odd.address)
    }

    /// Builds the case's models.
    pub fn build(&self) -> Result<Built, Error> {
        let build =
            |model: &str| match opdwarf_producer::build(model.as_bytes(), &Options::default()) {
                Ok(elf) => Ok(elf.bytes),
                Err(invalid) => Err(Error::BadCase {
                    case: self.name,
                    cause: (invalid.mistakes().first())
                        .map_or(invalid.to_string(), ToString::to_string),
                }),
            };
        Ok(Built {
            elf: build(&self.model)?,
            dwo: self.dwo_model.as_deref().map(build).transpose()?,
        })
    }
}
