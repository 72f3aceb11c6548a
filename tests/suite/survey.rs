//! The survey of readers: the expected rows, the verdicts, and the table that the proposal prints.

use std::os::unix::fs::PermissionsExt;

use gimli::{IncompleteLineProgram, LineInstruction};
use object::{Object, ObjectSection};
use opdwarf_tools::survey::{self, Case, Reading, Row, Verdict};

use crate::support::{Dir, read};

type Program<'a> = IncompleteLineProgram<gimli::EndianSlice<'a, gimli::LittleEndian>>;

fn program(case: &Case) -> Program<'_> {
    let elf = object::File::parse(&*case.elf).unwrap();
    let data = elf.section_by_name(".debug_line").unwrap().data().unwrap();
    gimli::DebugLine::new(data, gimli::LittleEndian)
        .program(gimli::DebugLineOffset(0), 8, None, None)
        .unwrap()
}

#[test]
fn gimli_reads_each_models_expected_rows() {
    let cases = survey::cases().unwrap();
    assert!(cases.iter().any(|case| case.name == "control"));
    for case in &cases {
        let (mut rows, mut actual) = (program(case).rows(), Vec::new());
        while let Some((_, row)) = rows.next_row().unwrap() {
            actual.push(Row {
                address: row.address(),
                op_index: Some(row.op_index()),
                line: if row.end_sequence() {
                    None
                } else {
                    row.line().map(u64::from)
                },
            });
        }
        assert_eq!(actual, case.expected, "{}", case.name);
    }
}

/// Decodes with the mistake that the named case is for.
fn misread(case: &Case, mistake: &str) -> Vec<Row> {
    let program = program(case);
    let header = program.header();
    let max_ops = match mistake {
        "max-ops-field" => 1,
        "dwarf-4-header" if header.version() == 4 => 1,
        "three-slots" => u64::from(header.maximum_operations_per_instruction()).next_power_of_two(),
        _ => header.maximum_operations_per_instruction().into(),
    };
    let length = u64::from(header.minimum_instruction_length());
    let advance = |(address, op_index): (u64, u64), operations: u64| {
        let sum = op_index + operations;
        let bytes = match mistake {
            "min-inst-length" => length * sum / max_ops,
            "special-carry" => length * (operations / max_ops),
            "255-slots" => length * (sum % 256 / max_ops),
            _ => length * (sum / max_ops),
        };
        (address + bytes, sum % max_ops)
    };
    let advance_unless = |name, pointer: (u64, u64), operations| {
        if mistake == name {
            (pointer.0 + length * operations, pointer.1)
        } else {
            advance(pointer, operations)
        }
    };
    let reset_unless = |name, op_index| if mistake == name { op_index } else { 0 };
    let split = |opcode: u8| {
        let (adjusted, range) = (opcode - header.opcode_base(), header.line_range());
        (
            u64::from(adjusted / range),
            i64::from(header.line_base()) + i64::from(adjusted % range),
        )
    };

    let (mut pointer, mut line, mut rows) = ((0, 0), 1_u64, Vec::new());
    let mut push = |(address, op_index), line| {
        rows.push(Row {
            address,
            op_index: Some(op_index),
            line,
        })
    };
    let mut instructions = header.instructions();
    while let Some(instruction) = instructions.next_instruction(header).unwrap() {
        pointer = match instruction {
            LineInstruction::Special(opcode) => {
                let (operations, lines) = split(opcode);
                let pointer = advance(pointer, operations);
                line = line.wrapping_add_signed(lines);
                if mistake != "later-slots" || pointer.1 == 0 {
                    push(pointer, Some(line));
                }
                pointer
            }
            LineInstruction::AdvancePc(operations) => {
                advance_unless("advance-pc", pointer, operations)
            }
            LineInstruction::ConstAddPc => advance_unless("const-add-pc", pointer, split(255).0),
            LineInstruction::FixedAddPc(bytes) => (
                pointer.0 + u64::from(bytes),
                reset_unless("fixed-advance-pc", pointer.1),
            ),
            LineInstruction::SetAddress(address) => {
                (address, reset_unless("set-address", pointer.1))
            }
            LineInstruction::EndSequence => {
                push(pointer, None);
                line = 1;
                (0, reset_unless("end-sequence", pointer.1))
            }
            other => panic!("{}: {other:?}", case.name),
        };
    }
    rows
}

/// The rows as a reader shows them that hides op_index.
fn without_op_index(mut rows: Vec<Row>) -> Reading {
    rows.iter_mut().for_each(|row| row.op_index = None);
    Reading::Rows(rows)
}

