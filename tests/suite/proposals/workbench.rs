//! Each thing that a proposal can declare is built, dumped and checked. The cases are edits of the example.

use opdwarf_linter::{DebugFile, Vocabulary};
use opdwarf_producer::Format;

use super::{LANES, lint_with, vocabulary};
use crate::support::{debug_sections, read};

type Edits<'e> = &'e [(&'e str, &'e str)];

/// The example's model and proposal, with each edit made in the one that has its text.
fn edited(edits: Edits) -> (String, Vocabulary) {
    let model =
        read("examples/proposal/lanes.yaml").replace("proposals: [lanes.proposal.yaml]\n", "");
    let mut texts = [model, read(LANES)];
    for (old, new) in edits {
        let text = texts
            .iter_mut()
            .find(|text| text.contains(old))
            .unwrap_or_else(|| panic!("no `{old}`"));
        *text = text.replace(old, new);
    }
    let [model, proposal] = texts;
    (model, vocabulary([proposal]))
}

fn build(model: &str, vocabulary: &Vocabulary, format: Format) -> Vec<u8> {
    let mut options = opdwarf_producer::Options::default();
    (options.vocabulary, options.format) = (vocabulary.clone(), Some(format));
    let built = opdwarf_producer::build(model.as_bytes(), &options);
    built
        .unwrap_or_else(|invalid| {
            panic!(
                "{:?}\n{model}",
                Vec::from_iter(invalid.mistakes().iter().map(ToString::to_string))
            )
        })
        .bytes
}

fn findings(bytes: &[u8], vocabulary: &Vocabulary) -> Vec<String> {
    let found = lint_with(&DebugFile::from_bytes(bytes.to_vec()).unwrap(), vocabulary);
    let worse_than_notes = found
        .iter()
        .filter(|finding| finding.severity > opdwarf_linter::Severity::Note);
    worse_than_notes
        .map(|finding| format!("{}: {}", finding.rule.name(), finding.message))
        .collect()
}

fn dump(bytes: &[u8], vocabulary: &Vocabulary) -> opdwarf_dumper::Dump {
    let mut options = opdwarf_dumper::Options::default();
    options.vocabulary = vocabulary.clone();
    opdwarf_dumper::dump(bytes, &options).unwrap()
}

