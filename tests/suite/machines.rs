//! Machine descriptions: their mistakes, the models that use them, and the files that are read by them.

use object::Object;
use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::{DebugFile, ErrorKind, OpenOptions};
use opdwarf_vocabulary::{machine_yaml, read_machine};

use crate::support::model::{Model, by_symbol, check_chains};
use crate::support::{Dir, assert_one_mistake_each, build, debug_sections, lint, read, try_build};

const EXAMPLES: [&str; 5] = ["acme", "avr", "m68hc11", "msp430", "riscv64"];

/// The keys that every description needs.
const HEAD: &str = "version: 1, name: m, number: 0x7777, byte_order: little";

/// A directory with the example descriptions, and the example model built as `filter.o`.
pub fn with_examples() -> Dir {
    let dir = Dir::new();
    for name in EXAMPLES.iter().chain(&["acme-filter"]) {
        let name = format!("{name}.yaml");
        dir.write(&name, read(&format!("examples/machines/{name}")));
    }
    dir.run("dwgen build acme-filter.yaml -o filter.o").ok();
    dir
}

/// Opens a file by a description's text.
pub fn open(elf: Vec<u8>, description: &str) -> Result<DebugFile, opdwarf_reader::Error> {
    let mut options = OpenOptions::default();
    options.machine = Some(
        read_machine("", description.as_bytes(), None)
            .unwrap()
            .into(),
    );
    DebugFile::from_bytes_with(elf, &options)
}

/// A model with one DIE, for a machine with these keys.
fn model(machine: &str, die: &str, rest: &str) -> String {
    format!(
        "version: 1\ntarget: {{machine: {{{HEAD}, {machine}}}}}\n\
        units: [{{dies: [{{tag: compile_unit, children: [{{tag: variable, {die}}}]}}]}}]\n{rest}"
    )
}

#[test]
fn an_invented_vliw_machine_is_built_and_read_back() {
    let dir = with_examples();
    let elf = dir.read("filter.o");
    // EI_CLASS and EI_DATA, e_machine, and e_flags.
    assert_eq!(
        (&elf[4..6], &elf[18..20], &elf[36..40]),
        (&[1, 2][..], &[0xac, 0x3e][..], &[0, 0, 0, 0x10][..])
    );

    for machine in ["acme.yaml", "acme-filter.yaml"] {
        let chains = dir
            .run(&format!(
                "inline-chain filter.o --machine {machine} --pc filter+2"
            ))
            .ok();
        let expected = "op 0  load[dsp.h:2]\n      inlined @ filter[filter.c:2]\n\
            op 1  mac[dsp.h:6]\n      inlined @ filter[filter.c:3]\nop 2  filter[filter.c:4]\n";
        assert_eq!(chains, expected);
        let linted = dir.run(&format!(
            "dwlint --all --deny all filter.o --machine {machine} --allow tracers"
        ));
        assert!(
            linted.code == 0 && linted.err.contains("no findings"),
            "{linted:?}"
        );
    }
    let vars = dir
        .run("inline-chain filter.o --machine acme.yaml --pc filter --vars")
        .ok();
    for place in ["int  r4\n", "int  acc1\n", "int  [sp+3]\n"] {
        assert!(vars.contains(place), "{vars}");
    }
}

