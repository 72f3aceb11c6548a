use serde_json::json;

use super::{brief, built, column, frames, model};

const TYPES: &str = "
    {tag: base_type, label: long, name: long, encoding: signed, byte_size: 8},
    {tag: base_type, label: byte, name: unsigned char, encoding: unsigned_char, byte_size: 1},
    {tag: base_type, label: double, name: double, encoding: float, byte_size: 8},
    {tag: structure_type, label: triple, name: triple, byte_size: 24},
    {tag: variable, label: target, name: target, type: int, const_value: 1},";

/// Each case is a variable's attributes, and its location at `f+4`.
#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let variable = |(attributes, _): &(&str, &str)| {
        if attributes.contains("type:") {
            format!("{{tag: variable, name: x, {attributes}}},")
        } else {
            format!("{{tag: variable, name: x, type: long, {attributes}}},")
        }
    };
    let locals: String = cases.iter().map(variable).collect();
    let dir = built(&model("C11", &TYPES.replace('\n', ""), &locals), "exec");
    let found = column(&frames(&dir, "f+4")[0], "location");
    assert_eq!(found, Vec::from_iter(cases.iter().map(|case| case.1)));
}

#[test]
fn each_kind_is_shown_as_what_it_is() {
    check(&[
        ("location: reg5", "rdi"),
        ("location: regx 17", "xmm0"),
        ("location: regx 999", "reg999"),
        ("location: breg6 -20", "[rbp-20]"),
        ("location: fbreg -40", "[rsp-8]"),
        ("location: [call_frame_cfa, consts 8, plus]", "[rsp+40]"),
        ("location: [breg7 16, deref]", "[[rsp+16]]"),
        ("location: [breg5 1, stack_value]", "value rdi+1"),
        ("location: addr table+4", "[0x2004 <table+4>]"),
        (
            "location: [addrx .data+0x18, stack_value]",
            "value 0x2018 <.data+24>",
        ),
        ("location: [const8u 16, form_tls_address]", "[tls+16]"),
        (
            "location: [entry_value (reg4), stack_value]",
            "entry value of rsi",
        ),
        (
            "location: [GNU_entry_value (reg4), lit1, minus, stack_value]",
            "value entry(rsi)-1",
        ),
        (
            "location: implicit_pointer target 4",
            "implicit pointer to target+4",
        ),
        (
            "location: [GNU_parameter_ref target, stack_value]",
            "value argument(target)",
        ),
        ("location: [reg0, GNU_uninit]", "rax (uninitialised)"),
        ("location: []", "-"),
        ("artificial: true", "-"),
        // What linkers leave for an object that they dropped.
        ("location: addr 0", "-"),
        ("location: addr 0xffffffffffffffff", "-"),
    ]);
}

#[test]
fn a_constant_is_a_value_of_its_type() {
    check(&[
        ("const_value: -3", "constant -3"),
        ("const_value: {data1: 255}", "constant 255"),
        ("type: int, const_value: {data4: 0xffffffff}", "constant -1"),
        (
            "type: byte, location: [const1s -1, stack_value]",
            "constant 255",
        ),
        (
            "location: [lit1, const1u 40, shl, stack_value]",
            "constant 0x10000000000",
        ),
        (
            "type: double, location: implicit_value (00 00 00 00 00 00 f8 3f)",
            "constant 1.5",
        ),
        (
            "type: double, const_value: {udata: 0xc000000000000000}",
            "constant -2.0",
        ),
        (
            "type: triple, location: implicit_value (01 02)",
            "constant {01 02}",
        ),
    ]);
}

#[test]
fn pieces_fill_the_type() {
    check(&[
        (
            "type: triple, location: [piece 8, reg3, piece 8]",
            "bytes 0-7: optimised out; bytes 8-15: rbx; bytes 16-23: optimised out",
        ),
        (
            "type: byte, location: [reg0, bit_piece 3 8, lit2, stack_value, bit_piece 5 0]",
            "bits 0-2: rax from bit 8; bits 3-7: constant 2",
        ),
        ("location: [piece 4, piece 4]", "-"),
    ]);
}

#[test]
fn formulas_keep_their_order_and_their_branches() {
    check(&[
        (
            "location: [breg0 1, breg1 0, minus, stack_value]",
            "value (rax+1) - rdx",
        ),
        (
            "location: [breg0 0, deref_size 2, lit3, shra, stack_value]",
            "value u16[rax] s>> 3",
        ),
        (
            "location: [breg0 0, breg1 0, breg2 0, rot, div, mul, stack_value]",
            "value rcx * (rax / rdx)",
        ),
        (
            "location: [consts -7, lit2, div, stack_value]",
            "constant -3",
        ),
        (
            "location: [consts -1, const1u 60, shr, stack_value]",
            "constant 15",
        ),
        (
            "location: [breg0 0, dup, breg1 0, swap, over, lt, bra end, swap, label end, drop, stack_value]",
            "value (rax < rdx) ? rax : rdx",
        ),
        (
            "location: [regval_type 17 double, const_type double (00 00 00 00 00 00 00 40), mul, convert long, stack_value]",
            "value (long)(as<double>(xmm0) * 2.0)",
        ),
    ]);
}

