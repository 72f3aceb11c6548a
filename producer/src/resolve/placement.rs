//! Checks that the functions' code fits, and does not overlap.

use std::rc::Rc;

use opdwarf_yaml::{Mistakes, Span};

use crate::model;
use crate::options::Format;
use crate::program::{MAX_CODE_BYTES, MAX_PADDING};

/// Where a function's code lies, even if something else about it is wrong.
pub struct Placed {
    pub name: Rc<str>,
    pub address: u64,
    pub size: u64,
    pub span: Span,
}

pub fn check(
    mut placed: Vec<Placed>,
    sections: &[model::Section],
    format: Format,
    mistakes: &mut Mistakes,
) {
    placed.sort_by_key(|function| function.address);
    if format == Format::Exec {
        sections
            .iter()
            .for_each(|section| _ = check_section(section, &placed, mistakes));
    }
    let mut furthest: Option<&Placed> = None;
    let mut total: u64 = 0;
    for function in &placed {
        let end = furthest.map_or(0, |other| other.address + other.size);
        if let Some(other) = furthest
            && function.address < end
        {
            let (name, other, start) = (&function.name, &other.name, other.address);
            let message =
                format!("`{name}` overlaps `{other}`, which lies at {start:#x}..{end:#x}");
            mistakes.add(function.span, message);
        }
        let gap = function.address.saturating_sub(end);
        let is_padded = format == Format::Exec && furthest.is_some() && gap <= MAX_PADDING;
        let before = total;
        total = total
            .saturating_add(function.size)
            .saturating_add(if is_padded { gap } else { 0 });
        if before <= MAX_CODE_BYTES && total > MAX_CODE_BYTES {
            let message = format!(
                "the code grows past the limit of {} GiB here",
                MAX_CODE_BYTES >> 30
            );
            mistakes.add(function.span, message);
        }
        if function.address + function.size > end {
            furthest = Some(function);
        }
    }
}

fn check_section(
    section: &model::Section,
    placed: &[Placed],
    mistakes: &mut Mistakes,
) -> Option<()> {
    let (start, span) = section
        .address
        .spanned()
        .map(|(address, span)| (address.0, span))?;
    let size = section
        .size
        .get()
        .map(|size| size.0)
        .or(section.bytes.get().map(|bytes| bytes.0.len() as u64));
    let end = start.saturating_add(size.unwrap_or(1));
    let function = placed[..placed.partition_point(|function| function.address < end)].last()?;
    (start < function.address + function.size).then(|| {
        let help = "a function makes its own section, and its operations take `bytes`";
        mistakes
            .add(span, format!("this section overlaps `{}`", function.name))
            .help(help);
    })
}
