//! Imports what clang compiles for Hexagon, and checks each chain against LLVM's machine code.

use std::collections::BTreeSet;

use opdwarf_tools::import_check;

use crate::support::{Dir, lint, project, read};

const CLANG: &str = "clang-22 --target=hexagon -ffreestanding -g";

/// Writes NAME.o, and NAME.ll as text.
fn compile(dir: &Dir, source: &str, options: &str) {
    let name = source.split('.').next().unwrap();
    dir.write(source, read(&format!("tests/samples/hexagon/{source}")));
    dir.run(&format!("{CLANG} {options} -c {source}")).ok();
    dir.run(&format!(
        "{CLANG} {options} -S -emit-llvm -Xclang -emit-llvm-uselists {source} -o {name}.ll"
    ))
    .ok();
}

/// Builds `a.out`, which both checkers must pass, and returns what the import said.
fn import(dir: &Dir, arguments: &str) -> String {
    let ran = dir.run(&format!("dwgen import -o model.yaml {arguments}"));
    assert_eq!(ran.code, 0, "{ran:?}");
    dir.run("dwgen build model.yaml").ok();
    assert_eq!(lint(&dir.open("a.out")).len(), 0);
    dir.run("llvm-dwarfdump-22 --verify a.out").ok();
    ran.err
}

