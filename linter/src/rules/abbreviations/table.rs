//! Abbreviation tables with the place of each declaration, which gimli does not keep (DWARF 5 §7.5.3).

use std::collections::{BTreeMap, HashSet};

use gimli::{DwAt, Reader, SectionId};
use opdwarf_reader::internal::Slice;

use crate::file_context::{FileAnalysis, FileContext};

pub struct Declaration {
    pub offset: usize,
    pub code: u64,
    pub size: usize,
    /// The first attribute that it has twice.
    pub repeated: Option<DwAt>,
}

#[derive(Default)]
pub struct Table {
    pub declarations: Vec<Declaration>,
    /// Past its terminator. None if it has none.
    pub end: Option<usize>,
    pub fault: Option<(usize, String)>,
}

/// The first that occurs twice.
pub fn repeated(names: &mut [DwAt]) -> Option<DwAt> {
    names.sort_unstable();
    names
        .windows(2)
        .find(|pair| pair[0] == pair[1])
        .map(|pair| pair[0])
}

impl Table {
    pub fn read(section: Slice<'_>, start: usize) -> Self {
        let (mut table, mut codes, mut names) = (Self::default(), HashSet::new(), Vec::new());
        let mut input = section.range_from(start.min(section.len())..);
        while !input.is_empty() {
            let offset = section.len() - input.len();
            match declaration(&mut input, &mut names) {
                Ok(0) => {
                    table.end = Some(section.len() - input.len());
                    break;
                }
                Ok(code) if codes.insert(code) => {
                    let size = section.len() - input.len() - offset;
                    table.declarations.push(Declaration {
                        offset,
                        code,
                        size,
                        repeated: repeated(&mut names),
                    });
                }
                other => {
                    let twice = |code| {
                        format!("its code {code} is already defined in the table at {start:#x}")
                    };
                    table.fault = Some((offset, other.map_or_else(|cause| cause, twice)));
                    break;
                }
            }
        }
        table
    }
}

/// Gives its code, or 0 for the terminator.
fn declaration(input: &mut Slice<'_>, names: &mut Vec<DwAt>) -> Result<u64, String> {
    let cause = |error: gimli::Error| match error {
        gimli::Error::UnexpectedEof(_) => "it runs past the end of the section".to_owned(),
        _ => "it has a number too large for its field".to_owned(),
    };
    let code = input.read_uleb128().map_err(cause)?;
    if code == 0 {
        return Ok(0);
    }
    match (
        input.read_uleb128_u16().map_err(cause)?,
        input.read_u8().map_err(cause)?,
    ) {
        (0, _) => return Err("its tag is 0".to_owned()),
        (_, children @ 2..) => return Err(format!("its children byte is {children}, not 0 or 1")),
        _ => names.clear(),
    }
    loop {
        match (
            input.read_uleb128_u16().map_err(cause)?,
            input.read_uleb128_u16().map_err(cause)?,
        ) {
            (0, 0) => return Ok(code),
            (0, _) => return Err("it has attribute 0 with a form".to_owned()),
            (name, 0) => return Err(format!("its attribute {name:#x} has form 0")),
            (name, form) => {
                names.push(DwAt(name));
                if form == gimli::DW_FORM_implicit_const.0 {
                    input.skip_leb128().map_err(cause)?;
                }
            }
        }
    }
}

/// What is amiss in the tables that units use. Empty if a unit is damaged, and for split files, in
/// which a package gives each unit a section of its own.
#[derive(Default)]
pub struct Tables {
    /// Each table's start, and the first unit that uses it.
    pub unterminated: Vec<(usize, usize)>,
    /// By table, with that unit.
    pub unused: Vec<(usize, Vec<Declaration>)>,
    /// The start and size of each stretch of the section that is in no unit's table.
    pub unreferenced: Vec<(usize, usize)>,
}

impl FileAnalysis for Tables {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut found = Self::default();
        let Some(summaries) = file.sound_summaries().filter(|_| !file.units.is_split()) else {
            return found;
        };
        let mut used: BTreeMap<usize, (usize, Vec<u64>)> = BTreeMap::new();
        for (index, summary) in summaries.iter().enumerate() {
            used.entry(summary.abbreviation_table)
                .or_insert((index, Vec::new()))
                .1
                .extend(&summary.codes);
        }
        let section = file.section(SectionId::DebugAbbrev);
        let mut end = 0;
        let mut skip_to = |end: usize, next: usize| {
            let between = section
                .get(end..next)
                .filter(|bytes| bytes.iter().any(|&byte| byte != 0));
            found
                .unreferenced
                .extend(between.map(|bytes| (end, bytes.len())));
        };
        let mut tables = used.into_iter().peekable();
        while let Some((start, (unit, mut codes))) = tables.next() {
            skip_to(end, start);
            let mut table = Table::read(section, start);
            end = table.end.unwrap_or(section.len());
            // Other units may use its tail.
            while let Some((_, (_, more))) = tables.next_if(|(start, _)| *start < end) {
                codes.extend(more);
            }
            codes.sort_unstable();
            found
                .unterminated
                .extend(table.end.is_none().then_some((start, unit)));
            table
                .declarations
                .retain(|it| codes.binary_search(&it.code).is_err());
            if !table.declarations.is_empty() {
                table.declarations.shrink_to_fit();
                found.unused.push((unit, table.declarations));
            }
        }
        skip_to(end, section.len());
        found
    }
}
