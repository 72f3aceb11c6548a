//! Checks files with a project's levels, suppressions and debug directories.

use std::path::PathBuf;

use opdwarf_linter::{DebugFile, Finding, Linter, Options, Severity, UnreadCode, Vocabulary};
use opdwarf_reader::{Input, OpenOptions};

use crate::config::Config;
use crate::stored::Error;
use crate::suppression::Suppressions;

/// How every file of a run is opened and checked. A caller may override what the configuration says.
pub struct Settings {
    /// The path of the configuration, or an empty path if there is none.
    pub config_path: PathBuf,
    /// The rules that are on, and their levels.
    pub options: Options,
    /// Where separate debug files are looked for.
    pub open: OpenOptions,
    /// The stripped file that has the code, where the one input is a separate debug file.
    pub code: Option<PathBuf>,
    /// The proposals whose codes are named and checked.
    pub vocabulary: Option<Vocabulary>,
    suppressions: Suppressions,
}

/// The result of checking one file.
pub struct CheckedFile {
    /// The file, which stays open so that the findings' DIEs can be shown.
    pub file: DebugFile,
    /// The findings that no suppression matches.
    pub findings: Vec<Finding>,
    /// The parts of the file that could not be checked, each with its cause.
    pub gaps: Vec<String>,
    /// The number of findings that were suppressed.
    pub suppressed: usize,
    /// Whether the input is a separate debug file, to which its stripped file was joined for the code.
    pub has_joined_code: bool,
    /// Why the DWARF was not compared with the instructions, though rules for that are on.
    pub unread_code: Option<UnreadCode>,
}

impl Settings {
    /// The settings that a configuration states.
    pub fn new(config: Config) -> Result<Self, Error> {
        let mut options = Options::default();
        options.all = config.all;
        options.tracers = config.tracers().collect();
        for (selector, level) in config.levels() {
            options.set_level(selector, level);
        }
        let mut open = OpenOptions::default();
        open.debug_directories.splice(..0, config.debug_dirs);
        let tables = config.suppress.into_iter().map(toml::Spanned::into_inner);
        let suppressions = Suppressions::new(tables.collect())
            .map_err(|error| Error(format!("{}: {error}", config.path.display())))?;
        Ok(Self {
            config_path: config.path,
            options,
            open,
            code: None,
            vocabulary: None,
            suppressions,
        })
    }

    /// A linter for the file that knows the proposals' codes.
    pub fn linter<'a>(&self, file: &'a DebugFile) -> Linter<'a> {
        match &self.vocabulary {
            Some(vocabulary) => Linter::new(file).with_vocabulary(vocabulary),
            None => Linter::new(file),
        }
    }

    /// Opens and checks a file. The suppressions' `file` patterns are matched against `name`.
    /// `options` is [`Self::options`], or a copy of it that reports progress.
    pub fn check(
        &self,
        input: &Input,
        name: &str,
        options: &Options,
    ) -> Result<CheckedFile, opdwarf_reader::Error> {
        self.check_opened(input.open(&self.open)?, name, options)
    }

    /// Like [`Self::check`], but a file without DWARF has its call frame information checked.
    /// [`DebugFile::missing_dwarf`] tells such a file, which must still be recorded as not read.
    pub fn check_with_frames(
        &self,
        input: &Input,
        options: &Options,
    ) -> Result<CheckedFile, opdwarf_reader::Error> {
        let mut checked =
            self.check_opened(input.open_or_frames(&self.open)?, input.name(), options)?;
        // A tree may hold other people's binaries, which cannot be rebuilt and must not fail its gate.
        if checked.file.missing_dwarf().is_some() && !input.is_named() {
            for finding in &mut checked.findings {
                finding.severity = finding.severity.min(Severity::Warning);
            }
        }
        Ok(checked)
    }

    fn check_opened(
        &self,
        mut file: DebugFile,
        name: &str,
        options: &Options,
    ) -> Result<CheckedFile, opdwarf_reader::Error> {
        let mut has_joined_code = self.code.is_some();
        if let Some(path) = &self.code {
            let subject = format!("its code, {}", path.display());
            file = file.with_code(path).map_err(|error| error.about(subject))?;
        } else if options.reads_code() {
            has_joined_code = file.find_code();
        }
        let mut checked = self.linter(&file).check_with_gaps(options);
        if file.missing_dwarf().is_some() {
            (checked.findings)
                .retain(|finding| matches!(finding.rule.group().name(), "frames" | "code"));
        }
        Ok(CheckedFile {
            has_joined_code,
            unread_code: options
                .reads_code()
                .then(|| UnreadCode::of(&file))
                .flatten(),
            file,
            suppressed: self.suppressions.apply(name, &mut checked.findings),
            findings: checked.findings,
            gaps: checked.gaps,
        })
    }
}
