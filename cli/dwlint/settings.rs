//! What the flags and the files that they name ask for. All is read before any file is checked.

use opdwarf_linter::{DebugFile, Linter, Options, Vocabulary};
use opdwarf_reader::OpenOptions;

use crate::args::Args;
use crate::baseline::{self, Baseline};
use crate::config::Config;
use crate::suppression::Suppressions;
use crate::{output, yaml_files};

pub struct Settings {
    pub config: Config,
    pub options: Options,
    pub open: OpenOptions,
    pub suppressions: Suppressions,
    vocabulary: Option<Vocabulary>,
}

impl Settings {
    /// With the baseline to compare with, or the empty one to fill.
    pub fn read(args: &Args) -> Result<(Self, Option<Baseline>), String> {
        let mut config = read_config(args)?;

        let mut options = Options::default();
        options.all = args.all || config.all;
        options.tracers = config.tracers().chain(args.tracers.clone()).collect();
        for (selector, level) in config.levels().chain(args.levels.iter().copied()) {
            options.set_level(selector, level);
        }

        let open = open_options(args, &config)?;

        let configured = config.baseline.as_ref().filter(|_| !args.no_baseline);
        let baseline = match (&args.write_baseline, args.baseline.as_ref().or(configured)) {
            (Some(path), _) => {
                output::check(path, &config.path, "configuration")?;
                for proposal in &args.proposal {
                    output::check(path, proposal, "proposal")?;
                }
                baseline::check_replaceable(path)?;
                Some(Baseline::default())
            }
            (None, Some(path)) => Some(Baseline::read(path)?),
            (None, None) => None,
        };

        // Without a proposal, the tables of names are never built.
        let vocabulary =
            (!args.proposal.is_empty()).then(|| yaml_files::vocabulary(&args.proposal));
        let tables = config.suppress.drain(..).map(toml::Spanned::into_inner);
        let suppressions = Suppressions::new(tables.collect())
            .map_err(|error| format!("{}: {error}", config.path.display()))?;
        let settings = Self {
            suppressions,
            config,
            options,
            open,
            vocabulary: vocabulary.transpose()?,
        };
        Ok((settings, baseline))
    }

    pub fn linter<'a>(&self, file: &'a DebugFile) -> Linter<'a> {
        match &self.vocabulary {
            Some(vocabulary) => Linter::new(file).with_vocabulary(vocabulary),
            None => Linter::new(file),
        }
    }
}

pub fn read_config(args: &Args) -> Result<Config, String> {
    let found = || (!args.no_config).then(Config::find).flatten();
    let path = args.config.clone().or_else(found);
    path.map_or_else(|| Ok(Config::default()), |path| Config::read(&path))
}

pub fn open_options(args: &Args, config: &Config) -> Result<OpenOptions, String> {
    // Those of the configuration need not exist on every machine.
    if let Some(path) = args.debug_dir.iter().find(|path| !path.is_dir()) {
        return Err(format!("--debug-dir {}: no such directory", path.display()));
    }
    let mut open = OpenOptions::default();
    let directories = args.debug_dir.iter().chain(&config.debug_dirs).cloned();
    open.debug_directories.splice(..0, directories);
    Ok(open)
}
