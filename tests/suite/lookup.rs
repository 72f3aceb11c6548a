//! The reader on encodings that dwgen does not choose.

mod folded;
mod lines;
mod symbols;

use gimli::constants::*;
use opdwarf_reader::{Chain, DebugFile, Doubt, ErrorKind, Frame, Loader, Symbolizer};

use crate::support::fixture::{Entry::*, Line::*, *};
use crate::support::{Dir, lint};

fn short(frames: &[Frame]) -> String {
    let frame = |frame: &Frame| format!("{}:{}", frame.function().unwrap_or("??"), frame.line());
    frames.iter().map(frame).collect::<Vec<_>>().join(" ")
}

/// The candidates as `f:11 main:3 | g:11 main:4`, with `?` in front if inexact.
fn describe(chain: &Chain<'_>) -> String {
    let candidates: Vec<String> = [chain.frames()]
        .into_iter()
        .chain(chain.alternatives())
        .map(short)
        .collect();
    format!(
        "{}{}",
        if chain.is_exact() { "" } else { "?" },
        candidates.join(" | ")
    )
}

fn at(fixture: &Fixture, pc: u64, op_index: u8) -> String {
    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    describe(
        &symbolizer
            .lookup(&symbolizer.address(pc).unwrap(), op_index)
            .unwrap(),
    )
}

