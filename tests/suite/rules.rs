//! Each rule's faults. A case names every finding that it gives, and the fixture that it starts
//! from gives none.

use gimli::constants::*;
use opdwarf_linter::{Finding, Severity};
use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::DebugFile;

use crate::proposals::{SHIPPED, lint_with, vocabulary};
use crate::support::fixture::{Line::*, *};
use crate::support::{BUNDLE, build, lint, read};

pub struct Case {
    pub fixture: Fixture,
    /// Each finding's rule, and the label of its DIE. A fault elsewhere has its section instead.
    expected: Vec<(&'static str, &'static str)>,
}

fn case<T>(
    mut fixture: Fixture,
    expected: &[(&'static str, &'static str)],
    change: impl FnOnce(&mut Fixture) -> T,
) -> Case {
    change(&mut fixture);
    Case {
        fixture,
        expected: expected.into(),
    }
}

fn vliw(rule: &'static str, place: &'static str, change: impl FnOnce(&mut Fixture)) -> Case {
    case(Fixture::new(), &[(rule, place)], change)
}

fn scalar(expected: &[(&'static str, &'static str)], change: impl FnOnce(&mut Fixture)) -> Case {
    case(Fixture::scalar(), expected, change)
}

fn two_sequences() -> Fixture {
    let mut fixture = Fixture::new();
    fixture.lines.insert(4, End(C, 0));
    fixture
}

const LINE: &str = ".debug_line";

#[rustfmt::skip]
fn mask_cases() -> Vec<Case> {
    vec![
        vliw("op-masks-malformed", "f1", |f| _ = f.die("f1").masks(&[])),
        vliw("op-masks-malformed", "f1", |f| _ = f.die("f1").masks(&[0])),
        vliw("op-masks-malformed", "g1", |f| _ = f.die("g1").masks(&[33; 34])),
        vliw("op-masks-malformed", "f1", |f| _ = f.die("f1").masks(&[2, 2, 0, 7])),
        vliw("op-masks-malformed", "g1", |f| _ = f.die("g1").set(OP_MASKS, Value::Const(4))),
        vliw("op-masks-stale", "f1", |f| _ = f.die("f1").masks(&[1, 2, 7])),
        vliw("op-masks-stale", "g1", |f| _ = f.die("g1").masks(&[1, 4, 4])),
        vliw("op-masks-stale", "b", |f| _ = f.die("main").add(die(DW_TAG_lexical_block, "b")).masks(&[1, 1])),
        vliw("op-mask-out-of-range", "f1", |f| _ = f.die("f1").masks(&[1, 2, 0xff, 5])),
        vliw("op-mask-out-of-range", "g1", |f| _ = f.die("g1").masks(&[2, 0, 1])),
        vliw("op-mask-owns-nothing", "g1", |f| _ = f.die("g1").masks(&[1, 0])),
        vliw("op-mask-owns-nothing", "h1", |f| _ = f.die("f1").add(copy("h1", "h", 15)).pc(C, D).masks(&[1, 2])),
        vliw("op-mask-owns-nothing", "h1", |f| _ = f.die("f1").add(copy("h1", "h", 15)).pc(C, END)),
        vliw("op-mask-owns-nothing", "g1", |f| _ = f.die("g1").masks(&[1, 0]).add(copy("h1", "h", 25)).pc(A, B)),
        vliw("slot-owned-twice", "g1", |f| _ = f.die("g1").masks(&[1, 6])),
        vliw("slot-owned-twice", "g1", |f| _ = f.die("g1").remove(OP_MASKS)),
        vliw("slot-owned-twice", "h1", |f| {
            f.die("main").add(die(DW_TAG_lexical_block, "b")).add(copy("h1", "h", 7)).pc(C, D).masks(&[1, 4]);
        }),
        vliw("masked-ranges-unordered", "f1", |f| _ = f.die("f1").ranges(&[(B, C), (A, B), (C, D)]).masks(&[1, 7, 2, 5])),
        vliw("masked-ranges-unordered", "f1", |f| _ = f.die("f1").ranges(&[(A, B), (B, D), (C, D)])),
        // Two sequences. A linker may swap them, but that makes no overlap.
        case(two_sequences(), &[], |f| _ = f.die("f1").ranges(&[(C, D), (A, B), (B, C)]).masks(&[1, 5, 2, 7])),
        case(two_sequences(), &[("masked-ranges-unordered", "f1")], |f| _ = f.die("f1").ranges(&[(A, B), (B, D), (C, D)])),
        // Folded code has a sequence for each original.
        case(Fixture::new(), &[], |f| {
            f.lines.extend(f.lines.clone());
            f.die("f1").ranges(&[(C, D), (A, B), (B, C)]).masks(&[1, 5, 2, 7]);
        }),
        vliw("shared-bundle-without-masks", "b", |f| {
            f.unit.remove(VLIW_VERSION);
            f.die("main").children = vec![copy("f1", "f", 3), die(DW_TAG_lexical_block, "b")];
            ["f1", "b"].iter().for_each(|label| _ = f.die(label).pc(A, B));
        }),
        vliw("sibling-ranges-not-split", "g1", |f| {
            f.die("f1").pc(A, C).masks(&[1, 2]);
            f.lines.splice(4..4, [Row(B, 1, 12), Row(B, 2, 8)]);
        }),
        vliw("shared-bundle-without-masks", "g1", |f| {
            f.die("f1").remove(OP_MASKS);
            f.die("g1").remove(OP_MASKS);
        }),
        case(Fixture::new(), &[("op-masks-without-version", "f1"), ("shared-bundle-without-masks", "g1")], |f| _ = f.unit.remove(VLIW_VERSION)),
        vliw("entry-op-not-owned", "f1", |f| _ = f.die("f1").set(ENTRY_OP, Value::Const(0))),
        vliw("entry-op-not-owned", "f1", |f| _ = f.die("f1").set(ENTRY_OP, Value::Const(257))),
        vliw("entry-op-not-owned", "f1", |f| _ = f.die("f1").set(ENTRY_OP, Value::Const(1)).set(DW_AT_entry_pc, Value::Addr(C))),
        case(Fixture::new(), &[], |f| _ = f.die("f1").set(ENTRY_OP, Value::Const(1))),
        case(Fixture::new(), &[], |f| _ = f.die("f1").set(ENTRY_OP, Value::Const(2)).set(DW_AT_entry_pc, Value::Const(C - A))),
        vliw("vliw-attribute-misused", "main", |f| _ = f.die("main").masks(&[1, 7])),
        vliw("vliw-attribute-misused", "unit", |f| _ = f.unit.masks(&[1, 7])),
        vliw("vliw-attribute-misused", "f1", |f| _ = f.die("f1").set(VLIW_VERSION, Value::Const(1))),
        vliw("vliw-attribute-misused", "f1", |f| _ = f.die("f1").set(ENTRY_OP, Value::Text("1"))),
        vliw("vliw-attribute-misused", "unit", |f| _ = f.unit.set(VLIW_VERSION, Value::Flag)),
        vliw("vliw-version-unknown", "unit", |f| _ = f.unit.set(VLIW_VERSION, Value::Const(2))),
        // Another vendor's use of the code.
        scalar(&[], |f| _ = f.die("main").set(OP_MASKS, Value::Text("theirs"))),
    ]
}

