//! Functions that share their code, as each linker and compiler leaves them.

use gimli::constants::*;

use super::symbols::{Symbol, answers, with_symbols};
use crate::support::Dir;
use crate::support::fixture::{Line::*, *};

const BOTH: [Symbol<'_>; 2] = [("main", A, 0x40), ("h", A, 0x40)];

/// `main` has a copy of `f` from B to D. `h` has the same code, with a copy of `g` of this length.
/// The DIEs of `h` have `place` of their addresses.
fn twins(place: fn(u64) -> u64, length: u64) -> Fixture {
    let mut fixture = Fixture::scalar();
    let placed = |die: &mut Die, start: u64, length: u64| {
        die.set(DW_AT_low_pc, Value::Addr(place(start)))
            .set(DW_AT_high_pc, Value::Const(length));
    };
    placed(fixture.die("h"), A, END - A);
    placed(fixture.die("h").add(copy("g1", "g", 33)), B, length);
    #[rustfmt::skip]
    let lines = vec![
        Row(A, 0, 2), Row(B, 0, 12), Row(D, 0, 6), End(END, 0),
        Row(A, 0, 32), Row(B, 0, 22), Row(D, 0, 36), End(END, 0),
    ];
    Fixture { lines, ..fixture }
}

#[test]
fn the_address_means_both_and_a_symbol_means_its_own() {
    let conventions: [fn(u64) -> u64; 3] = [|address| address, |_| 0, |_| u64::MAX];
    for place in conventions {
        let bytes = with_symbols(&twins(place, D - B), &BOTH);
        assert_eq!(
            answers(bytes, ["0x1010", "main+16", "h+16", "h+48"]),
            [
                "?f:12 main:3 | g:22 h:33",
                "f:12 main:3",
                "g:22 h:33",
                "h:36"
            ]
        );
    }
}

#[test]
fn without_symbols_the_rows_still_show_both() {
    assert_eq!(
        answers(twins(|_| 0, D - B).bytes(), ["0x1010"]),
        ["?f:12 main:3 | g:22 h:33"]
    );
}

#[test]
fn inlined_calls_that_cannot_be_placed_are_a_doubt() {
    let bytes = with_symbols(&twins(|_| 0, 8), &BOTH);
    assert_eq!(
        answers(bytes, ["h+16", "main+16"]),
        ["?g:22 h:33", "f:12 main:3"]
    );
}

#[test]
fn a_function_that_lost_its_rows_does_not_take_anothers() {
    let mut dropped = twins(|_| 0, D - B);
    dropped.lines.truncate(4);
    dropped.die("h").children.clear();
    assert_eq!(
        answers(with_symbols(&dropped, &BOTH), ["h+48", "0x1030", "main+48"]),
        ["?h:30", "?main:6 | h:30", "main:6"]
    );
    // GCC leaves the DIE no addresses at all.
    let bytes = with_symbols(&Fixture::scalar(), &[BOTH[0], ("static h", A, 0x40)]);
    assert_eq!(
        answers(bytes, ["h+48", "0x1030", "main+48"]),
        ["?h:30 | main:6", "?main:6 | h:30", "main:6"]
    );
}

#[test]
fn aliases_are_no_doubt() {
    let mut fixture = Fixture::scalar();
    fixture.die("g").set(DW_AT_declaration, Value::Flag);
    fixture.die("h").set(DW_AT_external, Value::Flag);
    let names = ["main", "init_module", "g", "h@V1", "static main.localalias"];
    let bytes = with_symbols(&fixture, &names.map(|name| (name, A, 0x40)));
    assert_eq!(
        answers(bytes, ["0x1030", "init_module+48", "g+48", "h+48"]),
        ["main:6"; 4]
    );
}

#[test]
fn a_versioned_symbol_overrides_a_function_and_does_not_fold_it() {
    let mut fixture = twins(|_| 0, D - B);
    fixture.lines.truncate(4);
    let bytes = with_symbols(&fixture, &[BOTH[0], ("h@@V2", A, 0x40)]);
    assert_eq!(answers(bytes, ["0x1030", "h+48"]), ["main:6"; 2]);
}

#[test]
fn an_assemblers_die_for_each_alias_is_no_doubt() {
    let mut fixture = Fixture::scalar();
    fixture.unit.set(DW_AT_language, Value::Const(0x8001));
    fixture.die("main").children.clear();
    fixture.die("h").pc(A, END);
    assert_eq!(
        answers(with_symbols(&fixture, &BOTH), ["0x1030", "h+48"]),
        ["main:6", "h:6"]
    );
}

#[test]
fn a_listing_and_the_views_follow_the_symbol() {
    let dir = Dir::new();
    dir.write("a.out", with_symbols(&twins(|_| 0, D - B), &BOTH));
    assert_eq!(
        dir.run("inline-chain --list h").ok(),
        "0x1000  h[t.c:32]\n0x1010  g[t.c:22] @ h[t.c:33]\n0x1030  h[t.c:36]\n"
    );
    assert_eq!(
        dir.run("inline-chain --pc h --view all").ok(),
        "h[t.c:32]\n"
    );
    assert_eq!(
        dir.run("inline-chain --list 0x1000").ok().lines().next(),
        Some("0x1000  main[t.c:2] or h[t.c:32]  (inexact)")
    );
}
