//! `dwgen dump` on our own files. `peers/dump.rs` has real compilers' files.

mod edits;
mod fidelity;

use opdwarf_dumper::Options;
use opdwarf_producer::{Encoding, Format};
use proptest::prelude::*;

use crate::damage::damaged;
use crate::support::model::seeded;
use crate::support::{Dir, build, debug_sections, models, project, read, try_build};

fn dump(elf: &[u8]) -> String {
    opdwarf_dumper::dump(elf, &Options::default())
        .unwrap()
        .model
}

#[test]
fn a_dump_builds_the_same_sections() {
    for (path, model) in models() {
        for format in [Format::Exec, Format::Rel] {
            let elf = build(&model, format, Encoding::Portable);
            let text = dump(&elf);
            let again = try_build(&text).unwrap_or_else(|mistakes| panic!("{text}{mistakes:#?}"));
            assert_eq!(dump(&again), text, "{path}");
            assert_eq!(debug_sections(&again), debug_sections(&elf), "{path}");
        }
    }
}

#[test]
fn a_symbol_that_only_a_raw_section_names_is_kept() {
    let model = "version: 1
target: {machine: x86-64}
format: rel
sections: [{name: .debug_macro, data: [u32 elsewhere+4]}]
symbols: [{name: elsewhere}]
";
    let text = dump(&try_build(model).unwrap());
    assert!(text.contains("u32 elsewhere+4"), "{text}");
    assert_eq!(dump(&try_build(&text).unwrap()), text);
}

#[test]
fn how_a_dump_looks() {
    let dir = Dir::new();
    dir.run(&format!(
        "dwgen build {} --format rel",
        project("examples/program.yaml")
    ))
    .ok();
    insta::assert_snapshot!(dir.run("dwgen dump a.out").ok());
}

#[test]
fn one_function_keeps_what_it_refers_to() {
    let dir = Dir::new();
    dir.run(&format!("dwgen build {}", project("examples/program.yaml")))
        .ok();
    let model = dir.run("dwgen dump a.out --function norm").ok();
    assert!(
        model.contains("name: point, declaration: true")
            && !model.contains("origin, ")
            && !model.contains("point_t"),
        "{model}"
    );
    assert_eq!(dir.run("dwgen dump a.out --function norm.cold").ok(), model);
    assert!(
        dir.run("dwgen dump a.out --function norm --whole-types")
            .ok()
            .contains("{tag: member, name: x")
    );
    dir.feed("dwgen build - -o b.out", model).ok();
    let queries = "norm\nnorm+3\nnorm.cold+3\n";
    assert_eq!(
        dir.feed("inline-chain b.out", queries).ok(),
        dir.feed("inline-chain a.out", queries).ok()
    );
}

