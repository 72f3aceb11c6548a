//! `dwlint --stats`: how much of their scopes parameters and locals have a location for.

pub mod json;
pub mod text;
mod worst;

use std::collections::HashSet;
use std::io::{self, Write};

use opdwarf::terminal::{Status, complain};
use opdwarf_gate::{Settings, Unchecked};
use opdwarf_linter::statistics::{self, Statistics, Totals};
use opdwarf_reader::{DebugFile, Error, Input};
use opdwarf_text::counted;

use crate::args::{Args, Format};
use crate::progress::Progress;
use crate::{omissions, parallel};
use worst::{by_rank, select};

/// How many functions are listed without `--limit`.
const WORST: usize = 10;

pub fn run(
    out: &mut impl Write,
    args: &Args,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    let mut unchecked = Unchecked::new(args.allow_incomplete, &settings.open);
    let inputs = unchecked.find(&args.paths, &settings.open);
    let (is_json, wanted) = (args.format == Format::Json, args.function.as_deref());
    let limit = args.row_limit(WORST);
    let progress = Progress::start(inputs.len(), parallel::size(&inputs), is_json);
    let (mut file_count, mut totals) = (0, Totals::default());
    let (mut listed, mut last) = (Vec::new(), "");
    let work = |input: &Input| -> Result<(Statistics, DebugFile), Error> {
        parallel::pass(input, settings, &progress, |options| {
            let file = input.open(&settings.open)?;
            let measured = statistics::measure(&settings.linter(&file), options);
            Ok((measured, file))
        })
    };
    parallel::each(&inputs, &progress, work, |input, result| {
        let measured = match result {
            Ok((measured, file)) => {
                unchecked.opened(&file);
                measured
            }
            Err(error) => {
                omissions::not_opened(&mut unchecked, input, &error, status);
                return Ok(());
            }
        };
        let (file, is_whole) = (input.name(), measured.gaps.is_empty());
        unchecked.add_gaps(file, &measured.gaps);
        let own = select(file, measured.functions, wanted, limit);
        if is_json {
            json::write(out, Some(file), 1, is_whole, &measured.totals, &own)?;
        }
        (file_count, last) = (file_count + 1, file);
        totals += &measured.totals;
        listed.extend(own);
        if wanted.is_none() && limit < usize::MAX {
            // A header's function is in most modules, and would fill the list.
            let mut seen = HashSet::new();
            listed.sort_by(by_rank);
            listed.retain(|row| seen.insert(row.function.key()));
            listed.truncate(limit);
        }
        out.flush()
    })?;
    drop(progress);

    listed.sort_by(by_rank);
    listed.truncate(limit);
    let is_of_many = inputs.len() > 1;
    let omissions = unchecked.finish();
    match file_count {
        0 => *status = Status::Failure,
        count if is_json && is_of_many => {
            json::write(out, None, count, omissions.is_complete(), &totals, &listed)?;
        }
        _ if is_json => {}
        _ if wanted.is_some() => text::write_variables(out, &listed, is_of_many)?,
        1 => text::write(out, last, &totals, &listed, false)?,
        count => text::write(out, &counted(count, "file"), &totals, &listed, true)?,
    }
    out.flush()?;
    if file_count == 0 && omissions.failed() == 0 {
        status.fail("no file could be measured");
    }
    if let Some(name) = wanted
        && listed.is_empty()
        && file_count > 0
    {
        complain(format_args!("no function named `{name}` has code"));
        status.raise(Status::Negative);
    }
    omissions::report(&omissions, status);
    Ok(())
}