#[test]
fn objects_of_every_shape_keep_their_chains() {
    let (expected, text) = Model::load("tests/models/xxhash.yaml");
    for (size, order, table) in [
        (2, "little", "rel"),
        (3, "big", "rel"),
        (3, "little", "rela"),
        (4, "big", "rela"),
        (8, "big", "rel"),
    ] {
        let own_type = format!("{{type: 9, effect: absolute, bits: {}}}", 8 * size);
        let description = format!(
            "{{version: 1, name: m, number: 0x7777, address_size: {size}, byte_order: {order}, relocation_format: {table}, \
            relocations: [{own_type}, {{type: 7, effect: section_offset, bits: 32}}]}}"
        );
        let stated = text.replacen("machine: hexagon", &format!("machine: {description}"), 1);
        // An object's functions each start a section, so their addresses only have to fit.
        let stated = regex_lite::Regex::new(r"address: 0x\w(\w{4})\b")
            .unwrap()
            .replace_all(&stated, "address: 0x$1");
        let object = build(&stated, Format::Rel, Encoding::Portable);
        let parsed = object::File::parse(&*object).unwrap();
        assert!(
            parsed
                .section_by_name(&format!(".{table}.debug_info"))
                .is_some()
        );
        let file = open(object.clone(), &description).unwrap();
        check_chains(&file, &expected.expected(), 4, by_symbol);
        assert!(lint(&file).is_empty(), "{description}: {:?}", lint(&file));
    }
}

#[test]
fn many_sections_fit_in_short_addresses() {
    let function = |index: u64| {
        format!(
            "{{name: f{index}, address: {}, bundles: [{{ops: [{{at: 'a.c:{index}'}}]}}]}}, ",
            4 * index
        )
    };
    let functions: String = (1..=300).map(function).collect();
    let text = format!(
        "{{version: 1, target: {{machine: msp430, max_ops: 1, min_inst_length: 2}}, units: [{{name: a.c, functions: [{functions}]}}]}}"
    );
    let expected: Model = serde_saphyr::from_str(&text).unwrap();
    let file = DebugFile::from_bytes(build(&text, Format::Rel, Encoding::Portable)).unwrap();
    check_chains(&file, &expected.expected(), 1, by_symbol);
    assert!(lint(&file).is_empty(), "{:?}", lint(&file));
}

#[test]
fn an_object_without_its_description_points_to_the_flag() {
    let dir = with_examples();
    let hint = "relocation type 3 of ELF machine 44094 is unknown (--machine FILE can describe it)";
    for command in [
        "inline-chain filter.o --pc filter",
        "inline-chain filter.o --list",
        "dwlint filter.o",
    ] {
        dir.run(command).fails(2, hint);
    }
    let lacking = read("examples/machines/acme.yaml").replace("type: 3", "type: 30");
    dir.write("lacking.yaml", lacking);
    dir.run("dwlint filter.o --machine lacking.yaml")
        .fails(2, "(the description of acme lacks it)");
}

#[test]
fn a_description_of_another_machine_is_refused() {
    let dir = with_examples();
    let message =
        "filter.o: it is for ELF machine 44094, but the description of avr is for ELF machine 83";
    for command in ["dwlint", "inline-chain --pc filter", "dwgen dump"] {
        dir.run(&format!("{command} filter.o --machine avr.yaml"))
            .fails(2, message);
    }
    let error = open(dir.read("filter.o"), &read("examples/machines/avr.yaml")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::OtherMachine);

    dir.write("bundle.yaml", crate::support::BUNDLE);
    dir.run("dwlint filter.o --machine bundle.yaml")
        .fails(2, "neither a description nor the path of one");
    dir.run("inline-chain filter.o --machine none.yaml")
        .fails(2, "cannot read none.yaml");
}

#[test]
fn a_description_wins_over_the_built_in_machine() {
    let description = "{version: 1, name: m, number: 62, address_size: 8, byte_order: little, flags: 7, os_abi: 9, \
        registers: {mine: 5, far: 500}, relocation_format: rela, \
        relocations: [{type: 10, effect: absolute, bits: 64}, {type: 1, effect: absolute, bits: 32}]}";
    let dir = Dir::new();
    let text = read("examples/bundle.yaml").replace("hexagon", description).replace(
        "        inlines:",
        "        variables: [{name: a, location: reg mine}, {name: b, location: reg far}]\n        inlines:",
    );
    dir.write("model.yaml", text);
    dir.run("dwgen build model.yaml --format rel").ok();
    let elf = dir.read("a.out");
    assert_eq!((elf[7], elf[48]), (9, 7));
    let vars = dir
        .run("inline-chain --machine model.yaml --pc main --op-index 1 --vars")
        .ok();
    assert!(
        vars.contains("bar.h:10") && vars.contains(" mine\n") && vars.contains(" far\n"),
        "{vars}"
    );
    let found = dir
        .run("dwlint a.out --machine model.yaml --allow code")
        .out;
    assert!(
        !found.contains("register-unknown") && !found.contains("relocation-"),
        "{found}"
    );
    // x86-64 gives the two types each other's sizes.
    assert_ne!(dir.run("dwlint a.out").code, 0);
}

