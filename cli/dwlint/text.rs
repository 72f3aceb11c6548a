//! Findings as a compiler would print them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use opdwarf_gate::binary_location;
use opdwarf_gate::function_names::shorten;
use opdwarf_linter::{ExcerptLine, Finding, Linter, Severity};
use opdwarf_text::{Escaped, clip};

use crate::style::{self, WIDTH, wrap};

/// How many functions are named for the findings that are not shown in full.
const MAX_NAMED: usize = 40;
/// Blank space as wide as a printed offset.
const GUTTER: &str = "          ";

/// The rules that GCC's partial inlining sets off, from the most harm to the least. They fire
/// thousands of times on a kernel, so they come after the other rules of their severity.
const PARTIAL_INLINING: [&str; 3] = [
    "param-missing-location",
    "param-in-lexical-block",
    "inlined-into-itself",
];

/// Orders findings by rule, the worst first. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    finds_wrong_values: Reverse<bool>,
    severity: Reverse<Severity>,
    /// The rule's place in `PARTIAL_INLINING`.
    partial_inlining: Option<usize>,
    pub rule: &'static str,
}

impl Rank {
    pub fn severity(self) -> Severity {
        self.severity.0
    }

    pub fn is_about_partial_inlining(self) -> bool {
        self.partial_inlining.is_some()
    }
}

/// The key by which a finding is grouped and sorted.
pub fn rank(finding: &Finding) -> Rank {
    let rule = finding.rule.name();
    Rank {
        finds_wrong_values: Reverse(finding.rule.finds_wrong_values()),
        severity: Reverse(finding.severity),
        partial_inlining: PARTIAL_INLINING.iter().position(|&name| name == rule),
        rule,
    }
}

/// The findings of each rank, in the order found.
pub fn ranked(findings: &[Finding]) -> Vec<Vec<&Finding>> {
    let mut groups = BTreeMap::<Rank, Vec<&Finding>>::new();
    for finding in findings {
        groups.entry(rank(finding)).or_default().push(finding);
    }
    groups.into_values().collect()
}

/// Shows `limit` findings of each rule in full.
pub fn write(
    out: &mut impl Write,
    file: &str,
    linter: &Linter<'_>,
    findings: &[Finding],
    limit: usize,
) -> io::Result<()> {
    for group in ranked(findings) {
        let (shown, rest) = group.split_at(limit.min(group.len()));
        let why = why(group[0]);
        for finding in shown {
            let excerpt = excerpt(finding, &linter.excerpt(finding), usize::MAX);
            writeln!(out, "{}{excerpt}{why}", head(file, finding, usize::MAX))?;
        }
        if !rest.is_empty() {
            write_rest(out, rest)?;
        }
    }
    Ok(())
}

/// A rule's heading, such as `warning[some-rule]`.
pub fn title(rank: Rank) -> String {
    let (severity, rule) = (rank.severity(), rank.rule);
    let mark = style::of(severity);
    format!("{mark}{severity}[{rule}]{mark:#}")
}

/// The lines with the message and the place, in which no name or message is longer than `width`.
pub fn head(file: &str, finding: &Finding, width: usize) -> String {
    let (bold, frame) = (style::bold(), style::frame());
    format!(
        "{}{bold}: {}{bold:#}\n{frame}{}-->{frame:#} {}\n",
        title(rank(finding)),
        Escaped(shorten(&finding.message, width)),
        &GUTTER[1..],
        Escaped(place(file, finding, width))
    )
}

pub fn excerpt<'e>(
    finding: &Finding,
    lines: impl IntoIterator<Item = &'e ExcerptLine>,
    width: usize,
) -> String {
    let (mark, frame) = (style::of(finding.severity), style::frame());
    let mut shown = String::new();
    for line in lines {
        let offset = line
            .offset
            .map_or(GUTTER.to_owned(), |offset| format!("{offset:#010x}"));
        let text = Escaped(&line.text).to_string();
        // Names are quoted. The brackets of other lines hold operands.
        let text = if text.contains('"') {
            shorten(&text, width)
        } else {
            clip(text, width)
        };
        shown += &format!("{frame}{offset} |{frame:#} {text}\n");
        if let Some(label) = &line.label {
            let indent = &text[..text.len() - text.trim_start().len()];
            let carets = "^".repeat(text.trim_start().chars().count().min(WIDTH));
            shown += &format!(
                "{frame}{GUTTER} |{frame:#} {indent}{mark}{carets} {}{mark:#}\n",
                Escaped(label)
            );
        }
    }
    shown
}

pub fn why(finding: &Finding) -> String {
    wrap(finding.rule.why(), &format!("{GUTTER} = ")) + "\n"
}

/// `a.c:3:1, function f`, or as much of it as is known.
fn in_source(finding: &Finding, width: usize) -> Option<String> {
    let source = finding.source.as_ref().map(|source| match source.column {
        0 => format!("{}:{}", source.file, source.line),
        column => format!("{}:{}:{column}", source.file, source.line),
    });
    let function =
        (finding.function.as_ref()).map(|name| format!("function {}", shorten(name, width)));
    let known: Vec<String> = source.into_iter().chain(function).collect();
    (!known.is_empty()).then(|| known.join(", "))
}

/// `a.c:3:1, function f (a.out, .debug_info+0x2b)`
fn place(file: &str, finding: &Finding, width: usize) -> String {
    let in_file = format!("{file}, {}", binary_location(finding));
    let unit = || finding.unit.as_ref().map(|name| format!("unit {name}"));
    match in_source(finding, width).or_else(unit) {
        Some(in_source) => format!("{in_source} ({in_file})"),
        None => in_file,
    }
}

fn write_rest(out: &mut impl Write, rest: &[&Finding]) -> io::Result<()> {
    let mut seen = HashSet::new();
    let functions = rest
        .iter()
        .filter_map(|finding| finding.function.as_deref());
    let mut names: Vec<&str> = functions
        .filter(|name| seen.insert(*name))
        .take(MAX_NAMED + 1)
        .collect();
    if let Some(extra) = names.get_mut(MAX_NAMED) {
        *extra = "and others";
    }
    writeln!(
        out,
        "{}: {} more, which --limit 0 or --function NAME shows",
        title(rank(rest[0])),
        rest.len()
    )?;
    if !names.is_empty() {
        let names = format!("in {}", Escaped(names.join(", ")));
        writeln!(out, "{}", wrap(&names, &format!("{GUTTER} = ")))?;
    }
    writeln!(out)
}
