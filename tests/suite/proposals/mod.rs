//! `dwlint --proposal`, on files that dwgen builds.

mod declarations;
mod outside;
mod workbench;

use opdwarf_linter::{DebugFile, Finding, Linter, Options, Vocabulary};
use opdwarf_producer::{Encoding, Format};
use proptest::prelude::*;

use crate::support::model::seeded;
use crate::support::{Dir, build, read};

const LANES: &str = "examples/proposal/lanes.proposal.yaml";
pub const SHIPPED: [&str; 4] = [
    "spec/op-masks.yaml",
    "spec/view-masks.yaml",
    "spec/outlined-parts.yaml",
    LANES,
];

/// One line, so that a model can hold it.
const TEST: &str = "{version: 1, name: test, \
    tags: [{name: T_group, code: 0x5e00, parents: [subprogram]}, {name: T_free, code: 0x5e01}], \
    attributes: [\
        {name: T_version, code: 0x3d10, classes: [constant], tags: [compile_unit]}, \
        {name: T_count, code: 0x3d11, classes: [constant], tags: [subprogram], requires: T_version}, \
        {name: T_where, code: 0x3d12, classes: [exprloc, loclist]}, \
        {name: T_either, code: 0x3d13, classes: [exprloc, block]}, \
        {name: T_maybe, code: 0x3d14, classes: [exprloc], requires: T_version}], \
    operations: [\
        {name: T_pair, code: 0xea, operands: [uleb128, u8]}, \
        {name: T_jump, code: 0xeb, operands: [branch]}, \
        {name: T_near, code: 0xec, operands: [ref4]}, \
        {name: T_far, code: 0xef, operands: [ref_addr]}, \
        {name: T_typed, code: 0xfe, operands: [ref_udata]}, \
        {name: T_nest, code: 0xd0, operands: [expression]}], \
    line_opcodes: [\
        {name: DW_LNE_T_wide, code: 0xa0, operands: [u16]}, \
        {name: DW_LNS_T_step, code: 13, operands: [sleb128]}]}";

