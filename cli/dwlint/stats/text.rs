//! The figures as tables for people.

use std::io::{self, Write};

use opdwarf_linter::statistics::{BUCKETS, Figures, Function, Totals};

use super::{Listed, json};
use crate::names::shorten;
use crate::style::{self, counted};
use crate::terminal::Escaped;

/// The width of a bar that has every variable.
const BAR: u64 = 25;
const MAX_NAME: usize = 80;

/// Only nothing is 0.0%, and only everything 100.0%.
pub fn percent(share: Option<f64>) -> String {
    match share {
        None => "-".to_owned(),
        Some(share @ (0.0 | 1.0)) => format!("{:.1}%", share * 100.0),
        Some(share) => format!("{:.1}%", (share * 100.0).clamp(0.1, 99.9)),
    }
}

/// `f (a.c:3)`, or `f (a.c:3, in a.ko)`
pub fn title(function: &Function, file: Option<&str>) -> String {
    let source = (function.source.iter()).map(|it| format!("{}:{}", it.file, it.line));
    let places: Vec<String> = source.chain(file.map(|it| format!("in {it}"))).collect();
    let name = shorten(function.name(), MAX_NAME);
    match places.is_empty() {
        true => Escaped(name).to_string(),
        false => Escaped(format!("{name} ({})", places.join(", "))).to_string(),
    }
}

pub fn write(
    out: &mut impl Write,
    name: &str,
    totals: &Totals,
    worst: &[Listed<'_>],
    names_files: bool,
) -> io::Result<()> {
    let (bold, both) = (style::bold(), [&totals.parameters, &totals.locals]);
    writeln!(
        out,
        "{bold}{}{bold:#}: {}; copies: {} out of line, {} inlined, {} inlined into themselves\n",
        Escaped(name),
        counted(totals.functions, "function"),
        totals.out_of_line,
        totals.inlined,
        totals.self_inlined
    )?;
    writeln!(
        out,
        "{bold}{:<32}{:>12}{:>12}{bold:#}",
        "", "parameters", "locals"
    )?;
    let mut row = |label: &str, cell: &dyn Fn(&Figures) -> String| {
        writeln!(out, "{label:<32}{:>12}{:>12}", cell(both[0]), cell(both[1]))
    };
    row("Variables in all copies", &|it| it.count().to_string())?;
    row("  with no DIE in their copy", &|it| it.omitted.to_string())?;
    if both.iter().any(|it| it.unreadable > 0) {
        row("  with an unreadable location", &|it| {
            it.unreadable.to_string()
        })?;
    }
    if both.iter().any(|it| it.without_scope > 0) {
        row("Left out: no code in scope", &|it| {
            it.without_scope.to_string()
        })?;
    }
    row("Bytes in scope", &|it| it.bytes.scope.to_string())?;
    row("  with a location", &|it| percent(it.bytes.share()))?;
    row("  without using entry values", &|it| {
        let mut bytes = it.bytes;
        bytes.covered -= bytes.entry_value;
        percent(bytes.share())
    })?;
    let at_entry = percent(totals.entries.share());
    writeln!(out, "{:<32}{at_entry:>12}\n", "Located at the entry")?;

    let gap = " ".repeat(BAR as usize + 1);
    writeln!(
        out,
        "{bold}{:<12}{:>10}{gap}{:>10}{bold:#}",
        "Coverage", "parameters", "locals"
    )?;
    for (index, label) in BUCKETS.iter().enumerate() {
        let [parameters, locals] = both.map(|figures| {
            let count = figures.histogram[index];
            let bar = "#".repeat((count * BAR).div_ceil(figures.count().max(1)) as usize);
            format!("{count:>10} {bar:<0$}", BAR as usize)
        });
        writeln!(out, "{label:<12}{parameters}{}", locals.trim_end())?;
    }

    if !worst.is_empty() {
        writeln!(
            out,
            "\n{bold}Coverage  Variables  Copies     Bytes  Worst functions{bold:#}"
        )?;
    }
    for Listed {
        file,
        function,
        coverage,
    } in worst
    {
        writeln!(
            out,
            "{:>8}{:>11}{:>8}{:>10}  {}",
            percent(*coverage),
            function.variables.len(),
            function.out_of_line + function.inlined,
            function.bytes,
            title(function, names_files.then_some(file))
        )?;
    }
    Ok(())
}

pub fn write_variables(
    out: &mut impl Write,
    listed: &[Listed<'_>],
    names_files: bool,
) -> io::Result<()> {
    let bold = style::bold();
    for (
        index,
        Listed {
            file,
            function,
            coverage,
        },
    ) in listed.iter().enumerate()
    {
        writeln!(
            out,
            "{}{bold}{}{bold:#}: coverage {}; copies: {} out of line, {} inlined",
            if index == 0 { "" } else { "\n" },
            title(function, names_files.then_some(file)),
            percent(*coverage),
            function.out_of_line,
            function.inlined
        )?;
        for ((kind, name), variable) in &function.variables {
            let entries = variable.entries();
            let at_entry = match entries.total() {
                0 => String::new(),
                total => format!(", located at {} of {total} entries", entries.located),
            };
            writeln!(
                out,
                "{:>8} of {:>6} bytes  {} {}{at_entry}",
                percent(variable.share()),
                variable.bytes.scope,
                json::kind(*kind),
                Escaped(name)
            )?;
        }
    }
    Ok(())
}
