//! `inline-chain --line`: prints every operation of a source line, with its chain.

use std::io;

use opdwarf::terminal::{self, Status, complain};
use opdwarf_reader::{LinePlace, Nearby, SourceLine, Symbolizer};
use opdwarf_variables::VariableFinder;

use crate::print::{Answer, Code};
use crate::settings::Settings;
use crate::table::Tables;
use crate::vars;

pub fn run(
    wanted: &SourceLine,
    with_variables: bool,
    settings: &Settings,
    status: &mut Status,
) -> io::Result<()> {
    let (mut tables, mut nearby) = (Tables::new(settings), Nearby::default());
    let mut is_searched = false;
    settings.each_member(status, |file, member, status| {
        let name = member.map_or_else(|| settings.path.display().to_string(), str::to_owned);
        let symbolizer = Symbolizer::new(file);
        let code = match symbolizer.find_line(wanted) {
            Ok(code) => code,
            Err(error) => {
                status.fail(format_args!("{name}: {error}"));
                return Ok(());
            }
        };
        if let Some(damage) = code.damage {
            status.fail(format_args!("{name}: places may be missing: {damage}"));
        }
        is_searched = true;
        nearby.join(code.nearby);
        let finder = with_variables.then(|| VariableFinder::new(&symbolizer));
        let places = code.places.into_iter();
        let answers = Vec::from_iter(places.map(|place| answer(place, member, finder.as_ref())));
        let has_slots = answers.iter().any(|answer| {
            let bundle = symbolizer.lookup_bundle(answer.chain.address());
            bundle.is_ok_and(|chains| chains.len() > 1)
        });
        tables.print(member, &answers, |answer| cells(answer, has_slots))
    })?;
    if is_searched && tables.is_empty {
        complain(nearby.explain(wanted));
        status.raise(Status::Negative);
    }
    terminal::ignore_closed_pipe(tables.flush())
}

fn answer<'a>(
    place: LinePlace<'a>,
    member: Option<&str>,
    finder: Option<&VariableFinder<'_, 'a>>,
) -> Answer<'a> {
    Answer {
        variables: finder.map_or_else(Vec::new, |finder| vars::find(finder, &place.chain)),
        code: Some(Code {
            member: member.map(str::to_owned),
            size: place.size,
            text: place.text,
            is_stmt: Some(place.is_stmt),
            copy: Some(place.copy),
        }),
        ..Answer::new(place.chain)
    }
}

fn cells(answer: &Answer<'_>, has_slots: bool) -> [String; 4] {
    let (chain, code) = (&answer.chain, answer.code.as_ref());
    let slot = has_slots.then(|| format!("op {}", chain.op_index()));
    let is_stmt = code.is_some_and(|code| code.is_stmt == Some(true));
    [
        Some(chain.address().to_string()),
        chain.view().map(|view| format!("view {view}")).or(slot),
        code.and_then(|code| code.copy)
            .map(|copy| format!("copy {copy}")),
        is_stmt.then(|| "stmt".to_owned()),
    ]
    .map(Option::unwrap_or_default)
}
