use serde_json::json;

use super::{brief, built, column, frames, model};
use crate::support::{Dir, lint, read};

const ABSTRACT: &str = "{tag: subprogram, label: g, name: g, inline: 1, type: int, children: [
      {tag: formal_parameter, label: a, name: a, type: int},
      {tag: formal_parameter, label: b, name: b, type: int},
      {tag: formal_parameter, label: c, name: c, type: int},
      {tag: variable, name: count, type: int, location: addr table},
      {tag: lexical_block, children: [
        {tag: variable, label: i, name: i, type: int}, {tag: variable, name: j, type: int}]}]},";

fn copy(children: &str) -> String {
    format!(
        "{{tag: inlined_subroutine, abstract_origin: g, low_pc: f+8, high_pc: 16, children: [{children}]}},"
    )
}

/// Builds a Hexagon program whose function `f` has these further keys, and may inline `g(int p)`.
fn with_bundles(keys: &str) -> Dir {
    let start = "version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: a.c
    types: [{name: int, base: signed, size: 4}]
    functions:
      - {name: g, decl: a.c:1, parameters: [{name: p, type: int}]}
      - name: f
        address: 0x1000";
    built(&format!("{start}{keys}"), "exec")
}

#[test]
fn a_copy_has_all_that_its_abstract_instance_lists() {
    let copy = copy(
        "{tag: formal_parameter, abstract_origin: c, location: fbreg 0},
      {tag: formal_parameter, abstract_origin: a, const_value: 7},
      {tag: lexical_block, low_pc: f+12, high_pc: 4, children: [{tag: variable, abstract_origin: i, location: reg0}]}",
    );
    let locals = format!("{{tag: variable, name: x, type: int, location: reg3}}, {copy}");
    let dir = built(&model("C11", ABSTRACT, &locals), "exec");
    let own = "a=constant 7 b=- c=[rsp+32] count=[0x2000 <table>]";
    assert_eq!(brief(&dir, "f"), ["x=rbx"]);
    assert_eq!(brief(&dir, "f+8"), [own, "x=rbx"]);
    assert_eq!(brief(&dir, "f+12"), [&format!("{own} i=rax j=-"), "x=rbx"]);
    let frames = frames(&dir, "f+8");
    assert_eq!(
        [&frames[0]["return_type"], &frames[1]["return_type"]],
        ["int", "void"]
    );
    let first = dir.run("inline-chain --vars --pc f+8 --no-inlines").ok();
    assert!(first.contains("count") && !first.contains("rbx"), "{first}");
}

#[test]
fn a_parameter_in_another_block_counts_only_by_its_list() {
    let copy = copy(
        "{tag: lexical_block, low_pc: f+12, high_pc: 4, children: [
        {tag: formal_parameter, abstract_origin: a, location: [offset_pair 8 16 (reg5)]},
        {tag: formal_parameter, abstract_origin: b, location: reg4}]}",
    );
    let dir = built(&model("C11", ABSTRACT, &copy), "exec");
    assert!(brief(&dir, "f+8")[0].starts_with("a=rdi b=- c=-"));
    assert!(brief(&dir, "f+12")[0].starts_with("a=rdi b=rsi c=-"));
}

#[test]
fn a_copy_takes_no_register_from_a_function_with_code() {
    let origin = ABSTRACT.replace("name: a,", "name: a, location: reg5,");
    let dir = built(&model("C11", &origin, &copy("")), "exec");
    assert!(brief(&dir, "f+8")[0].starts_with("a=- "));
}

#[test]
fn blocks_nest_and_shadow() {
    let locals = "{tag: variable, name: x, type: int, location: reg0},
      {tag: variable, name: errno, type: int, declaration: true, external: true},
      {tag: lexical_block, children: [{tag: lexical_block, low_pc: f+4, high_pc: 4, children: [
        {tag: variable, name: x, type: int, location: reg1}]}]},
      {tag: subprogram, name: nested, children: [{tag: variable, name: y, type: int}]},";
    let dir = built(&model("C11", "", locals), "exec");
    assert_eq!(brief(&dir, "f+8"), ["x=rax"]);
    assert_eq!(brief(&dir, "f+4"), ["x=rax x=rdx"]);
    let variables = &frames(&dir, "f+4")[0]["variables"];
    assert_eq!(
        [&variables[0]["shadowed"], &variables[1]["shadowed"]],
        [&json!(true), &json!(null)]
    );
}

#[test]
fn each_slot_has_its_own_blocks_and_copies() {
    let dir = with_bundles(
        "
        inlines: [{id: copy, function: g, call: a.c:2, parameters: [{name: p, location: reg2}]}]
        blocks: [{id: block, variables: [{name: x, type: int, location: breg29 4}]}]
        bundles: [{ops: [{at: a.c:1, in: block}, {at: a.c:9, in: copy}, {at: a.c:3}]}]
",
    );
    assert_eq!(brief(&dir, "f 0"), ["x=[r29+4]"]);
    assert_eq!(brief(&dir, "f 1"), ["p=r2", ""]);
    assert_eq!(brief(&dir, "f 2"), [""]);
}

#[test]
fn each_alternative_has_its_own_variables() {
    let with = |register| {
        copy(&format!(
            "{{tag: formal_parameter, abstract_origin: a, location: {register}}}"
        ))
    };
    let copies = with("reg0") + &with("reg1").replace("low_pc", "call_line: 5, low_pc");
    let dir = built(&model("C11", ABSTRACT, &copies), "exec");
    let answer = &dir.run("inline-chain --vars --pc f+8 --format json").json()[0];
    assert_eq!(column(&answer["frames"][0], "location")[0], "rdx");
    assert_eq!(column(&answer["alternatives"][0][0], "location")[0], "rax");
}

