//! Prints a profile's tables, as text or JSON.

use std::io::{self, Write};

use opdwarf_profile::{Count, Profile, ProfileFrame, Row, Uncertainty};
use opdwarf_text::Escaped;
use serde::Serialize;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum By {
    Function,
    Line,
    Chain,
}

/// Writes numbers in columns of one width.
struct Table<'t, W> {
    out: &'t mut W,
    samples: u64,
    has_fractions: bool,
    top: usize,
}

pub fn text(out: &mut impl Write, profile: &Profile, by: Option<By>, top: usize) -> io::Result<()> {
    if profile.samples == 0 {
        return Ok(());
    }
    let mut table = Table {
        out,
        samples: profile.samples,
        has_fractions: profile.has_fractions(),
        top,
    };
    table.summary(profile)?;
    let is_wanted = |table: By| by.is_none_or(|by| by == table);
    if is_wanted(By::Function) {
        table.rows("function", &profile.functions(), |frame| {
            vec![frame.function_label()]
        })?;
    }
    if is_wanted(By::Line) {
        table.rows("line", &profile.lines(), |frame| vec![frame.to_string()])?;
    }
    if is_wanted(By::Chain) {
        table.rows("chain", &profile.chains(), |&id| {
            let mut lead = "";
            let line = |frame: &ProfileFrame| {
                let line = format!("{lead}{frame}");
                lead = if frame.is_inlined {
                    "inlined @ "
                } else {
                    "called @ "
                };
                line
            };
            profile.frames(id).map(line).collect()
        })?;
    }
    Ok(())
}

impl<W: Write> Table<'_, W> {
    fn number(&self, count: Count) -> String {
        if self.has_fractions {
            format!("{:.2}", count.value())
        } else {
            count.whole().to_string()
        }
    }

    fn summary(&mut self, profile: &Profile) -> io::Result<()> {
        let noun = if profile.samples == 1 {
            "sample"
        } else {
            "samples"
        };
        write!(self.out, "{} {noun}", profile.samples)?;
        for (count, what) in [
            (
                Count::of(profile.shared),
                "shared among a bundle's operations",
            ),
            (profile.without_line(), "with no source line"),
            (profile.outside(), "outside the file"),
            (profile.inexact, "with a chain in doubt"),
        ] {
            match count {
                _ if count.is_zero() => {}
                _ if count.is_whole() => write!(self.out, ", {} {what}", count.whole())?,
                _ => write!(self.out, ", {:.2} {what}", count.value())?,
            }
        }
        writeln!(self.out)
    }

    fn rows<K>(
        &mut self,
        heading: &str,
        rows: &[Row<K>],
        lines: impl Fn(&K) -> Vec<String>,
    ) -> io::Result<()> {
        let width = self
            .number(Count::of(self.samples))
            .len()
            .max("total".len());
        let column = width + " 100.0%".len();
        let cell = |table: &Self, count: Count| {
            let percent = 100.0 * count.value() / table.samples as f64;
            format!("{:>width$} {percent:5.1}%", table.number(count))
        };
        let [own, total] = ["self", "total"].map(|name| format!("{name:>width$}"));
        writeln!(self.out, "\n{own:column$}  {total:column$}  {heading}")?;
        let (shown, rest) = rows.split_at(self.top.min(rows.len()));
        for row in shown {
            let mut cells = [cell(self, row.own), cell(self, row.total)];
            for line in lines(&row.key) {
                let [own, total] = std::mem::take(&mut cells);
                writeln!(
                    self.out,
                    "{own:column$}  {total:column$}  {}",
                    Escaped(line)
                )?;
            }
        }
        if !rest.is_empty() {
            let own = cell(self, rest.iter().map(|row| row.own).sum());
            let more = rest.len();
            writeln!(self.out, "{own}  {:column$}  ({more} more; see --top)", "")?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct JsonProfile<'p> {
    samples: u64,
    shared: u64,
    no_line: Count,
    outside: Count,
    inexact: Count,
    #[serde(skip_serializing_if = "Option::is_none")]
    functions: Option<Vec<JsonRow<JsonFunction>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<JsonRow<ProfileFrame>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chains: Option<Vec<JsonRow<JsonChain<'p>>>>,
}

#[derive(Serialize)]
struct JsonRow<K> {
    #[serde(flatten)]
    key: K,
    #[serde(rename = "self")]
    own: Count,
    total: Count,
}

#[derive(Serialize)]
struct JsonFunction {
    function: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    outside: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    inexact: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    alternatives: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    declared: Option<String>,
}

#[derive(Serialize)]
struct JsonChain<'p> {
    frames: Vec<&'p ProfileFrame>,
}

fn json_rows<K, J>(rows: Vec<Row<K>>, top: usize, key: impl Fn(K) -> J) -> Vec<JsonRow<J>> {
    let json = |row: Row<K>| JsonRow {
        key: key(row.key),
        own: row.own,
        total: row.total,
    };
    rows.into_iter().take(top).map(json).collect()
}

pub fn json(out: &mut impl Write, profile: &Profile, by: Option<By>, top: usize) -> io::Result<()> {
    let is_wanted = |table: By| by.is_none_or(|by| by == table);
    let function = |frame: ProfileFrame| JsonFunction {
        function: frame.function,
        outside: frame.is_outside,
        inexact: frame.uncertainty == Uncertainty::Function,
        alternatives: frame.alternatives,
        declared: frame.declared,
    };
    let chain = |id| JsonChain {
        frames: profile.frames(id).collect(),
    };
    let json = JsonProfile {
        samples: profile.samples,
        shared: profile.shared,
        no_line: profile.without_line(),
        outside: profile.outside(),
        inexact: profile.inexact,
        functions: is_wanted(By::Function).then(|| json_rows(profile.functions(), top, function)),
        lines: is_wanted(By::Line).then(|| json_rows(profile.lines(), top, |frame| frame)),
        chains: is_wanted(By::Chain).then(|| json_rows(profile.chains(), top, chain)),
    };
    serde_json::to_writer(&mut *out, &json)?;
    writeln!(out)
}
