//! `dwlint --stats` and `dwlint --compare`, on models whose figures can be worked out by hand.

use serde_json::{Value, json};

use crate::inputs::archive;
use crate::support::{Dir, read, try_build};

const SELF_INLINED: &str = include_str!("../../examples/rh1709831/self-inlined.yaml");
const WHOLE: &str = include_str!("../../examples/rh1709831/whole.yaml");

fn put(dir: &Dir, name: &str, model: &str) {
    std::fs::create_dir_all(dir.path(name).parent().unwrap()).unwrap();
    dir.write(name, try_build(model).unwrap());
}

fn stats(model: &str) -> Value {
    let dir = Dir::new();
    put(&dir, "a.out", model);
    let ran = dir.run("dwlint --stats --format json a.out");
    assert_eq!((ran.code, &*ran.err), (0, ""));
    ran.json().remove(0)
}

/// One function `f` of 100 bytes with these children, beside these other DIEs.
fn dies(children: &str, others: &str) -> String {
    format!(
        "version: 1\ntarget: {{machine: x86-64}}\n\
        sections: [{{name: .text, address: 0x1000, size: 100}}]\n\
        units: [{{dies: [{{tag: compile_unit, name: a.c, low_pc: .text, high_pc: 100, children: [\
        {{tag: subprogram, name: f, low_pc: .text, high_pc: 100, children: [{children}]}}, {others}]}}]}}]"
    )
}

/// A program of units, each a compilation directory and the functions of its `util.c`.
fn program(units: &[(&str, &[String])]) -> String {
    let unit = |(directory, functions): &(&str, &[String])| {
        let functions = functions.join(", ");
        format!("{{name: util.c, comp_dir: {directory}, functions: [{functions}]}}")
    };
    let mut units: Vec<String> = units.iter().map(unit).collect();
    units.push("{name: t.c, types: [{name: int, base: signed, size: 4}]}".to_owned());
    let target = "{machine: x86-64, max_ops: 1, min_inst_length: 1}";
    format!(
        "version: 1\ntarget: {target}\nunits: [{}]",
        units.join(", ")
    )
}

fn unit(functions: &[String]) -> String {
    program(&[("/src", functions)])
}

/// Four bundles of 25 bytes, `b0` to `b3`.
fn function(name: &str, number: u32, rest: &str) -> String {
    let bundle = |it| format!("{{id: b{it}, size: 25, ops: [{{at: util.c:{}}}]}}", 11 + it);
    let bundles = [0, 1, 2, 3].map(bundle).join(", ");
    let address = 0x1000 * number;
    format!("{{name: {name}, decl: util.c:10, address: {address}, bundles: [{bundles}], {rest}}}")
}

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
const HAS_X: &str = "parameters: [{name: x, type: int, location: reg5}]";
const LACKS_X: &str = "parameters: [{name: x, type: int}]";
/// Leaves only what is not about coverage.
const NO_COVERAGE: &str = "--max-drop 100 --max-total-drop 100";

/// The exit code, and each regression as `KIND FUNCTION`.
fn regressions(dir: &Dir, arguments: &str) -> (i32, Vec<String>) {
    let ran = dir.run(&format!("dwlint --format json --compare {arguments}"));
    let mut lines = ran.json();
    let summary = lines.pop().unwrap_or_else(|| panic!("{ran:?}"));
    assert_eq!(summary["passed"], ran.code == 0, "{ran:?}");
    let text = |it: &Value| it.as_str().unwrap_or("-").to_owned();
    let line = |it: &Value| format!("{} {}", text(&it["kind"]), text(&it["function"]));
    (ran.code, lines.iter().map(line).collect())
}

fn builds(old: &str, new: &str) -> Dir {
    let dir = Dir::new();
    put(&dir, "old", old);
    put(&dir, "new", new);
    dir
}

#[track_caller]
fn assert_finds(old: &str, new: &str, flags: &str, expected: &[&str]) {
    let (code, found) = regressions(&builds(old, new), &format!("old new {flags}"));
    assert_eq!(found, expected);
    assert_eq!(code, i32::from(!expected.is_empty()));
}

