//! Legal DWARF that compilers rarely write. Lookups must read it, and the linter must not call it wrong.

use opdwarf_linter::Severity;

use crate::support::{Dir, lint, read};

/// Builds the model as `a.out`, and checks that it has no finding worse than a note.
#[track_caller]
fn build_healthy(model: &str) -> Dir {
    let dir = Dir::new();
    dir.write("model.yaml", model);
    dir.run("dwgen build model.yaml -o a.out").ok();
    let mut findings = lint(&dir.open("a.out"));
    findings.retain(|finding| finding.severity > Severity::Note);
    assert!(findings.is_empty(), "{findings:?}");
    dir
}

#[track_caller]
fn chain(dir: &Dir, arguments: &str) -> String {
    let output = dir.run(&format!("inline-chain a.out {arguments}")).ok();
    output.trim_end().to_owned()
}

/// §7.6 sets no limit on padding, and tools that patch DWARF in place use it.
#[test]
fn a_leb128_may_be_padded_past_ten_bytes() {
    let dir = build_healthy(
        "
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    functions:
      - {name: inner, decl: a.c:1}
      - name: outer
        decl: a.c:5
        address: 0x1000
        die: {decl_column: {udata: '3:12'}}
        inlines: [{id: i, function: inner, call: a.c:6}]
        bundles: [{size: 4, ops: [{at: a.c:2, in: i}]}, {size: 4, ops: [{at: a.c:7}]}]
",
    );
    let chain = chain(&dir, "--pc 0x1000");
    assert!(
        chain.starts_with("inner[a.c:2]") && chain.ends_with("outer[a.c:6]"),
        "{chain}"
    );
}

/// One function `f` at 0x1000..0x1008, with more attributes of the unit and the keys of its line table.
fn with_line_table(version: u8, attributes: &str, lines: &str) -> String {
    format!(
        "
version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, size: 8}}]
units:
  - version: {version}
    dies:
      - {{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: {{addr: 0x1008}}, {attributes}
         children: [{{tag: subprogram, name: f, low_pc: 0x1000, high_pc: {{addr: 0x1008}}}}]}}
    lines: {{files: [a.c], {lines}}}
"
    )
}

/// DWARF 4 §6.2.5.3
#[test]
fn define_file_adds_a_file() {
    let define_file = "bytes 00 08 03, string (b.h), bytes 00 00 00";
    let opcodes = format!(
        "opcodes: [set_address 0x1000, special 0 1, {define_file}, set_file 2, special 4 5, advance_pc 4, end_sequence]"
    );
    let dir = build_healthy(&with_line_table(4, "", &opcodes));
    assert_eq!(chain(&dir, "--pc 0x1000"), "f[a.c:2]");
    assert_eq!(chain(&dir, "--pc 0x1004"), "f[b.h:7]");
}

/// Opcode 10 has no operand from DWARF 3 on. Here it has one, which would read as `DW_LNS_copy`.
#[test]
fn dwarf_2_leaves_opcode_10_to_vendors() {
    let lines = "version: 2, opcode_base: 11, standard_opcode_lengths: [0, 1, 1, 1, 1, 0, 0, 0, 1, 1], \
        opcodes: [set_address 0x1000, special 0 1, advance_line 5, bytes 0a 01, advance_pc 8, end_sequence]";
    let dir = build_healthy(&with_line_table(2, "", lines));
    assert_eq!(chain(&dir, "--pc 0x1000"), "f[a.c:2]");
}

/// DWARF 2 §7.5.4
#[test]
fn an_offset_in_dwarf_2_may_be_any_constant() {
    let rows = "rows: [{address: 0x1000, at: a.c:2}, {address: 0x1008, end_sequence: true}]";
    let dir = build_healthy(&with_line_table(2, "stmt_list: {udata: 0},", rows));
    assert_eq!(chain(&dir, "--pc 0x1000"), "f[a.c:2]");
}

/// §3.1.3 gives a split unit no such attribute, and LLVM and gdb ignore it.
#[test]
fn a_split_unit_ignores_its_loclists_base() {
    let dir = build_healthy(
        "
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: t.dwo, comp_dir: ., low_pc: .text, high_pc: 0x10}]
    lines:
      rows: [{address: .text, at: t.c:2}, {address: .text+0x10, end_sequence: true}]
  - type: split_compile
    dwo_id: 0x1234
    dies:
      - tag: compile_unit
        name: t.c
        loclists_base: 0
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: subprogram
            name: f
            low_pc: .text
            high_pc: 0x10
            children: [{tag: formal_parameter, name: x, type: int, location: [startx_length .text 4 (reg5)]}]
",
    );
    let variables = chain(&dir, "--pc 0x1000 --vars");
    assert!(variables.ends_with(" rdi"), "{variables}");
}