/// With the flags that the model says gave the object's code.
fn check(dir: &Dir, object: &str, ir: &str) -> import_check::Comparison {
    let model = String::from_utf8(dir.read("model.yaml")).unwrap();
    let flags = model
        .lines()
        .find_map(|line| line.strip_prefix("  # llc ")?.strip_suffix(ir));
    let flags: Vec<String> = flags.unwrap().split_whitespace().map(Into::into).collect();
    let comparison =
        import_check::check(&dir.path("a.out"), &dir.path(object), &dir.path(ir), &flags).unwrap();
    assert_eq!(comparison.wrong, [""; 0]);
    comparison
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn every_operation_has_the_compilers_chain() {
    for (source, options) in [
        ("first.c", "-O0"),
        ("first.c", "-O1 -ffunction-sections"),
        ("first.c", "-Os -G0"),
        ("shapes.cc", "-O3"),
        ("vector.c", "-O2 -mhvx -mllvm -hexagon-autohvx"),
        ("vector.c", "-O2 -mv79 -mhvx"),
    ] {
        let (dir, name) = (Dir::new(), source.split('.').next().unwrap());
        compile(&dir, source, options);
        let said = import(&dir, &format!("{name}.ll --object {name}.o -- {options}"));
        let comparison = check(&dir, &format!("{name}.o"), &format!("{name}.ll"));
        let all = comparison.confirmed + comparison.undecided;
        assert!(
            said.contains(&format!("mapped {all} of {all} operations")),
            "{source} {options}: {said} {comparison:?}"
        );
        assert!(
            comparison.confirmed > 4 * comparison.undecided,
            "{source} {options}: {comparison:?}"
        );
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn llcs_own_object_is_imported_from_bitcode_with_no_options() {
    let dir = Dir::new();
    compile(&dir, "vector.c", "-O2 -mhvx");
    dir.run("llvm-as-22 vector.ll").ok();
    dir.run("llc-22 -O3 -filetype=obj vector.bc").ok();
    assert!(!import(&dir, "vector.bc --object vector.o").contains("warning"));
    let comparison = check(&dir, "vector.o", "vector.bc");
    assert!(
        comparison.unchecked == 0 && comparison.llvm_differs > 0,
        "{comparison:?}"
    );
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_linked_image_takes_several_files() {
    for (options, link) in [
        ("-O2 -G0 -fno-pic", ""),
        ("-O2 -ffunction-sections", "--gc-sections"),
        ("-O2 -G0 -fno-pic", "-r"),
    ] {
        let dir = Dir::new();
        compile(&dir, "first.c", options);
        compile(&dir, "second.c", options);
        dir.run(&format!("ld.lld-22 {link} first.o second.o -o image"))
            .ok();
        let said = import(
            &dir,
            &format!("first.ll second.ll --object image -- {options}"),
        );
        assert_eq!(
            said.contains("that image lacks: set_both, unused"),
            link == "--gc-sections",
            "{said}"
        );
        for ir in ["first.ll", "second.ll"] {
            let comparison = check(&dir, "image", ir);
            assert!(comparison.confirmed > 10, "{link} {ir}: {comparison:?}");
        }
        // The linker took the first of the two weak definitions.
        assert!(
            dir.run("inline-chain --list hook")
                .ok()
                .contains("hook[first.c:")
        );
        let said = import(&dir, &format!("second.ll --object image -- {options}"));
        assert!(said.contains("that no IR file gives"), "{said}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn data_among_the_packets_costs_no_operation_its_location() {
    let dir = Dir::new();
    compile(&dir, "statements.c", "-O2");
    let said = import(&dir, "statements.ll --object statements.o");
    assert!(!said.contains("warning"), "{said}");
    let words = |function: &str| {
        let listed = dir.run(&format!("inline-chain --list {function}")).ok();
        listed.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    for (function, expected) in [
        ("with_data", ".word 2013315104 with_data[statements.c:13]"),
        ("with_data", ",#0x3) with_data[statements.c:14]"),
        (
            "with_table",
            ".word 305419896; .byte 1; .ascii \"a{\"; .p2align 2 with_table[statements.c:19]",
        ),
        (
            "with_table",
            "0 r0 = +mpyi(r0,#0x5) with_table[statements.c:21] 1 jumpr r31 with_table[statements.c:21]",
        ),
        ("with_nop", "nop with_nop[statements.c:25]"),
    ] {
        assert!(words(function).contains(expected), "{}", words(function));
    }
    let listed = dir.run("inline-chain --list several").ok();
    assert_eq!(
        listed.matches("swap[statements.c:3] @ several").count(),
        2,
        "{listed}"
    );
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn ir_that_is_not_the_objects_is_refused() {
    let dir = Dir::new();
    compile(&dir, "second.c", "-O2");
    let ir = String::from_utf8(dir.read("second.ll")).unwrap();
    dir.write("edited.ll", ir.replace("-9", "-8"));
    dir.write("changed.ll", ir.replace("sdiv i32 %0, 2", "sdiv i32 %0, 8"));
    dir.write(
        "windows.ll",
        format!("\u{feff}{}", ir.replace('\n', "\r\n")),
    );
    dir.run("clang-22 --target=hexagon -O2 -S -emit-llvm second.c -o bare.ll")
        .ok();
    dir.run("clang-22 --target=x86_64-linux -g -O2 -S -emit-llvm second.c -o host.ll")
        .ok();
    for (ir, message) in [
        ("changed.ll", "does not compile to the code in second.o"),
        ("edited.ll", "(hook+"),
        ("bare.ll", "compile with -g"),
        ("host.ll", "compile it with --target=hexagon"),
        ("second.c", "second.c:2:1"),
    ] {
        dir.run(&format!("dwgen import {ir} --object second.o"))
            .fails(2, message);
    }
    let model = |ir| {
        dir.run(&format!("dwgen import {ir} --object second.o"))
            .ok()
            .replace(ir, "")
    };
    assert_eq!(model("windows.ll"), model("second.ll"));
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn the_manuals_commands_print_what_it_shows() {
    let dir = Dir::new();
    std::os::unix::fs::symlink(project("examples"), dir.path("examples")).unwrap();
    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_dwgen"))
        .parent()
        .unwrap();
    let path = format!("{}:{}", ours.display(), std::env::var("PATH").unwrap());
    for page in ["docs/annotate.md", "docs/import.md", "README.md"] {
        let text = read(page);
        let block = text
            .split("```shell-session\n")
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap();
        for example in block.replace("\\\n", "").split("$ ").skip(1) {
            let (commands, expected) = example.split_once('\n').unwrap();
            let output = dir
                .command("sh -c")
                .arg(commands)
                .env("PATH", &path)
                .output()
                .unwrap();
            assert_eq!(
                String::from_utf8_lossy(&output.stdout).trim_end(),
                expected.trim_end(),
                "{output:?}"
            );
        }
    }
}

/// Compiles the object and the IR from one source, each with options of its own.
fn compile_text(dir: &Dir, source: &str, for_object: &str, for_ir: &str) {
    dir.write("f.c", source);
    dir.run(&format!("{CLANG} {for_object} -c f.c")).ok();
    dir.run(&format!(
        "{CLANG} {for_ir} -S -emit-llvm -Xclang -emit-llvm-uselists f.c"
    ))
    .ok();
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_compilers_row_flags_are_in_the_same_packets() {
    for options in ["-O0", "-O2", "-O2 -fdebug-info-for-profiling"] {
        let dir = Dir::new();
        compile(&dir, "first.c", options);
        import(&dir, "first.ll --object first.o");
        dir.run("dwgen build model.yaml --encoding compact -o compact")
            .ok();
        dir.run("dwgen build model.yaml --encoding legacy -o legacy")
            .ok();
        let flagged = |file: &str, flag: &str| -> BTreeSet<String> {
            let table = dir
                .run(&format!("llvm-dwarfdump-22 --debug-line {file}"))
                .out;
            let rows = table
                .lines()
                .filter(|row| row.starts_with("0x") && !row.contains("end_sequence"));
            rows.filter(|row| row.contains(flag))
                .map(|row| row[..18].to_owned())
                .collect()
        };
        assert!(!flagged("first.o", "prologue_end").is_empty());
        for flag in ["is_stmt", "prologue_end", "epilogue_begin"] {
            for file in ["a.out", "compact", "legacy"] {
                assert_eq!(
                    flagged(file, flag),
                    flagged("first.o", flag),
                    "{options}: {flag} in {file}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn a_function_that_differs_costs_no_other() {
    // The distance from `caller` to `callee` changes with the size of `changed`.
    let source = "static int callee(int);
        int caller(int a) { return callee(a) + 1; }
        int changed(volatile int *p) { BODY; return *p; }
        __attribute__((noinline)) static int callee(int a) { return a * a; }";
    let dir = Dir::new();
    compile_text(
        &dir,
        source,
        "-O2 -DBODY=",
        "-O2 -DBODY=*p=*p**p,*p=*p**p,*p=*p**p",
    );
    let ran = dir.run("dwgen import f.ll --object f.o -o f.yaml");
    ran.fails(
        2,
        "left out 1 function whose code is not what f.ll compiles to: changed",
    );
    dir.run("dwgen build f.yaml").ok();
    assert_eq!(
        dir.run("inline-chain --pc callee --op-index 0").ok(),
        "callee[f.c:4]\n"
    );
    assert!(
        dir.run("inline-chain --list caller")
            .ok()
            .contains("call callee")
    );
    dir.run("inline-chain --list changed").fails(2, "changed");
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn options_that_the_ir_lacks_are_found() {
    let source =
        "char c; short s; int i; long long l; struct { int a[5]; } t; extern __thread int local;
        int next(int a) { return c + s + i + l + t.a[1] + a; }
        int own(void) { return local; }";
    for options in [
        "-O2 -G0",
        "-O1 -G2",
        "-O3 -G64",
        "-O2 -mcpu=hexagonv60 -G0 -femulated-tls",
    ] {
        let (dir, options) = (Dir::new(), format!("{options} -fno-pic"));
        compile_text(&dir, source, &options, &options);
        assert!(
            !import(&dir, "f.ll --object f.o").contains("warning"),
            "{options}"
        );
        let flags =
            |file: &str| object::Object::flags(&object::File::parse(&*dir.read(file)).unwrap());
        assert_eq!(flags("a.out"), flags("f.o"));
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn only_code_that_reaches_nothing_else_becomes_an_object() {
    for (source, is_refused) in [
        (
            "int f(int a) { while (a > 9) a = a * a - 77; return a; }",
            false,
        ),
        ("int g(int); int f(int a) { return g(a) + 1; }", true),
        ("int total; int f(int a) { return total += a; }", true),
        // The assembler resolves this call, so it has no relocation.
        (
            "__attribute__((noinline)) static int g(int a) { return a * a; } int f(int a) { return g(a) + 1; }",
            true,
        ),
    ] {
        let dir = Dir::new();
        compile_text(&dir, source, "-O2", "-O2");
        import(&dir, "f.ll --object f.o");
        let ran = dir.run("dwgen build model.yaml --format rel");
        assert_eq!(
            ran.err.contains("has no relocations"),
            is_refused,
            "{source}"
        );
        assert_eq!(ran.code, if is_refused { 2 } else { 0 });
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn a_function_keeps_its_visibility_and_its_aliases() {
    let dir = Dir::new();
    dir.write(
        "s.c",
        r#"__attribute__((visibility("hidden"))) int inner(int a) { return a * 3; }
           int outer(int) __attribute__((weak, alias("inner")));"#,
    );
    dir.run(&format!("{CLANG} -O2 -c s.c")).ok();
    dir.run(&format!("{CLANG} -O2 -S -emit-llvm s.c")).ok();
    dir.run("dwgen import s.ll --object s.o -o m.yaml").ok();
    dir.run("dwgen build m.yaml --format rel -o again.o").ok();
    let symbols = dir.run("llvm-readelf-22 -s again.o").ok();
    for (name, linkage) in [(" inner", "GLOBAL HIDDEN"), (" outer", "WEAK   DEFAULT")] {
        let is_wanted = |line: &str| line.ends_with(name) && line.contains(linkage);
        assert!(symbols.lines().any(is_wanted), "{symbols}");
    }
}