#[test]
fn each_kind_of_location_covers_its_bytes() {
    for (attributes, covered, entry_value, bucket) in [
        ("location: reg5", 100, 0, 11),
        ("const_value: 3", 100, 0, 11),
        ("decl_line: 1", 0, 0, 0),
        ("location: [piece 4, piece 4]", 0, 0, 0),
        ("location: [offset_pair 0 9 (reg5)]", 9, 0, 1),
        (
            "location: [offset_pair 0 10 (reg5), offset_pair 10 50 (piece 4)]",
            10,
            0,
            2,
        ),
        (
            "location: [offset_pair 20 60 (reg4), offset_pair 0 30 (reg5), offset_pair 25 28 (reg3)]",
            60,
            0,
            7,
        ),
        ("location: [offset_pair 1 120 (reg5)]", 99, 0, 10),
        (
            "location: [offset_pair 0 30 (reg5), offset_pair 20 100 (entry_value (reg5), stack_value)]",
            100,
            70,
            11,
        ),
        (
            "location: [offset_pair 0 25 (piece 4), default_location (reg5)]",
            75,
            0,
            8,
        ),
    ] {
        let found = stats(&dies(
            &format!("{{tag: variable, name: v, {attributes}}}"),
            "",
        ));
        let keys = ["scope_bytes", "covered_bytes", "entry_value_bytes"];
        let bytes = keys.map(|key| found["locals"][key].as_u64().unwrap());
        assert_eq!(bytes, [100, covered, entry_value], "{attributes}");
        assert_eq!(found["locals"]["histogram"][bucket], 1, "{attributes}");
    }
}

#[test]
fn the_scope_is_the_innermost_that_states_ranges() {
    let v = "{tag: variable, name: v, location: [offset_pair 0 15 (reg5)]}";
    let children = format!(
        "{{tag: lexical_block, ranges: [offset_pair 10 20, offset_pair 40 50], children: [\
            {v}, {{tag: lexical_block, children: [{v}]}}]}},\
        {{tag: lexical_block, low_pc: .text+4, high_pc: 0, children: [{v}]}},\
        {{tag: variable, name: elsewhere, declaration: true}},\
        {{tag: subroutine_type, children: [{{tag: formal_parameter}}]}}"
    );
    let found = stats(&dies(
        &children,
        "{tag: variable, name: global, const_value: 1}",
    ));
    let keys = ["count", "scope_bytes", "covered_bytes", "without_scope"];
    assert_eq!(keys.map(|key| found["locals"][key].clone()), [2, 40, 10, 1]);
    assert_eq!(found["parameters"]["count"], 0);
    assert_eq!(found["parameters"]["coverage"], Value::Null);
}

#[test]
fn a_copy_has_the_variables_of_its_abstract_instance() {
    let origin = "{tag: subprogram, label: g, name: g, inline: inlined, children: [\
        {tag: formal_parameter, label: a, name: a}, {tag: formal_parameter, name: b},\
        {tag: variable, name: constant, const_value: 1},\
        {tag: lexical_block, children: [{tag: variable, name: inner}]}]}";
    let copy = "{tag: inlined_subroutine, abstract_origin: g, low_pc: .text, high_pc: 8, children: [\
        {tag: formal_parameter, abstract_origin: a, location: reg5}]}";
    let found = stats(&dies(copy, origin));
    let half = json!([1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1]);
    for (kind, omitted) in [("parameters", 1), ("locals", 2)] {
        assert_eq!(found[kind]["histogram"], half);
        assert_eq!(found[kind]["omitted"], omitted);
    }
    assert_eq!(found["at_entry"], json!({"located": 1, "lost": 1}));
    assert_eq!(found["worst"][0]["function"], "g");
    assert_eq!(found["worst"][0]["coverage"], 50.0);
}

#[test]
fn the_worst_functions_of_many_files_come_first() {
    let up_to = |to| {
        format!("parameters: [{{name: x, type: int, locations: [{{location: reg5, to: {to}}}]}}]")
    };
    let dir = Dir::new();
    let (half, full) = (
        function("half", 1, &up_to("b2")),
        function("full", 2, HAS_X),
    );
    put(&dir, "tree/a.ko", &unit(&[half, full]));
    let quarter = try_build(unit(&[function("quarter", 1, &up_to("b1"))])).unwrap();
    dir.write(
        "tree/b.a",
        archive(&[("q.o", &quarter), ("notes", b"text")]),
    );
    let lines = dir.run("dwlint --stats --format json tree").json();
    let files: Vec<&Value> = lines.iter().map(|it| &it["file"]).collect();
    assert_eq!(json!(files), json!(["tree/a.ko", "tree/b.a(q.o)", null]));
    assert_eq!(lines[2]["parameters"]["covered_bytes"], 175);
    let worst = lines[2]["worst"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(worst.map(|it| &it["function"])),
        ["quarter", "half"]
    );

    let twice = dir.run("dwlint --stats tree tree/a.ko").ok();
    assert_eq!(twice.matches("half (").count(), 1, "{twice}");
    let text = dir.run("dwlint --stats --limit 1 tree").ok();
    assert!(
        text.ends_with("quarter (util.c:10, in tree/b.a(q.o))\n"),
        "{text}"
    );
    let text = dir.run("dwlint --stats --function full tree").ok();
    assert!(
        text.contains("100.0% of    100 bytes  parameter x"),
        "{text}"
    );
    (dir.run("dwlint --stats --function absent tree")).fails(1, "no function named `absent`");
}

