//! Objects of each of clang's machines, read as dwlint reads them and as other tools do.

use gimli::SectionId;
use object::{Object, ObjectSection};
use opdwarf_dwarf::meaning::Units;

use crate::support::{Dir, lint};

const SOURCE: &str = "
static int table[8];
__attribute__((noinline)) int use(int x, int *p) { return p[x & 3]++; }
template <class T> __attribute__((noinline)) T twice(T x) { return use(x, table) + x; }
struct Pair { int a, b; };
int sum(int n) {
    Pair p = {n, 0};
    for (int i = 0; i < n; i++) p.b += twice(i + p.a);
    return p.b;
}";

#[rustfmt::skip]
const LINKABLE: [&str; 24] = [
    "x86_64-linux", "x86_64-linux-gnux32", "i386-linux", "armv7-linux-gnueabi", "armebv7-linux-gnueabi",
    "aarch64-linux", "aarch64_be-linux", "hexagon-linux", "loongarch32 -mrelax", "loongarch64-linux -mrelax",
    "mips-linux", "mipsel-linux", "mips64-linux-gnuabi64", "mips64el-linux-gnuabi64", "mips64el-linux-gnuabin32",
    "powerpc-linux", "powerpc64-linux -mabi=elfv2", "powerpc64le-linux", "riscv32 -mrelax", "riscv64-linux -mrelax",
    "s390x-linux", "msp430", "x86_64-linux -Wa,--crel,--allow-experimental-crel",
    "riscv64-linux -mrelax -Wa,--crel,--allow-experimental-crel",
];

#[rustfmt::skip]
const OTHERS: [&str; 10] = [
    "aarch64-linux-gnu_ilp32", "amdgcn-amd-amdhsa -nogpulib -mcpu=gfx900", "avr -mmcu=atmega328p", "bpfeb", "bpfel",
    "lanai", "m68k-linux", "sparc-linux", "sparcv9-linux", "ve-linux",
];

fn compile(dir: &Dir, target: &str, flags: &str) {
    dir.write("a.cc", SOURCE);
    let usual = "-O1 -w -c -fintegrated-as -fno-exceptions -fno-pic";
    dir.run(&format!(
        "clang-22 --target={target} {usual} {flags} a.cc -o a.o"
    ))
    .ok();
}

fn findings(dir: &Dir, name: &str) -> Vec<String> {
    let all = lint(&dir.open(name));
    let ours = all.iter().filter(|finding| {
        matches!(finding.rule.group().name(), "relocations" | "frames")
            && finding.rule.name() != "cfi-entry-unaligned"
    });
    ours.map(|finding| format!("{}: {}", finding.rule.name(), finding.message))
        .collect()
}

#[test]
#[ignore = "needs clang"]
fn healthy_objects_have_no_findings() {
    let dir = Dir::new();
    for target in LINKABLE.iter().chain(&OTHERS) {
        for flags in [
            "-gdwarf-5 -gpubnames -fdebug-macro -fdebug-types-section -fasynchronous-unwind-tables",
            "-gdwarf-4 -gdwarf-aranges -ffunction-sections -fno-asynchronous-unwind-tables",
        ] {
            compile(&dir, target, flags);
            if matches!(*target, "lanai" | "msp430") && flags.contains("-fasynchronous") {
                // Clang declares PC-relative pointers there, and gives them absolute relocations.
                let found = findings(&dir, "a.o");
                assert!(
                    found
                        .iter()
                        .all(|message| message.starts_with("fde-outside-code")),
                    "{found:?}"
                );
                continue;
            }
            let mut found = findings(&dir, "a.o");
            if *target == "m68k-linux" {
                // LLVM has no DWARF number for the m68k's program counter, and writes -1 for it.
                let finding = found.pop().unwrap();
                assert!(finding.starts_with("cfi-register-unknown"), "{finding}");
                assert!(finding.contains("4294967295"), "{finding}");
            }
            assert_eq!(found, [""; 0], "{target} {flags}");
        }
    }
}

