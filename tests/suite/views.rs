//! The chain of each location view, with masks and without.

use gimli::constants::*;
use opdwarf_reader::{Chain, Doubt, ErrorKind, Frame, Symbolizer};
use serde_json::json;

use crate::support::Dir;
use crate::support::fixture::{Line::*, *};

/// `f:11<main:3`, with `|` before each alternative and `?` after an inexact answer.
pub fn brief(chain: &Chain<'_>) -> String {
    let frame = |frame: &Frame| format!("{}:{}", frame.function().unwrap_or("??"), frame.line());
    let candidates = [chain.frames()].into_iter().chain(chain.alternatives());
    let candidates = candidates.map(|frames| Vec::from_iter(frames.iter().map(frame)).join("<"));
    Vec::from_iter(candidates).join("|") + if chain.is_exact() { "" } else { "?" }
}

pub fn views(fixture: &Fixture, pc: u64) -> Vec<String> {
    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    let address = symbolizer.address(pc).unwrap();
    let chains = symbolizer.lookup_views(&address).unwrap();
    for (view, chain) in chains.iter().enumerate() {
        let alone = symbolizer.lookup_view(&address, view).unwrap();
        assert_eq!(brief(&alone), brief(chain));
        assert_eq!(
            (chain.view(), alone.view_count()),
            (Some(view), Some(chains.len()))
        );
    }
    chains.iter().map(brief).collect()
}

fn doubts(fixture: &Fixture, pc: u64, view: usize) -> Vec<Doubt> {
    let file = fixture.open();
    let symbolizer = Symbolizer::new(&file);
    let chain = symbolizer.lookup_view(&symbolizer.address(pc).unwrap(), view);
    chain.unwrap().doubts().into()
}

/// The same code as `Fixture::with_views`. Its masks are then another vendor's attribute.
pub fn as_gcc_writes_it() -> Fixture {
    let mut fixture = Fixture::with_views();
    fixture.unit.remove(VIEW_VERSION);
    fixture.die("f1").pc(B, D);
    for (label, view) in [("g1", 1), ("f1", 2)] {
        let copy = fixture.die(label).set(DW_AT_entry_pc, Value::Addr(B));
        copy.set(DW_AT_GNU_entry_view, Value::Const(view));
    }
    fixture
}

#[test]
fn masks_give_each_view_its_chain() {
    let fixture = Fixture::with_views();
    assert_eq!(
        views(&fixture, B),
        ["main:2", "g:21<main:2", "f:10<main:3", "f:11<main:3"]
    );
    assert_eq!(views(&fixture, B + 1), ["f:11<main:3"]);
    assert_eq!(views(&fixture, D), ["f:13<main:3", "main:4"]);
    assert_eq!(views(&fixture, END), [""]);
}

#[test]
fn a_mask_is_for_its_entrys_first_address_only() {
    let mut fixture = Fixture::with_views();
    fixture.lines.insert(6, View(14));
    assert_eq!(views(&fixture, C), ["f:12<main:3", "f:14<main:3"]);
}

#[test]
fn without_the_attribute_only_an_entry_with_code_owns_views() {
    let mut fixture = Fixture::with_views();
    fixture.die("f1").remove(VIEW_MASKS);
    fixture.die("g1").remove(VIEW_MASKS);
    assert_eq!(views(&fixture, B)[..2], ["f:2<main:3", "f:21<main:3"]);
    assert_eq!(views(&fixture, D), ["main:13", "main:4"]);
}

#[test]
fn a_block_limits_its_children_unless_it_has_no_ranges() {
    let mut fixture = Fixture::with_views();
    let block = fixture.die("f1").add(die(DW_TAG_lexical_block, "b"));
    block.add(copy("h1", "h", 15)).pc(B, C);
    assert_eq!(
        views(&fixture, B)[..3],
        ["main:2", "g:21<main:2", "h:10<f:15<main:3"]
    );
    fixture.die("b").pc(B, C).views(&[1, 0b1000]);
    assert_eq!(views(&fixture, B)[2..], ["f:10<main:3", "h:11<f:15<main:3"]);
}

#[test]
fn an_address_may_have_more_views_than_a_mask_has_bits() {
    let mut fixture = Fixture::with_views();
    fixture.lines.splice(7..7, [View(5); 300]);
    let mut block = vec![32; 1];
    block.extend(
        [0b1100]
            .iter()
            .chain(&[0; 31])
            .chain(&[1])
            .chain(&[0; 30])
            .chain(&[0x80]),
    );
    fixture.die("f1").views(&block);
    assert_eq!(
        views(&fixture, D)[254..257],
        ["main:5", "f:5<main:3", "main:5"]
    );
}

#[test]
fn faulty_masks_are_not_guessed_at() {
    let mut fixture = Fixture::with_views();
    fixture.die("g1").views(&[1, 0b0110]);
    assert_eq!(views(&fixture, B)[2], "g:10<main:2|f:10<main:3?");
    assert_eq!(doubts(&fixture, B, 2), [Doubt::Ambiguous]);

    let mut fixture = Fixture::with_views();
    fixture.die("f1").pc(B, D);
    assert_eq!(
        views(&fixture, B)[2..],
        ["f:10<main:3|main:10?", "f:11<main:3"]
    );
    let stale = fixture.offset("f1");
    assert!(
        matches!(doubts(&fixture, D, 0)[0], Doubt::StaleViewMasks { offset, .. } if offset == stale)
    );

    // The dropped entry was the only one at D.
    fixture.die("f1").pc(B, C);
    assert_eq!(views(&fixture, D), ["main:13?", "main:4"]);

    let mut fixture = Fixture::with_views();
    fixture.unit.set(VIEW_VERSION, Value::Const(2));
    assert!(matches!(doubts(&fixture, C, 0)[..], [Doubt::Unread { .. }]));
}

