//! dwgen's relocatable objects, after real linkers.

use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::Symbolizer;

use crate::support::model::*;
use crate::support::{BUNDLE, Dir, build, lint};

/// The linker must keep two functions from the middle of xxhash, and the example's `main`.
fn check(linker: &str, machine: &str) {
    let (xxhash, text) = Model::load("tests/models/xxhash.yaml");
    let (bundle, _) = Model::load("examples/bundle.yaml");
    let dir = Dir::new();
    for (name, text) in [("xxhash.o", text.as_str()), ("bundle.o", BUNDLE)] {
        dir.write(
            name,
            build(
                &text.replace("hexagon", machine),
                Format::Rel,
                Encoding::Portable,
            ),
        );
    }
    dir.run(&format!(
        "{linker} --gc-sections -e main -u XXH32_update -u XXH64_digest xxhash.o bundle.o -o a.out"
    ))
    .ok();

    let file = dir.open("a.out");
    let kept = ["main", "XXH32_update", "XXH64_digest"];
    let bundles = xxhash.expected().into_iter().chain(bundle.expected());
    let expected: Vec<_> = bundles
        .filter(|bundle| kept.contains(&&*bundle.function))
        .collect();
    assert!(expected.len() > 100);
    assert!(
        Symbolizer::new(&file).parse_address("XXH64").is_err(),
        "nothing was dropped"
    );
    check_chains(&file, &expected, 4, by_symbol);
    let findings = lint(&file);
    assert!(findings.is_empty(), "{linker}: {findings:?}");
}

#[test]
#[ignore = "needs GNU ld for x86-64"]
fn gnu_ld() {
    check("ld", "x86-64");
    check("ld -m elf_i386", "i386");
    check("ld -r", "x86-64");
}

#[test]
#[ignore = "needs ld.lld-22"]
fn lld() {
    for machine in [
        "hexagon",
        "x86-64",
        "i386",
        "aarch64",
        "arm",
        "powerpc",
        "powerpc64le",
        "riscv64",
        "s390x",
    ] {
        check("ld.lld-22", machine);
    }
}

#[test]
#[ignore = "needs GNU ld for x86-64 and ld.lld-22"]
fn dropped_functions_that_lie_over_real_ones() {
    for linker in ["ld", "ld.lld-22 --image-base=0"] {
        check(&format!("{linker} -Ttext=0x100"), "x86-64");
        check(&format!("{linker} -Ttext=0"), "x86-64");
    }
}

#[test]
#[ignore = "needs ia64-linux-gnu-ld"]
fn gnu_ld_for_ia64() {
    let dir = Dir::new();
    let model = BUNDLE.replace(
        "hexagon, max_ops: 4, min_inst_length: 4",
        "ia64, max_ops: 3, min_inst_length: 16",
    );
    dir.feed(
        "dwgen build - --format rel -o a.o",
        model.replace("size: 8", "size: 16"),
    )
    .ok();
    dir.run("ia64-linux-gnu-ld -e main a.o").ok();
    assert_eq!(
        dir.run("inline-chain --pc main+15 --no-inlines").ok(),
        "op 0    foo.h:2\nop 1-2  bar.h:10\n"
    );
}

#[test]
#[ignore = "needs GNU ld for x86-64 and ld.lld-22"]
fn a_dropped_function_of_the_same_size_at_address_0() {
    let dir = Dir::new();
    let model = BUNDLE.replace("hexagon", "x86-64");
    dir.feed("dwgen build - --format rel -o live.o", &model)
        .ok();
    dir.feed(
        "dwgen build - --format rel -o dead.o",
        model.replace("main", "dead"),
    )
    .ok();
    for linker in ["ld", "ld.lld-22 --image-base=0"] {
        dir.run(&format!(
            "{linker} -Ttext=0 --gc-sections -e main dead.o live.o"
        ))
        .ok();
        check_chains(
            &dir.open("a.out"),
            &Model::load("examples/bundle.yaml").0.expected(),
            4,
            by_symbol,
        );
        assert!(lint(&dir.open("a.out")).is_empty());
    }
}

