//! Our reader and linter, on what real compilers and assemblers write.

mod folded;
mod symbols;

use opdwarf_tools::llvm_comparison;
use serde_json::json;

use crate::support::{Dir, project};

pub fn samples() -> Dir {
    let dir = Dir::new();
    for entry in std::fs::read_dir(project("tests/samples")).unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_file() {
            std::fs::copy(entry.path(), dir.path(entry.file_name())).unwrap();
        }
    }
    dir
}

/// Builds `a.out`, whose chains must be LLVM's, and which must have no error.
fn check(dir: &Dir, command: &str) {
    // LLVM confuses an object's code sections, so keep all code in `.text`.
    let one_section = match (command.contains(" -c"), command.starts_with("gcc")) {
        (true, true) => "-Dcold=used -fno-reorder-functions",
        (true, false) => "-Dcold=used",
        (false, _) => "",
    };
    dir.run(&format!("{command} {one_section} -o a.out")).ok();
    let comparison = llvm_comparison::compare(&dir.path("a.out"), 500).unwrap();
    assert!(
        comparison.differences.is_empty() && comparison.inlined > 0,
        "{command}: {comparison:#?}"
    );
    let findings = dir.run("dwlint --all a.out").ok();
    assert!(
        !findings.contains("unapplied-relocation"),
        "{command}: {findings}"
    );
}