/// Each case has just the finding that starts and goes on as given, linked or not, and so has the file that
/// its dump builds without the proposal. A case without a finding dumps with no warning and no bytes.
#[track_caller]
fn expect(cases: &[(Edits, &str)]) {
    let mut failures = Vec::new();
    for (edits, expected) in cases {
        let (model, vocabulary) = edited(edits);
        for format in [Format::Exec, Format::Rel] {
            let bytes = build(&model, &vocabulary, format);
            let dumped = dump(&bytes, &vocabulary);
            let rebuilt = build(&dumped.model, &Vocabulary::default(), format);
            let (found, again) = (
                findings(&bytes, &vocabulary),
                findings(&rebuilt, &vocabulary),
            );
            let is_expected = |found: &[String]| match (expected.split_once(": "), found) {
                (None, []) => true,
                (Some((rule, text)), [only]) => only.starts_with(rule) && only.contains(text),
                _ => false,
            };
            let is_decoded = dumped.warnings.is_empty()
                && (!dumped.model.contains("bytes ") || *expected == "bytes");
            // Strings may be laid out anew.
            let sizes = |elf: &[u8]| {
                let sections = debug_sections(elf)
                    .into_iter()
                    .filter(|(name, _)| !name.ends_with("_str"));
                Vec::from_iter(sections.map(|(name, bytes)| (name, bytes.len())))
            };
            if !is_expected(&found)
                || !is_expected(&again)
                || (found.is_empty() && !is_decoded)
                || sizes(&bytes) != sizes(&rebuilt)
            {
                let shown = if expected.is_empty() && found.is_empty() {
                    &dumped.model[dumped.model.find("\nunits:").unwrap()..]
                } else {
                    ""
                };
                failures.push(format!(
                    "{edits:?} as {format:?}: {found:?}, then {again:?} {:?}{shown}",
                    dumped.warnings
                ));
                break;
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn the_examples_bytes_are_those_that_its_proposal_describes() {
    let (model, vocabulary) = edited(&[]);
    let sections = debug_sections(&build(&model, &vocabulary, Format::Exec));
    #[rustfmt::skip]
    let expected: [(&str, &[u8]); 9] = [
        // The version, the unit type, the address size, the abbreviations' offset, and the two new fields.
        (".debug_info", &[5, 0, 0xd0, 8, 0, 0, 0, 0, 1, 8, 0]),
        // DW_AT_name, and its form as a ULEB128.
        (".debug_abbrev", &[0x03, 0x80, 0x7a]),
        (".debug_rnglists", &[0xd0, 0, 0x10, 0]),
        (".debug_loclists", &[0xd0, 8, 0x10, 3, 5, 0x70, 0, 0xeb, 1, 0x9f, 0]),
        // The content type and its first form.
        (".debug_line", &[0x80, 0x7a, 0x1f]),
        // The header's new field, and the first opcode.
        (".debug_line", &[1, 0, 3, 0xa0, 8, 0]),
        (".debug_frame", &[0x3d, 7, 8, 0, 0x90, 1]),
        // The length, the version and the first entry's code.
        (".debug_demo_costs", &[21, 0, 0, 0, 1, 0, 1]),
        (".debug_demo_costs", &[2, 8, 0x10, 0, 0, 0, 0, 0, 0, 12]),
    ];
    for (name, bytes) in expected {
        assert!(
            sections[name]
                .windows(bytes.len())
                .any(|part| part == bytes),
            "{name}: {:02x?}",
            sections[name]
        );
    }
}

#[test]
fn a_dump_has_the_proposals_names() {
    let (model, vocabulary) = edited(&[]);
    let dumped = dump(&build(&model, &vocabulary, Format::Rel), &vocabulary).model;
    insta::assert_snapshot!(dumped[dumped.find("\nunits:").unwrap()..]);
}

#[test]
fn an_excerpt_keeps_what_a_form_refers_to() {
    let (model, vocabulary) = edited(&[]);
    let mut options = opdwarf_dumper::Options::default();
    (options.vocabulary, options.function) = (vocabulary.clone(), Some("kernel".to_owned()));
    let excerpt = opdwarf_dumper::dump(&build(&model, &vocabulary, Format::Exec), &options)
        .unwrap()
        .model;
    assert!(
        excerpt.contains("encoding: DEMO_mask") && excerpt.contains("type: DEMO_kernel"),
        "{excerpt}"
    );
    let rebuilt = build(&excerpt, &Vocabulary::default(), Format::Exec);
    assert_eq!(findings(&rebuilt, &vocabulary), [""; 0], "{excerpt}");
    assert!(
        excerpt.contains("# .debug_demo_costs is left out")
            && excerpt.contains("refers to a row by its number"),
        "{excerpt}"
    );
}

#[test]
#[rustfmt::skip]
fn forms() {
    const NAME: &str = "{DEMO_strp8: kernel}";
    const COUNT: &str = "{DEMO_count_of: 4 mask}";
    const LIKE: &str = "like: strp, operands: [u64]";
    const LAYOUT: &str = "class: constant, operands: [uleb128, ref4]";
    expect(&[
        (&[], ""),
        (&[("  - type: DEMO_kernel\n", "  - type: DEMO_kernel\n    dwarf64: true\n")], ""),
        (&[("machine: x86-64", "machine: s390x")], ""),
        (&[(NAME, "{indirect: {DEMO_strp8: kernel}}"), (COUNT, "{indirect: {DEMO_count_of: 4:3 mask}}")], ""),
        // A declared form wins over a vendor's form with the same code.
        (&[("DEMO_strp8, code: 0x3d00", "DEMO_strp8, code: 0x1f21")], ""),
        (&[(LIKE, "like: strx, operands: [u64]")], ""),
        (&[(LIKE, "like: addrx, operands: [u64]"), (NAME, "kernel"), ("low_pc: .text", "low_pc: {DEMO_strp8: .text}")], ""),
        (&[(LIKE, "like: ref4, operands: [u8]"), (NAME, "kernel, type: {DEMO_strp8: mask}"), ("name: kernel, type", "name: kernel\n            type")], ""),
        (&[(LIKE, "like: sdata, operands: [s16]"), (NAME, "kernel"), ("DEMO_lanes: 8", "DEMO_lanes: {DEMO_strp8: -2}")], ""),
        (&[(LIKE, "like: sec_offset, operands: [u64]"), (NAME, "kernel"), ("[DEMO_short_pair 0 0x10]", "{DEMO_strp8: [offset_pair 0 0x10]}")], ""),
        (&[(LAYOUT, "class: constant"), (COUNT, "{DEMO_count_of: true}")], ""),
        (&[(LAYOUT, "class: constant, operands: [address, strp, address_index, expression]"), (COUNT, "{DEMO_count_of: .text+4 (a b) .text (lit1)}")], ""),
        (&[(LAYOUT, "class: constant, operands: [string]"), (COUNT, "{DEMO_count_of: [bytes 29 00]}")], "bytes"),
        (&[("byte_size: 1", "byte_size: {DEMO_count_of: 1 mask}")], ""),
        (&[(NAME, "{DEMO_strp8: {raw: .debug_str+0x999}}")], "string-offset-out-of-bounds: 0x999"),
        (&[(COUNT, "{DEMO_count_of: 4 mask+1}")], "proposal-operand-invalid: DW_FORM_DEMO_count_of of the proposal `lanes` refers to"),
        (&[(LAYOUT, "class: constant, operands: [expression]"), (COUNT, "{DEMO_count_of: bytes 0c}")], "proposal-operand-invalid: DW_OP_const4u has no room"),
        (&[(COUNT, "{DEMO_strp8: four}")], "proposal-attribute-wrong-class: has DW_FORM_DEMO_strp8"),
        (&[("name: mask", "name: {DEMO_count_of: 1 mask}")], "attribute-wrong-class: has DW_FORM_DEMO_count_of"),
    ]);
}

#[test]
#[rustfmt::skip]
fn enumerations_and_constraints() {
    const SECOND: &str = "DEMO_same_as: first";
    expect(&[
        (&[("DEMO_order: strided", "DEMO_order: DW_DEMO_ORDER_packed")], ""),
        (&[("DEMO_order: strided", "DEMO_order: 0x80")], ""),
        (&[("DEMO_order: strided", "DEMO_order: 3")], "proposal-value-unknown: is 3, which is no DW_DEMO_ORDER_* value"),
        (&[("DEMO_order: strided", "DEMO_order: -1")], "proposal-value-unknown: is -1"),
        // A new value outside the vendors' range, and a known enumeration for a new attribute.
        (&[("DW_ATE_DEMO_mask, code: 0xd0", "DW_ATE_DEMO_mask, code: 0x40")], ""),
        (&[("enumeration: DW_DEMO_ORDER", "enumeration: DW_ATE"), ("DEMO_order: strided", "DEMO_order: DEMO_mask")], ""),
        (&[("enumeration: DW_DEMO_ORDER", "enumeration: DW_ATE"), ("DEMO_order: strided", "DEMO_order: 0x41")], "proposal-value-unknown: DW_ATE_*"),
        (&[("            DEMO_lanes: 8\n", "")], "proposal-attribute-missing: needs DW_AT_DEMO_lanes"),
        (&[("parents: [subprogram, lexical_block]", "needs: [DEMO_lanes]")], "proposal-attribute-missing: DW_TAG_DEMO_lane_group lacks DW_AT_DEMO_lanes"),
        (&[("parents: [subprogram, lexical_block]", "needs: [DEMO_lanes]"), (SECOND, "abstract_origin: first")], ""),
        (&[(SECOND, "DEMO_same_as: first, DEMO_active: lit1")], "proposal-attributes-conflict: excludes DW_AT_DEMO_active"),
        (&[(SECOND, "DEMO_same_as: mask")], "proposal-reference-wrong-tag: refers to DW_TAG_base_type `mask`"),
        (&[(SECOND, "DEMO_same_as: {ref_addr: mask}")], "proposal-reference-wrong-tag: `mask`"),
        (&[(SECOND, "DEMO_same_as: first+1")], "reference-dangling: DW_AT_DEMO_same_as"),
    ]);
}

#[test]
#[rustfmt::skip]
fn operations() {
    const OLD: &str = "(breg0 0, DEMO_all, stack_value)";
    const ON_STACK: (&str, &str) = ("\noperations:", "\nlocations_on_stack: true\noperations:");
    expect(&[
        (&[(OLD, "(lit0, lit1, lit2, DEMO_select, stack_value)")], ""),
        (&[(OLD, "(lit0, bytes (eb 81 00), stack_value)")], "bytes"),
        (&[(OLD, "(lit0, lit1, DEMO_select)")], "expression-stack-underflow: DW_OP_DEMO_select needs 3 on the stack, which holds 2"),
        (&[(OLD, "(lit0, DEMO_all, plus)")], "expression-stack-underflow: DW_OP_plus needs 2"),
        (&[(OLD, "(DEMO_all, plus)"), ("sub_opcode: 1, pops: 1, pushes: 1", "sub_opcode: 1")], ""),
        (&[(OLD, "(lit0, bytes (eb 09))")], "proposal-operation-malformed: the opcode 0xeb of the proposal `lanes` has the sub-opcode 0x9, which is not declared"),
        (&[(OLD, "(lit0, bytes (eb))")], "proposal-operation-malformed: has no room for its sub-opcode"),
        (&[(OLD, "(reg0, DEMO_all)")], "expression-continues-past-end: DW_OP_DEMO_all follows DW_OP_reg0"),
        (&[(OLD, "(reg0, DEMO_all, piece 1, reg1, lit0, DEMO_select)"), ON_STACK], ""),
        (&[(OLD, "(reg0, reg1, DEMO_select)"), ON_STACK], "expression-stack-underflow: which holds 2"),
        // DW_OP_GNU_push_tls_address would need a value.
        (&[("lane_of, code: 0xea", "lane_of, code: 0xe0")], ""),
        (&[("DEMO_save_mask 17", "val_expression 3 (DEMO_all)")], ""),
        (&[("DEMO_save_mask 17", "val_expression 3 (DEMO_select)")], "cfi-: DW_OP_DEMO_select needs 3"),
        (&[("DEMO_save_mask 17", "val_expression 3 (bytes eb 09)")], "cfi-: the opcode 0xeb has the sub-opcode 0x9"),
        (&[("DEMO_save_mask 17", "val_expression 3 (bytes ea 01)")], "cfi-: DW_OP_DEMO_lane_of has no room"),
    ]);
}

#[test]
#[rustfmt::skip]
fn locations_on_the_stack() {
    const OLD: &str = "(breg0 0, DEMO_all, stack_value)";
    const ON: (&str, &str) = ("\noperations:", "\nlocations_on_stack: true\noperations:");
    const GROUP: &str = "{tag: DEMO_lane_group, DEMO_same_as: first}";
    expect(&[
        (&[ON, (OLD, "(reg0, deref_size 1, lit1, plus, stack_value)")], ""),
        (&[ON, (OLD, "(lit1, reg0, swap, plus_uconst 1)")], ""),
        (&[ON, (OLD, "(reg0, lit1, plus)")], "expression-continues-past-end: DW_OP_plus needs a value, and gets the location of DW_OP_reg0"),
        (&[ON, (OLD, "(lit1, stack_value, stack_value)")], "expression-continues-past-end: needs a value"),
        // The pieces of a composite are one entry, and a finished composite can be the piece of another.
        (&[ON, (OLD, "(reg0, piece 1, reg1, piece 1, piece 1, lit0, DEMO_select)")], "expression-stack-underflow: which holds 2"),
        (&[ON, (OLD, "(reg0, piece 1, DEMO_all, reg1, piece 1, lit0, DEMO_select)")], ""),
        (&[ON, (GROUP, "{tag: variable, type: mask, location: 'reg0, DEMO_all, piece 2'}")], "pieces-exceed-type: have 2 bytes"),
        (&[ON, (GROUP, "{tag: variable, type: mask, location: 'reg0, piece 2, DEMO_all, piece 1'}")], ""),
        (&[(GROUP, "{tag: variable, type: mask, location: 'reg0, piece 2, bytes (e9 0a)'}")], "bytes"),
        (&[ON, ("DEMO_save_mask 17", "expression 3 (lit1, stack_value)")], ""),
        (&[ON, ("DEMO_save_mask 17", "expression 3 (fbreg 0)")], "cfi-expression-invalid: needs a function's frame base"),
    ]);
}

#[test]
#[rustfmt::skip]
fn frames_and_lists() {
    const RANGES: &str = "[DEMO_short_pair 0 0x10]";
    const OTHER_LIST: (&str, &str) = ("    header: {lanes: 8}\n", "    range_lists: {entries: [label other, offset_pair 0 0x10, end_of_list]}\n");
    const BLOCK: (&str, &str) = ("              - {tag: DEMO_lane_group,", "              - {tag: lexical_block, low_pc: .text+8, high_pc: 4}\n              - {tag: DEMO_lane_group,");
    const SHORT: &str = "like: offset_pair, operands: [u8, u8]";
    expect(&[
        (&[("DEMO_save_mask 17", "def_cfa_offset 16")], ""),
        (&[("DEMO_def_lane_cfa 7 8 0", "DEMO_save_mask 1"), ("DEMO_save_mask 17", "def_cfa_offset 16")], ""),
        (&[("DEMO_def_lane_cfa 7 8", "DEMO_def_lane_cfa 7777 8")], "cfi-: register 7777"),
        (&[("DEMO_save_mask 17", "DEMO_save_mask 17, advance_loc 9")], "cfi-: advances to byte 0x11"),
        (&[("DEMO_save_mask 17]", "bytes 3d 07 08], padding: false"), ("size: 0x10, instructions: [", "size: 0x10, instructions: [nop, nop, nop, nop, ")], "cfi-: ends inside DW_CFA_DEMO_def_lane_cfa"),
        (&[(RANGES, "[DEMO_short_pair 0 8, offset_pair 8 0x10]")], ""),
        (&[(RANGES, "[offset_pair 0 0x10, DEMO_short_pair 9 8]")], "range-reversed: 9, "),
        (&[(SHORT, "operands: [u8, u8]")], ""),
        // Ranges that only the proposal's text gives are neither dropped nor at 0.
        (&[(SHORT, "operands: [u8, u8]"), (RANGES, "[start_length .text 4, DEMO_short_pair 4 0x10]"), BLOCK], ""),
        (&[(SHORT, "operands: [u8, u8]"), ("high_pc: 0x10", "ranges: [start_length .text 4, DEMO_short_pair 4 0x10]"), (RANGES, "[start_length .text 0x10]")], ""),
        (&[("class: constant, operands: [uleb128, ref4]", "class: address, operands: [uleb128, address]"), ("{DEMO_count_of: 4 mask}", "4"), ("low_pc: .text", "low_pc: {DEMO_count_of: 1 .text}"), BLOCK], ""),
        (&[("code: 0x3e, operands: [uleb128]", "code: 0x3e, operands: [ref_addr]"), ("DEMO_save_mask 17", "DEMO_save_mask mask"), ("4 mask", "4 first")], ""),
        (&[(SHORT, "like: offset_pair, operands: [u8, u8, expression]"), (RANGES, "[DEMO_short_pair 0 0x10 (bytes 0c)]")], "proposal-operand-invalid: DW_OP_const4u has no room"),
        (&[("u8, expression]", "u8, expression, expression]"), ("DEMO_all, stack_value)", "DEMO_all, stack_value) (bytes 0c)")], "proposal-operand-invalid: DW_OP_const4u has no room"),
        // After an entry of unknown meaning, the base address is unknown too.
        (&[(SHORT, "operands: [u8, u8]"), (RANGES, "[offset_pair 0 0x10]"), ("{tag: DEMO_lane_group, DEMO_same_as: first}", "{tag: lexical_block, ranges: [DEMO_short_pair 0 4, offset_pair 4 8]}")], ""),
        (&[(SHORT, "operands: [list]"), OTHER_LIST, (RANGES, "[DEMO_short_pair other]")], ""),
        (&[(SHORT, "operands: [list]"), OTHER_LIST, (RANGES, "[DEMO_short_pair other+99]")], "proposal-operand-invalid: where there is no list"),
        (&[(SHORT, "operands: [list_index]"), (RANGES, "[DEMO_short_pair 0]")], "proposal-operand-invalid: has the list index 0"),
        (&[(SHORT, "like: start_length, operands: [address, u16, ref4]"), (RANGES, "[DEMO_short_pair .text 0x10 mask]")], ""),
        (&[(SHORT, "like: start_length, operands: [address, u16, ref4]"), (RANGES, "[DEMO_short_pair .text 0x10 mask+1]")], "proposal-operand-invalid: DW_RLE_DEMO_short_pair"),
        (&[("3 (breg0 0, DEMO_all, stack_value)", "3 (plus)")], "expression-stack-underflow: DW_OP_plus"),
        (&[("like: offset_pair, operands: [uleb128", "operands: [uleb128"), ("3 (breg0 0, DEMO_all, stack_value)", "3 (plus)")], "expression-stack-underflow: DW_OP_plus"),
    ]);
}

#[test]
#[rustfmt::skip]
fn line_tables() {
    const HEADER: &str = "      header: {DEMO_revision: 1}\n";
    expect(&[
        (&[(HEADER, "")], ""),
        (&[(HEADER, "      header: {DEMO_revision: 2}\n")], "proposal-header-invalid: DEMO_revision is 2"),
        (&[(HEADER, "      padding: 01 02\n")], "line-header-length-mismatch: header_length"),
        (&[(HEADER, "      file_format: {path: DEMO_strp8, DEMO_dialect: string}\n")], ""),
        (&[("forms: [line_strp, string]", "forms: [DEMO_count_of]"), ("[uleb128, ref4]", "[uleb128, u8]"), ("4 mask", "4 1"), ("DEMO_dialect: simd", "DEMO_dialect: 1 2")], ""),
        // A code that is kept for later versions of DWARF.
        (&[("DEMO_dialect, code: 0x3d00", "DEMO_dialect, code: 0x20")], ""),
        (&[(HEADER, "      file_format: {path: string, DEMO_dialect: strp}\n")], "proposal-line-content-invalid: the form DW_FORM_strp"),
        (&[("DEMO_dialect: simd}]", "DEMO_dialect: {raw: .debug_line_str+0x99}}]")], "proposal-line-content-invalid: of file 1 is at .debug_line_str+0x99"),
        (&[("operands: [u16]", "operands: [u8, bytes]"), ("DEMO_set_lanes 8", "DEMO_set_lanes 8 (01 02 03)")], ""),
        (&[("operands: [u16]", "operands: [bytes]"), ("DEMO_set_lanes 8", "DEMO_set_lanes ()")], ""),
        (&[("operands: [u16]", "operands: [strp_udata]")], ""),
        (&[("operands: [u16]", "operands: [strp_udata]"), ("DEMO_set_lanes 8", "DEMO_set_lanes 0x400")], "proposal-operand-invalid: .debug_str+0x400, where"),
        (&[("operands: [u16]", "operands: [strp_udata], string_base: DEMO_revision"), ("DEMO_set_lanes 8", "DEMO_set_lanes 0x400")], "proposal-operand-invalid: .debug_str+0x401, where"),
        (&[("DEMO_rejoin 1", "DEMO_rejoin 2")], ""),
        (&[("operands: [row]", "operands: [expression]"), ("DEMO_rejoin 1", "DEMO_rejoin (bytes 0c)")], "proposal-operand-invalid: DW_OP_const4u has no room"),
        (&[("DEMO_rejoin 1", "DEMO_rejoin 3")], "proposal-operand-invalid: refers to row 3, and only 2 come before it"),
    ]);
}

#[test]
#[rustfmt::skip]
fn units_and_sections() {
    const FIELDS: &str = "code: 0xd0, fields: [";
    const STALL: &str = "stall .text+8 12 (bank conflict)";
    const TABLE: &str = "      - entries: [label costs, ";
    const NO_HEADER: (&str, &str) = ("    header: [{name: version, kind: u16, value: 1}]\n", "");
    expect(&[
        (&[("header: {lanes: 8}", "header: {revision: 2}")], "proposal-header-invalid: the unit's revision is 2"),
        (&[("lanes, kind: u16", "lanes, kind: address"), ("{lanes: 8}", "{lanes: .text}")], ""),
        (&[(FIELDS, "code: 0xd0, like: partial, fields: [")], "unit-type-mismatch: DW_TAG_compile_unit"),
        (&[(FIELDS, "code: 0xd0, like: partial, tags: [compile_unit], fields: [")], ""),
        (&[(FIELDS, "code: 0xd0, tags: [partial_unit], fields: [")], "proposal-tag-misplaced: DW_UT_DEMO_kernel"),
        (&[(TABLE, "      - entries: [function kernel]\n      - dwarf64: true\n        label: costs\n        entries: [")], ""),
        (&[NO_HEADER], ""),
        (&[NO_HEADER, ("      - {name: function, code: 1, operands: [ref_addr]}\n", ""), ("stall, code: 2,", "stall,"), ("function kernel, ", "")], ""),
        (&[(STALL, "stall .text+8 12 (raw .debug_str+0x999)")], "proposal-section-malformed: .debug_str+0x999"),
        (&[("function kernel", "function kernel+1")], "proposal-section-malformed: where no DIE starts"),
        (&[("uleb128, strp]", "uleb128, expression]"), ("(bank conflict)", "(skip 9)")], "proposal-section-malformed: DW_OP_skip branches by 9 out of its expression"),
        (&[(STALL, "u8 3")], "proposal-section-malformed: a code that the proposal `lanes` does not declare"),
        (&[(STALL, "u8 2")], "proposal-section-malformed: `stall` of the proposal `lanes` has no room"),
        (&[(TABLE, "      - header: {version: 2}\n        entries: [label costs, ")], "proposal-section-malformed: version is 2"),
        (&[(TABLE, "      - header: {unit_length: computed+1}\n        entries: [label costs, ")], "proposal-section-malformed: only 0x15 bytes follow"),
        (&[("DEMO_costs: costs", "DEMO_costs: costs+1")], "proposal-offset-invalid: where no table or entry starts"),
        (&[("DEMO_costs: costs", "DEMO_costs: costs+99")], "proposal-offset-invalid: has 0x19 bytes"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_declaration_wins_over_a_built_in_code() {
    expect(&[
        // DW_AT_GNU_locviews, DW_AT_language_name and DW_TAG_GNU_call_site have rules of their own.
        (&[("DEMO_lanes, code: 0x3d00", "DEMO_lanes, code: 0x2137")], ""),
        (&[("DEMO_order, code: 0x3d02", "DEMO_order, code: 0x90"), ("DEMO_order: strided", "DEMO_order: 0x100")], ""),
        (&[("lane_group, code: 0x5d00", "lane_group, code: 0x4109")], ""),
        // A unit's DW_AT_GNU_dwo_name and DW_AT_language_name say how to read it.
        (&[("code: 0x3d00, classes: [constant], tags: [subprogram, DEMO_lane_group]}", "code: 0x3d00, classes: [constant]}\n  - {name: DW_AT_DEMO_note, code: 0x2130, classes: [string]}"), ("name: kernel.c", "name: kernel.c\n        DEMO_note: x")], ""),
        (&[("code: 0x3d00, classes: [constant], tags: [subprogram, DEMO_lane_group]", "code: 0x90, classes: [constant]"), ("name: kernel.c", "name: kernel.c\n        language: C11\n        DEMO_lanes: 4")], ""),
        // The proposal's own constraints still see the code.
        (&[("DEMO_active, code: 0x3d01", "DEMO_active, code: 0x2111"), ("DEMO_same_as: first", "DEMO_same_as: first, DEMO_active: lit1")], "proposal-attributes-conflict: excludes DW_AT_DEMO_active"),
        // A built-in name, for another code.
        (&[("DW_AT_DEMO_same_as", "DW_AT_LLVM_lanes"), ("DEMO_same_as: first", "LLVM_lanes: first, 0x3e11: {data1: 4}")], ""),
        (&[("DEMO_save_mask, code: 0x3e", "DEMO_save_mask, code: 0x2d")], ""),
        (&[("DEMO_lane_pair, code: 0xd0", "DEMO_lane_pair, code: 9")], ""),
        (&[("DEMO_dialect, code: 0x3d00", "DEMO_dialect, code: 0x2001")], ""),
    ]);
}
