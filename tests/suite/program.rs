//! What the program model adds to bundles and copies. `peers/fixtures.rs` shows it to other readers.

use crate::support::{Dir, assert_one_mistake_each, debug_sections, read, try_build};

/// The dump is the shortest view of the derived DIEs. Its own tests check it against LLVM.
fn dumped(model: &str) -> String {
    let mut options = opdwarf_dumper::Options::default();
    options.rows = true;
    let dump = opdwarf_dumper::dump(&try_build(model).unwrap(), &options)
        .unwrap()
        .model;
    dump.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn edited(path: &str, from: &str, to: &str) -> String {
    let model = read(path);
    assert!(model.contains(from), "{from}");
    model.replacen(from, to, 1)
}

#[test]
fn a_die_key_adds_replaces_and_removes() {
    let die = "die: {artificial: true, call_line: {udata: 7}, call_column: null, VLIW_op_masks: 01 03, children: [{tag: label, low_pc: main+4}]}";
    let dump = dumped(&edited(
        "examples/bundle.yaml",
        "call: main.c:3:3}",
        &format!("call: main.c:3:3, {die}}}"),
    ));
    let expected = r#"VLIW_op_masks: "01 03" call_file: main.c call_line: {udata: 7} artificial: true children: - {tag: label, low_pc: 0x1004}"#;
    assert!(dump.contains(expected), "{dump}");
}

#[test]
fn entries_name_a_bundle_a_slot_or_a_view() {
    let model = edited(
        "examples/bundle.yaml",
        "call: main.c:3:3}",
        "call: main.c:3:3, entry: here}",
    )
    .replacen("in: bar}", "in: bar, id: here}", 1);
    assert!(dumped(&model).contains("entry_pc: 0x1000 VLIW_entry_op: 1"));
    assert!(
        dumped(&read("examples/view-masks.yaml")).contains("entry_pc: 0x1010 GNU_entry_view: 2")
    );
    let point = edited(
        "examples/program.yaml",
        "cfi: []",
        "entry_points: [{name: side, entry: passed}]",
    );
    assert!(dumped(&point).contains("{tag: entry_point, name: side, low_pc: 0x401023}"));
}

#[test]
fn views_have_the_proposals_masks_and_chains() {
    let model = read("examples/view-masks.yaml");
    let dump = dumped(&model);
    assert!(
        dump.contains(r#"VIEW_masks: "01 02""#) && dump.contains(r#"VIEW_masks: "01 0c 01""#),
        "{dump}"
    );
    let dir = Dir::new();
    for version in [2, 4, 5] {
        dir.write(
            "m.yaml",
            model.replace(
                "  - name: main.c",
                &format!("  - name: main.c\n    version: {version}"),
            ),
        );
        for encoding in ["portable", "compact"] {
            dir.run(&format!("dwgen build m.yaml --encoding {encoding}"))
                .ok();
            let answers = dir
                .feed(
                    "inline-chain --view all --format json",
                    "0x1010\n0x1020\n0x1030",
                )
                .json();
            let innermost = answers.iter().map(|chain| {
                format!(
                    "{}{}{}",
                    chain["frames"][0]["function"].as_str().unwrap(),
                    chain["frames"][0]["line"],
                    chain["exact"]
                )
            });
            assert_eq!(
                innermost.collect::<String>().replace("true", " "),
                "main2 g21 f10 f11 f12 f13 main4 "
            );
            assert_eq!(dir.run("dwlint --all a.out").ok(), "");
        }
    }
    let legacy = dumped(&(model + "encoding: legacy"));
    assert!(
        !legacy.contains("VIEW")
            && legacy.contains("GNU_entry_view: 2")
            && legacy.contains("main.c:21")
    );
}

#[test]
fn a_copy_in_two_parts_owns_its_slots_in_each() {
    let dir = Dir::new();
    let cold = "        parts: [{address: 0x800, bundles: [{ops: [{at: bar.h:11, in: bar}, {at: main.c:9}]}]}]\n        bundles:";
    dir.write(
        "m.yaml",
        edited("examples/bundle.yaml", "        bundles:", cold),
    );
    for format in ["exec", "rel"] {
        dir.run(&format!("dwgen build m.yaml --format {format}"))
            .ok();
        assert_eq!(
            dir.run("inline-chain --pc main.cold --op-index 0").ok(),
            "bar_inl[bar.h:11]\ninlined @ main[main.c:3]\n"
        );
        assert_eq!(
            dir.run("inline-chain --pc main.cold --op-index 1").ok(),
            "main[main.c:9]\n"
        );
        assert_eq!(dir.run("dwlint --all a.out").ok(), "");
    }
}

#[test]
fn the_order_of_a_function_and_its_callee_changes_no_byte() {
    let fail = "      - {name: fail, decl: norm.c:3, parameters: [{name: code, type: int}]}\n";
    let moved =
        edited("examples/program.yaml", fail, "").replace("sections:", &format!("{fail}sections:"));
    assert_eq!(
        debug_sections(&try_build(moved).unwrap()),
        debug_sections(&try_build(read("examples/program.yaml")).unwrap())
    );
}

#[test]
fn one_slip_is_one_mistake() {
    #[rustfmt::skip]
    let cases = [
        ("returns: int", "returns: itn", "unknown type `itn`; did you mean `int`?"),
        ("base: signed, size: 4", "base: signed", "a base type needs a `size`"),
        ("{name: x, type: int}", "{name: x, type: point_t}", "this type contains itself"),
        ("typedef: point", "typedef: point, pointer: int", "cannot stand beside"),
        ("array: char, count: 3", "array: int, count: 0xffffffffffffffff", "does not fit in 64 bits"),
        ("name: sum, type: int", "name: sum", "unknown variable `sum`; declare it in `norm`"),
        ("to: passed", "to: past", "unknown bundle or operation `past`"),
        ("{to: passed", "{from: passed, to: passed", "must name a later bundle"),
        ("location: reg0", "location: reg0, value: 1", "`value` cannot stand beside `location`"),
        ("- ops: [{at: norm.c:0, bytes: 0f 0b}]", "- {size: 1, ops: [{at: norm.c:0, bytes: 0f 0b}]}", "has 2 bytes, but its size is 1"),
        ("address: 0x401020", "address: 0x401004", "`norm.cold` overlaps `norm`"),
        ("address: 0x402000, size", "address: 0x401004, size", "this section overlaps `norm`"),
        ("{name: fail,", "{name: fail, origin: fail,", "leads back to it"),
        ("{data_alignment_factor", "{code_alignment_factor: 2, data_alignment_factor", "no multiple of the CIE's"),
        ("max_ops: 1, ", "", "the key `max_ops` is missing"),
    ];

    let others = [
        (
            edited(
                "examples/view-masks.yaml",
                "function: g,",
                "function: g, entry: start,",
            ),
            "does not own the place",
        ),
        (
            edited(
                "examples/bundle.yaml",
                "name: main.c",
                "name: main.c\n    version: 3",
            ),
            "no op_index before DWARF 4",
        ),
    ];
    assert_one_mistake_each(
        cases.map(|(from, to, expected)| (edited("examples/program.yaml", from, to), expected)),
    );
    assert_one_mistake_each(others);
}
