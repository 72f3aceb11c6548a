//! `dwlint --compare`: what is matched between two builds, and what counts as a regression.

use serde_json::json;

use super::{HAS_X, LACKS_X, WHOLE, builds, function, program, put, regressions, unit};
use crate::inputs::archive;
use crate::support::{Dir, read, try_build};

const SELF_INLINED: &str = include_str!("../../../examples/rh1709831/self-inlined.yaml");

/// A function with a copy of `callee` for each flag, which says whether it has `x`.
fn caller(name: &str, number: u32, copies: &[bool]) -> String {
    let (mut inlines, mut bundles) = (Vec::new(), vec!["{ops: [{at: util.c:21}]}".to_owned()]);
    for (index, has) in copies.iter().enumerate() {
        let x = if *has {
            "{name: x, location: reg5}"
        } else {
            ""
        };
        inlines.push(format!(
            "{{id: c{index}, function: callee, call: util.c:22, parameters: [{x}]}}"
        ));
        bundles.push(format!("{{ops: [{{at: util.c:2, in: c{index}}}]}}"));
    }
    let (inlines, bundles, address) = (inlines.join(", "), bundles.join(", "), 0x1000 * number);
    format!(
        "{{name: {name}, decl: util.c:20, address: {address}, inlines: [{inlines}], bundles: [{bundles}]}}"
    )
}

const CALLEE: &str = "{name: callee, decl: util.c:1, parameters: [{name: x, type: int}]}";
/// Leaves only what is not about coverage.
const NO_COVERAGE: &str = "--max-drop 100 --max-total-drop 100";

#[track_caller]
fn assert_finds(old: &str, new: &str, flags: &str, expected: &[&str]) {
    let (code, found) = regressions(&builds(old, new), &format!("old new {flags}"));
    assert_eq!(found, expected);
    assert_eq!(code, i32::from(!expected.is_empty()));
}

#[test]
fn the_red_hat_bugs_shapes() {
    let of = |kinds: &[&str]| {
        Vec::from_iter(kinds.iter().map(|kind| format!("{kind} nfs3_commit_done")))
    };
    let dir = builds(WHOLE, SELF_INLINED);
    put(&dir, "block", &read("examples/rh1709831/block-params.yaml"));
    put(&dir, "marked", &read("examples/rh1709831/outlined.yaml"));
    let self_inlined = [
        "parameter-lost",
        "parameter-lost",
        "self-inlined",
        "finding",
        "finding",
    ];
    for (files, expected) in [
        ("old new", &self_inlined[..]),
        ("block new", &self_inlined),
        ("old block", &["finding", "finding"]),
        ("old marked", &[]),
    ] {
        let found = regressions(&dir, &format!("{files} {NO_COVERAGE}"));
        assert_eq!(
            found,
            (i32::from(!expected.is_empty()), of(expected)),
            "{files}"
        );
    }
    for files in ["new new --all", "new old", "new marked", "block old"] {
        assert_eq!(regressions(&dir, files), (0, Vec::new()), "{files}");
    }
    let lost = dir
        .run("dwlint --compare old new --format json")
        .json()
        .remove(0);
    let expected = json!({
        "kind": "parameter-lost", "file": "new", "function": "nfs3_commit_done",
        "source": {"file": "nfs3proc.c", "line": 10, "column": 12}, "parameter": "data",
        "old": {"located": 1, "lost": 0}, "new": {"located": 1, "lost": 1},
        "sites": [{"function": "nfs3_commit_done", "inlined": true}],
    });
    assert_eq!(lost, expected);
}

#[test]
fn the_manuals_example_prints_what_it_shows() {
    let page = read("docs/stats.md");
    let (_, example) = page
        .split_once("$ dwlint --compare before after\n")
        .unwrap();
    let dir = Dir::new();
    put(&dir, "before", WHOLE);
    put(&dir, "after", SELF_INLINED);
    let ran = dir.run("dwlint --compare before after");
    assert_eq!(ran.out, example.split("```").next().unwrap());
}

#[test]
fn another_directory_other_lines_and_other_addresses_are_no_regression() {
    let moved = (SELF_INLINED.replace("nfs3proc.c:1", "/other/nfs3proc.c:41"))
        .replace("0x401000", "0x802000");
    assert_finds(
        SELF_INLINED,
        &moved,
        "--all --max-drop 0 --max-total-drop 0",
        &[],
    );
    let named = |name: &str| {
        let linked = format!("{LACKS_X}, die: {{linkage_name: _ZL1fi.__uniq.{name}}}");
        let lambda = format!("{LACKS_X}, die: {{name: 'g<(lambda at /{name}/a.cc:{name}:1)>'}}");
        unit(&[function("f", 1, &linked), function("g", 2, &lambda)])
    };
    let ran = builds(&named("1"), &named("2"))
        .run("dwlint --all --compare old new")
        .ok();
    assert!(ran.contains("2 functions matched"), "{ran}");
}