#[test]
fn what_is_not_read_is_no_pass() {
    let split = read("examples/split.yaml");
    assert_eq!(stats(&split)["parameters"]["coverage"], 25.0);
    let dir = builds(
        &split,
        split.split("  - type: split_compile").next().unwrap(),
    );
    let ran = dir.run("dwlint --stats --format json new");
    ran.fails(2, "new is not measured in full: `split.dwo` is not read");
    assert_eq!(ran.json()[0]["complete"], false);
    assert_eq!(
        regressions(&dir, "old new"),
        (1, vec!["finding -".to_owned()])
    );
    for arguments in ["new new", "new old", "old new --allow all"] {
        assert_eq!(regressions(&dir, arguments), (2, Vec::new()));
    }
}

#[test]
fn work_that_would_be_quadratic_is_refused() {
    let variables = vec!["{tag: variable}"; 4000].join(",");
    let origin = format!("{{tag: subprogram, label: g, name: g, children: [{variables}]}}");
    let copies = vec!["{tag: inlined_subroutine, abstract_origin: g}"; 4000].join(",");
    let dir = Dir::new();
    put(&dir, "a.out", &dies(&copies, &origin));
    (dir.run("dwlint --stats a.out")).fails(2, ".debug_info+0x0: too many of the unit's DIEs");
}

#[test]
fn damage_gives_figures_or_a_cause_and_no_regression_against_itself() {
    use object::{Object, ObjectSection};
    use opdwarf_linter::{DebugFile, Linter, statistics};

    let sound = try_build(read("examples/program.yaml")).unwrap();
    let elf = object::File::parse(&*sound).unwrap();
    let sections = elf.sections().filter(|it| {
        [
            ".debug_info",
            ".debug_abbrev",
            ".debug_loclists",
            ".debug_rnglists",
        ]
        .contains(&it.name().unwrap())
    });
    let places = sections.filter_map(|it| it.file_range());
    let mut with_gaps = 0;
    for at in places.flat_map(|(start, size)| start..start + size) {
        let mut bytes = sound.clone();
        bytes[at as usize] ^= [0x01, 0x20, 0xff][at as usize % 3];
        let file = DebugFile::from_bytes(bytes).unwrap();
        let measured = statistics::measure(&Linter::new(&file), &Default::default());
        with_gaps += usize::from(!measured.gaps.is_empty());
        let comparison = statistics::compare(&measured, &measured, |_| true);
        assert_eq!((comparison.only_old, comparison.undescribed.len()), (0, 0));
        for change in comparison.matched {
            assert!(change.parameters.is_empty() && change.coverage.drop() == 0.0);
        }
    }
    assert!(with_gaps > 0);
}

#[test]
fn the_red_hat_bugs_shapes() {
    let of =
        |kinds: &[&str]| Vec::from_iter(kinds.iter().map(|it| format!("{it} nfs3_commit_done")));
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
    let old = program(&[
        ("/a", &[function("helper", 1, HAS_X), f.clone()]),
        ("/b", std::slice::from_ref(&g)),
    ]);
    let new = program(&[("/a", &[f]), ("/b", &[function("helper", 1, LACKS_X), g])]);
    assert_finds(&old, &new, "", &[]);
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

#[test]
fn names_stay_text() {
    let build = |rest: &str| {
        unit(&[function(
            "f",
            1,
            &format!("{rest}, die: {{name: \"a\\e[2J\"}}"),
        )])
    };
    let dir = builds(&build(HAS_X), &build(LACKS_X));
    for command in ["--stats new", "--compare old new"] {
        let out = dir.run(&format!("dwlint {command}")).out;
        assert!(
            out.contains("a\\u{1b}[2J") && !out.contains('\u{1b}'),
            "{out}"
        );
    }
}

#[test]
fn what_makes_no_sense_is_refused() {
    let dir = builds(WHOLE, WHOLE);
    for (arguments, message) in [
        ("--compare old", "takes two paths"),
        ("--compare old new old", "takes two paths"),
        ("--compare old absent", "absent: "),
        (
            "--compare old new --function absent",
            "no function named `absent`",
        ),
        ("--compare old new --format sarif", "only text or JSON"),
        ("--compare old new --max-drop nan", "from 0 to 100"),
        ("--compare old new --stats", "cannot be used with"),
        ("--stats old --format sarif", "only text or JSON"),
        ("--stats old --deny tracers", "cannot be used with"),
        ("--stats old --max-drop 1", "are for --compare"),
        ("old new --fail-on finding", "are for --compare"),
    ] {
        dir.run(&format!("dwlint {arguments}")).fails(2, message);
    }
}
