//! The figures as tables for people.

use std::io::{self, Write};

use opdwarf_gate::function_names::shorten;
use opdwarf_linter::statistics::{BUCKETS, Figures, Function, Totals};
use opdwarf_text::{Escaped, counted};

use super::json;
use super::worst::ListedFunction;
use crate::style;

/// The width of a histogram's bar if all variables are in its bucket.
const BAR: u64 = 25;
const MAX_NAME: usize = 80;

/// Formats a fraction as a percentage. It never rounds to 0.0% or 100.0%, so those are exact.
pub fn percent(share: Option<f64>) -> String {
    match share {
        None => "-".to_owned(),
        Some(share @ (0.0 | 1.0)) => format!("{:.1}%", share * 100.0),
        Some(share) => format!("{:.1}%", (share * 100.0).clamp(0.1, 99.9)),
    }
}

/// `f (a.c:3)`, or `f (a.c:3, in a.ko)`
pub fn title(function: &Function, file: Option<&str>) -> String {
    let source = (function.source.iter()).map(|source| format!("{}:{}", source.file, source.line));
    let places: Vec<String> = source
        .chain(file.map(|file| format!("in {file}")))
        .collect();
    let name = shorten(function.name(), MAX_NAME);
    if places.is_empty() {
        Escaped(name).to_string()
    } else {
        Escaped(format!("{name} ({})", places.join(", "))).to_string()
    }
}

pub fn write(
    out: &mut impl Write,
    name: &str,
    totals: &Totals,
    worst: &[ListedFunction<'_>],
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
    row("Variables in all copies", &|figures| {
        figures.count().to_string()
    })?;
    row("  with no DIE in their copy", &|figures| {
        figures.omitted.to_string()
    })?;
    if both.iter().any(|figures| figures.unreadable > 0) {
        row("  with an unreadable location", &|figures| {
            figures.unreadable.to_string()
        })?;
    }
    if both.iter().any(|figures| figures.without_scope > 0) {
        row("Left out: no code in scope", &|figures| {
            figures.without_scope.to_string()
        })?;
    }
    row("Bytes in scope", &|figures| figures.bytes.scope.to_string())?;
    row("  with a location", &|figures| {
        percent(figures.bytes.share())
    })?;
    row("  without using entry values", &|figures| {
        let mut bytes = figures.bytes;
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
    for ListedFunction {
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
    listed: &[ListedFunction<'_>],
    names_files: bool,
) -> io::Result<()> {
    let bold = style::bold();
    for (
        index,
        ListedFunction {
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
