//! Counts a run's findings, and prints the summary on standard error.

use std::collections::BTreeMap;

use opdwarf::terminal::complain;
use opdwarf_gate::Omissions;
use opdwarf_linter::{Finding, Severity, UnreadCode};
use opdwarf_text::counted;

use crate::text::{Rank, rank};

/// How many files with errors are named, among those found in directories and archives.
const MAX_FAILING: usize = 20;

#[derive(Default)]
pub struct Totals {
    /// For each rule, the number of findings and the number of files that have any.
    by_rule: BTreeMap<Rank, (usize, usize)>,
    pub checked: usize,
    /// The number of files without DWARF whose call frame information was checked.
    pub checked_for_frames: usize,
    /// For each cause, the number of files whose DWARF was not compared with their instructions.
    unread_code: BTreeMap<UnreadCode, usize>,
    with_findings: usize,
    found_failing: usize,
    pub suppressed: usize,
    /// The number of findings that the baseline accepts.
    pub accepted: usize,
    /// The number of findings outside the function that `--function` names.
    pub in_other_functions: usize,
}

impl Totals {
    /// Counts one file's findings.
    pub fn add(&mut self, findings: &[Finding]) {
        let mut counts = BTreeMap::<Rank, usize>::new();
        for finding in findings {
            *counts.entry(rank(finding)).or_default() += 1;
        }
        for (rank, count) in counts {
            let (findings, files) = self.by_rule.entry(rank).or_default();
            (*findings, *files) = (*findings + count, *files + 1);
        }
        self.with_findings += usize::from(!findings.is_empty());
    }

    pub fn add_unread_code(&mut self, cause: Option<UnreadCode>) {
        if let Some(cause) = cause {
            *self.unread_code.entry(cause).or_default() += 1;
        }
    }

    /// Counts a file with errors that was found in a directory or an archive, and returns whether
    /// its name is printed.
    pub fn names_failing_file(&mut self) -> bool {
        self.found_failing += 1;
        self.found_failing <= MAX_FAILING
    }

    pub fn print_unnamed_count(&self) {
        if let Some(more @ 1..) = self.found_failing.checked_sub(MAX_FAILING) {
            let files = counted(more, "more file");
            complain(format_args!("errors in {files}, which --limit 1 names"));
        }
    }

    /// `only` is the file's name if the run had just one.
    pub fn print_summary(&self, only: Option<&str>, function: Option<&str>, omissions: &Omissions) {
        for (cause, &count) in &self.unread_code {
            let files = only.map_or_else(|| counted(count, "file"), str::to_owned);
            let advice = match cause {
                UnreadCode::Missing => "; check the stripped file instead, or name it with --code",
                _ => "",
            };
            complain(format_args!(
                "{files}: not compared with the code, since {cause}{advice}"
            ));
        }
        let counts = self.by_rule.iter();
        let mut counts = by_severity(counts.map(|(rank, &(count, _))| (rank.severity(), count)));
        if let Some(function) = function {
            let in_other_functions = self.in_other_functions;
            counts +=
                &format!(" in a function named `{function}`, and {in_other_functions} elsewhere");
        }
        if let Some(name) = only {
            if !omissions.is_complete() {
                counts += " in what was read";
            }
            return complain(format_args!("{name}: {counts}"));
        }
        for (rank, &(count, files)) in &self.by_rule {
            let (severity, rule, files) = (rank.severity(), rank.rule, counted(files, "file"));
            complain(format_args!("{count:>8} {severity}[{rule}] in {files}"));
        }
        let mut files = format!("{} checked", counted(self.checked, "file"));
        if self.checked_for_frames > 0 {
            files += &format!(
                ", {} more for call frame information only",
                self.checked_for_frames
            );
        }
        if self.with_findings > 0 {
            files += &format!(", {} with findings", self.with_findings);
        }
        if let failed @ 1.. = omissions.failed() {
            files += &format!(", {failed} not checked");
        }
        if let incomplete @ 1.. = omissions.incomplete() {
            files += &format!(", {incomplete} incomplete");
        }
        complain(format_args!("{files}: {counts}"));
    }
}

/// Sums counts by severity, as in `1 error, 2 warnings`.
pub fn by_severity(counts: impl Iterator<Item = (Severity, usize)>) -> String {
    let mut sums = BTreeMap::<Severity, usize>::new();
    for (severity, count) in counts {
        *sums.entry(severity).or_default() += count;
    }
    let sums = sums.into_iter().rev();
    let sums: Vec<String> = sums.map(|(severity, sum)| counted(sum, severity)).collect();
    if sums.is_empty() {
        "no findings".to_owned()
    } else {
        sums.join(", ")
    }
}
