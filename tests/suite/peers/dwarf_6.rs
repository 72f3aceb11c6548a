//! Clang's DWARF 6 against its DWARF 5 of the same code. LLVM's own tools read only the latter.

use opdwarf_tools::llvm_comparison;

use super::compilers::{rules, samples};
use crate::support::{Dir, debug_sections, read};

/// Builds the files `5` and `6`.
fn build_both(dir: &Dir, command: &str) {
    for version in [5, 6] {
        dir.run(&format!("{command} -w -O2 -gdwarf-{version} -o {version}"))
            .ok();
    }
}

/// The file `6` must have the findings of `5`.
fn check_findings(dir: &Dir, command: &str) {
    let (mut five, mut six) = (rules(dir, "5"), rules(dir, "6"));
    five.push("version-is-draft".to_owned());
    five.sort();
    six.sort();
    assert_eq!(six, five, "{command}");
}

/// The dump of `6` must build a file with the same versions and chains. Its strings may move.
fn check_dump(dir: &Dir, command: &str) {
    let ran = dir.run("dwgen dump 6 -o m.yaml");
    assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{command}");
    dir.run("dwgen build m.yaml -o again").ok();
    let [before, after] = ["6", "again"].map(|file| {
        let sections = debug_sections(&dir.read(file));
        let tables = [
            "info",
            "line",
            "addr",
            "str_offsets",
            "rnglists",
            "loclists",
        ];
        // After 4 bytes comes the first header's version, or in the 64-bit format its length.
        let starts =
            tables.map(|name| Some(sections.get(&format!(".debug_{name}"))?[4..8].to_vec()));
        (starts, dir.run(&format!("inline-chain {file} --list")).ok())
    });
    assert_eq!(after, before, "{command}");
}

fn check_chains(dir: &Dir, command: &str) {
    let comparison = llvm_comparison::compare_builds(&dir.path("6"), &dir.path("5")).unwrap();
    assert!(
        comparison.differences.is_empty() && comparison.inlined > 0,
        "{command}: {comparison:#?}"
    );
}

#[test]
#[ignore = "needs clang-22, ld.lld-22 and llvm-symbolizer-22"]
fn every_address_has_the_chain_that_llvm_finds_in_dwarf_5() {
    let dir = samples();
    let object = "-ffreestanding -Dcold=used -c sample.c";
    for command in [
        "clang-22 -fdebug-macro -gpubnames -gdwarf-aranges sample.c",
        "clang-22 -gdwarf64 -flto -fuse-ld=lld sample.c",
        "clang-22 -gsplit-dwarf=single -Dcold=used -c sample.c",
        "clang-22 -gpubnames -ffunction-sections -fuse-ld=lld -Wl,--gc-sections,--debug-names sample.c",
        "clang++-22 -fdebug-types-section -gpubnames sample.cc",
        &format!("clang-22 --target=hexagon {object}"),
        &format!("clang-22 --target=powerpc64-linux -gpubnames -fdebug-macro {object}"),
    ] {
        build_both(&dir, command);
        check_chains(&dir, command);
        check_findings(&dir, command);
        check_dump(&dir, command);
    }
}

#[test]
#[ignore = "needs clang-22, llvm-dwp-22 and llvm-symbolizer-22"]
fn split_files_and_packages_give_the_same_chains_and_variables() {
    let dir = samples();
    dir.write(
        "other.cc",
        "struct Other { int x; }; int other(Other o) { return o.x; }",
    );
    let command = "clang++-22 -gsplit-dwarf -fdebug-types-section -gpubnames other.cc sample.cc";
    build_both(&dir, command);
    check_chains(&dir, command);
    for version in [5, 6] {
        let parts = ["other", "sample"].map(|name| format!("{version}-{name}.dwo"));
        dir.run(&format!("llvm-dwp-22 {} -o {version}.dwp", parts.join(" ")))
            .ok();
        for part in parts {
            std::fs::remove_file(dir.path(part)).unwrap();
        }
    }
    check_chains(&dir, "a package");
    check_findings(&dir, "a package");
    let queries: String = (0..200).map(|offset| format!("main+{offset}\n")).collect();
    let [five, six] = [5, 6].map(|file| {
        dir.feed(&format!("inline-chain {file} --vars"), &queries)
            .ok()
    });
    assert!(five.contains("argc"), "{five}");
    assert_eq!(six, five);
}

#[test]
#[ignore = "needs clang-22, ld.lld-22, llc-22 and llvm-objdump-22"]
fn the_wrapper_gives_each_operation_the_same_chain() {
    let dir = Dir::new();
    for name in ["scopes.c", "scopes.h"] {
        dir.write(name, read(&format!("tests/samples/hexagon/{name}")));
    }
    for options in [
        "-c",
        "-gpubnames -flto -nostdlib -static -fuse-ld=lld -Wl,--unresolved-symbols=ignore-all",
    ] {
        let command =
            format!("dwgen cc clang-22 --target=hexagon -ffreestanding {options} scopes.c");
        build_both(&dir, &command);
        check_findings(&dir, &command);
        check_dump(&dir, &command);
        assert!(
            dir.run("dwgen dump 6").ok().contains("VLIW_op_masks"),
            "{command}"
        );
        let [five, six] = [5, 6].map(|file| dir.run(&format!("inline-chain {file} --list")).ok());
        assert_eq!(six, five, "{command}");
    }
}

#[test]
#[ignore = "needs clang-22, llc-22 and llvm-objdump-22"]
fn an_import_keeps_the_language_name_and_version() {
    let dir = Dir::new();
    dir.write("a.cc", "int twice(int x) { return 2 * x; }");
    let clang = "clang-22 --target=hexagon -O2 -std=c++20 -gdwarf-6 a.cc";
    dir.run(&format!("{clang} -c")).ok();
    dir.run(&format!("{clang} -S -emit-llvm")).ok();
    let model = dir.run("dwgen import a.ll --object a.o").ok();
    let language = "language: DW_LANG_C_plus_plus_14, language_name: DW_LNAME_C_plus_plus, language_version: 202002";
    assert!(model.contains(language), "{model}");
}