/// The fixture is another valid encoding of the usual one.
#[track_caller]
fn same_as_usual(fixture: &Fixture) {
    let expected = [
        (A, ["main:2", "f:11 main:3", "g:21 main:4"]),
        (B, ["f:12 main:3"; 3]),
        (C, ["f:13 main:3", "main:5", "f:14 main:3"]),
        (D, ["main:6"; 3]),
        (END, [""; 3]),
    ];
    for (pc, chains) in expected {
        for inside in [0, 15] {
            assert_eq!(
                [0, 1, 2].map(|op| at(fixture, pc + inside, op)),
                chains,
                "{pc:#x}+{inside}"
            );
        }
    }
    let findings = lint(&fixture.open());
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn dwarf_2_to_5() {
    for version in 2..=5 {
        same_as_usual(&Fixture {
            version,
            ..Fixture::new()
        });
    }
}

#[test]
fn base_entries_take_no_mask_but_empty_and_discarded_ones_do() {
    for version in [4, 5] {
        let mut fixture = Fixture {
            version,
            ..Fixture::new()
        };
        let list = [
            Offsets(0, 16),
            Offsets(16, 16),
            StartEnd(1, 17),
            Base(B),
            Offsets(0, 16),
            Base(u64::MAX - 1),
            Offsets(4, 20),
            StartEnd(C, D),
        ];
        fixture.die("f1").list(&list).masks(&[1, 2, 1, 1, 7, 1, 5]);
        // A linker drops a copy's code only with a part of its function.
        fixture
            .die("main")
            .list(&[StartEnd(A, END), StartEnd(1, 33)]);
        same_as_usual(&fixture);
    }
}

#[test]
fn indexed_addresses() {
    let mut fixture = Fixture::new();
    fixture
        .die("f1")
        .list(&[IndexLength(A, 16), IndexLength(B, 16), IndexLength(C, 16)]);
    fixture.unit.set(DW_AT_addr_base, Value::Offset(8));
    same_as_usual(&fixture);
}

#[test]
fn wide_masks_and_a_padded_width() {
    let mut fixture = Fixture::new();
    fixture.die("f1").masks(&[0x82, 0, 2, 0, 7, 0, 5, 0]);
    fixture.die("g1").masks(&[&[32, 4][..], &[0; 31]].concat());
    same_as_usual(&fixture);
}

#[test]
fn bits_past_the_width_are_zero() {
    let mut fixture = Fixture {
        max_ops: 255,
        ..Fixture::new()
    };
    fixture.lines.insert(3, Row(A, 254, 7));
    assert_eq!(at(&fixture, A, 254), "main:7");
    assert_eq!(at(&fixture, B, 8), "main:12");
}

#[test]
fn a_block_narrows_its_children_and_one_without_ranges_is_looked_through() {
    let mut fixture = Fixture::new();
    let mut g = fixture.die("main").children.pop().unwrap();
    g.masks(&[1, 7]);
    let block = fixture
        .die("main")
        .add(die(DW_TAG_lexical_block, "outer"))
        .pc(A, B)
        .masks(&[1, 4]);
    block.add(die(DW_TAG_lexical_block, "inner")).add(g);
    same_as_usual(&fixture);
}

#[test]
fn a_child_without_masks_owns_what_its_parent_owns() {
    let mut fixture = Fixture::new();
    fixture.die("f1").add(copy("h1", "h", 15)).pc(A, D);
    assert_eq!(
        [0, 1, 2].map(|op| at(&fixture, C, op)),
        ["h:13 f:15 main:3", "main:5", "h:14 f:15 main:3"]
    );
    assert!(lint(&fixture.open()).is_empty());
}

#[test]
fn one_mask_applies_to_every_bundle_of_its_entry() {
    let mut fixture = Fixture::new();
    fixture.die("main").children.pop();
    fixture.die("f1").pc(A, D).masks(&[1, 2]);
    fixture.lines.splice(4..4, [Row(B, 1, 12), Row(B, 2, 8)]);
    assert_eq!(
        [A, B, C].map(|pc| at(&fixture, pc, 1)),
        ["f:11 main:3", "f:12 main:3", "f:5 main:3"]
    );
    assert_eq!(at(&fixture, B, 2), "main:8");
    // The last bundle keeps its usual rows, so there `f` and `main` have each other's lines.
    let rules = lint(&fixture.open())
        .into_iter()
        .map(|found| found.rule.name());
    assert_eq!(Vec::from_iter(rules), ["op-masks-swapped"]);
}

#[test]
fn a_nested_subprogram_owns_all_its_slots() {
    let mut fixture = Fixture::new();
    fixture
        .die("f1")
        .add(die(DW_TAG_subprogram, "nested"))
        .set(DW_AT_name, Value::Text("nested"))
        .pc(C, D);
    assert_eq!(
        [0, 1].map(|op| at(&fixture, C, op)),
        ["nested:13", "nested:5"]
    );
}

#[test]
fn stale_masks_are_not_guessed_at() {
    let mut fixture = Fixture::new();
    fixture.die("f1").ranges(&[(A, D)]);
    assert_eq!(at(&fixture, C, 1), "?f:5 main:3 | main:5");
    assert_eq!(at(&fixture, D, 0), "main:6");
    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    let chain = symbolizer
        .lookup(&symbolizer.address(B).unwrap(), 0)
        .unwrap();
    assert!(
        matches!(chain.doubts()[0], Doubt::StaleMasks { offset, .. } if offset == fixture.offset("f1"))
    );
}

#[test]
fn without_the_version_masks_are_not_ours() {
    let mut fixture = Fixture::new();
    fixture.unit.remove(VLIW_VERSION);
    assert_eq!(at(&fixture, A, 1), "?g:11 main:4 | f:11 main:3");
    // Nothing marks the bundle's bounds here, so an address inside it takes the last row.
    assert_eq!(at(&fixture, C + 1, 0), "f:14 main:3");
}

#[test]
fn an_unknown_version_is_inexact() {
    let mut fixture = Fixture::new();
    fixture.unit.set(VLIW_VERSION, Value::Const(2));
    assert_eq!(at(&fixture, C, 1), "?f:5 main:3");
}

#[test]
fn every_way_to_advance() {
    let mut fixture = Fixture::new();
    fixture.lines = vec![
        Row(A, 0, 2),
        // advance_line 9, then a special opcode for one operation
        Raw(&[3, 9, 14]),
        // an unknown extended opcode, set_isa, advance_line 10, advance_pc 1, copy
        Raw(&[0, 3, 0x90, 1, 2, 12, 5, 3, 10, 2, 1, 1]),
        // fixed_advance_pc 16 resets op_index; advance_line -9, copy
        Raw(&[9, 16, 0, 3, 0x77, 1]),
        // advance_line 1 and three operations, into the next bundle
        Raw(&[3, 1, 16, 3, 0x78, 14, 3, 9, 14, 3, 0x78, 2, 1, 1]),
        End(END, 0),
    ];
    same_as_usual(&fixture);
}

#[test]
fn a_unit_need_not_state_its_ranges() {
    let mut fixture = Fixture::new();
    fixture.unit.remove(DW_AT_low_pc).remove(DW_AT_high_pc);
    same_as_usual(&fixture);
}

#[test]
fn discarded_code_does_not_hide_real_code() {
    let mut fixture = Fixture::new();
    let dropped = fixture
        .unit
        .add(die(DW_TAG_subprogram, "dropped"))
        .pc(0, 0x2000);
    dropped.add(copy("h1", "h", 9)).pc(A, B).masks(&[1, 1]);
    fixture.lines.splice(
        0..0,
        [
            Row(0, 0, 99),
            Raw(&[9, 0, 0x10, 1, 9, 0, 0x10, 1]),
            End(0, 0),
        ],
    );
    same_as_usual(&fixture);
}

#[test]
fn ia64_adds_the_slot_to_the_address() {
    let mut fixture = Fixture {
        machine: object::elf::EM_IA_64,
        ..Fixture::scalar()
    };
    fixture.lines = vec![
        Row(A, 0, 2),
        Row(A + 1, 0, 11),
        Row(A + 2, 0, 4),
        Row(B, 0, 5),
        End(END, 0),
    ];
    fixture.die("f1").pc(A + 1, A + 2);
    let expected = ["main:2", "f:11 main:3", "main:4"];
    assert_eq!([0, 1, 2].map(|op| at(&fixture, A, op)), expected);
    assert_eq!(at(&fixture, A + 1, 0), "f:11 main:3");
    assert_eq!(at(&fixture, A + 15, 2), "main:4");

    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    let inside = symbolizer.address(A + 15).unwrap();
    assert_eq!(
        symbolizer
            .lookup_bundle(&inside)
            .unwrap()
            .iter()
            .map(describe)
            .collect::<Vec<_>>(),
        expected
    );
    assert_eq!(
        symbolizer.lookup(&inside, 3).unwrap_err().kind(),
        ErrorKind::OpIndexOutOfRange
    );
}

#[test]
fn an_ia64_bundle_has_three_slots_where_the_dwarf_covers_only_some() {
    let dir = Dir::new();
    dir.write(
        "a.yaml",
        "version: 1
target: {machine: ia64, max_ops: 1, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x30}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1001
        high_pc: 0x10
        children: [{tag: subprogram, name: f, low_pc: 0x1001, high_pc: 0x10}]
    lines:
      rows:
        - {address: 0x1001, at: a.c:2}
        - {address: 0x1002, at: a.c:3}
        - {address: 0x1010, at: a.c:4}
        - {address: 0x1011, end_sequence: true}
",
    );
    dir.run("dwgen build a.yaml").ok();
    let bundle = |pc| dir.run(&format!("inline-chain --pc {pc}"));
    for pc in ["0x1000", "0x1001"] {
        assert_eq!(
            bundle(pc).ok(),
            "op 0  ??\nop 1  f[a.c:2]\nop 2  f[a.c:3]\n"
        );
    }
    for pc in ["0x1010", "0x1012"] {
        assert_eq!(bundle(pc).ok(), "op 0    f[a.c:4]\nop 1-2  ??\n");
    }
    bundle("0x1020").fails(1, "not covered");
    let listing = dir.run("inline-chain --list").ok();
    assert!(listing.contains("1  f[a.c:2]") && listing.contains("2  f[a.c:3]"));
}

#[test]
fn names_are_demangled_or_else_plain() {
    let mut fixture = Fixture::scalar();
    fixture
        .die("f")
        .set(DW_AT_linkage_name, Value::Text("_ZN2ns1fEi"));
    fixture
        .die("main")
        .set(DW_AT_linkage_name, Value::Text("_Z?"));
    assert_eq!(at(&fixture, B, 0), "ns::f(int):12 main:3");
}

#[test]
fn an_origin_that_loops_ends() {
    let mut fixture = Fixture::scalar();
    fixture
        .die("f1")
        .set(DW_AT_abstract_origin, Value::Ref("f1"));
    assert_eq!(at(&fixture, B, 0), "??:12 main:3");
}

#[test]
fn a_bad_unit_hides_no_other() {
    // A unit of version 99.
    let fixture = Fixture {
        prefix: vec![4, 0, 0, 0, 99, 0, 0, 0],
        ..Fixture::new()
    };
    assert_eq!(at(&fixture, A, 1), "f:11 main:3");
    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    let error = symbolizer
        .lookup(&symbolizer.address(END).unwrap(), 0)
        .unwrap_err();
    assert!(error.kind() == ErrorKind::Damaged && error.to_string().contains(".debug_info+0x0"));
}

#[test]
fn every_row_of_a_long_sequence_is_found() {
    let line = |index: u64| 1 + index * 37 % 1009;
    let bundle = |index| format!("{{size: 4, ops: [{{at: 'a.c:{}'}}]}}", line(index));
    let bundles = Vec::from_iter((0..500).map(bundle)).join(", ");
    let model = format!(
        "{{version: 1, target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}},
          units: [{{name: a.c, functions: [{{name: f, address: 0x1000, bundles: [{bundles}]}}]}}]}}"
    );
    let elf = crate::support::try_build(model).unwrap();
    let loader = Loader::new(DebugFile::from_bytes(elf).unwrap());
    for offset in 0..2000 {
        let chain = loader.lookup(0x1000 + offset, 0).unwrap();
        assert_eq!(chain.frames()[0].line(), line(offset / 4), "at {offset}");
    }
}

#[test]
fn threads_can_share_a_symbolizer() {
    let file = Fixture::new().open();
    let symbolizer = Symbolizer::new(&file);
    let lookup = || {
        describe(
            &symbolizer
                .lookup(&symbolizer.address(A).unwrap(), 2)
                .unwrap(),
        )
    };
    std::thread::scope(|scope| {
        for thread in [scope.spawn(lookup), scope.spawn(lookup)] {
            assert_eq!(thread.join().unwrap(), "g:21 main:4");
        }
    });
}
