//! Lowers a program to DIEs, rows and code.
#![allow(non_upper_case_globals)]

mod functions;
mod lines;
mod op_text;
mod ownership;
mod range_lists;
mod ranges;
mod scopes;
mod text;
mod tree;

use gimli::constants::*;
pub use lines::sequence;
pub use op_text::entry as op_text_entry;
use opdwarf_vocabulary::{DW_AT_VIEW_version, DW_AT_VLIW_version, Language, Vocabulary};
use opdwarf_yaml::{Mistakes, Span};
use ownership::TooManyRanges;
pub use ownership::{MAX_RANGES, scopes as owned_scopes};
pub use range_lists::RangeLists;
use tree::Tree;

use crate::assembly::{Number, Object};
use crate::dwarf::{self, Attribute, Dwarf, Instruction, Value};
use crate::options::Encoding;
use crate::overlay::Overlay;
use crate::program::{Code, Program, Unit};

struct Lowering<'p> {
    program: &'p Program,
    vocabulary: &'p Vocabulary,
    mistakes: &'p mut Mistakes,
    version: u16,
    address_size: u8,
    /// The indexes of the unit's own functions in `Program::functions`.
    functions: std::ops::Range<usize>,
    /// The line table's `maximum_operations_per_instruction`. Later operations are left out; the legacy encoding sets it to 1.
    max_ops: u8,
    ranges_left: &'p mut usize,
    tree: Tree<'p>,
}

pub fn lower(
    mut program: Program,
    dwarf: &mut Dwarf,
    object: &mut Object,
    vocabulary: &Vocabulary,
    mistakes: &mut Mistakes,
) {
    text::place(&program, object);
    op_text::write(&program, object);
    let all_code = program.units.iter_mut().flat_map(|unit| &mut unit.code);
    dwarf
        .frames
        .extend(all_code.flat_map(|code| std::mem::take(&mut code.frames)));

    let (mut ranges_left, no_overlay) = (ownership::MAX_RANGES, Overlay::default());
    for unit in &program.units {
        let out = &mut dwarf.units[unit.index];
        let lowering = Lowering {
            program: &program,
            vocabulary,
            mistakes,
            version: out.encoding.version,
            address_size: out.encoding.address_size,
            functions: unit.functions.clone(),
            max_ops: if program.target.encoding == Encoding::Legacy {
                1
            } else {
                program.target.max_ops
            },
            ranges_left: &mut ranges_left,
            tree: Tree::new(&no_overlay),
        };
        if let Err(error) = lowering.unit(unit, out) {
            mistakes.add(
                Span::default(),
                format!("the model is too large to write: {error}"),
            );
            return;
        }
    }
}

impl<'p> Lowering<'p> {
    fn is_compact(&self) -> bool {
        self.program.target.encoding == Encoding::Compact
    }

