//! Units and tables of version 6, and the language attributes that came with it.

use gimli::constants::*;
use opdwarf_dwarf::meaning::{UNKNOWN_LANGUAGE, Units};
use opdwarf_reader::DebugFile;

use crate::support::{Dir, assert_one_mistake_each, debug_sections, lint, read, try_build};

/// A unit with a table in each section that has a version. `keys` are more of the unit's.
fn with_every_table(version: u16, keys: &str) -> String {
    format!(
        "version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, size: 0x10}}]
units:
  - version: {version}
    {keys}
    dies:
      - tag: compile_unit
        name: {{strx1: a.c}}
        low_pc: {{addrx: 0x1000}}
        ranges: [offset_pair 0 0x10]
        children:
          - {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x10
            children: [{{tag: variable, name: v, type: int, location: [offset_pair 0 8 (reg0)]}}]
    lines: {{rows: [{{address: 0x1000, at: a.c:2}}, {{address: 0x1010, end_sequence: true}}]}}
"
    )
}

fn with_root(version: u16, attributes: &str) -> String {
    format!(
        "{{version: 1, target: {{machine: x86-64}}, units: [{{version: {version}, \
         dies: [{{tag: compile_unit, name: a.c, {attributes}}}]}}]}}"
    )
}

fn open(model: &str) -> DebugFile {
    DebugFile::from_bytes(try_build(model).unwrap()).unwrap()
}

fn rules(model: &str) -> Vec<&'static str> {
    let findings = lint(&open(model));
    findings.iter().map(|finding| finding.rule.name()).collect()
}

#[test]
fn version_6_changes_only_the_number_in_each_header() {
    let [five, six] =
        [5, 6].map(|version| debug_sections(&try_build(with_every_table(version, "")).unwrap()));
    let mut expected = five;
    for name in [
        "info",
        "line",
        "addr",
        "str_offsets",
        "rnglists",
        "loclists",
    ] {
        expected.get_mut(&format!(".debug_{name}")).unwrap()[4] = 6;
    }
    assert_eq!(six, expected);
    assert_eq!(rules(&with_every_table(6, "")), ["version-is-draft"]);
}

/// The draft keeps version 5 for these tables, and Clang does not.
#[test]
fn a_dump_keeps_tables_whose_version_is_not_their_units() {
    for (unit, table) in [(6, 6), (6, 5), (5, 6)] {
        let keys = [
            "addresses",
            "string_offsets",
            "range_lists",
            "location_lists",
        ]
        .map(|key| format!("{key}: {{header: {{version: {table}}}}}"));
        let model = with_every_table(unit, &keys.join("\n    "));
        let elf = try_build(&model).unwrap();
        let dump = opdwarf_dumper::dump(&elf, &Default::default())
            .unwrap()
            .model;
        assert!(
            dump.contains("offset_pair") && dump.contains("strx1: a.c"),
            "{dump}"
        );
        assert_eq!(dump.contains("header:"), unit != table, "{dump}");
        assert_eq!(
            debug_sections(&try_build(&dump).unwrap()),
            debug_sections(&elf)
        );
        assert_eq!(rules(&model).contains(&"table-header-invalid"), unit == 5);
    }
}

#[test]
fn a_program_gives_the_same_chains_in_version_6() {
    for example in ["bundle", "program"] {
        let dir = Dir::new();
        let model = read(&format!("examples/{example}.yaml"));
        let [five, six] = [5, 6].map(|version| {
            let unit = format!("units:\n  - version: {version}\n    ");
            dir.write("m.yaml", model.replacen("units:\n  - ", &unit, 1));
            dir.run("dwgen build m.yaml").ok();
            (
                dir.run("inline-chain --list").ok(),
                lint(&dir.open("a.out")).len(),
            )
        });
        assert_eq!((five.0, five.1 + 1), six, "{example}");
        let dump = dir.run("dwgen dump a.out").ok();
        assert!(dump.contains("language_name: C\n") && !dump.contains("GNU_call_site"));
    }
}

