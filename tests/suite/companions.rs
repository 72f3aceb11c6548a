//! DWARF that is spread over several files, or over `.dwo` sections.

use object::{Object, ObjectSection};
use opdwarf_reader::{DebugFile, Symbolizer};

use crate::support::{Dir, lint, read, try_build};

const HEAD: &str = "version: 1\ntarget: {machine: x86-64}\n";

/// A rule's fixture, built.
fn fixture(name: &str) -> Vec<u8> {
    try_build(read(&format!("tests/rules/companions/{name}.yaml"))).unwrap()
}

#[test]
fn a_split_unit_in_the_same_file_gives_names() {
    let dir = Dir::new();
    dir.write("a.out", try_build(read("examples/split.yaml")).unwrap());
    let ran = dir.run("inline-chain --pc 0x1009");
    assert_eq!((&*ran.out, &*ran.err), ("f[split.c:2]\n", ""));
}

#[test]
fn a_split_file_alone_has_no_addresses() {
    let dir = Dir::new();
    dir.write("a.dwo", fixture("dwo"));
    dir.run("inline-chain a.dwo --pc 0")
        .fails(2, "give the program");
    dir.run("dwlint a.dwo").ok();
}

#[test]
fn a_fault_in_a_split_file_is_placed_there() {
    let dir = Dir::new();
    dir.write("a.out", fixture("unread-companion.ok"));
    let dwo = read("tests/rules/companions/dwo.yaml");
    let dwo = dwo.replace("C11}", "C11, children: [{tag: variable, code: 99}]}");
    dir.write("a.dwo", try_build(dwo).unwrap());
    let findings = lint(&DebugFile::open(dir.path("a.out")).unwrap());
    let places: Vec<_> = findings
        .iter()
        .map(|finding| (finding.companion.clone(), finding.section))
        .collect();
    assert_eq!(places, [(Some(dir.path("a.dwo")), ".debug_info.dwo")]);

    dir.write("a.dwo", "text");
    let findings = lint(&DebugFile::open(dir.path("a.out")).unwrap());
    assert!(findings.len() == 1 && findings[0].message.contains("a.dwo: not an ELF file"));
}

#[test]
fn bytes_lead_to_no_other_file() {
    let dir = Dir::new();
    dir.write("a.dwo", fixture("dwo"));
    let model = read("tests/rules/companions/unread-companion.ok.yaml");
    let model = model.replace("a.dwo}", &format!("{:?}}}", dir.path("a.dwo")));
    dir.write("a.out", try_build(model).unwrap());
    assert!(lint(&DebugFile::open(dir.path("a.out")).unwrap()).is_empty());
    assert_eq!(lint(&dir.open("a.out"))[0].rule.name(), "unread-companion");
}

/// Both files have a DIE at the offset that the supplementary file's own reference gives.
#[test]
fn a_supplementary_files_references_stay_within_it() {
    let dir = Dir::new();
    let common = "sections: [{name: .debug_sup, data: [u16 5, u8 1, u8 0, u8 0]}]
units:
  - dies:
      - tag: partial_unit
        children:
          - {tag: subprogram, specification: {ref_addr: declared}, inline: inlined}
          - {tag: subprogram, label: declared, name: shared, declaration: true}";
    let program = "sections:
  - {name: .text, address: 0x1000, size: 8}
  - {name: .debug_sup, data: [u16 5, u8 0, string (common), u8 0]}
units:
  - dies:
      - tag: compile_unit
        children:
          - {tag: subprogram, abstract_origin: {ref_sup4: 13}, low_pc: 0x1000, high_pc: 4}
          - {tag: subprogram, name: {strp_sup: 0}, low_pc: 0x1004, high_pc: 4}";
    dir.write("common", try_build(format!("{HEAD}{common}")).unwrap());
    dir.write("a.out", try_build(format!("{HEAD}{program}")).unwrap());
    let ran = dir.feed("inline-chain --format json", "0x1000\n0x1004\n");
    let answers = ran.json();
    let names: Vec<_> = answers
        .iter()
        .map(|answer| &answer["frames"][0]["function"])
        .collect();
    assert_eq!(names, ["shared", "shared"], "{ran:?}");
}

#[test]
fn a_supplementary_file_may_have_only_strings() {
    let model = "sections:
  - {name: .debug_sup, data: [u16 5, u8 1, u8 0, u8 0]}
  - {name: .debug_str, data: [string (shared)]}";
    let file = DebugFile::from_bytes(try_build(format!("{HEAD}{model}")).unwrap());
    assert!(lint(&file.unwrap()).is_empty());
}

#[test]
fn no_changed_byte_of_a_companion_panics() {
    let dir = Dir::new();
    for (program, name, companion) in [
        (
            "split-unit-mismatch.package.ok",
            "a.out.dwp",
            "package-index-malformed.ok",
        ),
        ("foreign-type-unit-missing.ok", "a.dwo", "dwo-with-type"),
        ("supplementary-file-mismatch.ok", "common", "common"),
    ] {
        dir.write("a.out", fixture(program));
        let (sound, mut noticed) = (fixture(companion), 0);
        let elf = object::File::parse(&*sound).unwrap();
        let debug = elf
            .sections()
            .filter(|section| section.name().unwrap().starts_with(".debug_"));
        let places = debug.filter_map(|section| section.file_range());
        for at in places.flat_map(|(start, size)| start as usize..(start + size) as usize) {
            let mut bytes = sound.clone();
            bytes[at] = if bytes[at] == 0 { 0xff } else { 0 };
            dir.write(name, bytes);
            let file = DebugFile::open(dir.path("a.out")).unwrap();
            noticed += usize::from(!lint(&file).is_empty());
            let symbolizer = Symbolizer::new(&file);
            _ = symbolizer
                .address(0)
                .map(|address| symbolizer.lookup(&address, 0));
        }
        assert!(noticed > 2, "{companion}: {noticed}");
        std::fs::remove_file(dir.path(name)).unwrap();
    }
}