#[rustfmt::skip]
fn row_cases() -> Vec<Case> {
    let ia64 = Fixture { machine: object::elf::EM_IA_64, ..Fixture::scalar() };
    vec![
        vliw("range-splits-bundle", "g1", |f| _ = f.die("g1").pc(A, A + 8)),
        vliw("range-splits-bundle", "g1", |f| _ = f.die("g1").pc(A + 8, B)),
        vliw("range-splits-bundle", "f1", |f| f.drop_row(B, 0)),
        vliw("bundle-without-first-row", LINE, |f| f.drop_row(C, 0)),
        vliw("bundle-without-first-row", LINE, |f| f.drop_row(A, 0)),
        vliw("owner-change-without-row", "f1", |f| f.drop_row(C, 1)),
        vliw("owner-change-without-row", "f1", |f| f.drop_row(A, 2)),
        // Rule 6: the spare slot is left out of the last operation's mask.
        vliw("owner-change-without-row", "f1", |f| _ = f.die("f1").masks(&[1, 2, 3, 5])),
        vliw("owner-change-without-row", "h1", |f| {
            *f.lines.last_mut().unwrap() = End(END + 16, 0);
            f.unit.pc(A, END + 16);
            f.die("main").pc(A, END + 16).add(copy("h1", "h", 7)).pc(END, END + 16);
        }),
        case(Fixture::new(), &[("owner-change-without-row", "f1"), ("owner-change-without-row", "g1")], |f| _ = f.lines.drain(..3)),
        case(Fixture::new(), &[("file-index-out-of-range", "f"), ("owner-change-without-row", "f1"), ("owner-change-without-row", "g1")], |f| _ = f.unit.remove(DW_AT_stmt_list)),
        vliw("range-splits-bundle", "b", |f| _ = f.die("main").add(die(DW_TAG_lexical_block, "b")).pc(D + 8, END)),
        vliw("op-pointer-backwards", LINE, |f| f.lines.insert(3, Row(A, 1, 9))),
        // fixed_advance_pc 0, then copy
        vliw("op-pointer-backwards", LINE, |f| f.lines.insert(3, Raw(&[9, 0, 0, 1]))),
        scalar(&[("op-pointer-backwards", LINE)], |f| f.lines.insert(3, Row(B, 0, 9))),
        scalar(&[], |f| f.lines.insert(3, Row(0, 0, 9))),
        vliw("op-index-out-of-range", LINE, |f| f.max_ops = 0),
        vliw("op-index-out-of-range", LINE, |f| *f.lines.last_mut().unwrap() = End(END, 1)),
        case(ia64.clone(), &[("op-index-out-of-range", LINE)], |f| f.lines.insert(1, Row(A + 3, 0, 9))),
        case(ia64, &[], |f| f.lines.insert(1, Row(A + 2, 0, 9))),
        vliw("unreadable-dwarf", LINE, |f| f.lines.push(Raw(&[0, 9, 2]))),
        vliw("unreadable-dwarf", "f1", |f| _ = f.die("f1").set(DW_AT_ranges, Value::Offset(0x1000))),
        vliw("unreadable-dwarf", ".debug_info", |f| f.prefix = vec![4, 0, 0, 0, 99, 0, 0, 0]),
        // A linker's padding.
        scalar(&[], |f| f.prefix = vec![0; 8]),
        scalar(&[("unread-companion", "unit")], |f| _ = f.unit.set(DW_AT_dwo_name, Value::Text("t.dwo"))),
    ]
}

