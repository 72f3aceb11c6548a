//! What a dump must give back, down to padding and ELF's own fields.

use object::{Object, ObjectSection, ObjectSymbol};

use super::dump;
use crate::support::{debug_sections, try_build};

const HEAD: &str = "version: 1\ntarget: {machine: x86-64}\n";

/// Builds the dump of the model's file, which must give no warning.
#[track_caller]
fn round_trip(model: &str) -> [Vec<u8>; 2] {
    let elf = try_build(format!("{HEAD}{model}")).unwrap();
    let dump = opdwarf_dumper::dump(&elf, &Default::default()).unwrap();
    assert_eq!(dump.warnings, [""; 0], "{model}");
    let again =
        try_build(&dump.model).unwrap_or_else(|mistakes| panic!("{}{mistakes:?}", dump.model));
    [elf, again]
}

#[test]
fn padded_leb128s_keep_their_sizes() {
    let unit = |die: &str, keys: &str| {
        format!(
            "units: [{{dies: [{{tag: compile_unit, children: [{{tag: variable, {die}}}]}}], {keys}}}]"
        )
    };
    let raw = |abbreviation: &str| {
        format!(
            "sections:
  - {{name: .debug_abbrev, bytes: {abbreviation} 00 00 00}}
  - {{name: .debug_info, data: [u32 10, u16 5, u8 1, u8 8, u32 0, u8 1, u8 7]}}"
        )
    };
    for model in [
        unit("name: {indirect: {indirect: {string: v}, form_size: 2}, form_size: 3}", ""),
        unit("location: {exprloc: fbreg -8:3, length_size: 2}", ""),
        unit("location: [bytes a3 81 00 55, stack_value]", ""),
        unit("name: {strx: {raw: '0:2'}}", "string_offsets: {entries: [v]}"),
        unit("ranges: {rnglistx: 'list:3'}", "range_lists: {entries: [label list, 'offset_pair 1:2 4', end_of_list]}"),
        unit("decl_file: 1", "lines: {files: [a.c, {path: a.c, directory_index: '0:2'}]}"),
        unit("decl_file: a.c", "lines: {opcodes: ['advance_pc 4:3', bytes 00 81 00 01]}"),
        "frames: [{code_alignment_factor: '1:2', data_alignment_factor: '-8:3', return_address_register: '16:2'}]".to_owned(),
        raw("81 00 11 00 13 0b"),
        raw("01 91 00 00 13 0b"),
        raw("01 11 00 93 00 0b"),
        raw("01 11 00 13 8b 00"),
    ] {
        let [before, after] = round_trip(&model).map(|elf| debug_sections(&elf));
        for (name, bytes) in &before {
            // Strings that an index may refer to are kept, and those of the DIEs come after them.
            if !name.starts_with(".debug_str") {
                assert_eq!(&after[name], bytes, "{name} of {model}");
            }
        }
    }
}

/// Models with a LEB128 of this many bytes in each kind of table.
fn models_with_long_leb128s(size: usize) -> Vec<String> {
    let unsigned = format!("81 {}00", "80 ".repeat(size - 2));
    let signed = format!("ff {}7f", "ff ".repeat(size - 2));
    let unit = |die: &str, keys: &str| {
        format!("units: [{{dies: [{{tag: compile_unit, {die}}}], {keys}}}]")
    };
    let raw_die = |form: &str, bytes: &str| {
        let length = 8 + bytes.split(' ').count();
        format!(
            "sections:
  - {{name: .debug_abbrev, bytes: 01 11 00 13 {form} 00 00 00}}
  - {{name: .debug_info, data: [u32 {length}, u16 5, u8 1, u8 8, u32 0, bytes {bytes}]}}"
        )
    };
    vec![
        raw_die("0b", &format!("{unsigned} 07")),
        raw_die("0f", &format!("01 {unsigned}")),
        raw_die("0d", &format!("01 {signed}")),
        raw_die("09", &format!("01 {unsigned} 07")),
        raw_die("16", &format!("01 {} 07", unsigned.replacen("81", "8b", 1))),
        unit(&format!("frame_base: [bytes 91 {signed}]"), ""),
        unit(
            "ranges: list",
            &format!("range_lists: {{entries: [label list, bytes 04 {unsigned} 04, end_of_list]}}"),
        ),
        unit(
            "name: a.c",
            &format!("lines: {{opcodes: [bytes 02 {unsigned}, end_sequence]}}"),
        ),
        format!(
            "frames: [{{return_address_register: 16, instructions: [bytes 86 {unsigned}, bytes 0e {unsigned}]}}]"
        ),
    ]
}

#[test]
fn a_leb128_of_any_length_is_given_back() {
    for size in [11, 255, 256] {
        for model in models_with_long_leb128s(size) {
            let elf = try_build(format!("{HEAD}{model}")).unwrap();
            let text = dump(&elf);
            // A model can state sizes up to 255, and has longer LEB128s as bytes.
            let states_size =
                text.contains(&format!(":{size}")) || text.contains(&format!("_size: {size}"));
            assert_eq!(states_size, size <= 255, "{text}");
            let again = try_build(&text).unwrap_or_else(|mistakes| panic!("{text}{mistakes:?}"));
            assert_eq!(debug_sections(&again), debug_sections(&elf), "{text}");
        }
    }
}

