//! `dwlint --stats`, on models whose figures can be worked out by hand.

use serde_json::{Value, json};

use super::{HAS_X, function, put, stats, unit};
use crate::inputs::archive;
use crate::support::{Dir, try_build};

/// One function `f` of 100 bytes with these children, beside these other DIEs.
fn dies(children: &str, others: &str) -> String {
    format!(
        "version: 1\ntarget: {{machine: x86-64}}\n\
        sections: [{{name: .text, address: 0x1000, size: 100}}]\n\
        units: [{{dies: [{{tag: compile_unit, name: a.c, low_pc: .text, high_pc: 100, children: [\
        {{tag: subprogram, name: f, low_pc: .text, high_pc: 100, children: [{children}]}}, {others}]}}]}}]"
    )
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
    let files: Vec<&Value> = lines.iter().map(|line| &line["file"]).collect();
    assert_eq!(json!(files), json!(["tree/a.ko", "tree/b.a(q.o)", null]));
    assert_eq!(lines[2]["parameters"]["covered_bytes"], 175);
    let worst = lines[2]["worst"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(worst.map(|entry| &entry["function"])),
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
fn work_that_would_be_quadratic_is_refused() {
    let variables = vec!["{tag: variable}"; 4000].join(",");
    let origin = format!("{{tag: subprogram, label: g, name: g, children: [{variables}]}}");
    let copies = vec!["{tag: inlined_subroutine, abstract_origin: g}"; 4000].join(",");
    let dir = Dir::new();
    put(&dir, "a.out", &dies(&copies, &origin));
    (dir.run("dwlint --stats a.out")).fails(2, ".debug_info+0x0: too many of the unit's DIEs");
}