#[test]
fn statics_of_one_name_are_told_apart_by_their_directories() {
    let build = |root: &str, in_a: &str, in_b: &str| {
        let (a, b) = (format!("{root}/a"), format!("{root}/b"));
        program(&[
            (&a, &[function("helper", 1, in_a)]),
            (&b, &[function("helper", 2, in_b)]),
        ])
    };
    let old = build("/one", HAS_X, LACKS_X);
    assert_finds(&old, &build("/two/deeper", HAS_X, LACKS_X), "", &[]);
    let swapped = build("/two", LACKS_X, HAS_X);
    assert_finds(
        &old,
        &swapped,
        "",
        &["parameter-lost helper", "coverage helper"],
    );

    let (f, g) = (function("f", 2, ""), function("g", 3, ""));
    let moved = |linkage: &str| {
        let helper = |parameters: &str| function("helper", 1, &format!("{parameters}, {linkage}"));
        let old = program(&[
            ("/a", &[helper(HAS_X), f.clone()]),
            ("/b", std::slice::from_ref(&g)),
        ]);
        let new = program(&[
            ("/a", std::slice::from_ref(&f)),
            ("/b", &[helper(LACKS_X), g.clone()]),
        ]);
        (old, new)
    };
    let (old, new) = moved("die: {external: null}");
    assert_finds(&old, &new, "", &[]);
    // A program has only one external function of a name, wherever it is defined.
    let (old, new) = moved("die: {external: true}");
    assert_finds(&old, &new, NO_COVERAGE, &["parameter-lost helper"]);
}

#[test]
fn a_static_function_is_matched_when_its_file_is_renamed() {
    let build = |parameters: &str| {
        unit(&[function(
            "f",
            1,
            &format!("{parameters}, die: {{external: null}}"),
        )])
    };
    let renamed = build(LACKS_X).replace("util.c", "tools.c");
    assert_finds(&build(HAS_X), &renamed, NO_COVERAGE, &["parameter-lost f"]);
}

#[test]
fn a_clone_is_an_entry_and_a_part_is_not() {
    let old = unit(&[function("callee", 1, HAS_X)]);
    let clone = |name: &str| function(name, 2, "origin: callee, parameters: [{name: x}]");
    for name in ["callee.isra.0", "callee.constprop.3.isra.1"] {
        let new = unit(&[CALLEE.to_owned(), clone(name)]);
        assert_finds(&old, &new, NO_COVERAGE, &["parameter-lost callee"]);
    }
    let with = |name: &str| unit(&[function("callee", 1, HAS_X), clone(name)]);
    assert_finds(&old, &with("callee.part.0"), NO_COVERAGE, &[]);
    assert_finds(&with("callee.isra.0"), &with("callee.isra.7"), "", &[]);
}

#[test]
fn inlined_copies_are_compared_by_the_function_that_holds_them() {
    let build = |in_f: &[bool], in_g: &[bool]| {
        unit(&[
            CALLEE.to_owned(),
            caller("f", 1, in_f),
            caller("g", 2, in_g),
        ])
    };
    let lost = &["parameter-lost callee"][..];
    for (old, new, expected) in [
        (build(&[true], &[false]), build(&[false], &[true]), lost),
        (build(&[true], &[]), build(&[true], &[false]), lost),
        (
            build(&[true, false], &[]),
            build(&[false, false], &[]),
            lost,
        ),
        (
            build(&[true, false], &[]),
            build(&[], &[false, false]),
            lost,
        ),
        // Unrolled, inlined elsewhere, and inlined less.
        (
            build(&[true, false], &[]),
            build(&[true, false, true, false], &[]),
            &[],
        ),
        (build(&[true, false], &[]), build(&[], &[true, false]), &[]),
        (build(&[true], &[true]), build(&[true], &[]), &[]),
    ] {
        assert_finds(&old, &new, NO_COVERAGE, expected);
    }
}

#[test]
fn variables_that_vanish_are_lost_and_those_that_appear_or_are_renamed_are_not() {
    let build = |rest: &str| unit(&[function("f", 1, rest)]);
    let all = ["parameter-lost f", "coverage f", "total-coverage -"];
    assert_finds(&build(HAS_X), &build(""), "", &all);
    assert_finds(
        &build(HAS_X),
        &build(&HAS_X.replace("name: x", "name: y")),
        "",
        &[],
    );
    let more = format!("{HAS_X}, variables: [{{name: unused, type: int}}]");
    assert_finds(&build(HAS_X), &build(&more), "", &[]);
    let numbered = |a: u32, b: u32| {
        build(&format!(
            "variables: [{{name: v{a}, type: int}}, {{name: v{b}, type: int, value: 1}}]"
        ))
    };
    assert_finds(&numbered(10, 11), &numbered(11, 12), "", &[]);
}