#[test]
fn archive_members_and_debug_files_are_read_by_it() {
    let dir = with_examples();
    let object = dir.read("filter.o");
    let header = format!(
        "!<arch>\n{:<16}{:<32}{:<10}`\n",
        "filter.o/",
        "0           0     0     644",
        object.len()
    );
    dir.write("lib.a", [header.as_bytes(), &object].concat());
    dir.run("dwlint lib.a --machine acme.yaml").ok();

    // The stripped file has only the build id that leads to its debug file.
    let note = "{name: .note.gnu.build-id, kind: data, address: 0x20000, data: [u32 4, u32 4, u32 3, string GNU, u32 0x12345678]}";
    let text = read("examples/machines/acme-filter.yaml");
    dir.write("debug.yaml", format!("{text}sections: [{note}]"));
    std::fs::create_dir_all(dir.path("debug/.build-id/12")).unwrap();
    dir.run("dwgen build debug.yaml -o debug/.build-id/12/345678.debug")
        .ok();
    dir.write(
        "stripped.yaml",
        format!("{{version: 1, target: {{machine: acme.yaml}}, format: rel, sections: [{note}]}}"),
    );
    dir.run("dwgen build stripped.yaml -o stripped.o").ok();

    for file in ["lib.a(filter.o)", "stripped.o --debug-dir debug"] {
        let query = "--machine acme.yaml --pc filter+2 --op-index 1 --no-inlines";
        assert_eq!(
            dir.run(&format!("inline-chain {file} {query}")).ok(),
            "dsp.h:6\n"
        );
    }
}

#[test]
fn findings_use_the_described_registers_and_types() {
    let dir = with_examples();
    let text = read("examples/machines/acme-filter.yaml");
    for (from, to, rule, shown) in [
        (
            "reg acc1",
            "[breg sp 0, bregx acc0 1, bregx 68 0]",
            "register-unknown",
            "breg sp 0, bregx acc0 1, bregx 68 0",
        ),
        (
            "offset lr 1",
            "offset 32 1",
            "cfi-register-unknown",
            "names register 32",
        ),
    ] {
        dir.write("broken.yaml", text.replace(from, to));
        dir.run("dwgen build broken.yaml").ok();
        let found = dir.run("dwlint a.out --machine acme.yaml").out;
        assert!(
            found.contains(&format!("[{rule}]")) && found.contains(shown),
            "{found}"
        );
    }
    // This object's addresses have the type that the true description calls PC-relative.
    let description = read("examples/machines/acme.yaml");
    dir.write(
        "other.yaml",
        description
            .replace("type: 4", "type: 40")
            .replace("type: 1,", "type: 4,"),
    );
    dir.write("broken.yaml", text.replace("acme.yaml}", "other.yaml}"));
    dir.run("dwgen build broken.yaml").ok();
    let found = dir.run("dwlint a.out --machine acme.yaml").out;
    assert!(
        found.contains("[relocation-wrong-type]") && found.contains("PC-relative"),
        "{found}"
    );
}

#[test]
fn a_dump_builds_alone() {
    let dir = with_examples();
    for flags in ["", "--function filter"] {
        let dumped = dir.run(&format!("dwgen dump filter.o --machine acme.yaml {flags}"));
        assert_eq!((dumped.code, &*dumped.err), (0, ""));
        for text in [
            "reg r4",
            "regx acc1",
            "breg sp 3",
            "return_address_register: lr",
            "offset lr 1",
        ] {
            assert!(dumped.out.contains(text), "{}", dumped.out);
        }
        let rebuilt = try_build(&dumped.out).unwrap();
        assert!(!flags.is_empty() || rebuilt == dir.read("filter.o"));
    }
}