pub fn vocabulary(proposals: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vocabulary {
    let mut vocabulary = Vocabulary::default();
    for proposal in proposals {
        vocabulary
            .add_proposal("p.yaml", proposal.as_ref())
            .unwrap();
    }
    vocabulary
}

pub fn lint_with(file: &DebugFile, vocabulary: &Vocabulary) -> Vec<Finding> {
    let mut options = Options::default();
    options.all = true;
    Linter::new(file)
        .with_vocabulary(vocabulary)
        .check(&options)
}

fn model(units: &str) -> String {
    format!("version: 1\ntarget: {{machine: x86-64}}\nproposals: [{TEST}]\nunits: [{units}]\n")
}

fn unit(version: u16, children: &str) -> String {
    format!("{{version: {version}, dies: [{{tag: compile_unit, children: [{children}]}}]}}")
}

fn variable(version: u16, attributes: &str) -> String {
    unit(version, &format!("{{tag: variable, {attributes}}}"))
}

fn lines(keys: &str) -> String {
    format!("{{dies: [{{tag: compile_unit}}], lines: {{{keys}}}}}")
}

fn findings(units: &str, format: Format) -> Vec<Finding> {
    let bytes = build(&model(units), format, Encoding::Portable);
    lint_with(&DebugFile::from_bytes(bytes).unwrap(), &vocabulary([TEST]))
}

/// The message of each finding about a proposal has the text that is expected of it, linked or not.
#[track_caller]
fn expect(units: &str, expected: &[&str]) {
    for format in [Format::Exec, Format::Rel] {
        let findings = findings(units, format);
        let ours = findings
            .iter()
            .filter(|finding| finding.rule.group().name() == "proposals");
        let found: Vec<&str> = ours.map(|finding| &*finding.message).collect();
        let is_right = found.len() == expected.len()
            && found
                .iter()
                .zip(expected)
                .all(|(found, text)| found.contains(text));
        assert!(is_right, "{units}: {found:?}");
    }
}

const CUT: &str = "DW_OP_T_pair of the proposal `test` has no room for its operands (uleb128, u8)";

#[test]
fn classes_follow_the_true_form_and_the_version() {
    expect(&variable(5, "T_where: {indirect: {exprloc: reg1}}"), &[]);
    expect(
        &variable(5, "T_where: {indirect: {indirect: {udata: 1}}}"),
        &["has DW_FORM_udata, which is not of class exprloc or loclist"],
    );
    for value in ["{block1: reg1}", "{data4: [offset_pair 1 2 (reg1)]}"] {
        expect(&variable(3, &format!("T_where: {value}")), &[]);
        expect(
            &variable(4, &format!("T_where: {value}")),
            &["is not of class"],
        );
    }
}

#[test]
fn an_attribute_counts_only_with_what_it_requires() {
    let faulty = variable(5, "T_count: {string: x}, T_maybe: bytes (ea)");
    let versioned = faulty.replace("compile_unit", "compile_unit, T_version: 1");
    expect(&faulty, &[]);
    expect(
        &format!("{faulty}, {versioned}, {faulty}"),
        &[
            "does not belong on DW_TAG_variable",
            "has DW_FORM_string",
            CUT,
        ],
    );
}

#[test]
fn a_tag_is_judged_by_its_direct_parent() {
    let function =
        |children: &str| unit(5, &format!("{{tag: subprogram, children: [{children}]}}"));
    expect(
        &function("{tag: T_free, children: [{tag: T_free}]}, {tag: T_group}"),
        &[],
    );
    expect(
        &function("{tag: T_free, children: [{tag: T_group}]}"),
        &["does not belong under DW_TAG_T_free"],
    );
    expect("{dies: [{tag: T_group}]}", &["at the top of a unit"]);
}

#[test]
#[rustfmt::skip]
fn operands_are_checked() {
    let cases: [(&str, &[&str]); 22] = [
        ("T_pair 300 1, stack_value", &[]),
        ("lit0, bytes (ea 80)", &[CUT]),
        ("label top, lit0, T_jump top, T_jump end, lit1, label end", &[]),
        ("bytes (eb 01 00), const1u 1", &["branches by 1 into the middle of an operation"]),
        ("bytes (eb 01 00)", &["branches by 1 out of its expression"]),
        ("bytes (eb fc ff)", &["branches by -4 out of its expression"]),
        ("T_near here, T_typed here, T_far here, T_far there, bytes (fe 00)", &[]),
        ("T_near here+1", &["in its unit, where no DIE starts"]),
        ("T_typed here+1", &["in its unit, where no DIE starts"]),
        ("bytes (ec 00 00 00 00)", &["refers to 0x0 in its unit"]),
        ("T_far there+1", &["refers to .debug_info+"]),
        ("bytes (ef ff ff ff ff)", &["refers to .debug_info+0xffffffff"]),
        ("entry_value (entry_value (bytes (ea)))", &[CUT]),
        ("T_nest (T_pair 1 2, bytes (2f 00 00))", &[]),
        ("T_nest (bytes (0c 01))", &["DW_OP_T_nest of the proposal `test` holds an expression in which DW_OP_const4u has no room"]),
        ("T_nest (bytes (2f 01 00)), lit0", &["in which DW_OP_skip branches by 1 out of its expression"]),
        ("bytes (d0 05 30)", &["DW_OP_T_nest of the proposal `test` has no room"]),
        // Faults of the standard's operations are not the proposal's.
        ("bytes (2f 10 00 0c 01)", &[]),
        // An operand that looks like the opcode.
        ("const1u 0xea", &[]),
        // Nothing is known past an unknown opcode, but a nested one hides only its own expression.
        ("bytes (eb 02 00 01 00 ea)", &[]),
        ("T_nest (bytes (01)), bytes (ea)", &[CUT]),
        ("bytes (eb 09 00 ea)", &["out of its expression"]),
    ];
    for (expression, expected) in cases {
        let first = variable(5, "label: there, name: first");
        let second = variable(5, &format!("label: here, location: '{expression}'"));
        expect(&format!("{first}, {second}"), expected);
    }
}

#[test]
fn expressions_are_found_in_every_version() {
    let list = "[base_address 0x1000, offset_pair 0 4 (reg1), offset_pair 4 8 (bytes (ea))]";
    for version in 2..=5 {
        let section = if version == 5 {
            ".debug_loclists"
        } else {
            ".debug_loc"
        };
        for name in ["location", "T_where"] {
            expect(&variable(version, &format!("{name}: bytes (ea)")), &[CUT]);
            let listed = variable(version, &format!("{name}: {list}"));
            expect(&listed, &[CUT]);
            assert_eq!(findings(&listed, Format::Exec)[0].section, section);
        }
    }
    expect(
        &variable(5, &format!("T_where: {{loclistx: {list}}}")),
        &[CUT],
    );
    expect(
        &variable(
            5,
            "location: [GNU_view_pair 0 1, default_location (bytes (ea))]",
        ),
        &[CUT],
    );
    // A block that may be no expression is not read as one.
    expect(
        &variable(
            3,
            "T_either: {block1: {bytes: ea}}, const_value: {block1: {bytes: ea}}",
        ),
        &[],
    );
}

#[test]
fn a_shared_list_has_one_finding() {
    let owner = "{dies: [{tag: compile_unit, children: [{tag: variable, location: tail}]}], \
        location_lists: {entries: [label head, offset_pair 0 4 (reg1), label tail, \
        offset_pair 4 8 (bytes (ea)), end_of_list]}}";
    let sharer = variable(5, "location: head, T_where: tail");
    expect(&format!("{owner}, {sharer}, {sharer}"), &[CUT]);
}

#[test]
fn deep_nesting_is_read_only_so_far() {
    let nested = |depth: usize| {
        // Each length is padded to three bytes.
        let level = |left: usize| {
            let size = 4 * left + 1;
            format!(
                "d0{:02x}{:02x}{:02x}",
                size & 0x7f | 0x80,
                size >> 7 & 0x7f | 0x80,
                size >> 14
            )
        };
        let levels: String = (0..depth).rev().map(level).collect();
        variable(5, &format!("location: bytes ({levels}ea)"))
    };
    expect(&nested(64), &[CUT]);
    expect(&nested(20_000), &[]);
}

#[test]
fn line_opcodes_are_checked() {
    const UNFIT: &str = "the length of DW_LNE_T_wide of the proposal `test` does not fit";
    expect(
        &lines(
            "opcodes: [T_wide 1, T_step -0x8000000000000000, fixed_advance_pc 0, bytes (00 02 a1 00)]",
        ),
        &[],
    );
    expect(
        &lines("opcodes: [bytes (00 02 a0 01), T_step 0, bytes (00 04 a0 01 02 03)]"),
        &[UNFIT, UNFIT],
    );
    let lengths = "standard_opcode_lengths: 00 01 01 01 01 00 00 00 01 00 00 01";
    expect(
        &lines(&format!(
            "opcode_base: 14, {lengths} 02, opcodes: [T_step 1, bytes (01)]"
        )),
        &["entry for DW_LNS_T_step of the proposal `test` is 2, not 1"],
    );
    // A special opcode, and an unknown standard one whose operand is 0.
    expect(
        &lines(
            "opcode_base: 13, files: [a.c, a.c], opcodes: [bytes (0d 00 02 a0 01), end_sequence]",
        ),
        &[UNFIT],
    );
    expect(
        &lines(&format!(
            "opcode_base: 15, {lengths} 01 01, opcodes: [bytes (0e 00 00 02 a0 01)]"
        )),
        &[UNFIT],
    );
}

/// A fault for each rule.
fn faulty_model() -> String {
    let function = "{tag: subprogram, name: kernel, T_where: {string: x}, children: [\
        {tag: T_group, T_version: 1, T_where: [offset_pair 0 8 (T_nest (T_jump 9))], \
        children: [{tag: T_group, location: T_far 1}]}]}";
    let table = lines("opcodes: [T_step 1, bytes (00 02 a0 01)]");
    model(&format!(
        "{}, {}, {table}",
        unit(5, function),
        unit(3, function)
    ))
}

#[test]
fn how_the_findings_look() {
    let dir = Dir::new();
    dir.write("test.yaml", TEST);
    dir.write("model.yaml", faulty_model());
    dir.run("dwgen build model.yaml").ok();
    assert!(!dir.run("dwlint a.out").out.contains("proposal-"));
    let ran = dir.run("dwlint a.out --proposal test.yaml --limit 1 --allow all --deny proposals");
    ran.fails(1, "a.out: 11 errors");
    insta::assert_snapshot!(ran.out);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn damaged_files(edits in proptest::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6)) {
        static ORIGINAL: std::sync::LazyLock<(Vec<u8>, Vocabulary)> = std::sync::LazyLock::new(|| {
            (build(&faulty_model(), Format::Exec, Encoding::Portable), vocabulary([TEST]))
        });
        let (mut bytes, vocabulary) = ORIGINAL.clone();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Ok(file) = DebugFile::from_bytes(bytes) {
            let linter = Linter::new(&file).with_vocabulary(&vocabulary);
            for finding in linter.check(&Options::default()) {
                prop_assert!(linter.excerpt(&finding).iter().all(|line| !line.text.is_empty()));
            }
        }
    }
}

