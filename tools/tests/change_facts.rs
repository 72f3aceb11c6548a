//! `change-facts` runs, and dwlint finds most of the contradictions that it makes.

use std::process::Command;

#[test]
#[ignore = "needs GCC and clang-22 for x86-64 and AArch64"]
fn most_changed_facts_are_found() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_change-facts"));
    let output = command.args(["--changes", "1"]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let table = String::from_utf8(output.stdout).unwrap();
    let cells = table.lines().last().unwrap().split('|');
    let totals: Vec<usize> = cells.filter_map(|cell| cell.trim().parse().ok()).collect();
    let [_, contradictory, found] = totals[..] else {
        panic!("the last row has no totals:\n{table}");
    };
    assert!(table.lines().count() > 23, "too few kinds:\n{table}");
    assert!(found > 50 && 100 * found >= 85 * contradictory, "{table}");
}