#[test]
fn a_written_description_reads_as_the_same() {
    let odd = format!(
        "{{{HEAD}, address_size: 4, registers: {{'r1:0': 32, '%g0..%g7': 0, $0: 0, r08: 8, r9: 9, 'true': 1, 'null': 2}}, \
        relocation_format: rel, relocations: [{{type: 1, effect: pc_relative, bits: 32, bias: 8, adds_contents: true}}]}}"
    );
    let texts = EXAMPLES.map(|name| read(&format!("examples/machines/{name}.yaml")));
    for text in texts.iter().chain([&odd]) {
        let machine = read_machine("", text.as_bytes(), None).unwrap();
        let mut written = String::new();
        machine_yaml(&machine).write(&mut written, 0);
        // As a Windows editor saves it.
        let written = format!("\u{feff}{}", written.replace('\n', "\r\n"));
        assert_eq!(read_machine("", written.as_bytes(), None).unwrap(), machine);
    }
}

#[test]
fn a_name_stands_wherever_a_register_does() {
    let machine = "address_size: 4, registers: {sp: 7, lr: 9, v0..v3: 70}";
    let sections = |location: &str, register: &str, cfi: &str| {
        let rest = format!(
            "proposals: [{{version: 1, name: p, operations: [{{name: ACME_lane, code: 0xef, operands: [uleb128]}}]}}]\n\
            frames: [{{return_address_register: {register}, instructions: [{cfi}]}}]"
        );
        debug_sections(
            &try_build(model(machine, &format!("location: [{location}]"), &rest)).unwrap(),
        )
    };
    let named = sections(
        "reg sp, reg v1, reg 3, breg lr -4, breg v2 8, regx sp, bregx lr 1, regx sp:2, reg sp:2, regval_type v3 0, entry_value (reg lr), ACME_lane v0",
        "lr",
        "def_cfa sp 8, offset lr 1, register lr v0, restore lr, undefined v1, expression lr (breg sp 0), val_offset_sf sp -1",
    );
    let numbered = sections(
        "reg7, regx 71, reg3, breg9 -4, bregx 72 8, regx 7, bregx 9 1, regx 7:2, regx 7:2, regval_type 73 0, entry_value (reg9), ACME_lane 70",
        "9",
        "def_cfa 7 8, offset 9 1, register 9 70, restore 9, undefined 71, expression 9 (breg7 0), val_offset_sf 7 -1",
    );
    assert_eq!(named, numbered);
}

