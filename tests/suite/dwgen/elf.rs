//! The ELF file around the DWARF: its flags, section headers and symbols. `peers/linkers.rs` links it.

use object::read::elf::{ElfFile64, SectionHeader, Sym};
use object::{Endianness, FileFlags, Object, ObjectSection, ObjectSymbol, elf};
use opdwarf_producer::{Encoding, Format};

use crate::support::{BUNDLE, Dir, assert_one_mistake_each, build, lint, try_build};

fn object(keys: &str) -> String {
    format!("version: 1\ntarget: {{machine: x86-64}}\nformat: rel\n{keys}")
}

fn e_flags(model: &str, format: Format) -> u32 {
    let bytes = build(model, format, Encoding::Portable);
    match object::File::parse(&*bytes).unwrap().flags() {
        FileFlags::Elf { e_flags, .. } => e_flags.0,
        other => panic!("{other:?}"),
    }
}

/// The values are those of clang 22's objects for each machine's Linux target.
#[test]
fn each_machine_has_the_flags_of_its_linux_abi() {
    for (machine, flags) in [
        ("hexagon", 0x68),
        ("arm", 0x0500_0000),
        ("powerpc64", 0),
        ("powerpc64le", 2),
        ("riscv32", 5),
        ("riscv64", 5),
        ("mipsel", 0x7000_1007),
        ("mips64", 0x8000_0007),
        ("loongarch64", 0x43),
    ] {
        let model = BUNDLE.replace("hexagon", machine);
        assert_eq!(e_flags(&model, Format::Rel), flags, "{machine}");
    }
    let stated = format!("{BUNDLE}elf: {{flags: 0x73}}\n");
    assert_eq!(e_flags(&stated, Format::Exec), 0x73);
}

#[test]
fn a_reserved_name_gives_a_section_its_type_flags_and_alignment() {
    use elf::*;
    let (loaded, writable) = (SHF_ALLOC, SHF_ALLOC | SHF_WRITE);
    #[rustfmt::skip]
    let cases = [
        (".init_array.5", "size: 8", SHT_INIT_ARRAY, writable, 8),
        (".eh_frame", "size: 4", SHT_X86_64_UNWIND, loaded, 8),
        (".note.mine", "size: 12", SHT_NOTE, SectionFlags(0), 4),
        (".note.gnu.property", "size: 16", SHT_NOTE, loaded, 8),
        (".tdata", "bytes: 01", SHT_PROGBITS, writable | SHF_TLS, 16),
        (".tbss", "size: 4", SHT_NOBITS, writable | SHF_TLS, 16),
        (".rodata.str1.1", "bytes: 61 00", SHT_PROGBITS, loaded | SHF_MERGE | SHF_STRINGS, 1),
        (".rodata.str1.1", "bytes: 61 62", SHT_PROGBITS, loaded, 1),
        (".rodata.cst8", "size: 16", SHT_PROGBITS, loaded | SHF_MERGE, 8),
        (".note.GNU-stack", "flags: X", SHT_PROGBITS, SHF_EXECINSTR, 1),
        (".mine", "type: 0x6fff4c09, flags: AE, alignment: 64", SectionType(0x6fff_4c09), loaded | SHF_EXCLUDE, 64),
    ];
    for (name, keys, sh_type, flags, alignment) in cases {
        let bytes = try_build(object(&format!("sections: [{{name: {name}, {keys}}}]"))).unwrap();
        let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
        let named = file.sections().filter(|section| section.name() == Ok(name));
        let headers = named.map(|section| {
            let header = section.elf_section_header();
            (
                header.sh_type(file.endian()),
                header.sh_flags(file.endian()),
                section.align(),
            )
        });
        assert_eq!(
            headers.collect::<Vec<_>>(),
            [(sh_type, flags, alignment)],
            "{name}"
        );
    }
}

#[test]
fn symbols_have_their_types_and_bindings() {
    let model = object(
        "sections: [{name: .tbss, size: 8}, {name: .data, size: 4}]
symbols:
  - {name: counter, address: .tbss+4}
  - {name: hook, address: .data, binding: weak, visibility: hidden}
  - {name: optional, binding: weak}
  - {name: shared, index: common, address: 8, size: 4, type: object}",
    );
    let bytes = try_build(model).unwrap();
    let file = ElfFile64::<Endianness>::parse(&*bytes).unwrap();
    let described = |name: &str| {
        let symbol = file.symbol_by_name(name).unwrap();
        let raw = symbol.elf_symbol();
        (
            raw.st_type(),
            raw.st_bind(),
            raw.st_other().0,
            symbol.is_common(),
        )
    };
    assert_eq!(
        described("counter"),
        (elf::STT_TLS, elf::STB_GLOBAL, 0, false)
    );
    assert_eq!(
        described("hook"),
        (elf::STT_OBJECT, elf::STB_WEAK, 2, false)
    );
    assert_eq!(
        described("optional"),
        (elf::STT_NOTYPE, elf::STB_WEAK, 0, false)
    );
    assert_eq!(
        described("shared"),
        (elf::STT_OBJECT, elf::STB_GLOBAL, 0, true)
    );
}

#[test]
fn wrong_elf_keys() {
    assert_one_mistake_each([
        (
            object("sections: [{name: .x, flags: AQ}]"),
            "some of the letters",
        ),
        (
            object("sections: [{name: .x, alignment: 3}]"),
            "a power of two",
        ),
        (
            object("sections: [{name: .x, link: .y}]"),
            "`sections` has no `.y`",
        ),
        (
            object("sections: [{name: .x, size: 4, relocations: [{at: 0, type: 1, symbol: f}]}]"),
            "`symbols` has no `f`",
        ),
        (
            object("sections: []\nsymbols: [{name: f, global: false, binding: weak}]"),
            "cannot stand beside",
        ),
    ]);
}

#[test]
fn addresses_of_two_bytes_make_an_elf32_file() {
    let dir = Dir::new();
    for format in [Format::Exec, Format::Rel] {
        let bytes = build(
            &BUNDLE.replace("hexagon", "avr"),
            format,
            Encoding::Portable,
        );
        assert!(!object::File::parse(&*bytes).unwrap().is_64());
        dir.write("a.out", bytes);
        assert_eq!(lint(&dir.open("a.out")).len(), 0);
        assert_eq!(
            dir.run("inline-chain --pc main+8 --op-index 0").ok(),
            "main[main.c:4]\n"
        );
        assert!(
            dir.run("dwgen dump a.out")
                .ok()
                .contains("target: {machine: avr}")
        );
    }
}

#[test]
fn code_that_lacks_its_relocations_builds_only_as_an_executable() {
    let model = BUNDLE.replace(
        "address: 0x1000",
        "address: 0x1000\n        lacks_relocations: true",
    );
    assert!(try_build(&model).is_ok());
    assert_one_mistake_each(
        ["rel", "asm"].map(|format| (format!("{model}format: {format}\n"), "has no relocations")),
    );
}

#[test]
fn a_proposal_that_the_model_lists_is_not_replaced() {
    let dir = Dir::new();
    let proposal = "version: 1\nname: demo\n";
    dir.write("p.yaml", proposal);
    dir.write("m.yaml", format!("{BUNDLE}proposals: [p.yaml]\n"));
    dir.run("dwgen build m.yaml -o p.yaml").fails(2, "proposal");
    assert_eq!(dir.read("p.yaml"), proposal.as_bytes());
}
