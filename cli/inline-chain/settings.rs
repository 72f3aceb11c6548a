//! The flags that every job obeys.

use std::path::PathBuf;

use opdwarf::terminal::Status;
use opdwarf_reader::{DebugFile, Error, OpenOptions};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object a line for each slot or view
    Json,
}

pub struct Settings {
    /// The ELF file.
    pub path: PathBuf,
    pub options: OpenOptions,
    pub format: Format,
    pub no_inlines: bool,
}

impl Settings {
    /// Opens the file, or reports why it cannot be opened.
    pub fn open(&self, status: &mut Status) -> Option<DebugFile> {
        self.report(DebugFile::open_with(&self.path, &self.options), status)
    }

    /// Like [`Self::open`], but a file without DWARF opens too if its symbols name code.
    pub fn open_or_symbols(&self, status: &mut Status) -> Option<DebugFile> {
        self.report(
            DebugFile::open_or_symbols(&self.path, &self.options),
            status,
        )
    }

    fn report(&self, opened: Result<DebugFile, Error>, status: &mut Status) -> Option<DebugFile> {
        opened
            .inspect_err(|error| status.fail(format_args!("{}: {error}", self.path.display())))
            .ok()
    }
}
