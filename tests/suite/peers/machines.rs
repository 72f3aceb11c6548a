//! The example machine descriptions, against real compilers, assemblers and linkers.

use opdwarf_dwarf::meaning::Units;
use opdwarf_reader::{DebugFile, Symbolizer};

use crate::machines::{open, with_examples};
use crate::support::model::{Model, by_symbol, check_chains, places};
use crate::support::{BUNDLE, Dir, lint, read};

const SOURCE: &str = "
volatile int port;
static inline __attribute__((always_inline)) void put(int x) { port = x; }
static inline __attribute__((always_inline)) void put_both(int x, int y) { put(x); put(y + port); }
__attribute__((noinline)) int next(int x) { put(x); return port + x; }
int main(void) {
    for (int i = port; i < 9; i = next(i)) put_both(i, next(port));
    return port;
}";

/// An `e_machine` that no machine has.
const UNASSIGNED: u16 = 0x7777;

fn description(name: &str) -> String {
    read(&format!("examples/machines/{name}.yaml"))
}

/// Gives a little-endian object and its description a number for which nothing is built in.
fn renumber(dir: &Dir, object: &str, machine: &str) -> (Vec<u8>, String) {
    let mut elf = dir.read(object);
    let number = u16::from_le_bytes([elf[18], elf[19]]);
    elf[18..20].copy_from_slice(&UNASSIGNED.to_le_bytes());
    let text = description(machine).replace(
        &format!("number: {number}\n"),
        &format!("number: {UNASSIGNED}\n"),
    );
    (elf, text)
}

/// Compares the chain at every second byte of the functions with llvm-symbolizer's for the linked file.
fn compare_with_linked(dir: &Dir, object: &DebugFile, functions: &[&str]) -> usize {
    use object::{Object, ObjectSymbol};
    let linked = dir.read("a.out");
    let linked = object::File::parse(&*linked).unwrap();
    let (symbolizer, mut queries, mut ours) = (Symbolizer::new(object), String::new(), Vec::new());
    for name in functions {
        let symbol = linked.symbol_by_name(name).unwrap();
        for offset in (0..symbol.size()).step_by(2) {
            queries += &format!("{:#x}\n", symbol.address() + offset);
            let address = symbolizer
                .parse_address(&format!("{name}+{offset}"))
                .unwrap();
            let chain = symbolizer.lookup_bundle(&address).unwrap().remove(0);
            let frames = places(chain.frames()).into_iter();
            ours.push(Vec::from_iter(
                frames.map(|(function, _, line, column)| (function, line, column)),
            ));
        }
    }
    let answers = dir
        .feed(
            "llvm-symbolizer-22 --functions=short --output-style=JSON --obj=a.out",
            queries,
        )
        .json();
    let frame = |frame: &serde_json::Value| {
        let number = |key: &str| frame[key].as_u64().unwrap();
        (
            frame["FunctionName"].as_str().unwrap().to_owned(),
            number("Line"),
            number("Column"),
        )
    };
    let frames = |answer: &serde_json::Value| {
        Vec::from_iter(answer["Symbol"].as_array().unwrap().iter().map(frame))
    };
    assert_eq!(ours, Vec::from_iter(answers.iter().map(frames)));
    ours.iter().map(Vec::len).max().unwrap()
}

fn rule_names(file: &DebugFile) -> Vec<&'static str> {
    lint(file)
        .iter()
        .map(|finding| finding.rule.name())
        .collect()
}