/// lld is told to put each section where the reader does, so the bytes must be the same.
#[test]
#[ignore = "needs clang and lld"]
fn relocated_sections_are_what_the_linker_makes() {
    use SectionId::*;
    let dir = Dir::new();
    for target in LINKABLE {
        compile(&dir, target, "-g -ffunction-sections -fforce-dwarf-frame");
        let file = dir.open("a.o");
        let units = Units::new(&file);
        let sections = units.layout().sections().iter();
        let placed = sections
            .filter(|section| section.size > 0 && (section.is_code || section.name.contains("bss")))
            .map(|section| format!("{0} {1} : {{ *({0}) }}\n", section.name, section.address));
        let script: String = placed.collect();
        dir.write("script", format!("SECTIONS {{ {script} . = 0x8000; }}"));
        dir.run("ld.lld-22 -O0 --no-relax -e 0 -T script a.o -o a.out")
            .ok();
        let linked = dir.read("a.out");
        let linked = object::File::parse(&*linked).unwrap();
        for id in [
            DebugInfo,
            DebugAddr,
            DebugLine,
            DebugLocLists,
            DebugRngLists,
            DebugStrOffsets,
            DebugFrame,
        ] {
            let expected = linked
                .section_by_name(id.name())
                .map_or(&[][..], |section| section.data().unwrap());
            assert_eq!(
                units.section(id).slice(),
                expected,
                "{target} {}",
                id.name()
            );
        }
    }
}

/// Both objects have the template, so one copy is dropped.
#[test]
#[ignore = "needs g++, binutils, elfutils and lld"]
fn partial_links_and_debug_files_have_no_findings() {
    let dir = Dir::new();
    dir.write("a.cc", SOURCE);
    for version in [4, 5] {
        let compile = format!("g++ -O1 -g3 -gdwarf-{version} -c a.cc");
        dir.run(&format!("{compile} -o a.o")).ok();
        dir.run(&format!("{compile} -Dsum=other -Duse=used -o b.o"))
            .ok();
        for linker in ["ld", "ld.lld-22"] {
            dir.run(&format!("{linker} -r a.o b.o -o r.o")).ok();
            dir.run("objcopy --only-keep-debug r.o kept").ok();
            dir.run("eu-strip --reloc-debug-sections -f resolved -o stripped r.o")
                .ok();
            for name in ["r.o", "kept", "resolved"] {
                assert_eq!(findings(&dir, name), [""; 0], "{version} {linker} {name}");
            }
        }
    }
}

/// Each section that loses its relocations gives one finding, and nothing follows from it.
#[test]
#[ignore = "needs g++, clang and binutils"]
fn a_section_without_relocations_is_reported_alone() {
    let dir = Dir::new();
    dir.write("a.cc", SOURCE);
    let all = |name: &str| -> Vec<_> {
        let findings = lint(&dir.open(name));
        findings.iter().map(|finding| finding.rule.name()).collect()
    };
    for (compiler, sections) in [
        ("g++ -gdwarf-4", &["line", "loc", "ranges"][..]),
        ("g++ -gdwarf-5", &["rnglists"]),
        ("clang-22 -gdwarf-4", &["line", "loc", "ranges"]),
        ("clang-22 -gdwarf-5", &["addr"]),
        ("clang-22 -gdwarf-5 --target=i386-linux", &["addr"]),
        ("clang-22 -gdwarf-5 -gsplit-dwarf", &["addr"]),
    ] {
        dir.run(&format!("{compiler} -O1 -c a.cc -o a.o")).ok();
        let before = all("a.o");
        for section in sections {
            dir.run(&format!(
                "objcopy --remove-relocations=.debug_{section} a.o b.o"
            ))
            .ok();
            let mut new = all("b.o");
            new.retain(|finding| !before.contains(finding));
            assert_eq!(new, ["relocation-missing"], "{compiler} {section}");
        }
    }
}

#[test]
#[ignore = "needs g++ and gold"]
fn addends_that_gold_leaves_for_dropped_code_need_no_relocation() {
    let dir = Dir::new();
    dir.write("a.cc", "int g(int);\ninline __attribute__((noinline)) int k(int x) { int y = g(x); return g(y) * y + x; }\nint NAME(int x) { return k(x); }\n");
    for version in [4, 5] {
        for name in ["a", "b"] {
            dir.run(&format!(
                "g++ -m32 -O2 -gdwarf-{version} -DNAME={name} -c a.cc -o {name}.o"
            ))
            .ok();
        }
        dir.run("ld.gold -m elf_i386 -r a.o b.o -o both.o").ok();
        assert_eq!(dir.run("dwlint both.o").ok(), "");
    }
}
