//! The tables, in Markdown.

use opdwarf_linter::Group;

use crate::checker::{Checker, Verdict};
use crate::measure::Measured;

/// No other checker claims to know these, so they are counted apart.
const OWN_PROPOSALS: [&str; 3] = ["proposals", "views", "vliw"];

/// A row's title, and its files.
type Row<'m> = (String, Vec<&'m Measured>);

fn table(
    headings: &[&str],
    checkers: &[Checker],
    rows: impl Iterator<Item = Vec<String>>,
) -> String {
    let tools = checkers
        .iter()
        .map(|checker| format!("`{}`", checker.tool.title()));
    let headings: Vec<String> = headings
        .iter()
        .map(ToString::to_string)
        .chain(tools)
        .collect();
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|{}\n", "---|".repeat(headings.len()));
    line(headings) + &rule + &rows.map(line).collect::<String>()
}

fn row<'m>(title: &str, files: &[&'m Measured], has: impl Fn(&str) -> bool) -> Row<'m> {
    let files = files.iter().copied().filter(|file| has(&file.group));
    (title.to_owned(), files.collect())
}

fn by_group<'m>(files: &[&'m Measured]) -> Vec<Row<'m>> {
    let mut rows = Vec::new();
    for (total, is_own) in [
        ("**All of standard DWARF**", false),
        ("**All of opdwarf's proposals**", true),
    ] {
        let belongs = |group: &str| OWN_PROPOSALS.contains(&group) == is_own;
        let groups = Group::all().iter().map(|group| group.name());
        let groups = groups.filter(|name| belongs(name));
        rows.extend(groups.map(|name| row(name, files, |group| group == name)));
        rows.push(row(total, files, belongs));
    }
    rows.retain(|(_, files)| !files.is_empty());
    rows
}

fn by_path<'m>(files: &[&'m Measured]) -> Vec<Row<'m>> {
    let groups = files.chunk_by(|a, b| a.group == b.group);
    let mut rows: Vec<Row<'m>> = groups
        .map(|group| (format!("`{}`", group[0].group), group.to_vec()))
        .collect();
    rows.push(row("**All**", files, |_| true));
    rows
}

/// Each cell counts the faults caught or the files with errors, then any runs that did not finish.
fn counts(headings: &[&str], checkers: &[Checker], rows: Vec<Row<'_>>) -> String {
    let cell = |files: &[&Measured], tool: usize| {
        let hits = files.iter().filter(|file| match &file.caught {
            Some(caught) => caught[tool],
            None => file.verdicts[tool] == Verdict::Error,
        });
        let mut cell = hits.count().to_string();
        for verdict in [Verdict::TimedOut, Verdict::Crashed] {
            match files
                .iter()
                .filter(|file| file.verdicts[tool] == verdict)
                .count()
            {
                0 => {}
                count => cell += &format!(", {count} {}", word(verdict)),
            }
        }
        cell
    };
    let rows = rows.into_iter().map(|(title, files)| {
        let cells = (0..checkers.len()).map(|tool| cell(&files, tool));
        [title, files.len().to_string()]
            .into_iter()
            .chain(cells)
            .collect()
    });
    table(headings, checkers, rows)
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Passed => "passed",
        Verdict::Error => "error",
        Verdict::TimedOut => "timed out",
        Verdict::Crashed => "crashed",
    }
}

pub fn summary(checkers: &[Checker], fixtures: &[Measured], healthy: &[Measured]) -> String {
    let (faulty, repaired): (Vec<_>, Vec<_>) =
        fixtures.iter().partition(|file| file.caught.is_some());
    let mut text = format!(
        "## Faults caught\n\n\
         A fault is caught if the checker says more about the faulty file than about its repaired twin.\n\
         A warning or a failure to parse counts too. dwlint runs with `--all`.\n\n{}\n\
         ## Repaired fixtures with false errors\n\n{}",
        counts(&["Group", "Faults"], checkers, by_group(&faulty)),
        counts(&["Group", "Files"], checkers, by_group(&repaired)),
    );
    if !healthy.is_empty() {
        let rows = by_path(&healthy.iter().collect::<Vec<_>>());
        text += "\n## Healthy files with errors\n\n";
        text += &counts(&["Path", "Files"], checkers, rows);
    }
    text
}

pub fn each<'m>(checkers: &[Checker], files: impl Iterator<Item = &'m Measured>) -> String {
    let cell = |file: &Measured, tool: usize| {
        let verdict = file.verdicts[tool];
        let Some(caught) = &file.caught else {
            return word(verdict).to_owned();
        };
        let result = if caught[tool] { "caught" } else { "missed" };
        match verdict {
            Verdict::Passed | Verdict::Error => result.to_owned(),
            Verdict::TimedOut | Verdict::Crashed => format!("{result}, {}", word(verdict)),
        }
    };
    let rows = files.map(|file| {
        let cells = (0..checkers.len()).map(|tool| cell(file, tool));
        std::iter::once(format!("`{}`", file.name))
            .chain(cells)
            .collect()
    });
    format!("## Each file\n\n{}", table(&["File"], checkers, rows))
}

pub fn tools(checkers: &[Checker]) -> std::io::Result<String> {
    let mut text = "## Checkers\n\n| Checker | Version | Time limit | It reports an error if |\n|---|---|---|---|\n".to_owned();
    for checker in checkers {
        let (tool, seconds) = (checker.tool, checker.timeout_seconds);
        let version = checker.version()?;
        text += &format!(
            "| `{}` | {version} | {seconds} s | {} |\n",
            tool.title(),
            tool.error()
        );
    }
    Ok(text)
}
