//! Lowers a program to DIEs and line programs.

mod files;
mod lines;
mod ownership;

use std::collections::HashMap;

use gimli::write::Address;
use gimli::{DwAt, DwTag};

use crate::Encoding;
use crate::dwarf::{
    self, DW_AT_VLIW_op_masks, DW_AT_VLIW_version, Die, Dwarf, Label, RangeListEntry, Value,
};
use crate::program::{Code, Function, FunctionId, Position, Program};
use files::Files;
use ownership::{Copy, TooManyRanges};

type Attributes = Vec<(DwAt, Value)>;

pub fn lower(program: &Program) -> Result<Dwarf, TooManyRanges> {
    let mut code: HashMap<usize, Vec<(usize, &Code)>> = HashMap::new();
    for (symbol, function) in program.code.iter().enumerate() {
        code.entry(function.function.unit)
            .or_default()
            .push((symbol, function));
    }
    let mut ranges_left = ownership::MAX_RANGES;
    let units = (0..program.units.len()).map(|index| {
        let lowering = UnitLowering {
            program,
            index,
            max_ops: match program.encoding {
                Encoding::Legacy => 1,
                Encoding::Portable | Encoding::Compact => program.target.max_ops,
            },
            files: Files::new(&program.units[index].name),
            dies: Vec::new(),
        };
        lowering.run(&code.remove(&index).unwrap_or_default(), &mut ranges_left)
    });
    Ok(Dwarf {
        address_size: program.target.machine.address_size,
        endian: program.target.machine.endian,
        units: units.collect::<Result<_, _>>()?,
    })
}

fn address(symbol: usize, offset: u64) -> Address {
    let addend = offset as i64;
    Address::Symbol { symbol, addend }
}

fn label(function: FunctionId) -> Label {
    Label {
        unit: function.unit,
        number: function.index,
    }
}

fn pc_pair(start: Address, length: u64) -> Attributes {
    vec![
        (gimli::DW_AT_low_pc, Value::Address(start)),
        (gimli::DW_AT_high_pc, Value::Constant(length)),
    ]
}

struct UnitLowering<'p> {
    program: &'p Program,
    index: usize,
    /// As written. Operations past it are left out, which is all that the legacy mode is.
    max_ops: u8,
    files: Files,
    dies: Vec<Die>,
}