#[test]
fn an_outlined_part_shares_its_functions_frame() {
    let part = copy("{tag: formal_parameter, abstract_origin: a, location: reg3}");
    let part = part.replace("low_pc", "PART_outlined: true, low_pc");
    let locals = copy(&format!(
        "{{tag: formal_parameter, abstract_origin: a}}, {part}"
    ));
    let dir = built(&model("C11", ABSTRACT, &locals), "exec");
    let found = brief(&dir, "f+8");
    assert!(
        found.len() == 2 && found[0].starts_with("a=- a=rbx b=-"),
        "{found:?}"
    );
}

#[test]
fn split_partial_and_type_units_are_read() {
    let dir = built(&read("examples/split.yaml"), "exec");
    assert_eq!(brief(&dir, "0x1003"), ["x=rdi"]);
    assert_eq!(brief(&dir, "0x1004"), ["x=-"]);
    let dir = built(&read("examples/dies.yaml"), "exec");
    assert_eq!(
        column(&frames(&dir, "area+4")[0], "type"),
        ["struct box", "int"]
    );
}

#[test]
fn a_return_type_that_is_left_out_is_not_void() {
    // As `-g1` gives.
    let dir = built(&model("C11", "", ""), "exec");
    assert_eq!(frames(&dir, "f")[0]["return_type"], json!(null));
    let text = dir.run("inline-chain --vars --pc f").ok();
    assert!(text.contains("gives no types or variables"), "{text}");

    let results =
        "{tag: formal_parameter, name: n, type: int, variable_parameter: true},".repeat(2);
    let untyped = ABSTRACT.replace("inline: 1, type: int", "inline: 1");
    let dir = built(&model("Go", &untyped, &(results + &copy(""))), "exec");
    let frames = frames(&dir, "f+8");
    assert_eq!(frames[0]["return_type"], json!(null));
    assert_eq!(frames[1]["return_type"], "(int, int)");
}

#[test]
fn nops_before_a_functions_die_have_the_variables_of_its_entry() {
    let parameter = "{tag: formal_parameter, name: n, type: int, location: [reg5]},";
    let with_rows_from = |start: &str| {
        let model = model("C11", "", parameter).replace(
            "name: f, low_pc: f, high_pc: 0x20",
            "name: f, low_pc: f+8, high_pc: 0x18",
        );
        let rows =
            format!("{{address: {start}, at: a.c:1}}, {{address: f+0x20, end_sequence: true}}");
        built(&format!("{model}    lines: {{rows: [{rows}]}}\n"), "exec")
    };
    let at_nops = frames(&with_rows_from("f+8"), "f");
    assert_eq!(column(&at_nops[0], "location"), ["rdi"]);
    // Code with a row of its own is no nop, and may change any register.
    let text = with_rows_from("f").run("inline-chain --vars --pc f").ok();
    assert_eq!(text, "f[a.c:1]\n    no types or variables are known\n");
}

#[test]
fn a_name_is_in_scope_from_its_start_scope() {
    let locals = "{tag: variable, name: x, type: int, location: reg3},
      {tag: lexical_block, low_pc: f+8, high_pc: 16, children: [
        {tag: variable, name: x, type: int, location: reg0, start_scope: {udata: 4}},
        {tag: variable, name: y, type: int, const_value: 7, start_scope: [offset_pair 8 12, offset_pair 16 20]}]},";
    let dir = built(&model("C11", "", locals), "exec");
    assert_eq!(brief(&dir, "f+8"), ["x=rbx y=constant 7"]);
    assert_eq!(brief(&dir, "f+12"), ["x=rbx x=rax"]);
    assert_eq!(brief(&dir, "f+16"), ["x=rbx x=rax y=constant 7"]);
    assert_eq!(lint(&dir.open("a.out")).len(), 0);
    let stats = dir.run("dwlint a.out --stats --format json").json();
    assert_eq!(stats[0]["locals"]["covered_bytes"], 32 + 12 + 8);
}

#[test]
fn an_operation_has_the_variables_of_its_own_scopes() {
    let dir = with_bundles(
        "
        inlines: [{id: g, function: g, call: a.c:7, parameters: [{name: p, location: reg0}]}]
        blocks:
          - id: b
            variables:
              - {name: x, type: int, location: reg1}
              - {name: y, type: int, location: reg2, die: {start_scope: [start_length f+12 4]}}
        bundles:
          - {size: 12, ops: [{at: a.c:2, in: g}, {at: a.c:8, in: b}, {at: a.c:9}]}
          - ops: [{at: a.c:8, in: b}]
",
    );
    assert_eq!(brief(&dir, "f 0"), ["p=r0", ""]);
    assert_eq!(brief(&dir, "f 1"), ["x=r1 y=-"]);
    assert_eq!(brief(&dir, "f 2"), [""]);
    assert_eq!(brief(&dir, "f+12 0"), ["x=r1 y=r2"]);
    assert_eq!(lint(&dir.open("a.out")).len(), 0);
    let places = dir
        .run("inline-chain --line a.c:8 --vars --format json")
        .json();
    let locations = |place: &serde_json::Value| column(&place["frames"][0], "location").join(" ");
    assert_eq!(
        Vec::from_iter(places.iter().map(locations)),
        ["r1 -", "r1 r2"]
    );
}