#[test]
fn entry_views_settle_some_views_and_the_line_ranks_the_rest() {
    let fixture = as_gcc_writes_it();
    let expected = [
        "main:2|g:2<main:2?",
        "g:21<main:2",
        "f:10<main:3",
        "f:11<main:3",
    ];
    assert_eq!(views(&fixture, B), expected);
    assert_eq!(views(&fixture, D), ["f:13<main:3|main:13?", "main:4"]);
    assert_eq!(doubts(&fixture, D, 0), [Doubt::UnsettledView]);
}

#[test]
fn a_view_between_an_entry_and_its_instruction_is_settled_unless_an_entry_is_spare() {
    let mut fixture = as_gcc_writes_it();
    fixture.lines.insert(5, View(12));
    assert_eq!(views(&fixture, B)[3], "f:11<main:3");
    // The copy may now end and begin again between the two.
    fixture.die("f1").ranges(&[(B, B), (B, D)]);
    assert_eq!(views(&fixture, B)[3], "f:11<main:3|main:11?");
}

#[test]
fn a_line_outside_the_only_candidate_is_doubted() {
    let mut fixture = as_gcc_writes_it();
    fixture
        .lines
        .splice(5..6, [Row(C, 0, 12), View(3), View(12)]);
    assert_eq!(
        views(&fixture, C),
        ["f:12<main:3", "f:3<main:3?", "f:12<main:3"]
    );
}

#[test]
fn a_row_after_a_functions_end_may_be_its_own() {
    let mut fixture = as_gcc_writes_it();
    fixture
        .lines
        .splice(8.., [Row(END, 0, 5), End(END + 16, 0)]);
    fixture.unit.pc(A, END + 16);
    assert_eq!(views(&fixture, END), ["main:5?"]);
    assert_eq!(views(&fixture, END + 1), ["??:5"]);
}

#[test]
fn set_address_restarts_the_count() {
    let mut fixture = as_gcc_writes_it();
    fixture
        .lines
        .splice(6..6, [View(13), Row(C, 0, 14), View(15)]);
    assert_eq!(views(&fixture, C), ["f:14<main:3", "f:15<main:3"]);
}

#[test]
fn after_fixed_advance_pc_masks_count_from_zero_and_entry_views_are_not_trusted() {
    // fixed_advance_pc 16, for the first row of B
    let reach_b = || [Raw(&[9, 16, 0]), View(2)];
    let mut fixture = Fixture::with_views();
    fixture.lines.splice(1..2, reach_b());
    assert_eq!(views(&fixture, B), views(&Fixture::with_views(), B));
    let mut fixture = as_gcc_writes_it();
    fixture.lines.splice(1..2, reach_b());
    assert_eq!(doubts(&fixture, B, 1), [Doubt::UnsettledView]);
}

#[test]
fn a_view_that_does_not_exist_is_an_error() {
    for (fixture, view) in [(Fixture::with_views(), 4), (Fixture::new(), 0)] {
        let file = fixture.open();
        let symbolizer = Symbolizer::new(&file);
        let error = symbolizer.lookup_view(&symbolizer.address(B).unwrap(), view);
        assert_eq!(error.unwrap_err().kind(), ErrorKind::ViewOutOfRange);
    }
}

#[test]
fn the_command_takes_views_as_a_flag_and_in_queries() {
    let dir = Dir::new();
    dir.write("a.out", Fixture::with_views().bytes());
    assert_eq!(
        dir.run("inline-chain --pc 1030 --view all").ok(),
        "view 0  f[t.c:13]\n        inlined @ main[t.c:3]\nview 1  main[t.c:4]\n"
    );
    assert_eq!(
        dir.run("inline-chain --pc 1010 --view 0").ok(),
        "main[t.c:2]\n"
    );
    let fails = |flags: &str, message| dir.run(&format!("inline-chain {flags}")).fails(2, message);
    fails(
        "--pc 1010 --view 4",
        "view 4 is out of range at 0x1010: it has views 0 to 3",
    );
    fails("--pc 1010 --view x", "neither a number");
    fails("--pc 1010 --view 0 --op-index 0", "cannot be used with");

    let queries = "1030\n1010  view 1\n1010 0\n1030 view 2\n1000 view all\n";
    let ran = dir.feed("inline-chain --view all --format json", queries);
    let fields = |it: &serde_json::Value| {
        json!([
            it["view"],
            it["views"],
            it["slots"],
            it["frames"][0]["line"]
        ])
    };
    let expected = json!([
        [0, 2, null, 13],
        [1, 2, null, 4],
        [1, 4, null, 21],
        [null, null, null, 11],
        [null, null, null, null],
        [0, 1, null, 1],
    ]);
    assert_eq!(
        (ran.code, ran.json().iter().map(fields).collect()),
        (2, expected)
    );
}
