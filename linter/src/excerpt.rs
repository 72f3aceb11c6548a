//! Shows the DIEs and rows of a finding, in the manner of a dump.

use gimli::{AttributeValue, DwAt};
use opdwarf_reader::internal::{Die, Row, Slice, Units};
use opdwarf_vocabulary::Vocabulary;

use crate::finding::{Evidence, Mark};
use crate::names::Names;

/// How many ranges of a list, and bytes of a block, are shown.
const MAX_RANGES: usize = 3;
const MAX_BYTES: usize = 16;

/// One line of an excerpt: a DIE's tag, one of its attributes, or an entry of a table.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ExcerptLine {
    /// The offset of the DIE, opcode or entry in its section. An attribute has none.
    pub offset: Option<u64>,
    /// The text, indented, with names from the file unescaped.
    pub text: String,
    /// What to say under the line, if it is to be underlined.
    pub label: Option<String>,
}

pub(crate) fn lines(
    units: &Units<'_>,
    vocabulary: &Vocabulary,
    evidence: &[Evidence],
) -> Vec<ExcerptLine> {
    let mut lines = Vec::new();
    for item in evidence {
        match item {
            Evidence::Die {
                is_supplementary,
                unit,
                offset,
                mark,
            } => {
                let home = units
                    .supplementary()
                    .filter(|_| *is_supplementary)
                    .unwrap_or(units);
                let die = home.get(*unit).ok().map(|unit| unit.die(*offset));
                lines.extend(
                    die.and_then(|die| die_lines(units, vocabulary, die, mark.as_ref()))
                        .unwrap_or_default(),
                );
            }
            Evidence::Row(row, label) => lines.push(ExcerptLine {
                offset: Some(row.offset as u64),
                text: row_text(units, row),
                label: label.clone(),
            }),
            Evidence::Text {
                offset,
                text,
                label,
            } => lines.push(ExcerptLine {
                offset: Some(*offset as u64),
                text: text.clone(),
                label: label.clone(),
            }),
        }
    }
    lines
}

fn row_text(units: &Units<'_>, row: &Row) -> String {
    let (address, op_index) = (units.layout().display(row.address), row.op_index);
    match row.end_sequence {
        true => format!("row {address} op {op_index}, end of sequence"),
        false => format!("row {address} op {op_index}, line {}", row.line),
    }
}

fn die_lines<'u, 'a>(
    units: &'u Units<'a>,
    vocabulary: &Vocabulary,
    die: Die<'u, 'a>,
    mark: Option<&Mark>,
) -> Option<Vec<ExcerptLine>> {
    let entry = die.entry().ok()?;
    let names = Names::new(die.unit, vocabulary);
    let mut lines = vec![ExcerptLine {
        offset: Some(die.section_offset() as u64),
        text: format!("{}{}", names.tag(entry.tag()), quoted_name(units, die)),
        label: None,
    }];
    let Some((wanted, label)) = mark else {
        return Some(lines);
    };
    let place = |name: &DwAt| {
        entry
            .attrs()
            .iter()
            .position(|attribute| attribute.name() == *name)
    };
    let marked = wanted.iter().find_map(place).map_or(0, |index| index + 1);
    lines.extend(entry.attrs().iter().map(|attribute| {
        let name = names.attribute(attribute.name());
        let value =
            value_text(units, die, attribute).unwrap_or_else(|| format!("({})", attribute.form()));
        ExcerptLine {
            offset: None,
            text: format!("  {name:<22} {value}"),
            label: None,
        }
    }));
    lines[marked].label = Some(label.clone());
    Some(lines)
}

fn quoted_name<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>) -> String {
    let name = die.declaration(units).name();
    name.map_or_else(String::new, |name| format!(" \"{name}\""))
}

fn value_text<'u, 'a>(
    units: &'u Units<'a>,
    die: Die<'u, 'a>,
    attribute: &gimli::Attribute<Slice<'a>>,
) -> Option<String> {
    let (dwarf, unit, value) = (&die.unit.dwarf, &die.unit.raw, attribute.value());
    let layout = units.layout();
    let range = |range: gimli::Range| {
        format!(
            "[{}, {})",
            layout.display(range.begin),
            layout.display(range.end)
        )
    };
    if let Some(target) = die.follow(units, value) {
        return Some(format!(
            "{:#x}{}",
            target.section_offset(),
            quoted_name(units, target)
        ));
    } else if let Ok(text) = dwarf.attr_string(unit, value) {
        return Some(format!("\"{}\"", text.to_string_lossy()));
    } else if let Ok(Some(address)) = dwarf.attr_address(unit, value) {
        return Some(layout.display(address));
    } else if attribute.name() == gimli::DW_AT_ranges
        && let Some(entries) = die.range_entries()
    {
        // Empty entries too, since each takes a mask.
        let ranges = entries.iter().map(|it| gimli::Range {
            begin: it.begin,
            end: it.end,
        });
        return Some(abridged(ranges.map(range), MAX_RANGES));
    } else if let Ok(Some(list)) = dwarf.attr_locations(unit, value) {
        return Some(abridged(
            list.map_while(Result::ok).map(|entry| range(entry.range)),
            MAX_RANGES,
        ));
    }
    Some(match value {
        AttributeValue::FileIndex(index) => match die.unit.path(index) {
            Some(path) => format!("\"{path}\""),
            None => index.to_string(),
        },
        AttributeValue::Block(bytes) | AttributeValue::Exprloc(gimli::Expression(bytes)) => {
            hex(&bytes)
        }
        AttributeValue::Flag(flag) => flag.to_string(),
        AttributeValue::Sdata(number) => number.to_string(),
        AttributeValue::Udata(length) if attribute.name() == gimli::DW_AT_high_pc => {
            format!("low_pc+{length:#x}")
        }
        _ => match attribute.raw_value() {
            AttributeValue::SecOffset(offset) => format!("{offset:#x}"),
            raw => raw.udata_value()?.to_string(),
        },
    })
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    abridged(bytes.iter().map(|byte| format!("{byte:02x}")), MAX_BYTES)
}

fn abridged(items: impl Iterator<Item = String>, most: usize) -> String {
    let mut shown: Vec<String> = items.take(most + 1).collect();
    if let Some(extra) = shown.get_mut(most) {
        "...".clone_into(extra);
    }
    if shown.is_empty() {
        "(empty)".to_owned()
    } else {
        shown.join(" ")
    }
}