#[test]
#[ignore = "needs gcc and GNU ld"]
fn a_real_function_at_address_0_needs_no_symbol() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "static int first(void) { return 1; }\nint main(void) { return first(); }",
    );
    dir.write(
        "a.lds",
        "SECTIONS { . = 0; .text : { _stext = .; *(.text) } }",
    );
    dir.run("gcc -g -c a.c").ok();
    dir.run("ld -x -T a.lds a.o").ok();
    assert_eq!(dir.run("inline-chain --pc 0").ok(), "first[a.c:1]\n");
}

#[test]
#[ignore = "needs clang-22 and ld.lld-22"]
fn objects_link_with_clangs_for_each_machine() {
    let dir = Dir::new();
    dir.write("start.c", "void main(void); void _start(void) { main(); }");
    for (machine, target) in [
        ("hexagon", "hexagon-linux-musl"),
        ("i386", "i386-linux-gnu"),
        ("aarch64", "aarch64-linux-gnu"),
        ("arm", "arm-linux-gnueabihf"),
        ("powerpc", "powerpc-linux-gnu"),
        ("powerpc64", "powerpc64-linux-musl"),
        ("powerpc64le", "powerpc64le-linux-gnu"),
        ("riscv32", "riscv32-linux-gnu"),
        ("riscv64", "riscv64-linux-gnu"),
        ("s390x", "s390x-linux-gnu"),
        ("mips", "mips-linux-gnu"),
        ("mipsel", "mipsel-linux-gnu"),
        ("mips64", "mips64-linux-gnuabi64"),
        ("mips64el", "mips64el-linux-gnuabi64"),
        ("loongarch64", "loongarch64-linux-gnu"),
        ("avr", "avr -mmcu=at90s8515 -Wno-avr-rtlib-linking-quirks"),
        ("msp430", "msp430"),
    ] {
        dir.write("m.yaml", BUNDLE.replace("hexagon", machine));
        dir.run("dwgen build m.yaml --format rel -o rel.o").ok();
        dir.run("dwgen build m.yaml --format asm -o m.s").ok();
        dir.run(&format!("clang-22 --target={target} -c m.s -o asm.o"))
            .ok();
        dir.run(&format!(
            "clang-22 --target={target} -w -ffreestanding -g -c start.c"
        ))
        .ok();
        let base = if matches!(machine, "avr" | "msp430") {
            "--image-base=0x1000"
        } else {
            ""
        };
        for object in ["rel.o", "asm.o"] {
            let linked = dir.run(&format!("ld.lld-22 -e _start {base} start.o {object}"));
            assert_eq!(
                (linked.code, linked.err.as_str()),
                (0, ""),
                "{machine}, {object}"
            );
            let chain = dir.run("inline-chain --pc main+8 --op-index 0").ok();
            assert_eq!(chain, "main[main.c:4]\n", "{machine}, {object}");
        }
    }
}

#[test]
#[ignore = "needs gcc, clang-22, as and ld.lld-22"]
fn constructors_and_thread_local_data_work_once_linked() {
    let dir = Dir::new();
    dir.write(
        "m.yaml",
        "version: 1
target: {machine: x86-64}
sections:
  - {name: .init_array, data: [address set_up]}
  - {name: .tdata, data: [u32 40]}
symbols: [{name: set_up}, {name: answer, address: .tdata, size: 4}]",
    );
    dir.write(
        "main.c",
        "extern __thread int answer; void set_up(void) { answer += 2; } int main(void) { return answer; }",
    );
    dir.run("dwgen build m.yaml --format rel -o rel.o").ok();
    dir.run("dwgen build m.yaml --format asm -o m.s").ok();
    for input in ["rel.o", "m.s"] {
        for compiler in ["gcc", "clang-22 -fuse-ld=lld"] {
            assert_eq!(dir.run(&format!("{compiler} main.c {input}")).err, "");
            assert_eq!(dir.run("./a.out").code, 42, "{compiler} {input}");
        }
    }
}