/// With another ELF number, an object can be read only by its description.
#[test]
#[ignore = "needs clang, lld, llvm-symbolizer and avr-gcc"]
fn compilers_objects_are_read_by_a_description_alone() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE);
    let lld = "ld.lld-22 --no-relax --image-base=0x1000 -e main";
    for (machine, compiler, linker) in [
        ("msp430", "clang-22 --target=msp430 -gdwarf-5", lld),
        ("msp430", "clang-22 --target=msp430 -gdwarf-4", lld),
        (
            "avr",
            "clang-22 --target=avr -mmcu=atmega328p -gdwarf-5",
            lld,
        ),
        (
            "avr",
            "avr-gcc -std=c99 -mmcu=atmega328p -mrelax -gdwarf-4",
            "avr-ld -m avr5 -Ttext=0x100 -e main",
        ),
        (
            "riscv64",
            "clang-22 --target=riscv64-linux -mrelax -gdwarf-5 -fasynchronous-unwind-tables",
            lld,
        ),
        (
            "riscv64",
            "clang-22 --target=riscv64-linux -mrelax -gdwarf-4 -fno-asynchronous-unwind-tables",
            lld,
        ),
    ] {
        dir.run(&format!(
            "{compiler} -w -O1 -fno-common -ffunction-sections -c a.c -o a.o"
        ))
        .ok();
        // AVR's compilers ask for the start-up code that clears `.bss`.
        dir.run(&format!(
            "{linker} --defsym=__do_clear_bss=0 --defsym=__do_copy_data=0 a.o -o a.out"
        ))
        .ok();
        let (elf, text) = renumber(&dir, "a.o", machine);
        let unknown = DebugFile::from_bytes(elf.clone()).unwrap();
        assert!(
            Units::new(&unknown).unapplied_relocation().is_some(),
            "{compiler}"
        );

        let file = open(elf.clone(), &text).unwrap();
        assert_eq!(
            compare_with_linked(&dir, &file, &["main", "next"]),
            3,
            "{compiler}"
        );
        assert_eq!(
            rule_names(&file),
            rule_names(&dir.open("a.o")),
            "{compiler}"
        );
        assert_eq!(
            Units::new(&file).unapplied_relocations().len(),
            0,
            "{compiler}"
        );

        // The dump keeps the relocations, so it links to the same code and the same chains.
        dir.write("other.o", elf);
        dir.write("machine.yaml", text);
        let dumped = dir.run("dwgen dump other.o --machine machine.yaml");
        assert_eq!((dumped.code, &*dumped.err), (0, ""), "{compiler}");
        dir.feed("dwgen build - -o rebuilt.o", dumped.out).ok();
        let mut rebuilt = dir.read("rebuilt.o");
        rebuilt[18..20].copy_from_slice(&dir.read("a.o")[18..20]);
        dir.write("rebuilt.o", rebuilt);
        dir.run(&format!(
            "{linker} --defsym=__do_clear_bss=0 --defsym=__do_copy_data=0 rebuilt.o -o a.out"
        ))
        .ok();
        compare_with_linked(&dir, &file, &["main", "next"]);
    }
}

/// The header's fields, and the relocation types in debug sections.
fn abi_of(dir: &Dir, object: &str) -> (Vec<u8>, Vec<String>) {
    let elf = dir.read(object);
    let listing = dir.run(&format!("llvm-readelf-22 -r {object}")).ok();
    let tables = listing
        .split("Relocation section")
        .filter(|table| table.contains("a.debug_"));
    let words = tables.flat_map(str::split_whitespace);
    let mut types = Vec::from_iter(
        words
            .filter(|word| word.starts_with("R_"))
            .map(str::to_owned),
    );
    types.sort();
    types.dedup();
    (
        [&elf[4..8], &elf[16..20], &[elf[36] & 0x7f]].concat(),
        types,
    )
}

