//! The jobs that read no file: `--explain`, `--list-rules` and `--schema`.

use std::io::{self, Write};

use opdwarf_gate::{Baseline, Config};
use opdwarf_linter::{Group, Rule};
use opdwarf_text::write_json_line;
use schemars::generate::SchemaSettings;
use serde_json::json;

use crate::args::Schema;
use crate::style::{self, wrap};
use crate::{json, probe};

pub fn explain(out: &mut impl Write, rule: &Rule) -> io::Result<()> {
    let (mark, group) = (style::of(rule.severity()), rule.group());
    writeln!(out, "{mark}{}[{}]{mark:#}\n", rule.severity(), rule.name())?;
    writeln!(out, "{}\n", wrap(&rule.explanation(), ""))?;
    writeln!(out, "Group `{}`: {}.", group.name(), group.summary())
}

pub fn list(out: &mut impl Write, groups: &[&Group]) -> io::Result<()> {
    let rules = groups.iter().flat_map(|group| group.rules());
    let width = rules.map(|rule| rule.name().len()).max().unwrap_or(0);
    for (index, group) in groups.iter().enumerate() {
        let (gap, bold) = (if index == 0 { "" } else { "\n" }, style::bold());
        writeln!(
            out,
            "{gap}{bold}{}{bold:#}: {}",
            group.name(),
            group.summary()
        )?;
        // A line each, for grep.
        for rule in group.rules() {
            let (name, severity, summary) = (rule.name(), rule.severity(), rule.summary());
            let mark = style::of(severity);
            writeln!(
                out,
                "  {name:width$}  {mark}{severity:7}{mark:#}  {summary}"
            )?;
        }
    }
    Ok(())
}

pub fn list_json(out: &mut impl Write) -> io::Result<()> {
    for rule in Group::all().iter().flat_map(|group| group.rules()) {
        let line = json!({
            "rule": rule.name(),
            "group": rule.group().name(),
            "severity": rule.severity().to_string(),
            "summary": rule.summary(),
            "why": rule.why(),
            "explanation": rule.explanation(),
            "for": Vec::from_iter(rule.tracers().iter().map(|tracer| tracer.name())),
            "optional": rule.is_optional(),
        });
        write_json_line(out, &line)?;
    }
    Ok(())
}

pub fn schema(out: &mut impl Write, of: Schema) -> io::Result<()> {
    let written = SchemaSettings::draft2020_12()
        .for_serialize()
        .into_generator();
    let schema = match of {
        Schema::Finding => written.into_root_schema_for::<json::JsonFinding<'_>>(),
        Schema::Config => Config::schema(),
        Schema::Baseline => Baseline::schema(),
        Schema::Probe => written.into_root_schema_for::<probe::json::Point<'_>>(),
    };
    writeln!(out, "{:#}", schema.as_value())
}
