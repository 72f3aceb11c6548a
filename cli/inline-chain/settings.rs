//! The flags that every job obeys.

use std::io;
use std::path::PathBuf;

use opdwarf::terminal::Status;
use opdwarf_reader::{DebugFile, Error, ErrorKind, Input, OpenOptions};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// For people
    Text,
    /// One object a line for each slot or view
    Json,
}

#[derive(Clone)]
pub struct Settings {
    /// The file with the DWARF, or the program that leads to it.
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

    /// Gives `job` the file, or else each member of the archive that has DWARF, with the member's name.
    /// The result is whether any could be opened.
    pub fn each_member(
        &self,
        status: &mut Status,
        mut job: impl FnMut(&DebugFile, Option<&str>, &mut Status) -> io::Result<()>,
    ) -> io::Result<bool> {
        let members = if self.path.is_file() {
            Input::find(&self.path)
        } else {
            Vec::new()
        };
        if members.iter().all(Input::is_named) {
            let file = self.open(status);
            return file.map_or(Ok(false), |file| job(&file, None, status).map(|()| true));
        }
        let mut has_dwarf = false;
        for member in &members {
            match member.open(&self.options) {
                Ok(file) => {
                    has_dwarf = true;
                    job(&file, Some(member.name()), status)?;
                }
                Err(error) if matches!(error.kind(), ErrorKind::NoDwarf | ErrorKind::NotElf) => {}
                Err(error) => status.fail(format_args!("{}: {error}", member.name())),
            }
        }
        if !has_dwarf {
            status.fail(format_args!(
                "{}: no member has DWARF that can be read",
                self.path.display()
            ));
        }
        Ok(has_dwarf)
    }

    fn report(&self, opened: Result<DebugFile, Error>, status: &mut Status) -> Option<DebugFile> {
        opened
            .inspect_err(|error| status.fail(format_args!("{}: {error}", self.path.display())))
            .ok()
    }
}
