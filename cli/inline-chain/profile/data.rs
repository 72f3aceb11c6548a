//! `inline-chain --profile --access`: prints samples by type and member.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroU64;

use opdwarf_access::{DataProfile, Member, MemberRow, Resolver, TypeRow};
use opdwarf_profile::Profile;
use opdwarf_reader::Symbolizer;
use opdwarf_text::Escaped;
use serde::Serialize;

use super::Args;
use crate::settings::Format;

/// How many of a row's further members the text names.
const MAX_LISTED: usize = 3;

#[derive(Serialize)]
struct Report<'p> {
    samples: u64,
    resolved: u64,
    precise: bool,
    cache_line_size: NonZeroU64,
    types: Vec<Type<'p>>,
    unresolved: Vec<Unresolved>,
}

#[derive(Serialize)]
struct Type<'p> {
    #[serde(rename = "type")]
    name: &'p str,
    size: u64,
    samples: u64,
    members: Vec<Row<'p>>,
}

#[derive(Serialize)]
struct Row<'p> {
    path: Option<&'p str>,
    member_type: Option<&'p str>,
    offset: u64,
    cache_line: Option<u64>,
    samples: u64,
    loads: u64,
    stores: u64,
    also: Vec<&'p str>,
    alternatives: Vec<&'p str>,
    exact: bool,
}

#[derive(Serialize)]
struct Unresolved {
    cause: &'static str,
    samples: u64,
}

fn row(row: &MemberRow, line_size: NonZeroU64) -> Row<'_> {
    fn paths(members: &[Member]) -> Vec<&str> {
        members.iter().map(|member| &*member.path).collect()
    }
    let member = row.target.member.as_ref();
    Row {
        path: member.map(|member| &*member.path),
        member_type: member.map(|member| &*member.type_name),
        offset: row.target.offset,
        cache_line: row.cache_line(line_size),
        samples: row.samples(),
        loads: row.loads,
        stores: row.stores,
        also: paths(&row.target.also),
        alternatives: paths(&row.target.alternatives),
        exact: row.is_exact,
    }
}

pub fn print<'a>(
    profile: &Profile,
    symbolizer: &Symbolizer<'a>,
    resolver: &mut Resolver<'_, 'a>,
    args: &Args,
    format: Format,
) -> io::Result<()> {
    let (mut data, mut outside) = (DataProfile::default(), profile.samples);
    for (sampled, samples) in profile.addresses() {
        let address = symbolizer.address_at(sampled.address);
        let access = if args.precise {
            resolver.access(&address)
        } else {
            resolver.access_before(&address)
        };
        data.add(access.map_err(|why| why.cause()), samples, sampled.is_sure);
        outside -= samples;
    }
    let line_size = args.cache_line.unwrap_or(resolver.cache_line_size());
    let types = data.types();
    let causes = data.unresolved().into_iter();
    let causes = causes.map(|(cause, samples)| (cause.name(), samples));
    let causes = causes.chain((outside > 0).then_some(("other-file", outside)));
    let top = args.top.unwrap_or(match format {
        Format::Text => 20,
        Format::Json => usize::MAX,
    });
    let shown = types.iter().take(top).map(|ty: &TypeRow<'_>| Type {
        name: ty.name,
        size: ty.size,
        samples: ty.samples,
        members: Vec::from_iter(ty.members.iter().map(|member| row(member, line_size))),
    });
    let report = Report {
        samples: profile.samples,
        resolved: types.iter().map(|ty| ty.samples).sum(),
        precise: args.precise,
        cache_line_size: line_size,
        types: shown.collect(),
        unresolved: Vec::from_iter(causes.map(|(cause, samples)| Unresolved { cause, samples })),
    };
    let mut out = BufWriter::new(io::stdout().lock());
    match format {
        Format::Text => text(&mut out, &report, &types[report.types.len()..])?,
        Format::Json => {
            serde_json::to_writer(&mut out, &report)?;
            writeln!(out)?;
        }
    }
    out.flush()
}

fn describe(row: &Row<'_>) -> String {
    let mut text = match row.path.zip(row.member_type) {
        Some((path, ty)) => format!("{path} ({ty})"),
        None => "(no member)".to_owned(),
    };
    for (word, paths) in [("and", &row.also), ("or", &row.alternatives)] {
        text.extend((paths.iter().take(MAX_LISTED)).map(|path| format!(" {word} {path}")));
        if paths.len() > MAX_LISTED {
            text += &format!(" {word} {} more", paths.len() - MAX_LISTED);
        }
    }
    text + if row.exact { "" } else { " (inexact)" }
}

fn text(out: &mut impl Write, report: &Report<'_>, hidden: &[TypeRow<'_>]) -> io::Result<()> {
    let Report {
        samples, resolved, ..
    } = *report;
    let width = samples.to_string().len().max("samples".len());
    let count = |count: u64| {
        let share = 100.0 * count as f64 / samples.max(1) as f64;
        format!("{count:width$} {share:5.1}%")
    };
    let rule = if report.precise {
        "the instruction at its address"
    } else {
        "the instruction before its address"
    };
    writeln!(
        out,
        "{samples} samples, {resolved} with a type; each counts for {rule}"
    )?;
    if !report.types.is_empty() {
        let (samples, stores) = ("samples", "stores");
        writeln!(
            out,
            "\n{samples:>width$}         {stores:>width$}  offset  line  member"
        )?;
    }
    for ty in &report.types {
        let (name, size) = (Escaped(ty.name), ty.size);
        writeln!(out, "{}  {name}, size {size}", count(ty.samples))?;
        for row in &ty.members {
            let line = (row.cache_line).map_or("-".to_owned(), |line| line.to_string());
            let (stores, offset, what) = (row.stores, row.offset, Escaped(describe(row)));
            let samples = count(row.samples);
            writeln!(
                out,
                "{samples}  {stores:width$}  {offset:6}  {line:>4}  {what}"
            )?;
        }
    }
    if !hidden.is_empty() {
        let samples = count(hidden.iter().map(|ty| ty.samples).sum());
        writeln!(out, "{samples}  ({} more; see --top)", hidden.len())?;
    }
    if !report.unresolved.is_empty() {
        writeln!(out, "\n{:>width$}         without a type", "samples")?;
    }
    for row in &report.unresolved {
        writeln!(out, "{}  {}", count(row.samples), row.cause)?;
    }
    Ok(())
}