/// Inlines `f` into its copy `f1`, called at this line.
pub fn inline_again(fixture: &mut Fixture, line: u64) -> &mut Die {
    fixture.die("f1").add(copy("f2", "f", line)).pc(C, D)
}

#[rustfmt::skip]
fn parameter_cases() -> Vec<Case> {
    const MISSING: &str = "param-missing-location";
    let locations = |ranges: &[(u64, u64)]| Value::Locations(ranges.into());
    vec![
        scalar(&[(MISSING, "p1")], |f| _ = f.die("p1").remove(DW_AT_location)),
        scalar(&[(MISSING, "p1")], |f| _ = f.die("p1").set(DW_AT_location, Value::Expr(vec![]))),
        scalar(&[(MISSING, "p1")], |f| _ = f.die("p1").set(DW_AT_location, locations(&[(B, B), (B + 1, D)]))),
        scalar(&[(MISSING, "f1")], |f| f.die("f1").children.clear()),
        scalar(&[], |f| _ = f.die("p1").set(DW_AT_location, locations(&[(C, D), (B, B + 1)]))),
        scalar(&[], |f| _ = f.die("p1").remove(DW_AT_location).set(DW_AT_const_value, Value::Const(7))),
        scalar(&[], |f| {
            f.die("f1").set(DW_AT_entry_pc, Value::Addr(C));
            f.die("p1").set(DW_AT_location, locations(&[(C, D)]));
        }),
        // A result, as Go marks it.
        scalar(&[], |f| {
            f.die("p").set(DW_AT_variable_parameter, Value::Flag);
            f.die("p1").remove(DW_AT_location);
        }),
        // The parameters of a function pointer's type.
        scalar(&[], |f| _ = f.die("f1").add(die(DW_TAG_subroutine_type, "t")).add(die(DW_TAG_formal_parameter, "q")).set(DW_AT_name, Value::Text("q"))),
        scalar(&[("param-in-lexical-block", "p1")], |f| {
            let parameter = f.die("f1").children.pop().unwrap();
            f.die("f1").add(die(DW_TAG_lexical_block, "b")).pc(B, C).add(parameter);
        }),
        scalar(&[("inlined-into-itself", "f2")], |f| _ = inline_again(f, 10).add(located("p2"))),
        scalar(&[("inlined-into-itself", "f2"), (MISSING, "p2")], |f| _ = inline_again(f, 10).add(located("p2")).remove(DW_AT_location)),
        // Real recursion: on another line, and on the declaration's.
        scalar(&[], |f| _ = inline_again(f, 12).add(located("p2"))),
        scalar(&[], |f| {
            f.die("f").set(DW_AT_decl_column, Value::Const(5));
            inline_again(f, 10).set(DW_AT_call_column, Value::Const(30)).add(located("p2"));
        }),
        // A deleting destructor calls the complete one at their common declaration.
        scalar(&[], |f| {
            for (label, name) in [("g", "_ZN1SD0Ev"), ("h", "_ZN1SD2Ev")] {
                f.die(label).attributes = vec![(DW_AT_abstract_origin, Value::Ref("f")), (DW_AT_linkage_name, Value::Text(name))];
            }
            f.die("f1").set(DW_AT_abstract_origin, Value::Ref("g"));
            inline_again(f, 10).set(DW_AT_abstract_origin, Value::Ref("h"));
        }),
    ]
}

