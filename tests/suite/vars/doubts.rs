//! Locations that the DWARF states for more addresses than they hold at.

use super::{built, frames, model};

const LOCALS: &str = "{tag: formal_parameter, name: spilled, type: int, location: fbreg SPILLED},
  {tag: formal_parameter, name: passed, type: int, location: fbreg PASSED},
  {tag: variable, name: local, type: int, location: fbreg SPILLED},";

const LINES: &str = "    lines:
      rows:
        - {address: f, at: a.c:1}
        - {address: f+8, line: 2}
        - {address: f+0x20, end_sequence: true}
";

/// The names of the variables that are marked as inexact, at each address.
fn doubted<const N: usize>(model: &str, addresses: [&str; N]) -> [String; N] {
    let dir = built(&format!("{model}{LINES}"), "exec");
    addresses.map(|address| {
        let frame = frames(&dir, address).remove(0);
        let variables = frame["variables"].as_array().unwrap().iter();
        let inexact = variables.filter(|variable| variable["exact"] == false);
        let names: Vec<_> = inexact
            .map(|variable| variable["name"].as_str().unwrap())
            .collect();
        let text = dir.run(&format!("inline-chain --vars --pc {address}")).ok();
        assert_eq!(text.matches("(inexact: ").count(), names.len());
        names.join(" ")
    })
}

#[test]
fn a_parameter_is_not_in_its_slot_until_the_prologue_ends() {
    let model = model(
        "C11",
        "",
        &LOCALS.replace("SPILLED", "-20").replace("PASSED", "0"),
    );
    assert_eq!(
        doubted(&model, ["f", "f+4", "f+8"]),
        ["spilled", "spilled", ""]
    );
}

#[test]
fn a_register_is_the_frame_base_only_while_the_frame_is_whole() {
    let plain = model(
        "C11",
        "",
        &LOCALS.replace("SPILLED", "4").replace("PASSED", "32"),
    );
    let all = "spilled passed local";
    let after = |base: &str, instructions: &str| {
        (plain.replace("call_frame_cfa", base)).replace("def_cfa_offset 32", instructions)
    };
    // An argument is pushed at f+12, and the frame is taken down at f+20.
    let on_stack_pointer = after(
        "reg7",
        "def_cfa_offset 32, advance_loc 8, def_cfa_offset 40, advance_loc 4, def_cfa_offset 32, advance_loc 4, def_cfa_offset 8",
    );
    let addresses = ["f", "f+8", "f+12", "f+16", "f+20"];
    assert_eq!(
        doubted(&on_stack_pointer, addresses),
        [all, "", all, "", all]
    );
    let on_frame_pointer = after("reg6", "def_cfa 6 16, advance_loc 16, def_cfa 7 8");
    assert_eq!(
        doubted(&on_frame_pointer, addresses),
        [all, "", "", "", all]
    );
}

#[test]
fn a_descriptor_is_not_given_as_its_array() {
    let array =
        "{tag: array_type, label: t, type: int, data_location: [push_object_address, deref],
        children: [{tag: subrange_type}]},";
    let model = model(
        "Fortran90",
        array,
        "{tag: variable, name: a, type: t, location: fbreg -64},",
    );
    assert_eq!(doubted(&model, ["f+8"]), ["a"]);
}

#[test]
fn clangs_address_may_be_a_value_before_dwarf_4() {
    let local = "{tag: variable, name: x, type: int, location: breg5 1},";
    let model = model("C11, producer: clang version 22", "", local);
    assert_eq!(doubted(&model, ["f+8"]), [""]);
    let old = model.replace("  - dies", "  - version: 3\n    dies");
    assert_eq!(doubted(&old, ["f+8"]), ["x"]);
}