#[test]
fn thresholds_decide() {
    let shorter = "parameters: [{name: x, type: int, locations: [{location: reg5, to: b3}]}]";
    let build = |rest: &str| unit(&[function("f", 1, rest), function("g", 2, HAS_X)]);
    let dir = builds(&build(HAS_X), &build(shorter));
    for (flags, code, count) in [
        ("", 1, 2),
        ("--max-drop 24.9 --max-total-drop 12.5", 1, 1),
        ("--max-drop 25 --max-total-drop 12.4", 1, 1),
        ("--max-drop 25 --max-total-drop 12.5", 0, 0),
        ("--fail-on parameter-lost,finding", 0, 2),
        ("--max-regressions 5", 1, 2),
        ("--max-regressions 1 --fail-on coverage", 0, 2),
        ("--function g", 0, 0),
    ] {
        let found = regressions(&dir, &format!("old new {flags}"));
        assert_eq!((found.0, found.1.len()), (code, count), "{flags}");
    }
}

#[test]
fn new_findings_obey_levels_suppressions_and_the_baseline() {
    let dir = builds(WHOLE, SELF_INLINED);
    let code = |flags: &str| {
        regressions(
            &dir,
            &format!("old new --fail-on self-inlined,finding {flags}"),
        )
        .0
    };
    assert_eq!((code(""), code("--allow tracers")), (1, 0));
    dir.run("dwlint new --write-baseline known.json").ok();
    assert_eq!(code("--baseline known.json"), 0);

    // The one copy that both the baseline and the old build have does not excuse a second.
    let second = "          - {id: again, function: nfs3_commit_done, call: nfs3proc.c:10:12}\n        address";
    let twice =
        (SELF_INLINED.replace("        address", second)).replace("c:17}", "c:17, in: again}");
    put(&dir, "twice/new", &twice);
    let flags = "new twice/new --baseline known.json --fail-on self-inlined";
    assert_eq!(regressions(&dir, flags).0, 1);

    dir.write(
        "dwlint.toml",
        "[[suppress]]\nfunction = 'nfs3_*'\nfile = 'new'\n",
    );
    assert_eq!((code(""), code("--no-config")), (0, 1));
}

#[test]
fn files_are_paired_by_their_paths_and_members_by_their_names() {
    let dir = Dir::new();
    for (path, model) in [
        ("old/6.1/a/x.ko", WHOLE),
        ("old/6.1/b/x.ko", SELF_INLINED),
        ("old/libz.so.1.2", WHOLE),
        ("old/gone.ko", WHOLE),
        ("new/6.2/a/x.ko", WHOLE),
        ("new/6.2/b/x.ko", SELF_INLINED),
        ("new/libz.so.1.3", WHOLE),
    ] {
        put(&dir, path, model);
    }
    let ran = dir.run("dwlint --compare old new/ --format json");
    let files = json!({"matched": 3, "only_old": ["old/gone.ko"], "only_new": []});
    assert_eq!((ran.code, &ran.json()[0]["files"]), (0, &files));

    let bare =
        "version: 1\ntarget: {machine: x86-64}\nsections: [{name: .text, address: 16, size: 1}]";
    put(&dir, "new/gone.ko", bare);
    assert_eq!(
        regressions(&dir, "old new"),
        (1, vec!["dwarf-lost -".to_owned()])
    );

    let (good, bad) = (try_build(WHOLE).unwrap(), try_build(SELF_INLINED).unwrap());
    dir.write("1.a", archive(&[("a.o", &good), ("b.o", &bad)]));
    dir.write("2.a", archive(&[("b.o", &bad), ("a.o", &good)]));
    dir.write("3.a", archive(&[("a.o", &bad), ("b.o", &good)]));
    assert_eq!(
        (
            regressions(&dir, "1.a 2.a").0,
            regressions(&dir, "1.a 3.a").0
        ),
        (0, 1)
    );
    (dir.run("dwlint --compare old 1.a")).fails(2, "no two files with DWARF could be compared");
}

#[test]
fn a_function_whose_symbol_stays_must_keep_its_dwarf() {
    let (f, g) = (function("f", 1, HAS_X), function("g", 2, HAS_X));
    let old = unit(&[f.clone(), g]);
    assert_finds(&old, &unit(std::slice::from_ref(&f)), "", &[]);
    let undescribed = function("g", 2, "die: {low_pc: null, high_pc: null}");
    assert_finds(&old, &unit(&[f, undescribed]), "", &["dwarf-lost g"]);
}
