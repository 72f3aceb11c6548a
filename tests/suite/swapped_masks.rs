//! `op-masks-swapped`, on sources whose rows lie outside their functions for good reasons.

use opdwarf_reader::DebugFile;

use crate::support::{lint, try_build};

/// Whether the rule fires where copies of `f` and `g`, declared there, own one operation each of a
/// bundle. A later bundle has one more operation of `g`.
fn fires([f, g]: [&str; 2], [of_f, of_g, later]: [&str; 3]) -> bool {
    let model = format!(
        "version: 1
target: {{machine: hexagon, max_ops: 4, min_inst_length: 4}}
units:
  - name: t.c
    functions:
      - {{name: f, decl: '{f}'}}
      - {{name: g, decl: '{g}'}}
      - name: main
        decl: t.c:90
        address: 0x1000
        inlines: [{{id: f, function: f, call: t.c:91}}, {{id: g, function: g, call: t.c:92}}]
        bundles:
          - {{size: 8, ops: [{{at: '{of_f}', in: f}}, {{at: '{of_g}', in: g}}]}}
          - ops: [{{at: '{later}', in: g}}]
"
    );
    let findings = lint(&DebugFile::from_bytes(try_build(model).unwrap()).unwrap());
    (findings.iter()).any(|finding| finding.rule.name() == "op-masks-swapped")
}

const ONE_FILE: [&str; 2] = ["t.c:10", "t.c:20"];

#[test]
fn rows_in_each_others_source_are_a_swap() {
    assert!(fires(ONE_FILE, ["t.c:21", "t.c:11", "t.c:22"]));
    assert!(fires(["f.h:10", "g.h:10"], ["g.h:11", "f.h:11", "g.h:12"]));
    // One side has line 0, and the other has a position that `g` owns elsewhere.
    assert!(fires(ONE_FILE, ["t.c:21:5", "t.c:0", "t.c:21:5"]));
}

#[test]
fn one_row_outside_its_function_is_no_swap() {
    for (cause, declared, rows) in [
        ("a lambda", ONE_FILE, ["t.c:25:3", "t.c:21:3", "t.c:22:3"]),
        (
            "a lambda at line 0",
            ONE_FILE,
            ["t.c:25:3", "t.c:0", "t.c:22:3"],
        ),
        (
            "a lambda without columns",
            ONE_FILE,
            ["t.c:22", "t.c:0", "t.c:22"],
        ),
        (
            "a lambda in a macro",
            ONE_FILE,
            ["t.c:20:3", "t.c:0", "t.c:20:3"],
        ),
        (
            "#line",
            ["t.c:10", "t.y:5"],
            ["t.y:40:3", "t.y:6:3", "t.y:7:3"],
        ),
        (
            "one included body",
            ONE_FILE,
            ["body.h:1:3", "body.h:2:3", "body.h:1:3"],
        ),
        (
            "one macro's functions",
            ["t.c:10", "t.c:10"],
            ["t.c:10", "t.c:10", "t.c:10"],
        ),
        (
            "no lines of declarations",
            ["t.c:0", "t.c:0"],
            ["t.c:21", "t.c:11", "t.c:22"],
        ),
    ] {
        assert!(!fires(declared, rows), "{cause}");
    }
}
