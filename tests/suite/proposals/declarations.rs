//! The mistakes in a proposal file, and in a model's use of one.

use crate::support::assert_one_mistake_each;

fn model(proposal: &str, rest: &str) -> String {
    format!(
        "version: 1\ntarget: {{machine: x86-64}}\nproposals: [{{version: 1, name: p, {proposal}}}]\n{rest}"
    )
}

#[test]
#[rustfmt::skip]
fn a_wrong_declaration_is_one_mistake() {
    let cases = [
        ("forms: [{name: A_x, code: 0x0e, class: flag}]", "clashes with DW_FORM_strp; choose a free code"),
        ("forms: [{name: A_x, code: 0x0e, class: flag, replaces: strp}]", "clashes with DW_FORM_strp"),
        ("forms: [{name: strp, code: 0x0e, class: flag}]", "DW_FORM_strp is known already"),
        ("forms: [{name: raw, code: 0x3000, class: flag}]", "the name `raw` is taken"),
        ("forms: [{name: A_x, code: 0x3000}]", "needs either `like` or `class`"),
        ("forms: [{name: A_x, code: 0x3000, like: exprloc, operands: [u8]}]", "is not just a number"),
        ("forms: [{name: A_x, code: 0x3000, like: GNU_ref_alt, operands: [u8]}]", "needs a name that DWARF 5 has"),
        ("forms: [{name: A_x, code: 0x3000, like: strp, operands: [u8, u8]}]", "has one operand"),
        ("forms: [{name: A_x, code: 0x3000, class: flag, operands: [branch]}]", "a form cannot have a `branch` operand"),
        ("enumerations: [{name: DW_LANG, values: [{name: A, code: 0x0c}]}]", "clashes with DW_LANG_C99"),
        ("enumerations: [{name: DW_A, values: [{name: a, code: 1}, {name: b, code: 1}]}]", "clashes with DW_A_a"),
        ("enumerations: [{name: DW_A, values: [{name: a, code: 1}, {name: a, code: 2}]}]", "the name `a` is taken"),
        ("enumerations: [{name: DW_TAG, values: []}]", "is no enumeration"),
        ("enumerations: [{name: DW_A, values: [], hi_user: 3}]", "needs a `lo_user`"),
        ("attributes: [{name: A_x, code: 0x3000, classes: [constant], enumeration: DW_LAND}]", "did you mean `LANG`?"),
        ("attributes: [{name: A_x, code: 0x3000, classes: [flag], targets: [variable]}]", "needs the class reference"),
        ("attributes: [{name: A_x, code: 0x3000, classes: [offset], section: .debug_a}]", "declare it under `sections`"),
        ("attributes: [{name: A_x, code: 0x3000, classes: [flag], needs: [name], excludes: [name]}]", "both needs and excludes DW_AT_name"),
        ("operations: [{name: A_x, code: 0x06, sub_opcode: 1}]", "clashes with DW_OP_deref"),
        ("operations: [{name: A_x, code: 0xea, sub_opcode: 1}, {name: A_y, code: 0xea}]", "clashes with DW_OP_A_x"),
        ("operations: [{name: A_x, code: 0xea, operands: [row]}]", "cannot have a `row` operand"),
        ("operations: [{name: A_x, code: 0xea, operands: [bytes]}]", "cannot have a `bytes` operand"),
        ("operations: [{name: A_x, code: 0xea, operands: [list]}]", "cannot have a `list` operand"),
        ("line_opcodes: [{name: A_x, code: 0xa0, operands: [bytes, u8]}]", "`bytes` must be the last operand"),
        ("line_opcodes: [{name: A_x, code: 0xa0, string_base: a}]", "needs a `strp_udata`"),
        ("line_opcodes: [{name: A_x, code: 0xa0, operands: [strp_udata], string_base: a}]", "declare it under `line_header_fields`"),
        ("frame_instructions: [{name: A_x, code: 0x40}]", "must be below 0x40"),
        ("frame_instructions: [{name: A_x, code: 0x30, like: offset}]", "nothing can be like `offset`"),
        ("frame_instructions: [{name: A_x, code: 0x30, like: def_cfa, operands: [u8]}]", "must start as those of DW_CFA_def_cfa do"),
        ("range_list_entries: [{name: A_x, code: 0x30, like: end_of_list}]", "nothing can be like"),
        ("location_list_entries: [{name: A_x, code: 0x30, like: offset_pair, operands: [u8, u8]}]", "must start as"),
        ("location_list_entries: [{name: fbreg, code: 0x30}]", "the name `fbreg` is taken"),
        ("line_content_types: [{name: A_x, code: 0x3000, forms: [implicit_const]}]", "cannot hold DW_FORM_implicit_const"),
        ("line_header_fields: [{name: version, kind: u8}]", "has a field `version` already"),
        ("unit_types: [{name: A_x, code: 0x80, fields: [{name: a, kind: string}]}]", "is an integer, an address or an offset"),
        ("sections: [{name: .acme, entries: [{name: a, code: 1}]}]", "is `.debug_`, then"),
        ("sections: [{name: .debug_line, entries: [{name: a, code: 1}]}]", "is known already"),
        ("sections: [{name: .debug_a, entries: [{name: a}]}]", "needs a `code`"),
        ("sections: [{name: .debug_a, entries: [{name: a, code: 1, operands: [ref4]}]}]", "cannot have a `ref4` operand"),
        ("sections: [{name: .debug_a, entries: [{name: a, code: 1}, {name: b, code: 1}]}]", "clashes with a"),
    ];
    assert_one_mistake_each(cases.map(|(proposal, expected)| (model(proposal, ""), expected)));
}

#[test]
#[rustfmt::skip]
fn a_wrong_use_is_one_mistake() {
    const PROPOSAL: &str = "forms: [{name: A_pair, code: 0x3000, class: constant, operands: [u8, u8]}, \
        {name: A_ref1, code: 0x3001, like: udata, operands: [u8]}], unit_types: [{name: A_unit, code: 0x80}], \
        range_list_entries: [{name: A_all, code: 0x30}], sections: [{name: .debug_a, entries: [{name: cost, code: 1}]}]";
    let cases = [
        ("units: [{dies: [{tag: compile_unit, decl_line: {A_pair: 1}}]}]", "takes 2 operands (u8, u8), but has 1"),
        ("units: [{dies: [{tag: compile_unit, decl_line: {A_pair: 1 (2}}]}]", "do not pair up"),
        ("units: [{dies: [{tag: compile_unit, decl_line: {A_ref1: 256}}]}]", "256"),
        ("units: [{version: 4, type: A_unit, dies: [{tag: compile_unit}]}]", "needs DWARF 5"),
        ("units: [{version: 4, dies: [{tag: compile_unit, ranges: [A_all]}]}]", "needs DWARF 5"),
        ("sections: [{name: .debug_b, tables: []}]", "none declares `.debug_b`"),
        ("sections: [{name: .debug_a, tables: [{entries: [cots]}]}]", "unknown kind of entry `cots`"),
        ("sections: [{name: .debug_a, tables: [{dwarf64: true}]}]", "gives it a `header`"),
    ];
    assert_one_mistake_each(cases.map(|(rest, expected)| (model(PROPOSAL, rest), expected)));
}