#[rustfmt::skip]
fn view_cases() -> Vec<Case> {
    const MISMATCH: &str = "view-mask-mismatch";
    fn views<T>(expected: &[(&'static str, &'static str)], change: impl FnOnce(&mut Fixture) -> T) -> Case {
        case(Fixture::with_views(), expected, change)
    }
    vec![
        views(&[], |_| ()),
        views(&[("view-masks-malformed", "f1")], |f| _ = f.die("f1").views(&[1, 12])),
        views(&[("view-masks-malformed", "g1")], |f| _ = f.die("g1").views(&[0])),
        views(&[("view-masks-malformed", "f1")], |f| _ = f.die("f1").views(&[2, 12, 0, 1]).add(copy("h1", "h", 11)).pc(B, B).views(&[1, 4])),
        views(&[(MISMATCH, "f1")], |f| _ = f.die("f1").views(&[1, 0b11100, 1])),
        views(&[(MISMATCH, "f1")], |f| _ = f.die("f1").views(&[1, 0b0100, 1])),
        views(&[(MISMATCH, "g1")], |f| _ = f.die("g1").views(&[1, 0b1010])),
        views(&[(MISMATCH, "h1")], |f| _ = f.die("f1").add(copy("h1", "h", 11)).pc(B, C).views(&[1, 0b1001])),
        views(&[(MISMATCH, "h1")], |f| {
            f.die("f1").add(die(DW_TAG_lexical_block, "b")).pc(B, C).add(copy("h1", "h", 11)).pc(B, B).views(&[1, 1]);
        }),
        // An address without a row has one view.
        views(&[], |f| _ = f.die("f1").add(die(DW_TAG_lexical_block, "b")).pc(B + 4, C).views(&[1, 1])),
        views(&[(MISMATCH, "b")], |f| _ = f.die("f1").add(die(DW_TAG_lexical_block, "b")).pc(B + 4, C).views(&[1, 3])),
        // Without the attribute, a child has what its parent has.
        views(&[], |f| _ = f.die("f1").add(copy("h1", "h", 11)).pc(B, C)),
        views(&[("view-owned-twice", "g1")], |f| _ = f.die("g1").views(&[1, 0b0110])),
        views(&[("view-owned-twice", "g1")], |f| _ = f.die("f1").remove(VIEW_MASKS)),
        views(&[("view-owned-twice", "h1")], |f| {
            f.die("main").add(die(DW_TAG_lexical_block, "b")).add(copy("h1", "h", 7)).pc(C, D);
        }),
        views(&[("view-version-unusable", "unit")], |f| _ = f.unit.set(VIEW_VERSION, Value::Const(2))),
        vliw("view-version-unusable", "unit", |f| _ = f.unit.set(VIEW_VERSION, Value::Const(1))),
        // Another vendor's use of the code.
        scalar(&[], |f| _ = f.die("f1").views(&[0])),
    ]
}

