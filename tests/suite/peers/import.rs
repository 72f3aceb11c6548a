//! Imports what clang compiles for Hexagon, and checks each chain against LLVM's machine code.

#[path = "../../../examples/check-import/check.rs"]
mod check;
#[path = "../../../examples/check-import/listings.rs"]
mod listings;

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
fn check(dir: &Dir, object: &str, ir: &str) -> check::Tally {
    let model = String::from_utf8(dir.read("model.yaml")).unwrap();
    let flags = model
        .lines()
        .find_map(|line| line.strip_prefix("  # llc ")?.strip_suffix(ir));
    let flags: Vec<String> = flags.unwrap().split_whitespace().map(Into::into).collect();
    let tally = check::check(&dir.path("a.out"), &dir.path(object), &dir.path(ir), &flags).unwrap();
    assert_eq!(tally.wrong, [""; 0]);
    tally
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
        let tally = check(&dir, &format!("{name}.o"), &format!("{name}.ll"));
        let all = tally.confirmed + tally.undecided;
        assert!(
            said.contains(&format!("mapped {all} of {all} operations")),
            "{source} {options}: {said} {tally:?}"
        );
        assert!(
            tally.confirmed > 4 * tally.undecided,
            "{source} {options}: {tally:?}"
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
    let tally = check(&dir, "vector.o", "vector.bc");
    assert!(tally.unchecked == 0 && tally.llvm_differs > 0, "{tally:?}");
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
            let tally = check(&dir, "image", ir);
            assert!(tally.confirmed > 10, "{link} {ir}: {tally:?}");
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
fn a_packet_that_cannot_be_mapped_is_reported() {
    let dir = Dir::new();
    compile(&dir, "statements.c", "-O2");
    let said = import(&dir, "statements.ll --object statements.o");
    assert!(
        said.contains("has one location for all its operations") && said.contains("with_data+"),
        "{said}"
    );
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
    for page in ["docs/import.md", "README.md"] {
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
