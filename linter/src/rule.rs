//! What every rule declares.

use std::fmt;
use std::sync::LazyLock;

use opdwarf_tracers::Tracer;

use crate::context::Context;
use crate::file_context::FileContext;
use crate::report::{FileReport, Report};
use crate::rules::tracers;

/// How bad a finding is. The order is from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Waste, or lost detail.
    Note,
    /// Legal or arguable, but misleads a consumer.
    Warning,
    /// Breaks the standard or the extension.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// When a rule's function is called.
#[derive(Debug)]
pub(crate) enum Check {
    /// For each unit that opens.
    Unit(for<'a> fn(&Context<'_, 'a>, &mut Report<'_, 'a>)),
    /// The same for a note that has a worse case, and so runs where notes are left out.
    Graded(for<'a> fn(&Context<'_, 'a>, &mut Report<'_, 'a>)),
    /// Once for the file and once for each split file, after their units.
    File(for<'a> fn(&FileContext<'_, 'a>, &mut FileReport<'_, 'a>)),
    /// At the same time, by the walk of the rule's group, which calls the rule's own functions.
    GroupWalk,
}

/// Reports one rule's share of what a group's walk finds. The walk is a `FileAnalysis`, so it runs once.
pub(crate) type GroupWalk =
    for<'a> fn(&'static Rule, &FileContext<'_, 'a>, &mut FileReport<'_, 'a>);

/// The rules about one part of DWARF.
#[derive(Debug)]
pub struct Group {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    /// For a group whose rules are checked together, because one's findings hide another's.
    pub(crate) walk: Option<GroupWalk>,
    pub(crate) rules: &'static [&'static Rule],
}

impl Group {
    /// Every group, in the order of the manual.
    pub fn all() -> &'static [&'static Group] {
        crate::rules::GROUPS
    }

    /// Its name, such as `lines`. No rule has the same.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What its rules check, in a few words.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Its rules, sorted by name.
    pub fn rules(&self) -> &'static [&'static Rule] {
        self.rules
    }
}

/// One kind of fault.
#[derive(Debug)]
pub struct Rule {
    pub(crate) name: &'static str,
    pub(crate) severity: Severity,
    pub(crate) summary: &'static str,
    pub(crate) why: &'static str,
    pub(crate) details: &'static str,
    pub(crate) reference: &'static str,
    /// Empty where the engine reports it, or an analysis that several rules share.
    pub(crate) checks: &'static [Check],
}

impl Rule {
    /// Every rule, sorted by name.
    pub fn all() -> &'static [&'static Rule] {
        static ALL: LazyLock<Vec<&Rule>> = LazyLock::new(|| {
            let mut all: Vec<&Rule> = Group::all()
                .iter()
                .flat_map(|group| group.rules)
                .copied()
                .collect();
            all.sort_by_key(|rule| rule.name);
            all
        });
        &ALL
    }

    /// The rule of this name.
    pub fn named(name: &str) -> Option<&'static Rule> {
        Self::all().iter().copied().find(|rule| rule.name == name)
    }

    /// Its name, such as `inlined-into-itself`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The group that it belongs to.
    pub fn group(&self) -> &'static Group {
        let has_it = |group: &&&Group| group.rules.iter().any(|rule| std::ptr::eq(*rule, self));
        Group::all()
            .iter()
            .find(has_it)
            .expect("rules are reached only through their groups")
    }

    /// The severity of its findings, unless its explanation names a worse case.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// The tracers for which [`Options::tracers`](crate::Options::tracers) turns it on.
    pub fn tracers(&self) -> &'static [Tracer] {
        tracers::audience(self)
    }

    /// Whether it runs only for its tracers, with every rule, or where a level names it.
    pub fn is_optional(&self) -> bool {
        tracers::OPTIONAL.iter().any(|it| std::ptr::eq(it.0, self))
    }

    /// Whether it finds a value that a tracer gets wrong with no warning, which is the worst case.
    pub fn finds_wrong_values(&self) -> bool {
        tracers::WRONG_VALUES
            .iter()
            .any(|it| std::ptr::eq(*it, self))
    }

    /// What it finds, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// Why that hurts, in one sentence.
    pub fn why(&self) -> &'static str {
        self.why
    }

    /// All that there is to say about it, in paragraphs that are not wrapped.
    pub fn explanation(&self) -> String {
        let Self {
            summary,
            why,
            details,
            reference,
            ..
        } = self;
        let flags: Vec<_> = (self.tracers().iter())
            .map(|it| format!("`--for {}`", it.name()))
            .collect();
        let switch = match (flags.join(" or "), self.is_optional()) {
            (flags, _) if flags.is_empty() => flags,
            (flags, true) => format!("It runs only with {flags}, with `--all`, or by name. "),
            (flags, false) => format!("Its notes are also shown with {flags}. "),
        };
        format!("{summary} {why}\n\n{details}\n\n{switch}See {reference}.")
    }
}
