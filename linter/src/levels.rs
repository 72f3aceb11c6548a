//! Levels, which turn findings off or change their severity, and the selectors that choose the
//! findings.

use std::str::FromStr;

use crate::rule::{Group, Rule, Severity};

/// What to do with some findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// Leave them out.
    Allow,
    /// Report them as warnings.
    Warn,
    /// Report them as errors.
    Deny,
}

/// The findings that a level is for. It is parsed from `all`, `warnings`, `notes`, or the name of a
/// group or rule.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Selector {
    /// The findings of every rule. This selector can allow notes, but does not raise them.
    All,
    /// The findings that are warnings after the earlier levels, unless their rule or group is allowed.
    Warnings,
    /// The findings that are notes after the earlier levels, unless their rule or group is allowed.
    /// Raising them turns them on.
    Notes,
    /// The findings of a group's rules. This selector can allow notes, but does not raise them.
    Group(&'static Group),
    /// The findings of one rule. Raising its notes turns them on.
    Rule(&'static Rule),
}

/// The error for a name that is not a [`Selector`]. Its message suggests the most similar valid name.
#[derive(Clone, Debug, thiserror::Error)]
#[error("no rule or group is named `{name}`; the nearest is `{nearest}`")]
pub struct UnknownName {
    name: String,
    nearest: &'static str,
}

impl Selector {
    /// Every selector, the widest first.
    pub fn all() -> impl Iterator<Item = Self> {
        let groups = Group::all().iter().map(|group| Self::Group(group));
        let rules = Rule::all().iter().map(|rule| Self::Rule(rule));
        let wide = [Self::All, Self::Warnings, Self::Notes];
        wide.into_iter().chain(groups).chain(rules)
    }

    /// The name that it is parsed from.
    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::Warnings => "warnings",
            Self::Notes => "notes",
            Self::Group(group) => group.name,
            Self::Rule(rule) => rule.name,
        }
    }

    /// Whether the selector applies to a finding of this rule and severity.
    pub fn matches(self, rule: &Rule, severity: Severity) -> bool {
        match self {
            Self::All => true,
            Self::Warnings => severity == Severity::Warning,
            Self::Notes => severity == Severity::Note,
            Self::Group(group) => group.rules.iter().any(|member| std::ptr::eq(*member, rule)),
            Self::Rule(named) => std::ptr::eq(named, rule),
        }
    }
}

impl FromStr for Selector {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Self, UnknownName> {
        Self::all()
            .find(|selector| selector.name() == name)
            .ok_or_else(|| {
                let lower = name.to_lowercase();
                let likeness = |known: &str| strsim::jaro_winkler(&lower, known);
                let names = Self::all().map(Self::name);
                let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
                UnknownName {
                    name: name.to_owned(),
                    nearest: nearest.unwrap_or("all"),
                }
            })
    }
}

/// The severity of a finding after these levels are applied in order. None if it is not reported.
pub(crate) fn apply(
    levels: &[(Selector, Level)],
    rule: &Rule,
    mut severity: Severity,
    shows_notes: bool,
) -> Option<Severity> {
    let mut allowed_by = None;
    for &(selector, level) in levels {
        // `--deny warnings` must not bring back the rules that a configuration allows.
        let stays_allowed = matches!(allowed_by, Some(Selector::Group(_) | Selector::Rule(_)))
            && (level == Level::Allow || matches!(selector, Selector::Warnings | Selector::Notes));
        if stays_allowed || !selector.matches(rule, severity) {
            continue;
        }
        // Notes report only waste, so denying a group must not make them fail a build.
        let stays_note =
            severity == Severity::Note && matches!(selector, Selector::All | Selector::Group(_));
        allowed_by = (level == Level::Allow).then_some(selector);
        severity = match level {
            Level::Warn if !stays_note => Severity::Warning,
            Level::Deny if !stays_note => Severity::Error,
            _ => severity,
        };
    }
    (allowed_by.is_none() && (shows_notes || severity != Severity::Note)).then_some(severity)
}