/// With a model of the project built as `a.out`, and the shipped proposals by their file names.
fn dir_with(model: &str) -> Dir {
    let dir = Dir::new();
    for path in SHIPPED {
        dir.write(path.rsplit('/').next().unwrap(), read(path));
    }
    dir.write("model.yaml", read(model));
    dir.run("dwgen build model.yaml").ok();
    dir
}

#[test]
fn the_examples_give_their_findings() {
    const ALL: &str = "--proposal op-masks.yaml --proposal view-masks.yaml \
        --proposal outlined-parts.yaml --proposal lanes.proposal.yaml";
    for (model, proposal, expected) in [
        ("proposal/lanes", "lanes.proposal", &[][..]),
        ("bundle", "op-masks", &[]),
        ("view-masks", "view-masks", &[]),
        ("rh1709831/outlined", "outlined-parts", &[]),
        (
            "rh1709831/block-params",
            "outlined-parts",
            &["param-in-lexical-block"],
        ),
        (
            "rh1709831/self-inlined",
            "outlined-parts",
            &["inlined-into-itself", "param-missing-location"],
        ),
    ] {
        let dir = dir_with(&format!("examples/{model}.yaml"));
        for flags in [&format!("--proposal {proposal}.yaml"), ALL] {
            let ran = dir.run(&format!("dwlint a.out --all --format json {flags}"));
            let mut rules: Vec<_> = ran
                .json()
                .iter()
                .map(|finding| finding["rule"].clone())
                .collect();
            rules.dedup();
            assert!(ran.code == 0 && rules == expected, "{model}: {ran:?}");
        }
    }
}

