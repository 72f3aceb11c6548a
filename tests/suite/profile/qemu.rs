//! QEMU's log of executed instructions.

use super::{folded, ordinary, profile};
use crate::support::{BUNDLE, Dir};

/// As `qemu -one-insn-per-tb -d exec` prints one.
fn executed(pc: u64, symbol: &str) -> String {
    format!("Trace 0: 0x7f37c8000100 [00000000/{pc:016x}/00000000/00000201] {symbol}\n")
}

#[test]
fn each_executed_bundle_is_shared_among_its_operations() {
    let dir = Dir::new();
    dir.feed("dwgen build -", BUNDLE).ok();
    let trace = executed(0x1000, "main").repeat(6) + &executed(0x1008, "main").repeat(2);
    assert_eq!(
        folded(&dir, "", trace),
        folded(&dir, "", "1000 - 6\n1008 - 2\n")
    );
}

#[test]
fn only_instructions_that_ran_are_counted() {
    let trace = [
        &executed(0x401000, "main"),
        "401010\nthe program's own line\nand half of one",
        &executed(0x401004, "main"),
        &executed(0x401010, "leaf"),
        "Stopped execution of TB chain before 0x7f37c8000100 [0000000000401010] leaf\n",
        "Trace 1: 0x7f70dc4000c0 [00000000/00401010/00000000/ff000201] \r\n",
    ];
    assert_eq!(
        folded(&ordinary(), "", trace.concat()),
        "leaf 1\nmain 1\nmain;step 1\n"
    );
}

#[test]
fn a_load_bias_places_the_trace() {
    let trace = executed(0x40401004, "main");
    assert_eq!(
        folded(&ordinary(), "--load-bias 40000000", trace),
        "main;step 1\n"
    );
}

#[test]
fn a_trace_that_would_give_wrong_counts_is_refused() {
    let dir = ordinary();
    let first = executed(0x401000, "main");
    for (second, reason) in [
        (first.replace("201]", "200]"), "-one-insn-per-tb"),
        (first.replace("/00000201", ""), "since version 6.1"),
        (executed(0x401010, "main"), "another build"),
    ] {
        let ran = profile(&dir, "", format!("{first}{second}"));
        assert_eq!((ran.code, ran.out.as_str()), (2, ""), "{ran:?}");
        assert!(
            ran.err.contains("line 2: ") && ran.err.contains(reason),
            "{ran:?}"
        );
    }
}