#[test]
fn a_stated_language_replaces_a_programs_default() {
    let model = "{version: 1, target: {machine: x86-64}, units: [{version: 6, name: a.f, \
        die: {language_name: Fortran}, functions: [{name: f, decl: 'a.f:1'}]}]}";
    let file = open(model);
    let units = Units::new(&file);
    let root = units.get(0).unwrap().root().entry().unwrap();
    assert_eq!(root.unsigned(DW_AT_language_name), Some(9));
    assert!(!root.has(DW_AT_language_version));
}

#[test]
fn a_known_language_name_comes_before_the_older_attribute() {
    for (attributes, expected) in [
        ("language_name: Fortran", Some(DW_LNAME_Fortran)),
        ("language: Fortran95", Some(DW_LNAME_Fortran)),
        ("language: Mips_Assembler", Some(DW_LNAME_Assembly)),
        ("language: C99, language_name: Zig", Some(DW_LNAME_Zig)),
        ("language: C99, language_name: 0x8123", Some(DW_LNAME_C)),
        ("language_name: 0x8123", Some(UNKNOWN_LANGUAGE)),
        ("language: 0x8123", Some(UNKNOWN_LANGUAGE)),
        ("producer: none", None),
    ] {
        let file = open(&with_root(6, attributes));
        let language = Units::new(&file).get(0).unwrap().language();
        assert_eq!(language, expected, "{attributes}");
    }
}

/// Bounds up to 4 are five elements in C, and four in Fortran.
#[test]
fn the_language_name_gives_an_arrays_lower_bound() {
    for (language, has_mismatch) in [("Fortran", false), ("C", true)] {
        let attributes = format!(
            "language_name: {language}, children: [\
             {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}}, \
             {{tag: array_type, type: int, byte_size: 16, children: [{{tag: subrange_type, upper_bound: 4}}]}}]"
        );
        let rules = rules(&with_root(6, &attributes));
        assert_eq!(
            rules.contains(&"type-size-mismatch"),
            has_mismatch,
            "{rules:?}"
        );
    }
}

#[test]
fn the_new_encodings_are_reserved_before_version_6() {
    let child = "children: [{tag: base_type, name: t, encoding: signed_bitint, byte_size: 4}]";
    assert_eq!(rules(&with_root(5, child)), ["value-reserved"]);
    assert_eq!(rules(&with_root(6, child)), ["version-is-draft"]);
}

#[test]
fn a_language_name_may_still_be_a_number_or_a_label() {
    let bytes = |attributes: &str| debug_sections(&try_build(with_root(5, attributes)).unwrap());
    assert_eq!(
        bytes("language_name: 3"),
        bytes("language_name: DW_LNAME_C")
    );
    assert_eq!(
        bytes("label: root, language_name: {data4: root}"),
        bytes("language_name: {data4: 12}")
    );
    assert_eq!(
        bytes("label: C, language_name: {data4: C + 0}"),
        bytes("language_name: {data4: 12}")
    );
    assert_one_mistake_each([(with_root(6, "language_name: Fortan"), "Fortran")]);
}

#[test]
fn a_line_table_in_the_drafts_layout_is_named_as_such() {
    let model = "
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_line
    data:
      - label lines, u32 (end - start), label start, u16 6, u8 8, u8 0
      - u32 (end - header), label header, bytes 01 01 01 fb 0e 01
      - bytes 01 01 08 00 00, u8 1, u8 0, string (/src)  # One format, and one directory of it.
      - bytes 01 01 08 00 00, u8 1, u8 0, string (a.c)
      - label end
units: [{version: 6, dies: [{tag: compile_unit, name: a.c, stmt_list: lines}]}]
";
    let findings = lint(&open(model));
    let is_named = |message: &str| message.contains("format tables of the DWARF 6 draft");
    assert!(
        findings.iter().any(|finding| is_named(&finding.message)),
        "{findings:?}"
    );
}
