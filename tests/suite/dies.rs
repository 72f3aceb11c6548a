//! The DIE-level layer. Expected bytes are worked out from DWARF 5 chapter 7.

use crate::support::{assert_one_mistake_each, debug_sections, read, try_build};

/// One unit with these keys, whose only DIE is a variable with these attributes.
fn model(unit: &str, attributes: &str) -> String {
    format!(
        "version: 1\ntarget: {{machine: i386}}\nunits:\n  - {{{unit} dies: [{{tag: variable, label: me, {attributes}}}]}}\n"
    )
}

fn hex(model: &str, section: &str) -> String {
    let elf = try_build(model).unwrap_or_else(|mistakes| panic!("{model}{mistakes:#?}"));
    let bytes = debug_sections(&elf).remove(section).unwrap_or_default();
    bytes
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_value_has_its_form_and_bytes() {
    #[rustfmt::skip]
    let cases = [
        // The version, the attribute, its form's code, and its value's bytes.
        (5, "byte_size: 255", "0b", "ff"),
        (5, "byte_size: 256", "05", "00 01"),
        (5, "byte_size: 0x100000000", "07", "00 00 00 00 01 00 00 00"),
        (5, "const_value: -2", "0d", "7e"),
        (5, "const_value: {data2: -2}", "05", "fe ff"),
        (5, "const_value: 01 ff", "09", "02 01 ff"),
        (5, "const_value: {block2: [1, 0xff]}", "03", "02 00 01 ff"),
        (5, "const_value: {string: '12'}", "08", "31 32 00"),
        (5, "const_value: '12'", "0e", "00 00 00 00"),
        (5, "name: {string: NULL}", "08", "4e 55 4c 4c 00"),
        (5, "name: NULL", "0e", "00 00 00 00"),
        (5, "decl_line: {udata: 300}", "0f", "ac 02"),
        (5, "decl_line: '5:3'", "0f", "85 80 00"),
        (5, "decl_line: {implicit_const: 9}", "21 09", ""),
        (5, "decl_line: {indirect: {data1: 9}}", "16", "0b 09"),
        (5, "decl_line: {data1: 300, truncate: true}", "0b", "2c"),
        (5, "language: DW_LANG_Rust", "0b", "1c"),
        (5, "external: true", "19", ""),
        (5, "external: false", "0c", "00"),
        (3, "external: true", "0c", "01"),
        (5, "low_pc: 0x1000", "01", "00 10 00 00"),
        (5, "entry_pc: 4", "01", "04 00 00 00"),
        (5, "type: me", "13", "0c 00 00 00"),
        (5, "type: me+1", "13", "0d 00 00 00"),
        (5, "type: {ref_udata: me}", "15", "0c"),
        (5, "sibling: {ref1: next}", "11", "0e"),
        (5, "location: fbreg -8", "18", "02 91 78"),
        (5, "location: [call_frame_cfa, consts 8, plus]", "18", "04 9c 11 08 22"),
        (5, "location: [entry_value (breg5 0, deref), stack_value]", "18", "06 a3 03 75 00 06 9f"),
        (5, "location: [bra end, lit0, label end]", "18", "04 28 01 00 30"),
        (5, "location: [const_type me (01), convert 0, u16 7]", "18", "08 a4 0c 01 01 a8 00 07 00"),
        (5, "location: {exprloc: reg0, length: 9}", "18", "09 50"),
        (5, "location: []", "18", "00"),
        (2, "location: reg0", "09", "01 50"),
        (3, "data_member_location: 0x10000", "0f", "80 80 04"),
        (3, "ranges: [offset_pair 1 2]", "06", "00 00 00 00"),
        (5, "name: {strp: {raw: 7}}", "0e", "07 00 00 00"),
    ];
    for (version, attribute, form, value) in cases {
        let model = model(&format!("version: {version},"), attribute);
        let header = if version < 5 { 11 } else { 12 };
        assert_eq!(
            hex(&model, ".debug_info")[3 * header + 2..].trim(),
            value,
            "{attribute}"
        );
        assert_eq!(
            hex(&model, ".debug_abbrev")[12..],
            format!("{form} 00 00 00"),
            "{attribute}"
        );
    }
}

#[test]
fn tables_have_their_bytes() {
    #[rustfmt::skip]
    let cases = [
        ("", "ranges: [base_address 0x10, offset_pair 1 2]", "rnglists", "11 00 00 00 05 00 04 00 00 00 00 00 05 10 00 00 00 04 01 02 00"),
        ("", "ranges: {rnglistx: [startx_length 9 2]}", "rnglists", "10 00 00 00 05 00 04 00 01 00 00 00 04 00 00 00 03 00 02 00"),
        ("", "ranges: {value: [offset_pair 1 2], terminator: false}", "rnglists", "0b 00 00 00 05 00 04 00 00 00 00 00 04 01 02"),
        ("", "low_pc: {addrx: 9}, entry_pc: {addrx1: 9}, location: addrx 3", "addr", "0c 00 00 00 05 00 04 00 09 00 00 00 03 00 00 00"),
        ("", "name: {strx: a}, description: {strx2: b}", "str_offsets", "0c 00 00 00 05 00 00 00 00 00 00 00 02 00 00 00"),
        ("version: 4,", "location: [offset_pair 1 2 (reg0)]", "loc", "01 00 00 00 02 00 00 00 01 00 50 00 00 00 00 00 00 00 00"),
        // Plain addresses need a base of 0, and the pair after them needs the unit's again.
        ("version: 4,", "low_pc: 9, ranges: [start_length 1 1, offset_pair 3 4]", "ranges",
         "ff ff ff ff 00 00 00 00 01 00 00 00 02 00 00 00 ff ff ff ff 09 00 00 00 03 00 00 00 04 00 00 00 00 00 00 00 00 00 00 00"),
        ("version: 3,", "low_pc: 9, high_pc: 2", "info", "10 00 00 00 03 00 00 00 00 00 04 01 09 00 00 00 0b 00 00 00"),
        ("dwarf64: true,", "", "info", "ff ff ff ff 0d 00 00 00 00 00 00 00 05 00 01 04 00 00 00 00 00 00 00 00 01"),
        ("version: 4, type: type, signature: 7, type_die: me,", "", "types", "14 00 00 00 04 00 00 00 00 00 04 07 00 00 00 00 00 00 00 17 00 00 00 01"),
        ("type: split_compile, dwo_id: 7,", "name: a", "info.dwo", "12 00 00 00 05 00 05 04 00 00 00 00 07 00 00 00 00 00 00 00 01 00"),
        ("aranges: {ranges: [[1, 2]], terminator: false},", "", "aranges", "14 00 00 00 02 00 00 00 00 00 04 00 00 00 00 00 01 00 00 00 02 00 00 00"),
        ("version: 2, lines: {opcode_base: 2, files: [a], opcodes: [special 1 2, copy]},", "", "line",
         "15 00 00 00 02 00 0d 00 00 00 01 01 fb 0e 02 00 00 61 00 00 00 00 00 17 01"),

        // Faults.
        ("header: {unit_length: computed+4, version: 9, address_size: 3},", "", "info", "0d 00 00 00 09 00 01 03 00 00 00 00 01"),
        ("", "code: 99", "info", "09 00 00 00 05 00 01 04 00 00 00 00 63"),
        ("", "children: [], terminator: false", "info", "09 00 00 00 05 00 01 04 00 00 00 00 01"),
        ("abbreviations: {terminator: false},", "abbrev: 7, has_children: true", "abbrev", "07 34 01 00 00"),
        ("abbreviations: {duplicates: true},", "abbrev: 1, children: [{tag: label, abbrev: 1}]", "abbrev", "01 34 01 00 00 01 0a 00 00 00 00"),
        ("", "name: a, attributes: [{name: b}], low_pc: {addrx: 1}, addr_base: null", "abbrev", "01 34 00 03 0e 11 1b 03 0e 00 00 00"),
    ];
    for (unit, attributes, section, expected) in cases {
        assert_eq!(
            hex(&model(unit, attributes), &format!(".debug_{section}")),
            expected,
            "{unit} {attributes}"
        );
    }
}

#[test]
fn a_section_takes_contents_patches_and_a_size() {
    for (keys, expected) in [
        ("bytes: ff 00", "ff 00 61 00"),
        (
            "place: after, data: [u16 me, string (b)]",
            "61 00 0c 00 62 00",
        ),
        ("place: instead, bytes: [7]", "07"),
        ("size: 1", "61"),
        (
            "size: 3, patches: [{at: .debug_str+2, bytes: 09}]",
            "61 00 09",
        ),
    ] {
        assert_eq!(
            hex(
                &(model("", "name: a") + &format!("sections: [{{name: .debug_str, {keys}}}]")),
                ".debug_str"
            ),
            expected
        );
    }
}

#[test]
fn a_leb128_grows_until_its_own_target_is_reached() {
    // With one byte the target would be at 128, which takes two.
    let filler = "00".repeat(114);
    let model = model(
        "",
        &format!("type: {{ref_udata: far}}, children: [{{bytes: '{filler}'}}, {{label: far}}]"),
    );
    assert_eq!(&hex(&model, ".debug_info")[3 * 13..][..5], "81 01");
}

#[test]
fn one_slip_is_one_mistake() {
    #[rustfmt::skip]
    let cases = [
        ("", "decl_line: {data1: 256}", "4:60: 256 does not fit in DW_FORM_data1"),
        ("", "decl_line: {udata: -1}", "-1 does not fit in DW_FORM_udata"),
        ("", "low_pc: 0x100000000", "does not fit in DW_FORM_addr"),
        ("", "location: const1u 256", "4:59: 256 does not fit in u8"),
        ("", "const_value: 1.5", "needs an integer of 64 bits"),
        ("", "const_value: 0x10000000000000000", "needs an integer of 64 bits"),
        ("", "const_value: {data16: 01}", "holds 16 bytes, not 1"),
        ("", "external: {flag_present: false}", "holds only true"),
        ("", "nmae: a", "unknown attribute `nmae`; did you mean `name`?"),
        ("", "name: a, DW_AT_name: b", "DW_AT_name is given twice"),
        ("", "name: {strx9: a}", "unknown form `strx9`"),
        ("", "type: mee", "unknown label `mee`; did you mean `me`?"),
        ("", "language: C12", "unknown language `C12`"),
        ("", "location: reg32", "unknown operation or label `reg32`"),
        ("", "location: fbrge -8", "did you mean `fbreg`?"),
        ("", "location: [fbreg]", "`fbreg` takes one operand (sleb128), but has 0"),
        ("", "location: [entry_value (reg5]", "never closed"),
        ("", "location: skip out", "this expression has no `label out`"),
        ("", "children: [{tag: label, label: me}]", "the label `me` is defined twice"),
        ("", "children: [{name: a}]", "the key `tag` is missing"),
        ("", "abbrev: 1, children: [{tag: label, abbrev: 1}]", "has the abbreviation code 1 already"),
        ("", "type: {ref_sig8: me}", "has no signature"),
        ("dies: [{tag: label, label: other}]}\n  - {", "type: {ref4: other}", "the label is no DIE of that unit"),
        ("version: 4,", "ranges: [startx_length 1 2]", "needs DWARF 5"),
        ("version: 4,", "ranges: [offset_pair 0 0]", "an empty range at 0 ends its list"),
        ("version: 4,", "ranges: [offset_pair 0xffffffff 2]", "sets the base address"),
        ("header: {length: 1},", "", "unknown field `length`; this header has `unit_length`, `version`"),
        ("type: type,", "", "a type unit needs `type_die`"),
        ("name: a.c,", "", "cannot stand beside `dies`"),
        ("lines: {rows: [{address: 1}]},", "", "does not end"),
        ("lines: {rows: [{address: 1, op_index: 1, end_sequence: true}]},", "", "no opcode reaches op_index 1"),
        ("lines: {opcodes: special 100 1},", "", "no special opcode advances so"),
    ];
    assert_one_mistake_each(
        cases.map(|(unit, attributes, expected)| (model(unit, attributes), expected)),
    );
}

#[test]
fn spelling_and_merge_keys_change_no_byte() {
    let plain = read("examples/dies.yaml");
    let second = "{tag: member, name: h, type: short, data_member_location: 4}";
    let anchored = plain.replace("{tag: member, name: w", "&member {tag: member, name: w");
    for variant in [
        plain
            .replace("tag: base_type", "tag: DW_TAG_base_type")
            .replace("tag: member", "tag: MEMBER")
            .replace("tag: variable", "tag: 0x34"),
        plain
            .replace("byte_size", "DW_AT_byte_size")
            .replace("low_pc", "dw_at_LOW_PC")
            .replace("high_pc", "0x12"),
        plain
            .replace("udata", "DW_FORM_udata")
            .replace("reg5", "DW_OP_reg5")
            .replace("offset_pair 0 8", "DW_LLE_OFFSET_PAIR 0x0 0x8"),
        plain
            .replace("C11", "dw_lang_c11")
            .replace("0x20", "32")
            .replace("area.c:4:7", "area.c:0x4:7"),
        anchored.replace(second, "{<<: *member, name: h, data_member_location: 4}"),
        anchored.replace(
            second,
            "{<<: [*member], DW_AT_name: h, data_member_location: '4'}",
        ),
    ] {
        assert!(
            variant != plain && try_build(&variant) == try_build(&plain),
            "{variant}"
        );
    }
}

#[test]
fn dies_nest_up_to_the_limit() {
    let nested = |depth: usize| {
        let levels = (0..depth).map(|level| {
            format!(
                "{0}- tag: lexical_block\n{0}  children:\n",
                "  ".repeat(level + 2)
            )
        });
        try_build(format!(
            "version: 1\ntarget: {{machine: arm}}\nunits:\n  - dies:\n{}",
            levels.collect::<String>()
        ))
    };
    assert_eq!(
        debug_sections(&nested(500).unwrap())[".debug_info"].len(),
        12 + 500 + 499
    );
    assert!(nested(520).unwrap_err()[0].contains("the limit of 1024 levels"));
    let deep = model(
        "",
        &format!(
            "location: {}reg0{}",
            "entry_value (".repeat(40),
            ")".repeat(40)
        ),
    );
    assert!(try_build(deep).unwrap_err()[0].contains("the limit of 32 levels"));
}