#[test]
fn the_elf_file_around_the_dwarf_is_kept() {
    let unit = "units: [{dies: [{tag: compile_unit}]}]";
    for model in [
        "elf: {flags: 0x12, os_abi: 9, abi_version: 1, type: dyn, entry: 0x1004}
sections:
  - {name: .note.gnu.build-id, address: 0x200, bytes: 04 00 00 00 01 00 00 00 03 00 00 00 47 4e 55 00 ab 00 00 00}
  - {name: .text, address: 0x1000, bytes: 90 c3, alignment: 16}
  - {name: .tbss, address: 0x2000, size: 8}
  - {name: .data, address: 0x2000, bytes: 01}
  - {name: .gdb_index, bytes: 08 00 00 00}
  - {name: .BTF, bytes: 9f eb, alignment: 4}
symbols:
  - {name: a.c, index: absolute, type: file, global: false}
  - {name: local, address: .tbss+4}
  - {name: _end, address: .data+1, type: notype}
  - {name: puts, index: undefined, type: func, binding: weak}",
        "format: rel
sections:
  - {name: .text.f, group: f, bytes: e8 00 00 00 00, relocations: [{at: 1, type: 4, symbol: 'a b', to: -4}]}
  - {name: second, elf_name: .text.f, bytes: c3}
  - {name: .stack_sizes, flags: L, link: .text.f, size: 8, relocations: [{at: 0, type: 1, to: .text.f}]}
symbols:
  - {name: f, address: .text.f, binding: weak, visibility: protected}
  - {name: 'a b'}",
    ] {
        let [before, after] = round_trip(&format!("{unit}\n{model}"));
        assert!(before == after, "{}", dump(&before));
    }
}

#[test]
fn names_from_the_file_stay_names() {
    let names = [
        "8",
        "0x10",
        ".text+4",
        ".debug_str",
        r"a\n- b: #",
        r#"\"{x}"#,
    ];
    let symbols = names.iter().zip(0..).map(|(name, index)| {
        format!(r#"{{name: s{index}, elf_name: "{name}", address: .text+2}}"#)
    });
    let [before, after] = round_trip(&format!(
        r#"format: rel
units: [{{dies: [{{tag: compile_unit, low_pc: .text+4, high_pc: 16, byte_size: 8, location: breg7 8}}]}}]
sections: [{{name: .text, size: 32}}, {{name: odd, elf_name: "x\ny: z", bytes: 01}}]
symbols: [{}, {{name: bytes, elf_name: {{bytes: ff fe}}}}]"#,
        symbols.collect::<Vec<_>>().join(", ")
    ));
    assert!(before == after, "{}", dump(&before));
    let file = object::File::parse(&*after).unwrap();
    assert!(
        file.symbols()
            .any(|symbol| symbol.name_bytes() == Ok(b"\xff\xfe"))
    );
}

#[test]
fn an_objects_dump_as_an_executable_has_no_code_that_needs_relocations() {
    let [object, _] = round_trip(
        "format: rel
units: [{dies: [{tag: compile_unit}]}]
sections: [{name: .text, bytes: e8 00 00 00 00, relocations: [{at: 1, type: 4, symbol: f, to: -4}]}]
symbols: [{name: f}]",
    );
    let built = try_build(dump(&object).replace("format: rel", "format: exec")).unwrap();
    let file = object::File::parse(&*built).unwrap();
    assert_eq!(
        file.section_by_name(".text").unwrap().data(),
        Ok(&[0; 5][..])
    );
}

#[test]
fn a_linked_files_dump_as_an_object_has_no_code() {
    let [linked, _] = round_trip(
        "units: [{dies: [{tag: compile_unit}]}]
sections: [{name: .text, address: 0x1000, bytes: e8 10 00 00 00}]",
    );
    let built = try_build(dump(&linked) + "format: rel\n").unwrap();
    let file = object::File::parse(&*built).unwrap();
    assert_eq!(
        file.section_by_name(".text").unwrap().data(),
        Ok(&[0; 5][..])
    );
}

#[test]
fn what_the_model_cannot_give_back_is_said() {
    let missing = format!(
        "{HEAD}format: rel
units: [{{dies: [{{tag: compile_unit, name: {{strp: {{raw: 0}}}}}}]}}]
sections: [{{name: .text, size: 1}}, {{name: .debug_str, data: [string a.c]}}]"
    );
    let dump = opdwarf_dumper::dump(&try_build(missing).unwrap(), &Default::default()).unwrap();
    let expected = ".debug_info: the field at 0xd has no relocation, and the model gives it one";
    assert_eq!(dump.warnings, [expected]);
    assert!(dump.model.starts_with(&format!("# Warning: {expected}")));
}

#[test]
fn program_headers_are_kept_and_must_hold_the_sections() {
    use object::ObjectSegment;

    let model = |bytes: &str| {
        format!(
            "elf:
  segments:
    - {{type: 1, flags: 5, address: 0x400000, file_size: 0x1002, alignment: 0x1000}}
sections:
  - {{name: .text, address: 0x401000, bytes: {bytes}}}
units: [{{dies: [{{tag: compile_unit, name: a.c}}]}}]"
        )
    };
    for elf in round_trip(&model("90 c3")) {
        let file = object::File::parse(&*elf).unwrap();
        let segments = file.segments();
        let segments = segments.map(|segment| (segment.address(), segment.file_range()));
        assert_eq!(Vec::from_iter(segments), [(0x400000, (0, 0x1002))]);
        assert_eq!(elf[0x1000..0x1002], [0x90, 0xc3]);
    }
    let mistakes = try_build(format!("{HEAD}{}", model("90 90 c3"))).unwrap_err();
    assert!(mistakes[0].contains("no room for `.text`"), "{mistakes:?}");
}
