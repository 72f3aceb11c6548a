//! Reads the configuration, baseline and proposals, and applies the flags over them. All of this is
//! done before any file is checked, so that a mistake shows at once.

use std::error::Error;

use opdwarf::{companions, output, yaml_files};
use opdwarf_gate::{Baseline, Config, Settings};

use crate::args::Args;

/// The settings of a job that uses no baseline and no proposal.
pub fn read(args: &Args) -> Result<Settings, Box<dyn Error>> {
    with_flags(read_config(args)?, args)
}

/// The settings, and the baseline to subtract or, for `--write-baseline`, the empty one to fill.
pub fn read_with_baseline(args: &Args) -> Result<(Settings, Option<Baseline>), Box<dyn Error>> {
    let mut config = read_config(args)?;
    let configured = if args.no_baseline {
        None
    } else {
        config.baseline.take()
    };
    let mut settings = with_flags(config, args)?;
    let baseline = if let Some(path) = &args.write_baseline {
        output::check(path, &settings.config_path, "configuration")?;
        for proposal in &args.proposal {
            output::check(path, proposal, "proposal")?;
        }
        if path.is_file() && !output::is_stream(path) {
            Baseline::check_replaceable(path)?;
        }
        Some(Baseline::default())
    } else if let Some(path) = args.baseline.as_ref().or(configured.as_ref()) {
        Some(Baseline::read(path)?)
    } else {
        None
    };
    // Without a proposal, the tables of names are never built.
    if !args.proposal.is_empty() {
        settings.vocabulary = Some(yaml_files::vocabulary(&args.proposal)?);
    }
    Ok((settings, baseline))
}

fn read_config(args: &Args) -> Result<Config, opdwarf_gate::Error> {
    let found = || (!args.no_config).then(Config::find).flatten();
    let path = args.config.clone().or_else(found);
    path.map_or_else(|| Ok(Config::default()), |path| Config::read(&path))
}

fn with_flags(config: Config, args: &Args) -> Result<Settings, Box<dyn Error>> {
    // Only the flags' directories must exist: a configuration is shared between machines.
    if let Some(path) = args.debug_dir.iter().find(|path| !path.is_dir()) {
        return Err(format!("--debug-dir {}: no such directory", path.display()).into());
    }
    let mut settings = Settings::new(config)?;
    companions::add_places(&mut settings.open, &args.debug_dir, !args.no_debuginfod);
    settings.open.machine =
        yaml_files::machine(args.machine.as_deref(), args.write_baseline.as_deref())?
            .map(Into::into);
    settings.code.clone_from(&args.code);
    settings.options.all |= args.all;
    settings.options.tracers.extend(&args.tracers);
    for &(selector, level) in &args.levels {
        settings.options.set_level(selector, level);
    }
    Ok(settings)
}