#[test]
#[ignore = "needs clang and lld"]
fn objects_match_clangs_and_link_with_them() {
    let dir = with_examples();
    dir.write("a.c", "int other(int x) { return x + 1; }");
    let (bundle, _) = Model::load("examples/bundle.yaml");
    for (machine, target) in [("msp430", "msp430"), ("avr", "avr -mmcu=atmega328p")] {
        dir.write(
            "model.yaml",
            BUNDLE.replace("hexagon", &format!("{machine}.yaml")),
        );
        dir.run("dwgen build model.yaml --format rel -o ours.o")
            .ok();
        dir.run(&format!(
            "clang-22 --target={target} -w -g -O1 -c a.c -o a.o"
        ))
        .ok();
        assert_eq!(abi_of(&dir, "ours.o"), abi_of(&dir, "a.o"));

        dir.run("dwgen build model.yaml --format asm -o ours.s")
            .ok();
        dir.run(&format!(
            "clang-22 --target={target} -w -c ours.s -o assembled.o"
        ))
        .ok();
        for object in ["ours.o", "assembled.o"] {
            dir.run(&format!(
                "ld.lld-22 -e main --image-base=0x1000 a.o {object} -o a.out"
            ))
            .ok();
            check_chains(&dir.open("a.out"), &bundle.expected(), 4, by_symbol);
        }
    }
}

const M68HC11_ASSEMBLY: &str = "
	.text
	.globl start
	.type start,@function
start:	lds #0xff
	jsr twice
	bra start
	.size start,.-start
	.section .text.twice,\"ax\"
	.globl twice
	.type twice,@function
twice:	asld
	nop
	asld
	rts
	.size twice,.-twice
";

/// Nothing is built in for the 68HC11, whose objects have REL tables and are big-endian.
#[test]
#[ignore = "needs binutils for the 68HC11, and llvm-symbolizer"]
fn a_machine_that_only_a_description_knows() {
    let (dir, text) = (with_examples(), description("m68hc11"));
    dir.write("a.s", M68HC11_ASSEMBLY);
    dir.run("m68hc11-as -g a.s -o a.o").ok();
    dir.run("dwlint a.o")
        .fails(2, "relocation type 6 of ELF machine 70 is unknown");
    dir.run("dwlint a.o --machine m68hc11.yaml").ok();
    dir.run("m68hc11-ld -e start a.o -o a.out").ok();
    compare_with_linked(
        &dir,
        &open(dir.read("a.o"), &text).unwrap(),
        &["start", "twice"],
    );

    // dwgen's objects come second, so that every offset in them has to move.
    let (bundle, _) = Model::load("examples/bundle.yaml");
    dir.write("model.yaml", BUNDLE.replace("hexagon", "m68hc11.yaml"));
    dir.run("dwgen build model.yaml --format rel -o ours.o")
        .ok();
    dir.run("dwgen build model.yaml --format asm -o ours.s")
        .ok();
    dir.run("m68hc11-as ours.s -o assembled.o").ok();
    for object in ["ours.o", "assembled.o"] {
        check_chains(
            &open(dir.read(object), &text).unwrap(),
            &bundle.expected(),
            4,
            by_symbol,
        );
        dir.run(&format!("m68hc11-ld -e start a.o {object} -o a.out"))
            .ok();
        check_chains(&dir.open("a.out"), &bundle.expected(), 4, by_symbol);
    }
}

/// No directive that all assemblers have writes 3 bytes, so such an address takes `.reloc`.
#[test]
#[ignore = "needs binutils for the 68HC11"]
fn an_assembler_takes_addresses_of_three_bytes() {
    let dir = Dir::new();
    let text = description("m68hc11").replace("address_size: 4", "address_size: 3")
        + "  - {type: 11, name: R_M68HC11_24, effect: absolute, bits: 24}\n";
    dir.write("machine.yaml", &text);
    dir.write("model.yaml", BUNDLE.replace("hexagon", "machine.yaml"));
    dir.run("dwgen build model.yaml --format asm -o ours.s")
        .ok();
    dir.run("m68hc11-as ours.s -o assembled.o").ok();
    let (bundle, _) = Model::load("examples/bundle.yaml");
    check_chains(
        &open(dir.read("assembled.o"), &text).unwrap(),
        &bundle.expected(),
        4,
        by_symbol,
    );
}