/// These findings need the proposals that the project ships.
#[rustfmt::skip]
fn proposal_cases() -> Vec<Case> {
    const MISPLACED: &str = "proposal-attribute-misplaced";
    const CLASS: &str = "proposal-attribute-wrong-class";
    const LANES: DwAt = DwAt(0x3d00);
    let group = || die(DwTag(0x5d00), "group");
    vec![
        scalar(&[], |f| _ = f.die("main").add(group()).set(LANES, Value::Const(8))),
        scalar(&[(MISPLACED, "f1")], |f| _ = f.die("f1").set(LANES, Value::Const(8))),
        scalar(&[(MISPLACED, "p1")], |f| _ = f.die("p1").set(OUTLINED, Value::Flag)),
        scalar(&[(CLASS, "main")], |f| _ = f.die("main").set(LANES, Value::Text("8"))),
        scalar(&[(CLASS, "unit")], |f| _ = f.unit.set(VIEW_VERSION, Value::Flag)),
        case(Fixture::with_views(), &[(MISPLACED, "main")], |f| _ = f.die("main").views(&[1, 1])),
        case(Fixture::with_views(), &[(CLASS, "g1")], |f| _ = f.die("g1").set(VIEW_MASKS, Value::Const(2))),
        // Both the place and the class are wrong, and the op masks' own rule has one finding.
        vliw("vliw-attribute-misused", "main", |f| _ = f.die("main").set(OP_MASKS, Value::Const(7))),
        scalar(&[("proposal-tag-misplaced", "group")], |f| _ = f.die("f1").add(group())),
        scalar(&[], |f| _ = f.die("p1").set(DW_AT_location, Value::Expr(vec![0xea, 17, 3]))),
        scalar(&[("proposal-operation-malformed", "p1")], |f| _ = f.die("p1").set(DW_AT_location, Value::Expr(vec![0xea, 17]))),
        scalar(&[], |f| f.lines.insert(1, Raw(&[0, 3, 0xa0, 8, 0]))),
        scalar(&[("proposal-line-opcode-malformed", LINE)], |f| f.lines.insert(1, Raw(&[0, 2, 0xa0, 8]))),
    ]
}

pub fn cases() -> Vec<Case> {
    let clean = [Fixture::new(), Fixture::scalar()].map(|fixture| case(fixture, &[], |_| ()));
    [
        clean.into(),
        mask_cases(),
        row_cases(),
        parameter_cases(),
        view_cases(),
        proposal_cases(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

#[test]
fn each_case_gives_exactly_its_findings() {
    let mut cases = cases();
    for case in &mut cases {
        case.expected
            .retain(|(rule, _)| !rule.starts_with("proposal-"));
    }
    check_cases(&cases, lint);
}

#[test]
fn proposals_add_their_findings_and_repeat_none() {
    let vocabulary = vocabulary(SHIPPED.map(read));
    check_cases(&cases(), |file| lint_with(file, &vocabulary));
}

fn check_cases(cases: &[Case], lint: impl Fn(&DebugFile) -> Vec<Finding>) {
    let mut failures = Vec::new();
    for (index, Case { fixture, expected }) in cases.iter().enumerate() {
        let findings = lint(&fixture.open());
        let is_right = findings.len() == expected.len()
            && findings
                .iter()
                .zip(expected)
                .all(|(finding, &(rule, place))| {
                    finding.rule.name() == rule
                        && (finding.section == place
                            || (!place.starts_with('.')
                                && finding.section == ".debug_info"
                                && finding.offset == fixture.offset(place)))
                });
        if !is_right {
            let found: Vec<_> = findings
                .iter()
                .map(|f| (f.rule.name(), f.offset, &f.message))
                .collect();
            failures.push(format!(
                "case {index}: expected {expected:?}, found {found:?}"
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn an_unknown_relocation_is_the_only_finding() {
    let mut bytes = build(BUNDLE, Format::Rel, Encoding::Portable);
    bytes[18] = 0xfe; // e_machine
    let findings = lint(&DebugFile::from_bytes(bytes).unwrap());
    let found: Vec<_> = findings
        .iter()
        .map(|f| (f.rule.name(), f.message.as_str()))
        .collect();
    assert_eq!(
        found,
        [(
            "unapplied-relocation",
            "relocation type 6 of ELF machine 254 is unknown (--machine FILE can describe it)"
        )]
    );
}

#[test]
fn two_rules_have_a_worse_case() {
    let severity = |fixture: &Fixture, rule: &str| {
        lint(&fixture.open())
            .iter()
            .find(|f| f.rule.name() == rule)
            .unwrap()
            .severity
    };
    let mut fixture = Fixture::new();
    fixture.die("f1").remove(OP_MASKS);
    fixture.die("g1").remove(OP_MASKS);
    assert_eq!(
        severity(&fixture, "shared-bundle-without-masks"),
        Severity::Error
    );
    fixture.unit.remove(VLIW_VERSION);
    assert_eq!(
        severity(&fixture, "shared-bundle-without-masks"),
        Severity::Warning
    );

    let mut fixture = Fixture::scalar();
    inline_again(&mut fixture, 12);
    assert_eq!(severity(&fixture, "param-missing-location"), Severity::Note);
    fixture.die("f2").set(DW_AT_call_line, Value::Const(10));
    assert_eq!(
        severity(&fixture, "param-missing-location"),
        Severity::Warning
    );
}