#[test]
fn the_kits_queries_catch_each_mistake_too() {
    let surveyed = survey::cases().unwrap();
    for (case, asked) in surveyed.iter().zip(opdwarf_kit::cases(&["lines"]).unwrap()) {
        let passes = |mistake| {
            let rows = misread(case, mistake);
            asked.queries.iter().all(|query| {
                let pointer = (query.pc, Some(query.op_index.into()));
                let before = rows
                    .iter()
                    .filter(|row| (row.address, row.op_index) <= pointer);
                let row = before.max_by_key(|row| (row.address, row.op_index));
                row.and_then(|row| row.line) == query.chains[0].0[0].line
            })
        };
        let has_mistake = !["control", "portable"].contains(&asked.name);
        assert!(
            !has_mistake || passes("none") && !passes(asked.name),
            "{}",
            asked.name
        );
    }
}

#[test]
fn each_case_catches_its_mistake_even_where_op_index_is_hidden() {
    let cases = survey::cases().unwrap();
    let control = cases.iter().find(|case| case.name == "control").unwrap();
    for case in cases
        .iter()
        .filter(|case| !["control", "portable"].contains(&&*case.name))
    {
        let name = &*case.name;
        let verdict = |case: &Case, mistake| {
            survey::judge(&case.expected, &without_op_index(misread(case, mistake)))
        };
        let caught = if name == "later-slots" {
            Verdict::Drops
        } else {
            Verdict::Wrong
        };
        assert_eq!(verdict(case, name), caught, "{name}");
        assert_eq!(verdict(case, "none"), Verdict::Right, "{name}");
        assert_eq!(verdict(control, name), Verdict::Right, "{name}");
    }
}

#[test]
fn a_lookup_may_give_any_line_of_the_bundle_and_no_other() {
    let cases = survey::cases().unwrap();
    let case = cases.iter().find(|case| case.name == "portable").unwrap();
    for (address, line, verdict) in [
        (0x1000, Some(2), Verdict::Right),
        (0x1003, Some(5), Verdict::Right),
        (0x102c, None, Verdict::Right),
        (0x1003, Some(6), Verdict::Wrong),
        (0x1004, Some(5), Verdict::Wrong),
        (0x102b, None, Verdict::Wrong),
        (0x102c, Some(10), Verdict::Wrong),
    ] {
        let reading = Reading::Lookups(vec![(address, line)]);
        assert_eq!(
            survey::judge(&case.expected, &reading),
            verdict,
            "{reading:x?}"
        );
    }
}

#[test]
fn a_missing_silent_or_failing_reader_never_passes() {
    let dir = Dir::new();
    for (name, status) in [("addr2line", 0), ("gdb", 0), ("dwarfdump", 3)] {
        dir.write(name, format!("#!/bin/sh\nexit {status}\n"));
        std::fs::set_permissions(dir.path(name), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let (cases, readers) = (
        survey::cases().unwrap(),
        survey::readers(dir.path("").as_os_str()),
    );
    let cells = survey::measure(&cases[..1], &readers).unwrap();
    let table = survey::table(&readers, &cells);
    let row = format!(
        "| control |{}{}\n",
        " not installed |".repeat(4),
        " **failed** |".repeat(3)
    );
    assert!(table.contains(&row), "{table}");
}

/// Each cell of a Markdown table of cases, as its row's name, its column's heading and its text.
fn table_cells(page: &str) -> Vec<[&str; 3]> {
    let lines = page
        .lines()
        .skip_while(|line| !line.starts_with("| Case |"));
    let rows: Vec<Vec<&str>> = lines
        .take_while(|line| line.starts_with('|'))
        .map(|line| line.trim_matches('|').split('|').map(str::trim).collect())
        .collect();
    let cells = rows[2..]
        .iter()
        .flat_map(|row| (1..row.len()).map(|i| [row[0], rows[0][i], row[i]]));
    cells.collect()
}

#[test]
#[ignore = "needs llvm-dwarfdump-22, eu-readelf, GNU binutils, gdb and dwarfdump"]
fn installed_readers_do_what_the_proposal_says() {
    let cases = survey::cases().unwrap();
    let readers = survey::readers(&std::env::var_os("PATH").unwrap());
    assert!(readers.iter().any(|reader| reader.name == "llvm-22"));
    let cells = survey::measure(&cases, &readers).unwrap();
    for cell in &cells {
        let holds = if cell.case.name == "control"
            || ["llvm-22", "elfutils"].contains(&&*cell.reader.name)
        {
            cell.verdict == Verdict::Right
        } else {
            cell.reading.is_some()
        };
        assert!(holds, "{}", survey::detail(cell, true));
    }

    // A heading has the version, so a reader of another version is not held to the printed column.
    let (spec, table) = (read("spec/op-masks.md"), survey::table(&readers, &cells));
    let printed = table_cells(&spec);
    for cell @ [case, heading, _] in table_cells(&table) {
        let is_printed = printed.iter().any(|cell| cell[1] == heading);
        assert!(
            !is_printed || printed.contains(&cell),
            "the proposal is out of date for {case}:\n{table}"
        );
    }
}
