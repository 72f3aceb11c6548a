//! Findings as a compiler would print them.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use opdwarf_linter::{Finding, Linter, Rule, Severity};

use crate::terminal::Escaped;

const WIDTH: usize = 100;
/// How many functions are named for the findings that are not shown in full.
const MAX_NAMED: usize = 40;
/// As wide as an offset.
const GUTTER: &str = "          ";

/// Groups the findings by rule, the worst first, and shows `limit` of each in full.
pub fn write(
    out: &mut impl Write,
    file: &str,
    linter: &Linter<'_>,
    findings: &mut [Finding],
    limit: usize,
) -> io::Result<()> {
    let group_key = |finding: &Finding| (Reverse(finding.severity), finding.rule.name());
    findings.sort_by_key(group_key);
    for group in findings.chunk_by(|a, b| group_key(a) == group_key(b)) {
        let (shown, rest) = group.split_at(limit.min(group.len()));
        for finding in shown {
            write_finding(out, file, linter, finding)?;
        }
        if !rest.is_empty() {
            write_rest(out, rest)?;
        }
    }
    Ok(())
}

fn styled(style: Style) -> Style {
    match anstream::AutoStream::choice(&io::stdout()) {
        anstream::ColorChoice::Never => Style::new(),
        _ => style,
    }
}

fn severity_style(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Error => AnsiColor::Red,
        Severity::Warning => AnsiColor::Yellow,
        Severity::Note => AnsiColor::Cyan,
    };
    styled(colour.on_default().bold())
}

fn write_finding(
    out: &mut impl Write,
    file: &str,
    linter: &Linter<'_>,
    finding: &Finding,
) -> io::Result<()> {
    let (mark, bold) = (
        severity_style(finding.severity),
        styled(Style::new().bold()),
    );
    let frame = styled(AnsiColor::Blue.on_default().bold());
    let (severity, rule) = (finding.severity, finding.rule.name());
    writeln!(
        out,
        "{mark}{severity}[{rule}]{mark:#}{bold}: {}{bold:#}",
        Escaped(&finding.message)
    )?;
    writeln!(
        out,
        "{frame}{}-->{frame:#} {}",
        &GUTTER[1..],
        Escaped(place(file, finding))
    )?;
    for line in linter.excerpt(finding) {
        let offset = line
            .offset
            .map_or(GUTTER.to_owned(), |offset| format!("{offset:#010x}"));
        let text = Escaped(&line.text).to_string();
        writeln!(out, "{frame}{offset} |{frame:#} {text}")?;
        if let Some(label) = &line.label {
            let indent = &text[..text.len() - text.trim_start().len()];
            let carets = "^".repeat(text.trim_start().chars().count().min(WIDTH));
            writeln!(
                out,
                "{frame}{GUTTER} |{frame:#} {indent}{mark}{carets} {}{mark:#}",
                Escaped(label)
            )?;
        }
    }
    writeln!(
        out,
        "{}\n",
        wrap(finding.rule.why(), &format!("{GUTTER} = "))
    )
}

/// `a.c:3:1, function f (a.out, .debug_info+0x2b)`
fn place(file: &str, finding: &Finding) -> String {
    let source = finding.source.as_ref().map(|source| match source.column {
        0 => format!("{}:{}", source.file, source.line),
        column => format!("{}:{}:{column}", source.file, source.line),
    });
    let function = finding
        .function
        .as_ref()
        .map(|name| format!("function {name}"));
    let known: Vec<String> = source.into_iter().chain(function).collect();
    let in_file = format!("{file}, {}+{:#x}", finding.section, finding.offset);
    if known.is_empty() {
        in_file
    } else {
        format!("{} ({in_file})", known.join(", "))
    }
}

fn write_rest(out: &mut impl Write, rest: &[Finding]) -> io::Result<()> {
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
    let (mark, severity, rule) = (
        severity_style(rest[0].severity),
        rest[0].severity,
        rest[0].rule.name(),
    );
    writeln!(
        out,
        "{mark}{severity}[{rule}]{mark:#}: {} more, which --limit 0 or --function NAME shows",
        rest.len()
    )?;
    if !names.is_empty() {
        writeln!(
            out,
            "{}",
            wrap(
                &format!("in {}", Escaped(names.join(", "))),
                &format!("{GUTTER} = ")
            )
        )?;
    }
    writeln!(out)
}

fn wrap(text: &str, lead: &str) -> String {
    let indent = " ".repeat(lead.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(lead)
        .subsequent_indent(&indent)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(text, options)
}

pub fn summary(findings: &[Finding]) -> String {
    let counts = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter_map(|severity| {
            match findings
                .iter()
                .filter(|finding| finding.severity == severity)
                .count()
            {
                0 => None,
                1 => Some(format!("1 {severity}")),
                count => Some(format!("{count} {severity}s")),
            }
        });
    match findings {
        [] => "no findings".to_owned(),
        _ => counts.collect::<Vec<_>>().join(", "),
    }
}

pub fn explain(out: &mut impl Write, rule: &Rule) -> io::Result<()> {
    let mark = severity_style(rule.severity());
    writeln!(out, "{mark}{}[{}]{mark:#}\n", rule.severity(), rule.name())?;
    writeln!(out, "{}", wrap(&rule.explanation(), ""))
}