#[test]
fn a_wrong_proposal_stops_the_run() {
    let dir = dir_with("examples/proposal/lanes.yaml");
    for (entry, message) in [
        (
            "attributes: [{name: A_x, code: 0x03, classes: [flag]}]",
            "the code 0x3 of DW_AT_A_x clashes with DW_AT_name",
        ),
        (
            "tags: [{name: subprogram, code: 0x5f00}]",
            "the name `subprogram` is taken",
        ),
        (
            "operations: [{name: A_x, code: 0xea}]",
            "the code 0xea of DW_OP_A_x clashes with DW_OP_DEMO_lane_of",
        ),
        (
            "operations: [{name: A_x, code: 0xea, replaces: GNU_uninit}]",
            "clashes with DW_OP_DEMO_lane_of",
        ),
        (
            "line_opcodes: [{name: DW_LNS_A_x, code: 12}]",
            "clashes with DW_LNS_set_isa",
        ),
    ] {
        dir.write("p.yaml", format!("version: 1\nname: p\n{entry}\n"));
        let ran = dir.run("dwlint a.out --proposal lanes.proposal.yaml --proposal p.yaml");
        for message in [
            message,
            "p.yaml:3:",
            "dwlint: p.yaml: the proposal has 1 mistake",
        ] {
            ran.fails(2, message);
        }
        assert!(ran.out.is_empty() && !ran.err.contains("a.out"), "{ran:?}");
    }
    dir.run("dwlint a.out --proposal missing")
        .fails(2, "cannot read missing");
}

/// It takes over a code of `lanes`, and gives it another class.
const RIVAL: &str = "version: 1\nname: rival\nattributes:\n  \
    - {name: R_hot, code: 0x3d00, classes: [flag], replaces: DEMO_lanes}\n";
const RIVALS_FINDING: &str = "DW_AT_R_hot of the proposal `rival` has DW_FORM_data1";

#[test]
fn the_proposal_that_replaces_a_code_decides() {
    let dir = dir_with("examples/proposal/lanes.yaml");
    dir.write("rival.yaml", RIVAL);
    let lanes = "dwlint a.out --proposal lanes.proposal.yaml";
    assert_eq!(
        dir.run(&format!("{lanes} --proposal lanes.proposal.yaml"))
            .ok(),
        ""
    );
    let ran = dir.run(&format!("{lanes} --proposal rival.yaml"));
    ran.fails(1, "a.out: 2 errors");
    assert!(
        ran.out.contains(RIVALS_FINDING) && !ran.out.contains("DEMO_lanes"),
        "{ran:?}"
    );
}

#[test]
fn a_proposal_may_be_saved_as_windows_saves_it() {
    let dir = dir_with("examples/proposal/lanes.yaml");
    let crlf = RIVAL.replace('\n', "\r\n");
    let marked = format!("\u{feff}{crlf}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    let saved: [Vec<u8>; 5] = [
        format!("\u{feff}{RIVAL}").into(),
        crlf.into(),
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for bytes in saved {
        dir.write("rival.yaml", bytes);
        let ran = dir.run("dwlint a.out --proposal lanes.proposal.yaml --proposal rival.yaml");
        assert!(ran.code == 1 && ran.out.contains(RIVALS_FINDING), "{ran:?}");
    }
}
