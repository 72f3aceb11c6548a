//! A line for each tracer, the worst first, and then a paragraph for each point.

use std::io::{self, Write};

use anstyle::Style;
use opdwarf_linter::{Severity, Tracer};
use opdwarf_text::{Escaped, counted};
use opdwarf_tracers::probe::{Answer, CodeAddress, Judgement, Nearest, ProbePoint, Reading};
use opdwarf_tracers::verdict::{Outcome, Verdict};

use crate::style;

/// Aligns a line with the text that follows an outcome.
const INDENT: &str = "             ";

pub fn write(
    out: &mut impl Write,
    file: &str,
    answer: &Answer,
    tracers: &[Tracer],
    follows_another: bool,
) -> io::Result<()> {
    let (bold, gap) = (style::bold(), if follows_another { "\n" } else { "" });
    let points = counted(answer.points.len(), "point");
    writeln!(out, "{gap}{bold}{}: {points}{bold:#}", Escaped(file))?;
    let mut tracers = tracers.to_vec();
    tracers.sort_by_key(|&tracer| answer.outcome(tracer));
    for tracer in tracers {
        let (outcome, summary) = (marked(answer.outcome(tracer)), summary(answer, tracer));
        writeln!(out, "  {tracer:9}  {outcome}  {}", Escaped(summary))?;
    }
    answer
        .points
        .iter()
        .try_for_each(|point| write_point(out, point))
}

fn marked(outcome: Outcome) -> String {
    let mark = match outcome {
        Outcome::Wrong => style::of(Severity::Error),
        Outcome::Refused => style::of(Severity::Warning),
        Outcome::Unknown => style::of(Severity::Note),
        Outcome::Usable | Outcome::Skipped => Style::new(),
    };
    format!("{mark}{:7}{mark:#}", outcome.name())
}

fn summary(answer: &Answer, tracer: Tracer) -> String {
    if tracer == Tracer::Perf
        && let Some(why) = &answer.perf_failure
    {
        return why.clone();
    }
    let outcomes: Vec<_> = answer
        .points
        .iter()
        .map(|point| point.outcome(tracer))
        .collect();
    let count = |outcome| outcomes.iter().filter(|&&other| other == outcome).count();
    let (worst, skipped) = (answer.outcome(tracer), count(Outcome::Skipped));
    let probed = counted(outcomes.len() - skipped, "point");
    let mut text = match worst {
        Outcome::Skipped if answer.points.iter().all(|point| point.skips(tracer)) => {
            return "it probes no point".to_owned();
        }
        Outcome::Skipped => return "it takes none of the arguments".to_owned(),
        Outcome::Usable => format!("at {probed}"),
        _ => format!("at {} of {probed}", count(worst)),
    };
    if worst == Outcome::Wrong && count(Outcome::Refused) > 0 {
        text += &format!(", and refused at {}", count(Outcome::Refused));
    }
    let judgements = (answer.points.iter().flat_map(|point| &point.readings))
        .flat_map(|reading| &reading.judgements);
    let of_places = (answer.points.iter().flat_map(|point| &point.place_verdicts))
        .filter(|(of, _)| *of == tracer)
        .map(|(_, verdict)| verdict);
    let mut own = judgements
        .filter(|judgement| judgement.tracer == tracer)
        .map(|judgement| &judgement.verdict)
        .chain(of_places);
    if worst == Outcome::Usable
        && own.any(|verdict| verdict.outcome == worst && !verdict.reason.is_empty())
    {
        text += ", with a condition below";
    }
    if skipped > 0 {
        text += &format!("; it skips {skipped} more");
    }
    text
}

/// `f+0x8 (0x1008)`
fn site(site: &CodeAddress) -> String {
    let section = site
        .section
        .as_ref()
        .map_or_else(String::new, |section| format!("{section}+"));
    match &site.symbol {
        Some((name, offset)) => format!("{name}+{offset:#x} ({section}{:#x})", site.address),
        None => format!("{section}{:#x}", site.address),
    }
}