pub fn rules(dir: &Dir, file: &str) -> Vec<String> {
    let findings = dir
        .run(&format!("dwlint --all --format json {file}"))
        .json();
    findings
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
#[ignore = "needs gcc, clang-22 and llvm-symbolizer-22"]
fn c_in_dwarf_2_to_5() {
    let dir = samples();
    for compiler in ["gcc", "clang-22"] {
        for flags in [
            "-gdwarf-2",
            "-gdwarf-3",
            "-gdwarf-4",
            "-gdwarf-5",
            "-g -gdwarf64",
            "-g -gz",
            "-g3 -c",
            "-gdwarf-4 -c",
            "-g -shared -fPIC",
            "-g -ffunction-sections -Wl,--gc-sections",
        ] {
            check(&dir, &format!("{compiler} -O2 {flags} sample.c"));
        }
    }
    check(&dir, "gcc -O2 -g -flto sample.c");
}

#[test]
#[ignore = "needs clang-22 and llvm-symbolizer-22"]
fn objects_of_other_machines() {
    let dir = samples();
    for target in [
        "aarch64",
        "armv7",
        "i386",
        "hexagon",
        "mips",
        "mips64el",
        "powerpc64",
        "powerpc64le",
        "riscv32",
        "riscv64",
        "s390x",
    ] {
        check(
            &dir,
            &format!("clang-22 -w --target={target}-linux-gnu -ffreestanding -O2 -g -c sample.c"),
        );
        assert!(
            dir.run("inline-chain --pc walk")
                .ok()
                .contains("walk[sample.c:4"),
            "{target}"
        );
    }
}

/// LLVM cannot apply LoongArch's relocations, so the linked file is the reference.
#[test]
#[ignore = "needs clang-22 and ld.lld-22"]
fn an_object_with_relocation_pairs_reads_as_it_does_when_linked() {
    let dir = samples();
    dir.run("clang-22 -w --target=loongarch64-linux-gnu -falign-loops=4 -ffreestanding -O2 -g -c sample.c")
        .ok();
    dir.run("ld.lld-22 --no-relax -e main sample.o").ok();
    let queries: String = (0..16).map(|i| format!("walk+{}\n", 4 * i)).collect();
    let linked = dir.feed("inline-chain a.out", &queries).ok();
    assert!(linked.contains("inlined @ hash"));
    assert_eq!(dir.feed("inline-chain sample.o", &queries).ok(), linked);
}

#[test]
#[ignore = "needs g++, rustc and llvm-symbolizer-22"]
fn cpp_and_rust_are_demangled() {
    let dir = samples();
    check(&dir, "g++ -O2 -g sample.cc");
    let area = dir
        .run("inline-chain --pc _ZNK6shapes7RegularILi4EE4areaEv")
        .ok();
    assert_eq!(area, "shapes::Regular<4>::area() const[sample.cc:13]\n");
    assert!(
        !dir.run("dwlint a.out --limit 0")
            .ok()
            .contains("~Regular()` is inlined into itself")
    );

    // Type units in COMDAT groups repeat `.debug_info`.
    dir.run("g++ -O2 -gdwarf-5 -fdebug-types-section -c sample.cc")
        .ok();
    assert_eq!(
        dir.run("inline-chain sample.o --pc _ZNK6shapes7RegularILi4EE4areaEv")
            .ok(),
        area
    );

    dir.run("rustc -g -O sample.rs -o a.out").ok();
    let symbols = dir.run("nm -j a.out").ok();
    let main = symbols
        .lines()
        .find(|name| name.contains("6sample4main"))
        .unwrap();
    assert!(
        dir.run(&format!("inline-chain --pc {main}"))
            .ok()
            .contains("sample::main[sample.rs:")
    );
    dir.run("dwlint a.out").ok();
}

#[test]
#[ignore = "needs gcc and objcopy"]
fn a_modules_sections_do_not_collide() {
    let dir = Dir::new();
    let source = "static inline int twice(int x) { return x * x; }
        int work(int x) { return twice(x); }
        __attribute__((section(\".init.text\"))) int init(int x) { return twice(x); }";
    dir.write("m.c", source);
    dir.run("gcc -O2 -g -fcf-protection=none -c m.c -o m.ko")
        .ok();
    dir.run("objcopy --only-keep-debug m.ko m.ko.debug").ok();
    for file in ["m.ko", "m.ko.debug"] {
        let answers = dir
            .feed(
                &format!("inline-chain {file} --format json"),
                "0\n.init.text+0\ninit\n",
            )
            .json();
        let outermost = |answer: &serde_json::Value| {
            answer["frames"].as_array().unwrap().last().unwrap()["function"].clone()
        };
        let found: Vec<_> = answers
            .iter()
            .map(|answer| json!([answer["section"], outermost(answer)]))
            .collect();
        assert_eq!(
            json!(found),
            json!([
                [".text", "work"],
                [".init.text", "init"],
                [".init.text", "init"]
            ])
        );
    }
}

#[test]
#[ignore = "needs clang-22 and ld.lld-22"]
fn a_folded_function_keeps_its_own_lines() {
    let dir = samples();
    dir.run("clang-22 -O2 -g -ffunction-sections -fuse-ld=lld-22 -Wl,--icf=all sample.c")
        .ok();
    let answer = &dir.run("inline-chain --pc twin_b --format json").json()[0];
    let first = &answer["frames"].as_array().unwrap().last().unwrap();
    assert_eq!(
        json!([first["function"], first["line"]]),
        json!(["twin_b", 50])
    );
}

#[test]
#[ignore = "needs ia64-linux-gnu-as and ia64-linux-gnu-ld"]
fn each_ia64_slot_has_its_own_line() {
    let dir = samples();
    dir.run("ia64-linux-gnu-as --gdwarf-5 bundles.ia64.s -o a.o")
        .ok();
    dir.run("ia64-linux-gnu-ld -e main -Ttext=0x1000 a.o").ok();
    for file in ["a.o", "a.out"] {
        assert_eq!(
            dir.feed(
                &format!("inline-chain {file} --no-inlines"),
                "main\nmain+16\n"
            )
            .ok(),
            "op 0  foo.h:2\nop 1  bar.h:10\nop 2  main.c:4\n\nop 0  foo.h:3\nop 1  bar.h:11\nop 2  main.c:5\n\n"
        );
        assert!(rules(&dir, file).is_empty());
    }
}

#[test]
#[ignore = "needs GNU as and ld for x86-64"]
fn faults_that_toolchains_shipped() {
    let dir = samples();
    for (name, rule) in [
        ("aranges-early-zero", "aranges-ends-early"),
        ("block-params", "param-in-lexical-block"),
        ("child-outside-parent", "range-outside-parent"),
        ("cross-unit-ref4", "reference-dangling"),
        ("entry-in-empty-range", "entry-pc-in-empty-range"),
        ("file-index-not-remapped", "file-index-out-of-range"),
        ("missing-declaration", "declaration-flag-missing"),
        ("pieces-exceed-type", "pieces-exceed-type"),
        ("self-inline", "inlined-into-itself"),
        ("stale-entry-pc", "entry-pc-outside-ranges"),
    ] {
        for twin in ["bad", "ok"] {
            dir.run(&format!("as {name}.{twin}.s -o {twin}.o")).ok();
            dir.run(&format!("ld {twin}.o -o {twin}")).ok();
        }
        for (bad, ok) in [("bad", "ok"), ("bad.o", "ok.o")] {
            dir.run(&format!("dwlint --all {ok}")).ok();
            let (mut new, on_twin) = (rules(&dir, bad), rules(&dir, ok));
            new.retain(|finding| {
                !on_twin.contains(finding)
                    && (name, &**finding) != ("self-inline", "param-missing-location")
            });
            assert_eq!(new, [rule], "{name}: {bad}");
        }
    }
}
