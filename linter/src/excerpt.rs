//! Shows the DIEs and rows of a finding, in the manner of a dump.

use opdwarf_dwarf::meaning::{Die, ListReader, Row, Unit, Units};
use opdwarf_dwarf::tables::lists::ListKind;
use opdwarf_dwarf::tables::value::Value;
use opdwarf_vocabulary::{Class, Vocabulary, names_a_file};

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
                let home = match units.supplementary() {
                    Some(supplementary) if *is_supplementary => supplementary,
                    _ => units,
                };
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
    if row.end_sequence {
        format!("row {address} op {op_index}, end of sequence")
    } else {
        format!("row {address} op {op_index}, line {}", row.line)
    }
}

fn die_lines<'u, 'a>(
    units: &'u Units<'a>,
    vocabulary: &Vocabulary,
    die: Die<'u, 'a>,
    mark: Option<&Mark>,
) -> Option<Vec<ExcerptLine>> {
    let entry = die.entry()?;
    let names = Names::new(die.unit, vocabulary);
    let mut lines = vec![ExcerptLine {
        offset: Some(die.section_offset() as u64),
        text: format!("{}{}", names.tag(entry.tag()), quoted_name(units, die)),
        label: None,
    }];
    let Some((wanted, label)) = mark else {
        return Some(lines);
    };
    let marked = wanted
        .iter()
        .find_map(|&name| entry.abbreviation.index_of_code(name));
    let marked = marked.map_or(0, |index| index + 1);
    lines.extend(entry.values().map(|value| {
        let name = names.attribute(value.name);
        let value = value_text(units, die, value)
            .unwrap_or_else(|| format!("({})", names.form(value.stored_form())));
        ExcerptLine {
            offset: None,
            text: format!("  {name:<22} {value}"),
            label: None,
        }
    }));
    lines.get_mut(marked)?.label = Some(label.clone());
    Some(lines)
}

fn quoted_name<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>) -> String {
    let name = die.declaration(units).name();
    name.map_or_else(String::new, |name| format!(" \"{name}\""))
}

fn value_text<'u, 'a>(units: &'u Units<'a>, die: Die<'u, 'a>, value: Value<'a>) -> Option<String> {
    let (unit, layout) = (die.unit, units.layout());
    let range =
        |begin: u64, end: u64| format!("[{}, {})", layout.display(begin), layout.display(end));
    if let Some(target) = die.follow(units, value) {
        return Some(format!(
            "{:#x}{}",
            target.section_offset(),
            quoted_name(units, target)
        ));
    } else if let Some(text) = unit.string(value) {
        return Some(format!("\"{}\"", String::from_utf8_lossy(text)));
    } else if let Some(address) = unit.address(value) {
        return Some(layout.display(address));
    } else if value.name == gimli::DW_AT_ranges
        && let Some(entries) = die.range_entries()
    {
        // Empty entries are shown too, since each has its own op mask.
        return Some(abridged(
            entries.iter().map(|entry| range(entry.begin, entry.end)),
            MAX_RANGES,
        ));
    } else if let Some(start) = location_list(unit, value) {
        let mut list = ListReader::new(unit, ListKind::Locations, start);
        let entries = std::iter::from_fn(|| list.next_entry().ok()?);
        let ranges = entries.filter_map(|entry| match entry.code() {
            Some(code) => Some(range(code.start, code.end)),
            None => entry.is_default().then(|| "default".to_owned()),
        });
        return Some(abridged(ranges, MAX_RANGES));
    } else if let Some(bytes) = value.expression() {
        return Some(hex(bytes));
    } else if let Some(flag) = value.flag() {
        return Some(flag.to_string());
    } else if value.form == gimli::DW_FORM_sec_offset {
        return Some(format!("{:#x}", value.number));
    }
    let number = value.integer()?;
    Some(
        if names_a_file(value.name)
            && let Some(path) = unit.path(value.number)
        {
            format!("\"{path}\"")
        } else if value.name == gimli::DW_AT_high_pc && number >= 0 {
            format!("low_pc+{number:#x}")
        } else {
            number.to_string()
        },
    )
}

/// Where a value's location list starts, if the attribute can have one.
fn location_list(unit: &Unit<'_>, value: Value<'_>) -> Option<usize> {
    let classes = Vocabulary::default().classes(value.name.0)?;
    let is_list = classes.has(Class::Loclist) && value.is(Class::Loclist, unit.version());
    is_list.then(|| unit.list_start(ListKind::Locations, value).ok()?)?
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
