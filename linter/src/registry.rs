//! The lists of all rules and groups, and what follows from a rule's place in them.

use std::sync::LazyLock;

use opdwarf_tracers::Tracer;

use crate::check::{Check, GroupWalk};
use crate::rule::{Group, Rule};
use crate::rules::{GROUPS, tracers};

/// A rule with all that the engine needs to run it.
pub struct CheckedRule {
    pub rule: &'static Rule,
    pub checks: &'static [Check],
    pub group_walk: Option<GroupWalk>,
}

/// Every rule, sorted by name, which is also the order in which they run.
pub fn checked_rules() -> &'static [CheckedRule] {
    static ALL: LazyLock<Vec<CheckedRule>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for group in GROUPS {
            let group_walk = group.walk;
            all.extend(group.rules.iter().map(|&(rule, checks)| CheckedRule {
                rule,
                checks,
                group_walk,
            }));
        }
        all.sort_by_key(|checked| checked.rule.name);
        all
    });
    &ALL
}

impl Group {
    /// Every group, in the order of the manual.
    pub fn all() -> &'static [&'static Group] {
        static OWNED: LazyLock<Vec<Group>> = LazyLock::new(|| {
            let groups = GROUPS.iter().map(|group| Group {
                name: group.name,
                summary: group.summary,
                rules: Vec::from_iter(group.rules.iter().map(|&(rule, _)| rule)).leak(),
            });
            groups.collect()
        });
        static ALL: LazyLock<Vec<&Group>> = LazyLock::new(|| OWNED.iter().collect());
        &ALL
    }
}

impl Rule {
    /// Every rule, sorted by name.
    pub fn all() -> &'static [&'static Rule] {
        static ALL: LazyLock<Vec<&Rule>> =
            LazyLock::new(|| checked_rules().iter().map(|checked| checked.rule).collect());
        &ALL
    }

    /// The rule of this name.
    pub fn named(name: &str) -> Option<&'static Rule> {
        Self::all().iter().copied().find(|rule| rule.name == name)
    }

    /// The group that it belongs to.
    pub fn group(&self) -> &'static Group {
        let has_rule = |group: &&&Group| group.rules.iter().any(|rule| std::ptr::eq(*rule, self));
        Group::all()
            .iter()
            .find(has_rule)
            .expect("rules are reached only through their groups")
    }

    /// The tracers for which [`Options::tracers`](crate::Options::tracers) turns it on.
    pub fn tracers(&self) -> &'static [Tracer] {
        tracers::audience(self)
    }

    /// Whether it runs only for its tracers, with every rule, or where a level names it.
    pub fn is_optional(&self) -> bool {
        tracers::OPTIONAL
            .iter()
            .any(|&(rule, _)| std::ptr::eq(rule, self))
    }

    /// Whether it finds a value that a tracer gets wrong with no warning, which is the worst case.
    pub fn finds_wrong_values(&self) -> bool {
        tracers::WRONG_VALUES
            .iter()
            .any(|&rule| std::ptr::eq(rule, self))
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
            .map(|tracer| format!("`--for {}`", tracer.name()))
            .collect();
        let flags = flags.join(" or ");
        let switch = if flags.is_empty() {
            flags
        } else if self.is_optional() {
            format!("It runs only with {flags}, with `--all`, or by name. ")
        } else {
            format!("Its notes are also shown with {flags}. ")
        };
        format!("{summary} {why}\n\n{details}\n\n{switch}See {reference}.")
    }
}
