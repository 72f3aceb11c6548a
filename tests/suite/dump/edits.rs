//! An edited dump builds with right offsets in what it keeps as bytes, or is refused.

use object::{Object, ObjectSection};

use super::dump;
use crate::support::{assert_one_mistake_each, debug_sections, try_build};

/// The dump of a file with one variable, whose DIE has these keys too.
fn dumped(die: &str, rest: &str) -> String {
    let model = format!(
        "version: 1
target: {{machine: x86-64}}
units:
  - dies:
      - {{tag: compile_unit, name: a.c, low_pc: 0x10, high_pc: 4, children: [
          {{tag: variable, label: counter, name: counter, decl_line: 3, {die}}}]}}
{rest}"
    );
    dump(&try_build(model).unwrap())
}

#[track_caller]
fn edited(model: &str, from: &str, to: &str) -> String {
    assert!(model.contains(from), "{from}: {model}");
    model.replacen(from, to, 1)
}

/// One more attribute on the unit's DIE moves all the others.
fn with_dies_moved(model: &str) -> String {
    edited(
        model,
        "name: a.c\n",
        "name: a.c\n        description: edited\n",
    )
}

#[test]
fn an_index_refuses_the_edits_that_make_it_stale() {
    for name in [
        ".debug_names",
        ".gdb_index",
        ".debug_pubnames",
        ".debug_gnu_pubtypes",
        ".apple_names",
    ] {
        let model = dumped("", &format!("sections: [{{name: {name}, bytes: 01 02}}]"));
        assert_one_mistake_each([
            (
                with_dies_moved(&model),
                "DIEs have moved or changed their tags; delete this section",
            ),
            (
                edited(&model, "name: counter", "name: renamed"),
                "changed their names",
            ),
        ]);
        assert!(try_build(edited(&model, "decl_line: 3", "decl_line: 4, label: mine")).is_ok());
        let other_range = try_build(edited(&model, "low_pc: 0x10", "low_pc: 0x20"));
        assert_eq!(other_range.is_err(), name == ".gdb_index");

        let assumes = regex_lite::Regex::new(r"assumes: \{.*?\},?").unwrap();
        assert!(try_build(&*assumes.replace(&with_dies_moved(&model), "")).is_ok());
    }
}

#[test]
fn other_bytes_refuse_them_too() {
    let unknown_operation = dumped("location: [bytes ee, call4 counter]", "");
    let padded_table = dump(
        &try_build(
            "version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_abbrev, bytes: 81 00 11 00 13 0b 00 00 00}
  - {name: .debug_info, data: [u32 10, u16 5, u8 1, u8 8, u32 0, u8 1, u8 1]}",
        )
        .unwrap(),
    );
    let macros = dumped("", "sections: [{name: .debug_macro, bytes: 05 00 00 00}]");
    let package = dumped(
        "",
        "sections: [{name: .debug_cu_index, bytes: 05}, {name: .debug_info.dwo, bytes: aa bb}]",
    );
    assert_one_mistake_each([
        (
            with_dies_moved(&unknown_operation),
            "has as numbers or bytes would be stale",
        ),
        (
            edited(&padded_table, "language: C89", "language: C89, name: a.c"),
            "each DIE's `code`",
        ),
        (
            edited(&macros, "string (a.c)", "string (longer.c)"),
            "strings have moved",
        ),
        (edited(&package, "aa bb", "aa"), "the package's sections"),
    ]);
    assert!(try_build(with_dies_moved(&macros)).is_ok());
}

#[test]
fn macros_follow_their_line_table() {
    let model = "version: 1
target: {machine: x86-64}
units:
  - {dies: [{tag: compile_unit, name: a.c}], lines: {opcodes: [advance_line 1, advance_line 1]}}
  - {dies: [{tag: compile_unit, name: b.c, macros: 0}], lines: {label: second}}
sections: [{name: .debug_macro, data: [u16 5, u8 2, u32 second, u8 0]}]";
    let elf = try_build(model).unwrap();
    let mut options = opdwarf_dumper::Options::default();
    options.rows = true;
    let as_rows = opdwarf_dumper::dump(&elf, &options).unwrap().model;
    for model in [
        edited(&dump(&elf), "advance_line 1", "advance_line 1000"),
        as_rows,
    ] {
        let sections = debug_sections(&try_build(model).unwrap());
        let word = |bytes: &[u8]| u32::from_le_bytes(bytes[..4].try_into().unwrap());
        let second_table = 4 + word(&sections[".debug_line"]);
        assert_eq!(word(&sections[".debug_macro"][3..]), second_table);
        assert_ne!(
            sections[".debug_macro"],
            debug_sections(&elf)[".debug_macro"]
        );
    }
}

#[test]
fn a_stated_relocation_follows_its_die() {
    const R_X86_64_DTPOFF64: u32 = 17;
    let model = dumped(
        "location: [const8u 0, form_tls_address]",
        &format!(
            "format: rel
sections:
  - {{name: .tbss, size: 4}}
  - {{name: .debug_info, relocations: [{{at: counter+8, type: {R_X86_64_DTPOFF64}, symbol: local}}]}}
symbols: [{{name: local, address: .tbss}}]"
        ),
    );
    let last_relocation = |model: &str| {
        let elf = try_build(model).unwrap();
        let file = object::File::parse(&*elf).unwrap();
        let section = file.section_by_name(".debug_info").unwrap();
        section.relocations().last().unwrap().0
    };
    assert_eq!(
        last_relocation(&with_dies_moved(&model)),
        last_relocation(&model) + 4
    );
    assert_one_mistake_each([(
        edited(&model, "decl_line: 3", "decl_line: 300"),
        "the relocations of `.debug_info`",
    )]);
}