/// The bit is set wherever a label of the compressed instruction set gave the address, as lld leaves it.
#[test]
fn the_low_bit_of_a_code_address_selects_an_instruction_set() {
    for machine in ["mips", "mips64el", "arm"] {
        let dir = build_healthy(&format!(
            "
version: 1
target: {{machine: {machine}}}
sections: [{{name: .text, address: 0x1000, size: 0x10}}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - {{tag: subprogram, label: g, name: g, inline: inlined}}
          - tag: subprogram
            name: f
            low_pc: 0x1001
            high_pc: 0x10
            children:
              - {{tag: inlined_subroutine, abstract_origin: g, call_file: a.c, call_line: 3,
                 ranges: [start_length 0x1005 2, start_end 0x100d 0x1011]}}
    lines:
      rows:
        - {{address: 0x1001, at: a.c:2}}
        - {{address: 0x1005, at: a.c:8}}
        - {{address: 0x1007, at: a.c:4}}
        - {{address: 0x100d, at: a.c:9}}
        - {{address: 0x1011, end_sequence: true}}
"
        ));
        for (address, start) in [
            ("0x1000", "f[a.c:2]"),
            ("0x1004", "g[a.c:8]"),
            ("0x1006", "f[a.c:4]"),
            ("0x100c", "g[a.c:9]"),
        ] {
            let chain = chain(&dir, &format!("--pc {address}"));
            assert!(chain.starts_with(start), "{machine} {address}: {chain}");
        }
    }
}

#[test]
fn code_may_end_with_the_address_space() {
    let dir = build_healthy(&read(
        "tests/rules/ranges/range-reversed.top-of-memory.ok.yaml",
    ));
    assert_eq!(chain(&dir, "--pc 0xfffffffe"), "f[a.c:1]");
}

/// clang writes this form with `-mllvm -minimize-addr-in-v5=Form`.
#[test]
fn llvm_may_add_an_offset_to_an_indexed_address() {
    let dir = build_healthy(
        "
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x200}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: {addrx: 0x1000}
        high_pc: 0x200
        children:
          - {tag: subprogram, low_pc: {LLVM_addrx_offset: 00 04 01 00 00}, high_pc: 4, name: f}
    lines:
      rows: [{address: 0x1104, at: a.c:2}, {address: 0x1108, end_sequence: true}]
",
    );
    assert_eq!(chain(&dir, "--pc 0x1104"), "f[a.c:2]");
    dir.write("dump.yaml", dir.run("dwgen dump a.out").ok());
    dir.run("dwgen build dump.yaml -o again").ok();
    let sections = |name: &str| crate::support::debug_sections(&dir.read(name));
    assert_eq!(sections("a.out"), sections("again"));
}

/// The rules that fire, with every rule on, for a parameter with these entries in its location list.
fn rules_for_location_list(entries: &str) -> Vec<String> {
    let dir = Dir::new();
    let model = format!(
        "
version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, size: 8}}]
symbols: [{{name: f, address: .text, size: 8}}]
units:
  - location_lists: {{entries: [label list, {entries}, end_of_list]}}
    lines: {{rows: [{{address: f, at: 'a.c:1'}}, {{address: f+8, end_sequence: true}}]}}
    dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: f
        high_pc: 8
        children:
          - {{tag: base_type, label: float, name: float, encoding: float, byte_size: 4}}
          - tag: subprogram
            name: f
            low_pc: f
            high_pc: 8
            children: [{{tag: formal_parameter, name: x, type: float, location: list}}]
"
    );
    dir.write("model.yaml", model);
    dir.run("dwgen build model.yaml -o a.out").ok();
    let out = dir.run("dwlint a.out --for perf --format json").out;
    let rule = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["rule"].clone();
    let rules = out.lines().map(rule);
    Vec::from_iter(rules.map(|rule| rule.as_str().unwrap().to_owned()))
}

const MISMATCHED_TYPES: &str = "'offset_pair 0 4 (breg1 0, reinterpret float, stack_value)'";

#[test]
fn a_warning_in_one_list_entry_hides_no_error_in_the_next() {
    let entries = format!("{MISMATCHED_TYPES}, 'offset_pair 4 8 (plus, stack_value)'");
    assert_eq!(
        rules_for_location_list(&entries),
        ["expression-stack-underflow"]
    );
}

#[test]
fn mismatched_types_do_not_hide_that_perf_reads_a_wrong_value() {
    assert_eq!(
        rules_for_location_list(MISMATCHED_TYPES),
        ["perf-wrong-value", "expression-type-mismatch"]
    );
}

/// §6.2.4.1 lets a split file's line table index the unit's string offsets.
#[test]
fn a_split_line_table_may_index_its_paths() {
    let model = |files: &str| {
        format!(
            "
version: 1
target: {{machine: x86-64}}
units:
  - type: split_type
    signature: 0x77
    type_die: s
    lines: {{file_format: {{path: strx1, directory_index: udata}}, files: [a.c, {files}]}}
    dies:
      - tag: type_unit
        language: C11
        children: [{{tag: structure_type, label: s, byte_size: 0, decl_file: 1, decl_line: 2}}]
"
        )
    };
    let dir = build_healthy(&model("s.h"));
    let file = dir.open("a.out");
    let units = opdwarf_dwarf::meaning::Units::new(&file);
    assert_eq!(units.get(0).unwrap().file_name(1), Some(&b"s.h"[..]));

    dir.write("model.yaml", model("{path: {raw: 9}}"));
    dir.run("dwgen build model.yaml -o a.out").ok();
    let findings = lint(&dir.open("a.out"));
    let worst = findings.iter().max_by_key(|finding| finding.severity);
    assert_eq!(worst.unwrap().rule.name(), "line-path-out-of-bounds");
}