impl UnitLowering<'_> {
    fn run(
        mut self,
        code: &[(usize, &Code)],
        ranges_left: &mut usize,
    ) -> Result<dwarf::Unit, TooManyRanges> {
        let unit = &self.program.units[self.index];
        let aranges: Vec<_> = code
            .iter()
            .map(|&(symbol, code)| (address(symbol, 0), code.size))
            .collect();
        self.compile_unit(&aranges);

        // By name, so that the order of declaration changes no byte.
        let mut functions: Vec<_> = unit.functions.iter().enumerate().collect();
        functions.sort_by_key(|(_, function)| &function.name);
        for (index, function) in functions.into_iter().filter(|(_, f)| f.is_abstract) {
            // §3.3.8.1
            let mut attributes = self.declaration(function);
            attributes.push((
                gimli::DW_AT_inline,
                Value::Constant(gimli::DW_INL_inlined.0.into()),
            ));
            let unit = self.index;
            self.add(1, gimli::DW_TAG_subprogram, attributes).label =
                Some(label(FunctionId { unit, index }));
        }
        for &(symbol, code) in code {
            self.subprogram(symbol, code);
            for copy in ownership::copies(code, self.max_ops, ranges_left)? {
                self.inlined_subroutine(symbol, code, &copy);
            }
        }

        let (encoding, opcodes) = lines::lower(self.program, self.max_ops, code, &mut self.files);
        let line_program = dwarf::LineProgram {
            encoding,
            comp_dir: unit.comp_dir.clone(),
            files: self.files.into_table(),
            opcodes,
        };
        Ok(dwarf::Unit {
            dies: self.dies,
            line_program,
            aranges,
        })
    }

    fn add(&mut self, depth: usize, tag: DwTag, attributes: Attributes) -> &mut Die {
        let index = self.dies.len();
        self.dies.push(Die {
            depth,
            tag,
            label: None,
            attributes,
        });
        &mut self.dies[index]
    }

    /// §3.1.1
    fn compile_unit(&mut self, ranges: &[(Address, u64)]) {
        let unit = &self.program.units[self.index];
        let mut attributes = vec![
            (gimli::DW_AT_producer, Value::String("dwgen".into())),
            (
                gimli::DW_AT_language,
                Value::Constant(gimli::DW_LANG_C11.0.into()),
            ),
            (gimli::DW_AT_name, Value::String(unit.name.clone())),
            (gimli::DW_AT_comp_dir, Value::String(unit.comp_dir.clone())),
            (gimli::DW_AT_stmt_list, Value::LinePtr),
        ];
        match *ranges {
            [] => {}
            [(start, length)] => attributes.extend(pc_pair(start, length)),
            _ => {
                let entries = ranges
                    .iter()
                    .map(|&(start, length)| RangeListEntry::StartLength(start, length));
                attributes.push((gimli::DW_AT_low_pc, Value::Address(Address::Constant(0))));
                attributes.push((gimli::DW_AT_ranges, Value::RangeList(entries.collect())));
            }
        }
        if self.max_ops > 1 {
            attributes.push((DW_AT_VLIW_version, Value::Constant(1)));
        }
        self.add(0, gimli::DW_TAG_compile_unit, attributes);
    }

    fn declaration(&mut self, function: &Function) -> Attributes {
        let mut attributes = vec![(gimli::DW_AT_name, Value::String(function.name.clone()))];
        if let Some(decl) = &function.decl {
            let names = [
                gimli::DW_AT_decl_file,
                gimli::DW_AT_decl_line,
                gimli::DW_AT_decl_column,
            ];
            attributes.extend(self.coordinates(decl, names));
        }
        if function.is_external {
            attributes.push((gimli::DW_AT_external, Value::Flag));
        }
        attributes
    }

    /// §2.14
    fn coordinates(&mut self, position: &Position, [file, line, column]: [DwAt; 3]) -> Attributes {
        let mut attributes = vec![
            (file, Value::Constant(self.files.index(&position.file))),
            (line, Value::Constant(position.line.into())),
        ];
        if position.column != 0 {
            attributes.push((column, Value::Constant(position.column.into())));
        }
        attributes
    }

    /// §3.3.3, and §3.3.8.3 for a function that is inlined too.
    fn subprogram(&mut self, symbol: usize, code: &Code) {
        let function = self.program.function(code.function);
        let mut attributes = match function.is_abstract {
            true => vec![(
                gimli::DW_AT_abstract_origin,
                Value::Reference(label(code.function)),
            )],
            false => self.declaration(function),
        };
        attributes.extend(pc_pair(address(symbol, 0), code.size));
        self.add(1, gimli::DW_TAG_subprogram, attributes);
    }

    /// §3.3.8.2
    fn inlined_subroutine(&mut self, symbol: usize, code: &Code, copy: &Copy) {
        let inline = &code.inlines[copy.inline];
        let mut attributes = vec![(
            gimli::DW_AT_abstract_origin,
            Value::Reference(label(inline.function)),
        )];
        let ranges = copy.entries.iter().map(|entry| {
            (
                code.offset_of(entry.bundles.start),
                code.offset_of(entry.bundles.end),
            )
        });
        match ranges.collect::<Vec<_>>()[..] {
            [(start, end)] => attributes.extend(pc_pair(address(symbol, start), end - start)),
            ref ranges => {
                let mut list = vec![RangeListEntry::BaseAddress(address(symbol, 0))];
                list.extend(
                    ranges
                        .iter()
                        .map(|&(start, end)| RangeListEntry::OffsetPair(start, end)),
                );
                attributes.push((gimli::DW_AT_ranges, Value::RangeList(list)));
            }
        }
        if let Some(block) = copy.op_masks(self.max_ops) {
            attributes.push((DW_AT_VLIW_op_masks, Value::Block(block)));
        }
        let names = [
            gimli::DW_AT_call_file,
            gimli::DW_AT_call_line,
            gimli::DW_AT_call_column,
        ];
        attributes.extend(self.coordinates(&inline.call, names));
        self.add(
            1 + inline.depth,
            gimli::DW_TAG_inlined_subroutine,
            attributes,
        );
    }
}