fn write_point(out: &mut impl Write, point: &ProbePoint) -> io::Result<()> {
    let kind = match (point.is_self_inlined, point.is_inlined) {
        (true, _) => ", a copy that is inlined into itself",
        (_, true) => ", an inlined copy",
        _ => "",
    };
    let bold = style::bold();
    writeln!(out, "\n{bold}{}{bold:#}{kind}", Escaped(site(&point.place)))?;
    for (depth, call) in point.frames.iter().enumerate() {
        let lead = if depth == 0 { "" } else { "inlined @ " };
        let [function, file] =
            [&call.function, &call.file].map(|name| name.as_deref().unwrap_or("??"));
        writeln!(
            out,
            "  {lead}{}[{}:{}]",
            Escaped(function),
            Escaped(file),
            call.line
        )?;
    }
    for same in point.skipped.chunk_by(|a, b| a.1 == b.1) {
        let tracers = list(same.iter().map(|(tracer, _)| *tracer));
        writeln!(out, "  skipped by {tracers}: {}", Escaped(&same[0].1))?;
    }
    let is_same = |a: &Verdict, b: &Verdict| (a.outcome, &a.reason) == (b.outcome, &b.reason);
    for same in point.place_verdicts.chunk_by(|a, b| is_same(&a.1, &b.1)) {
        let (tracers, verdict) = (list(same.iter().map(|(tracer, _)| *tracer)), &same[0].1);
        writeln!(
            out,
            "  {}  {tracers}: {}",
            marked(verdict.outcome),
            Escaped(&verdict.reason)
        )?;
    }
    if let Some(place) = &point.perf_place {
        writeln!(out, "  perf probes further on, at {}", Escaped(site(place)))?;
    }
    point
        .readings
        .iter()
        .try_for_each(|reading| write_reading(out, point, reading))?;
    let reads =
        point.readings.is_empty() || point.readings.iter().any(|reading| reading.fetch.is_some());
    match &point.definition {
        _ if !reads => Ok(()),
        Ok(definition) => writeln!(out, "  definition: {}", Escaped(definition)),
        Err(why) => writeln!(out, "  no definition: {}", Escaped(why)),
    }
}

fn list(tracers: impl Iterator<Item = Tracer>) -> String {
    Vec::from_iter(tracers.map(|tracer| tracer.to_string())).join(", ")
}

fn write_reading(out: &mut impl Write, point: &ProbePoint, reading: &Reading) -> io::Result<()> {
    let head = match (&reading.ty, &reading.location) {
        (Some(ty), None) => format!("{} ({ty}): optimised out", reading.name),
        (Some(ty), Some(location)) => {
            let through = if reading.is_path { "through " } else { "" };
            format!("{} ({ty}): {through}{location}", reading.name)
        }
        (None, _) => reading.name.clone(),
    };
    writeln!(out, "  {}", Escaped(head))?;
    let mut judgements: Vec<&Judgement> = reading.judgements.iter().collect();
    judgements.retain(|judgement| judgement.verdict.outcome != Outcome::Skipped);
    judgements.sort_by_key(|judgement| judgement.verdict.outcome);
    let is_same = |a: &&Judgement, b: &&Judgement| {
        (a.verdict.outcome, &a.verdict.reason, &a.nearest)
            == (b.verdict.outcome, &b.verdict.reason, &b.nearest)
    };
    for same in judgements.chunk_by(is_same) {
        let Judgement {
            verdict, nearest, ..
        } = same[0];
        let mut text = list(same.iter().map(|judgement| judgement.tracer));
        if verdict.outcome == Outcome::Wrong
            && let Some(fetch) = &verdict.fetch
        {
            text += &format!(", as {fetch}");
        }
        let is_of_place =
            (point.place_verdicts.iter()).any(|(_, place)| place.reason == verdict.reason);
        if is_of_place {
            text += ": see above";
        } else if !verdict.reason.is_empty() {
            text += &format!(": {}", verdict.reason);
        }
        writeln!(out, "    {}  {}", marked(verdict.outcome), Escaped(text))?;
        match nearest {
            Some(nearest) => write_nearest(out, nearest)?,
            None if verdict.outcome.is_failure()
                && !is_of_place
                && reading.ty.is_some()
                && same[0].tracer <= Tracer::Systemtap =>
            {
                writeln!(out, "{INDENT}no address of this copy was found to work")?;
            }
            None => {}
        }
    }
    Ok(())
}

fn write_nearest(out: &mut impl Write, nearest: &Nearest) -> io::Result<()> {
    let distance = nearest.distance.map_or_else(String::new, |bytes| {
        let way = if bytes < 0 { "earlier" } else { "later" };
        format!(", {} {way}", counted(bytes.unsigned_abs(), "byte"))
    });
    writeln!(
        out,
        "{INDENT}works at {}{distance}",
        Escaped(site(&nearest.place))
    )?;
    match &nearest.definition {
        Some(definition) => writeln!(out, "{INDENT}{}", Escaped(definition)),
        None => Ok(()),
    }
}