#[test]
fn one_function_keeps_odd_paths_and_its_own_rows() {
    let dir = Dir::new();
    let function = |name: &str, size: u8| {
        format!("{{tag: subprogram, name: {name}, low_pc: 16, high_pc: {size}}}")
    };
    let (f, g) = (function("f", 8), function("g", 4));
    dir.write("m.yaml", format!("
        version: 1
        target: {{machine: arm}}
        units:
          - dies: [{{tag: compile_unit, name: a.c, children: [{f}, {g}]}}]
            lines:
              rows: [{{address: 16, at: a.c:1}}, {{address: 24, end_sequence: true}},
                     {{address: 16, file: 'C:/g.c', line: 2}}, {{address: 18, file: {{bytes: 31 32}}}}, {{address: 20, end_sequence: true}}]
    "));
    dir.run("dwgen build m.yaml").ok();
    dir.feed(
        "dwgen build -",
        dir.run("dwgen dump a.out --function g").ok(),
    )
    .ok();
    assert_eq!(
        dir.feed("inline-chain", "0x10\n0x12").ok(),
        "g[C:/g.c:2]\n\ng[12:2]\n\n"
    );
}

#[test]
fn damage_stays_as_bytes_with_a_warning() {
    let dir = Dir::new();
    let faults = [
        ("name: sum,", "name: sum, die: {code: 99},"),
        (
            "  - name: norm.c",
            "  - name: norm.c\n    abbreviations: {terminator: false}",
        ),
    ];
    for (index, (from, to)) in faults.into_iter().enumerate() {
        dir.feed(
            "dwgen build -",
            read("examples/program.yaml").replace(from, to),
        )
        .ok();
        let ran = dir.run("dwgen dump a.out");
        assert_eq!(
            ran.err.contains("the rest of the unit does not decode"),
            index == 0
        );
        dir.feed("dwgen build - -o b.out", ran.ok()).ok();
        let [before, after] = ["a.out", "b.out"].map(|name| debug_sections(&dir.read(name)));
        assert_eq!(before[".debug_abbrev"], after[".debug_abbrev"]);
        assert!(
            after[".debug_str"].starts_with(&before[".debug_str"])
                && after[".debug_info"].len() == before[".debug_info"].len()
        );
        assert!(
            dir.run("dwgen dump a.out --function norm")
                .err
                .contains("the unit is damaged")
        );
    }
}

#[test]
fn dies_of_any_depth_are_dumped() {
    let open = "{tag: lexical_block, has_children: true}, ".repeat(600);
    let model = format!(
        "version: 1\ntarget: {{machine: arm}}\nunits: [{{dies: [{{tag: compile_unit, children: [{{tag: subprogram, name: f, low_pc: 4, children: [{open} {{bytes: '{}'}}]}}]}}]}}]",
        "00".repeat(600)
    );
    let elf = try_build(model).unwrap();
    assert_eq!(
        debug_sections(&try_build(dump(&elf)).unwrap()),
        debug_sections(&elf)
    );
    let mut options = Options::default();
    options.function = Some("f".to_owned());
    let kept = try_build(opdwarf_dumper::dump(&elf, &options).unwrap().model).unwrap();
    assert_eq!(dump(&kept).matches("lexical_block").count(), 600);
}

#[test]
fn a_proposals_names_are_used_and_copied() {
    let dir = Dir::new();
    // A reader without the proposal could not step over its forms, unit type and list entries.
    let model = read("examples/proposal/lanes.yaml")
        .replace(
            "[lanes.proposal.yaml]",
            &format!("['{}']", project("examples/proposal/lanes.proposal.yaml")),
        )
        .replace("type: DEMO_kernel\n    header: {lanes: 8}\n    ", "")
        .replace("{DEMO_strp8: kernel}", "kernel")
        .replace("{DEMO_count_of: 4 mask}", "4")
        .replace("DEMO_short_pair", "offset_pair")
        .replace("DEMO_lane_pair 8 0x10 3", "offset_pair 8 0x10");
    dir.write("model.yaml", model);
    dir.run("dwgen build model.yaml").ok();
    let named = dir
        .run(&format!(
            "dwgen dump a.out --proposal {}",
            project("examples/proposal/lanes.proposal.yaml")
        ))
        .ok();
    for name in [
        "tag: DEMO_lane_group",
        "DEMO_lanes: 8",
        "DEMO_lane_of 17 3",
        "DEMO_set_lanes 8",
        "DEMO_diverge 1",
    ] {
        assert!(named.contains(name), "{name}: {named}");
    }
    let kept = dir.run("dwgen dump a.out --function kernel").ok();
    assert!(
        kept.contains("bytes 00 03 a0 08 00") && kept.contains("bytes 0d 01"),
        "{kept}"
    );
    let unnamed = dir.run("dwgen dump a.out").ok();
    assert!(unnamed.contains("tag: 0x5d00") && !unnamed.contains("DEMO"));
    assert_eq!(
        debug_sections(&try_build(named).unwrap()),
        debug_sections(&dir.read("a.out"))
    );
    // The proposal's section is bytes that may hold offsets of strings, so the model states those too.
    let sizes = |elf: &[u8]| {
        let sections = debug_sections(elf)
            .into_iter()
            .filter(|(name, _)| !name.ends_with("_str"));
        Vec::from_iter(sections.map(|(name, bytes)| (name, bytes.len())))
    };
    assert_eq!(
        sizes(&try_build(unnamed).unwrap()),
        sizes(&dir.read("a.out"))
    );
}

#[test]
fn wrong_uses() {
    let dir = Dir::with_bundle();
    dir.run("dwgen dump bundle.yaml")
        .fails(2, "not an ELF file");
    dir.run("dwgen dump a.out -o a.out")
        .fails(2, "is the ELF file itself");
    dir.run("dwgen dump a.out --function nowhere")
        .fails(2, "no function with the name");
    dir.run("dwgen dump a.out --function bar_inl").fails(
        2,
        "exists only inlined; keep a function that holds a copy, such as `main`",
    );
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_dump_of_a_damaged_file_builds(
        elf in damaged(models().iter().map(|(_, model)| build(model, Format::Exec, Encoding::Compact)).collect(), any::<u8>()),
        function in proptest::option::of(Just("norm".to_owned())),
        rows: bool,
    ) {
        let mut options = Options::default();
        (options.function, options.rows) = (function, rows);
        if let Ok(dump) = opdwarf_dumper::dump(&elf, &options) {
            prop_assert_eq!(try_build(&dump.model).err(), None, "{}", dump.model);
        }
    }
}
