//! Finds and parses `dwlint.toml`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use opdwarf_linter::{Level, Selector, Tracer};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use toml::Spanned;

use crate::stored::{Error, StoredText, VERSION, Versioned, check_version};
use crate::suppression::Suppression;

const FILE_NAME: &str = "dwlint.toml";

/// dwlint's configuration. Relative paths start at the directory of this file.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "dwlint.toml")]
pub struct Config {
    /// The version of this format. Without it, 1.
    #[schemars(range(min = 1, max = VERSION))]
    #[allow(dead_code, reason = "it is read first, through `Versioned`")]
    version: Option<u64>,
    /// Turns on every rule, as `--all` does.
    #[serde(default)]
    pub all: bool,
    /// Turns on the rules for these tracers, as `--for` does.
    #[serde(default, rename = "for")]
    tracers: Vec<TracerName>,
    /// The file that lists accepted findings, as for `--baseline`.
    pub baseline: Option<PathBuf>,
    /// Where to look for separate debug files, after those of `--debug-dir`.
    #[serde(default)]
    pub debug_dirs: Vec<PathBuf>,
    /// By rule, group, `notes`, `warnings` or `all`. The earlier in that list beats the later.
    #[schemars(with = "BTreeMap<String, LevelName>")]
    #[serde(default)]
    levels: BTreeMap<SelectorName, LevelName>,
    /// Findings to leave out.
    #[schemars(with = "Vec<Suppression>")]
    #[serde(default)]
    pub(crate) suppress: Vec<Spanned<Suppression>>,
    /// The file that this was read from, or an empty path.
    #[serde(skip)]
    pub path: PathBuf,
}

/// A key of `[levels]`, which is checked to name a `Selector`.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct SelectorName(String);

impl TryFrom<String> for SelectorName {
    type Error = opdwarf_linter::UnknownName;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        name.parse::<Selector>().map(|_| Self(name))
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Level")]
enum LevelName {
    Allow,
    Warn,
    Deny,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Tracer")]
enum TracerName {
    Perf,
    Systemtap,
    Bpftrace,
    Btf,
}

impl Config {
    /// The JSON Schema of the file.
    pub fn schema() -> Schema {
        SchemaSettings::draft2020_12()
            .into_generator()
            .into_root_schema_for::<Self>()
    }

    /// Finds the nearest `dwlint.toml` in the working directory or above it.
    pub fn find() -> Option<PathBuf> {
        let here = std::env::current_dir().ok()?;
        let mut paths = here.ancestors().map(|directory| directory.join(FILE_NAME));
        let path = paths.find(|path| path.is_file())?;
        Some(path.strip_prefix(&here).unwrap_or(&path).to_owned())
    }

    /// Reads a configuration, and resolves its relative paths from its own directory.
    pub fn read(path: &Path) -> Result<Self, Error> {
        let stored = StoredText::read(path)?;
        let locate = |error: toml::de::Error| {
            stored.error_at(error.span().unwrap_or_default().start, error.message())
        };
        let head: Versioned<Spanned<u64>> = toml::from_str(&stored.text).map_err(locate)?;
        if let Some(version) = head.version {
            check_version(*version.get_ref())
                .map_err(|message| stored.error_at(version.span().start, message))?;
        }
        let mut config: Self = toml::from_str(&stored.text).map_err(locate)?;
        if let Some(empty) = config
            .suppress
            .iter()
            .find(|table| table.get_ref().is_empty())
        {
            let message = "this would suppress every finding; give it a `rule`, `function`, \
                `source`, `producer`, `unit`, `subject` or `file`";
            return Err(stored.error_at(empty.span().start, message));
        }
        let directory = path.parent().unwrap_or(path);
        for path in config.baseline.iter_mut().chain(&mut config.debug_dirs) {
            *path = directory.join(&*path);
        }
        config.path = path.to_owned();
        Ok(config)
    }

    /// The tracers whose rules are turned on.
    pub fn tracers(&self) -> impl Iterator<Item = Tracer> {
        self.tracers.iter().map(|name| match name {
            TracerName::Perf => Tracer::Perf,
            TracerName::Systemtap => Tracer::Systemtap,
            TracerName::Bpftrace => Tracer::Bpftrace,
            TracerName::Btf => Tracer::Btf,
        })
    }

    /// The levels in the order to apply them. The keys of a TOML table have no order, so the widest
    /// selector comes first and narrower ones override it.
    pub fn levels(&self) -> impl Iterator<Item = (Selector, Level)> {
        Selector::all().filter_map(|selector| {
            let level = match self.levels.get(&SelectorName(selector.name().to_owned()))? {
                LevelName::Allow => Level::Allow,
                LevelName::Warn => Level::Warn,
                LevelName::Deny => Level::Deny,
            };
            Some((selector, level))
        })
    }
}