#[test]
fn a_bad_expression_says_why_and_hides_no_other() {
    let doubling = format!(
        "location: [breg0 0, {} stack_value]",
        "dup, mul, ".repeat(64)
    );
    let deep = format!("location: [breg0 0, {} stack_value]", "deref, ".repeat(300));
    check(&[
        (
            "location: [lit1, plus]",
            "unknown: DW_OP_plus finds too few values on the stack",
        ),
        (
            "location: [reg0, deref]",
            "unknown: DW_OP_deref follows a complete location",
        ),
        (
            "location: [lit1, lit0, div]",
            "unknown: DW_OP_div divides by zero",
        ),
        (
            "location: [bytes 01]",
            "unknown: operation 0x1 is not known",
        ),
        (
            "location: [bytes 0e 00]",
            "unknown: DW_OP_const8u runs past the end of the expression",
        ),
        (
            "location: [skip (raw 9)]",
            "unknown: DW_OP_skip leaves the expression",
        ),
        (
            "location: [label top, skip top]",
            "unknown: the expression runs for more than 10000 operations",
        ),
        (
            "location: [label top, breg0 0, bra top]",
            "unknown: the expression branches or nests more than 32 deep",
        ),
        (
            &doubling,
            "unknown: DW_OP_dup makes a formula of more than 4000 terms",
        ),
        (
            &deep,
            "unknown: DW_OP_deref makes a formula that nests more than 200 deep",
        ),
        (
            "location: {sec_offset: 0x999}",
            "unknown: .debug_loclists+0x999: the location list cannot be read: it starts past the end of the section",
        ),
        ("location: reg1", "rdx"),
    ]);
}

#[test]
fn a_list_gives_the_entry_that_holds_the_address() {
    let locals = "{tag: formal_parameter, name: a, type: int,
        location: [offset_pair 0 0 (reg5), offset_pair 4 4 (reg0), offset_pair 8 12 (reg3)]},
      {tag: variable, name: b, type: int, location: [default_location (fbreg 0), offset_pair 8 12 (reg1)]},";
    let dir = built(&model("C11", "", locals), "exec");
    // An empty range counts only at the function's entry.
    assert_eq!(brief(&dir, "f"), ["a=rdi b=[rsp+8]"]);
    assert_eq!(brief(&dir, "f+4"), ["a=- b=[rsp+32]"]);
    assert_eq!(brief(&dir, "f+11"), ["a=rbx b=rdx"]);
    assert_eq!(brief(&dir, "f+12"), ["a=- b=[rsp+32]"]);
}

const ON_STACK: &str = "{tag: variable, name: x, type: int, location: fbreg -4},";

#[test]
fn the_frame_base_and_the_cfa_take_every_form() {
    let plain = model("C11", "", ON_STACK);
    let cfi = |instructions: &str| plain.replace("advance_loc 4, def_cfa_offset 32", instructions);
    let base = |base: &str| plain.replace("call_frame_cfa", base);
    let remembered = format!(
        "{} def_cfa 6 16, restore_state",
        "remember_state, ".repeat(9)
    );
    let unknown_cie = "frames:\n  - {return_address_register: 16, augmentation: odd}\n";
    for (model, expected) in [
        (base("reg6"), "x=[rbp-4]"),
        (
            base("[offset_pair 0 4 (breg7 8), offset_pair 4 32 (breg6 16)]"),
            "x=[rbp+12]",
        ),
        (
            cfi("def_cfa_register 6, advance_loc 5, def_cfa 7 8"),
            "x=[rbp+4]",
        ),
        (cfi("def_cfa_expression (breg6 -8, deref)"), "x=[[rbp-8]-4]"),
        (
            cfi("def_cfa_expression (breg6 -8, deref), def_cfa_register 7"),
            "x=[rsp+4]",
        ),
        (cfi(&remembered), "x=[rsp+4]"),
        // DW_CFA_AARCH64_negate_ra_state_with_pc, and DW_CFA_MIPS_advance_loc8 past the address.
        (cfi("u8 0x2c, def_cfa_offset 32"), "x=[rsp+28]"),
        (cfi("u8 0x1d, u64 5, def_cfa_offset 32"), "x=[rsp+4]"),
        (plain.replace("frames:\n", unknown_cie), "x=[rsp+28]"),
    ] {
        assert_eq!(brief(&built(&model, "exec"), "f+4"), [expected], "{model}");
    }
}

#[test]
fn what_is_not_resolved_is_said_to_be() {
    let plain = model("C11", "", ON_STACK);
    for (model, location, warning) in [
        (
            plain.replace("address: f, size: 0x20", "address: f, size: 2"),
            "[cfa-4]",
            "no entry of",
        ),
        (
            plain.replace("def_cfa_offset 32", "restore_state"),
            "[cfa-4]",
            "the FDE cannot be read",
        ),
        (
            plain.replace("frame_base: call_frame_cfa,", ""),
            "[frame_base-4]",
            "no DW_AT_frame_base",
        ),
    ] {
        let ran = built(&model, "exec").run("inline-chain --vars --pc f+4");
        assert!(
            ran.out.contains(location) && ran.err.contains(warning),
            "{ran:?}"
        );
    }
}

#[test]
fn an_objects_addresses_are_sections_and_symbols() {
    let locals = "{tag: variable, name: a, type: int, location: addr table+4},
      {tag: variable, name: b, type: int, location: [addr elsewhere+0x104, stack_value]},
      {tag: variable, name: c, type: int, location: [offset_pair 0 8 (addrx elsewhere)]},";
    let model = model("C11", "", locals).replace("symbols:\n", "symbols:\n  - {name: elsewhere}\n");
    let dir = built(&model, "rel");
    assert_eq!(
        brief(&dir, "f"),
        ["a=[.data+0x4 <table+4>] b=value <elsewhere+260> c=[<elsewhere>]"]
    );
    assert_eq!(
        frames(&dir, "f")[0]["variables"][0]["storage"],
        json!({"kind": "static", "address": "0x4", "section": ".data"})
    );
}
