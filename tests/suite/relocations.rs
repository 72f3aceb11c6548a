//! Relocations that no compiler in CI writes, stated in models with the numbers of their psABIs.

use object::{Object, ObjectSection};
use opdwarf_dwarf::meaning::Units;
use opdwarf_linter::{Level, Linter, Options};
use opdwarf_reader::{DebugFile, Symbolizer};

use crate::support::{assert_one_mistake_each, lint, try_build};

/// An object whose `.debug_macinfo` has these bytes and relocations.
fn object(machine: &str, bytes: &str, relocations: &str) -> Vec<u8> {
    let model = format!(
        "version: 1
target: {{machine: {machine}}}
format: rel
sections:
  - {{name: .text, size: 0x20}}
  - {{name: .debug_macinfo, bytes: '{bytes}', relocations: [{relocations}]}}
units: [{{dies: [{{tag: compile_unit}}]}}]"
    );
    try_build(model).unwrap()
}

/// A machine that dwgen knows, or the number of another with the same kind of file; a field's
/// bytes; its relocations' types and targets; and its bytes after them. `.text` lies at 0x100.
type Case = (
    &'static str,
    Option<u16>,
    &'static str,
    &'static [(u32, &'static str)],
    &'static str,
);

#[rustfmt::skip]
const CASES: &[Case] = &[
    ("SuperH adds the field", Some(42), "04 00 00 00", &[(1, ".text")], "04 01 00 00"),
    ("Xtensa adds the field", Some(94), "04 00 00 00", &[(1, ".text+1")], "05 01 00 00"),
    ("Xtensa keeps a distance", Some(94), "04 00", &[(58, ".text+9")], "04 00"),
    ("AVR keeps a distance", Some(83), "04 00", &[(31, ".text+9")], "04 00"),
    ("ARC", Some(195), "ff 00 00 00", &[(4, ".text+4")], "04 01 00 00"),
    ("Nios II", Some(113), "00 00 00 00", &[(12, ".text+4")], "04 01 00 00"),
    ("PA-RISC counts from past the field", Some(15), "e4 00 00 00", &[(9, ".text+8")], "00 01 00 00"),
    ("MSP430 subtracts first", Some(105), "00 00", &[(21, ".text"), (2, ".text+6")], "06 00"),
    ("riscv64", None, "40", &[(53, ".text+9"), (52, ".text+4")], "45"),
    ("riscv64", None, "80 00", &[(60, ".text+0x85"), (61, ".text+4")], "81 01"),
    ("loongarch64", None, "01 00 00", &[(49, ".text+9"), (54, ".text+4")], "06 00 00"),
    ("mips64", None, "00 00 00 00 00 00 00 00", &[(18 << 8 | 2, ".text+4")], "00 00 00 00 00 00 01 04"),
    ("mips64el", None, "00 00 00 00 00 00 00 00", &[(18 << 8 | 248, ".text-0x104")], "fc ff ff ff ff ff ff ff"),
    ("powerpc", None, "00 00 00 00", &[(78, ".text+0x8004")], "00 00 00 04"),
];

#[test]
fn each_kind_of_relocation_gives_its_bytes() {
    for &(name, number, before, relocations, after) in CASES {
        let stated = relocations
            .iter()
            .map(|(r_type, to)| format!("{{at: 0, type: {r_type}, to: {to}}}"));
        let stated = stated.collect::<Vec<_>>().join(", ");
        let mut elf = object(number.map_or(name, |_| "riscv32"), before, &stated);
        if let Some(number) = number {
            elf[18..20].copy_from_slice(&number.to_le_bytes());
        }
        let file = DebugFile::from_bytes(elf).unwrap();
        let bytes = Units::new(&file).section(gimli::SectionId::DebugMacinfo);
        let found: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(found.join(" "), after, "{name}");
    }
}

#[test]
fn a_damaged_table_is_said_to_be_so() {
    // The places of sh_size and sh_link in a section's header.
    for (field, value, expected) in [
        (32, 23, "cannot be read"),
        (40, 1, "not the file's symbol table"),
    ] {
        let mut elf = object("x86-64", "00", "{at: 0, type: 14, to: .text}");
        let parsed = object::File::parse(&*elf).unwrap();
        let index = parsed
            .section_by_name(".rela.debug_info")
            .unwrap()
            .index()
            .0;
        let headers = u64::from_le_bytes(elf[40..48].try_into().unwrap()) as usize;
        elf[headers + 64 * index + field] = value;
        let findings = lint(&DebugFile::from_bytes(elf).unwrap());
        assert!(
            matches!(&findings[..], [it] if it.rule.name() == "unapplied-relocation" && it.message.contains(expected)),
            "{findings:?}"
        );
    }
}

#[test]
fn lookups_do_not_need_eh_frame() {
    let model = include_str!("../rules/relocations/unapplied-relocation.eh-frame.bad.yaml");
    let file = DebugFile::from_bytes(try_build(model).unwrap()).unwrap();
    let symbolizer = Symbolizer::new(&file);
    let address = symbolizer.parse_address(".text+0x10").unwrap();
    let chain = symbolizer.lookup(&address, 0).unwrap();
    assert!(chain.frames()[0].to_string().starts_with('f'), "{chain:?}");
}

#[test]
fn stated_relocations_are_checked() {
    let model = |format: &str, relocation: &str| {
        format!(
            "version: 1
target: {{machine: x86-64}}
format: {format}
sections: [{{name: .text, size: 4}}, {{name: .x, size: 4, relocations: [{{type: 1, {relocation}}}]}}]
units: [{{dies: [{{tag: compile_unit}}]}}]"
        )
    };
    assert_one_mistake_each([
        (model("exec", "at: 0"), "needs the format `rel`"),
        (model("rel", "at: .text"), "lies in another section"),
        (model("rel", "at: 0, to: nothing"), "nothing"),
    ]);
}

#[test]
fn a_rule_that_is_off_hides_nothing() {
    let model = include_str!("../rules/relocations/relocation-missing.line.bad.yaml");
    let file = DebugFile::from_bytes(try_build(model).unwrap()).unwrap();
    let rules = |options: &Options| -> Vec<_> {
        let findings = Linter::new(&file).check(options);
        findings.iter().map(|finding| finding.rule.name()).collect()
    };
    let mut options = Options::default();
    options.all = true;
    assert_eq!(rules(&options), ["relocation-missing"]);
    options.set_level("relocation-missing".parse().unwrap(), Level::Allow);
    assert_eq!(rules(&options), ["function-without-line-row"]);
}
