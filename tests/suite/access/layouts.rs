//! Strides, bounds, orders and atomic padding, in types that are stated DIE by DIE.

use serde_json::Value;

use super::{ask, summary};

/// Loads a byte from `rdi+offset`, where rdi points to a structure whose one member `m` has the
/// type labelled `t`. `unit` has the unit's attributes, and each DIE is followed by a comma.
fn load(unit: &str, types: &str, offset: u8) -> Value {
    let model = format!(
        "version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, bytes: 8a 47 {offset:02x} c3}}]
units:
  - dies: [{{tag: compile_unit, name: a, {unit}, low_pc: 0x1000, high_pc: 4, children: [
      {{tag: base_type, label: byte, name: byte, encoding: unsigned, byte_size: 1}}, {types}
      {{tag: structure_type, label: s, name: s, byte_size: 128, children: [
        {{tag: member, name: m, type: t, data_member_location: 0}}]}},
      {{tag: pointer_type, label: pointer, type: s}},
      {{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 4, children: [
        {{tag: formal_parameter, name: p, type: pointer, location: reg5}}]}}]}}]
"
    );
    ask((model, 0x1000))
}

fn array(attributes: &str, dimensions: &[&str]) -> String {
    let subranges = dimensions
        .iter()
        .map(|bounds| format!("{{tag: subrange_type, {bounds}}},"));
    let children: String = subranges.collect();
    format!("{{tag: array_type, label: t, {attributes}, children: [{children}]}},")
}

#[test]
fn elements_lie_where_strides_bounds_and_order_put_them() {
    let (three, four) = ("count: 3", "count: 4");
    for (language, attributes, dimensions, offset, expected) in [
        ("C11", "byte_stride: 4", &[four][..], 8, Some("m[2]")),
        ("C11", "byte_stride: 4", &[four], 9, None),
        ("C11", "byte_stride: 4", &[four], 16, None),
        ("C11", "bit_stride: 32", &[four], 12, Some("m[3]")),
        ("C11", "bit_stride: 2", &["count: 16"], 1, Some("m[4]")),
        ("C11", "byte_stride: 2", &[three, four], 10, Some("m[1][1]")),
        (
            "C11",
            "name: a",
            &["count: 3, byte_stride: 10", four],
            21,
            Some("m[2][1]"),
        ),
        (
            "C11",
            "name: a",
            &["count: 4, byte_stride: {sdata: -1}"],
            1,
            None,
        ),
        (
            "C11",
            "name: a",
            &["count: 4, byte_stride: {exprloc: [breg0 0]}"],
            1,
            None,
        ),
        (
            "C11",
            "ordering: col_major",
            &[three, four],
            7,
            Some("m[1][2]"),
        ),
        ("Fortran90", "name: a", &[three, four], 7, Some("m[2][3]")),
        (
            "Fortran90",
            "ordering: row_major",
            &[three, four],
            7,
            Some("m[2][4]"),
        ),
        (
            "Ada95",
            "name: a",
            &["lower_bound: {sdata: -2}, upper_bound: 2"],
            1,
            Some("m[-1]"),
        ),
        (
            "Fortran90",
            "data_location: [push_object_address, deref]",
            &[four],
            1,
            None,
        ),
    ] {
        let types = array(&format!("type: byte, {attributes}"), dimensions);
        let answer = load(&format!("language: {language}"), &types, offset);
        assert_eq!(
            answer["access"]["path"].as_str(),
            expected,
            "{types} at {offset}"
        );
    }
}

#[test]
fn only_clang_pads_an_atomic_type() {
    let types = array("type: atomic", &["count: 8"])
        + "{tag: atomic_type, label: atomic, type: rgb},
           {tag: structure_type, label: rgb, name: rgb, byte_size: 3, children: [
             {tag: member, name: r, type: byte, data_member_location: 0}]},";
    for (producer, expected) in [
        ("clang version 22", "struct s.m[3].r by variable"),
        ("GNU C17 12.2.0", "struct s.m[4].r by variable"),
    ] {
        let unit = format!("language: C11, producer: {producer}");
        assert_eq!(summary(&load(&unit, &types, 12)), expected);
    }
}