    fn unit(mut self, unit: &'p Unit, out: &mut dwarf::Unit) -> Result<(), TooManyRanges> {
        let mut parts: Vec<_> = unit
            .code
            .iter()
            .flat_map(|code| code.parts.iter().map(move |part| (code, part)))
            .collect();
        parts.sort_by_key(|(_, part)| part.address);
        let ranges: Vec<[Number; 2]> = parts
            .iter()
            .map(|(_, part)| [part.label.into(), part.size.into()])
            .collect();

        self.compile_unit(unit, &ranges, out.lines.label.into());
        unit.types
            .iter()
            .for_each(|r#type| self.tree.add_plain(1, r#type));
        unit.variables
            .iter()
            .for_each(|variable| self.global(variable));
        // Sorted by name, so that the order of declaration changes no byte.
        let mut functions: Vec<_> = self.program.functions[unit.functions.clone()]
            .iter()
            .collect();
        functions.sort_by_key(|function| &function.name);
        functions
            .into_iter()
            .for_each(|function| self.without_code(function));
        unit.code
            .iter()
            .try_for_each(|code| self.subprogram(code))?;

        let stated = std::mem::take(&mut out.lines.program);
        let every_op = self.program.target.encoding == Encoding::Portable;
        for (code, part) in parts {
            lines::sequence(
                code,
                part,
                self.slots(code),
                every_op,
                &mut out.lines.program,
            );
        }
        out.lines.program.extend(stated);
        out.lines.is_tuned = self.is_compact();
        out.range_lists.shares_lists = self.is_compact();
        (out.lines.is_stated, out.lines.max_ops) = (true, self.max_ops);
        if !ranges.is_empty()
            && out
                .aranges
                .as_ref()
                .is_none_or(|stated| stated.ranges.is_empty())
        {
            out.aranges.get_or_insert_default().ranges = ranges;
        }
        out.entries = Some(self.tree.finish());
        Ok(())
    }

    /// How many of a bundle's operations or views are written.
    fn slots(&self, code: &Code) -> u8 {
        if code.has_views {
            code.most_views
        } else {
            self.max_ops
        }
    }

    /// Adds the `DW_TAG_compile_unit` DIE (§3.1.1).
    fn compile_unit(&mut self, unit: &'p Unit, ranges: &[[Number; 2]], lines: Number) {
        let string =
            |name: DwAt, text: &str| Attribute::new(name, Value::String(text.as_bytes().into()));
        let mut attributes = vec![string(DW_AT_producer, "dwgen")];
        attributes.extend(self.language(unit));
        attributes.extend([
            string(DW_AT_name, &unit.name),
            string(DW_AT_comp_dir, &unit.comp_dir),
            Attribute::new(DW_AT_stmt_list, Value::Offset(lines)),
        ]);
        if ranges.len() > 1 {
            attributes.push(Attribute::new(
                DW_AT_low_pc,
                Value::Address(Number::default()),
            ));
        }
        attributes.extend(self.extent(ranges));
        attributes.extend((self.max_ops > 1).then(|| Attribute::constant(DW_AT_VLIW_version, 1)));
        let states_views = self.program.target.encoding != Encoding::Legacy
            && unit.code.iter().any(|code| code.has_views);
        attributes.extend(states_views.then(|| Attribute::constant(DW_AT_VIEW_version, 1)));
        self.tree.add(
            0,
            None,
            DW_TAG_compile_unit,
            attributes,
            unit.overlay.as_deref(),
        );
    }

    /// The attributes that call the unit's language the latest C that its version of DWARF knows.
    fn language(&self, unit: &Unit) -> Vec<Attribute> {
        let code = match self.version {
            2 => DW_LANG_C89,
            3 | 4 => DW_LANG_C99,
            5 => DW_LANG_C11,
            _ => {
                // Either default could contradict a language that the model states.
                let mut stated = unit.overlay.iter().flat_map(|overlay| &overlay.attributes);
                if stated.any(|attribute| {
                    [DW_AT_language, DW_AT_language_name].contains(&attribute.name)
                }) {
                    return Vec::new();
                }
                return vec![
                    Attribute::constant(DW_AT_language_name, DW_LNAME_C.0),
                    Attribute::constant(DW_AT_language_version, 202_311),
                ];
            }
        };
        vec![Attribute::constant(DW_AT_language, code.0)]
    }

    /// The attributes for these starts and lengths (§2.17).
    fn extent(&self, ranges: &[[Number; 2]]) -> Vec<Attribute> {
        match *ranges {
            [] => Vec::new(),
            [[start, length]] => vec![
                Attribute::new(DW_AT_low_pc, Value::Address(start)),
                Attribute::constant(DW_AT_high_pc, length),
            ],
            _ => vec![
                self.range_list(
                    ranges
                        .iter()
                        .map(|range| self.range_lists().entry("start_length", range))
                        .collect(),
                ),
            ],
        }
    }

    fn range_lists(&self) -> RangeLists<'p> {
        RangeLists {
            vocabulary: self.vocabulary,
            version: self.version,
            address_size: self.address_size,
            is_compact: self.is_compact(),
        }
    }

    fn range_list(&self, mut entries: Vec<Instruction>) -> Attribute {
        entries.push(self.range_lists().entry("end_of_list", &[]));
        Attribute::new(DW_AT_ranges, Value::List(Language::RangeList, entries))
    }
}