#[test]
fn mistakes_are_reported_once_at_their_places() {
    let machine = |keys: &str| model(&format!("address_size: 4, {keys}"), "location: reg sp", "");
    let registers = |list: &str| machine(&format!("registers: {{sp: 1, {list}}}"));
    let types = |list: &str| machine(&format!("relocation_format: rel, relocations: [{list}]"));
    let uses = |location: &str, rest: &str| {
        model(
            "address_size: 4, registers: {sp: 1, acc: 70}",
            &format!("location: {location}"),
            rest,
        )
    };
    let three_bytes = "address_size: 3, relocation_format: rel, relocations: [{type: 1, effect: absolute, bits: 24}, {type: 2, effect: absolute, bits: 32}]";
    assert_one_mistake_each([
        (
            model("address_size: 5", "location: reg sp", ""),
            "2:91: `address_size` needs 2, 3, 4 or 8",
        ),
        (machine("registrs: {sp: 1}"), "did you mean `registers`?"),
        (
            machine("registers: [sp]"),
            "needs a mapping from names to numbers",
        ),
        (registers("sp: 2"), "the register `sp` is named twice"),
        (
            registers("r0..r3: 0, r2: 9"),
            "the register `r2` is named twice",
        ),
        (registers("r3..r0: 0"), "`r3..r0` is no run"),
        (registers("r0..s3: 0"), "`r0..s3` is no run"),
        (
            registers("r0..r4000000000: 0"),
            "at most 65536 register names",
        ),
        (
            registers("r0..r1: 0xffffffff"),
            "the number of `r1` would be above",
        ),
        (registers("0r: 0"), "must start with a letter"),
        (registers("r0: -1"), "`r0` needs a number"),
        (machine("relocations: []"), "needs `relocation_format`"),
        (machine("relocation_format: rela"), "needs `relocations`"),
        (types("{type: 1, effect: absolute}"), "needs `bits`"),
        (
            types("{type: 1, effect: absolute, bits: 4}"),
            "a multiple of 8 up to 64",
        ),
        (types("{type: 1, effect: none, bits: 8}"), "takes no `bits`"),
        (
            types("{type: 1, effect: absolut, bits: 8}"),
            "did you mean `absolute`?",
        ),
        (
            types("{type: 1, effect: add, bits: 8, bias: 1}"),
            "`bias` is for",
        ),
        (
            types("{type: 256, effect: none}"),
            "only 8 bits in an ELF32 file",
        ),
        (
            types("{type: 1, effect: none}, {type: 1, effect: keep}"),
            "type 1 is given twice",
        ),
        (
            types("{type: 1, name: 'a;b', effect: none}"),
            "only letters, digits",
        ),
        (
            uses("reg ac", ""),
            "unknown register `ac`; did you mean `acc`?",
        ),
        (uses("breg sp", ""), "`breg` takes 2 operands"),
        (uses("constu sp", ""), "unknown label `sp`"),
        (
            uses("reg sp", "frames: [{return_address_register: link}]"),
            "unknown register `link`",
        ),
        (
            uses(
                "reg sp",
                "frames: [{return_address_register: 0, instructions: [offset acc 1]}]",
            ),
            "holds a number from 0 to 63",
        ),
        (
            uses("reg sp", "format: rel"),
            "an `absolute` relocation type of 32 bits",
        ),
        (
            model(
                three_bytes,
                "location: addr x",
                "format: asm\nsymbols: [{name: x}]",
            ),
            "assembly needs `.reloc`",
        ),
        (
            crate::support::BUNDLE.replace("hexagon", "acme.yaml"),
            "this model may not name other files",
        ),
    ]);
}

#[test]
fn the_description_is_an_input() {
    let dir = with_examples();
    let before = dir.read("acme.yaml");
    for command in [
        "dwgen build acme-filter.yaml -o acme.yaml",
        "dwgen dump filter.o --machine acme.yaml -o acme.yaml",
        "dwgen dump filter.o --machine acme-filter.yaml -o acme.yaml",
        "dwlint filter.o --machine acme.yaml --write-baseline acme.yaml",
    ] {
        dir.run(command).fails(2, "machine description");
        assert_eq!(dir.read("acme.yaml"), before);
    }
    dir.write(
        "acme.yaml",
        String::from_utf8(before).unwrap().replace("big", "large"),
    );
    for command in [
        "dwgen build acme-filter.yaml",
        "dwlint filter.o --machine acme-filter.yaml",
    ] {
        dir.run(command).fails(2, "acme.yaml:7:13");
    }
}

#[test]
fn a_label_may_be_named_like_a_shorthand() {
    let die = "label: reg, type: reg, count: reg, location: reg sp";
    let named = try_build(model("address_size: 4, registers: {sp: 1}", die, "")).unwrap();
    let plain = try_build(model("address_size: 4", &die.replace("reg sp", "reg1"), "")).unwrap();
    assert_eq!(named, plain);
}

#[test]
fn the_manuals_example_prints_what_it_shows() {
    let (dir, page) = (with_examples(), read("docs/machines.md"));
    let block = page
        .split("```console\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    for example in block.split("$ ").skip(1) {
        let (command, expected) = example.split_once('\n').unwrap();
        assert_eq!(
            dir.run(&command.replace("examples/machines/", "")).ok(),
            expected
        );
    }
}
