//! Exit code 0 means that all that was asked for was checked.
#![cfg(unix)]

use std::os::unix::fs::symlink;

use crate::configuration::program;
use crate::inputs::{archive, with_section};
use crate::support::{Dir, read, try_build};

const INCOMPLETE: &str = "--allow-incomplete accepts that";

fn put(dir: &Dir, name: &str, contents: impl AsRef<[u8]>) {
    std::fs::create_dir_all(dir.path(name).parent().unwrap()).unwrap();
    dir.write(name, contents);
}

fn link(dir: &Dir, name: &str, target: impl AsRef<std::path::Path>) {
    std::fs::create_dir_all(dir.path(name).parent().unwrap()).unwrap();
    symlink(target, dir.path(name)).unwrap();
}

fn sound() -> Vec<u8> {
    program("a.c", &["f"], 0)
}

fn fixture(name: &str) -> Vec<u8> {
    try_build(read(&format!("tests/rules/{name}.yaml"))).unwrap()
}

/// Each job that can serve as a gate fails on the tree, and passes with the flag.
#[track_caller]
fn assert_incomplete(dir: &Dir, cause: &str) {
    for job in [
        "tree",
        "tree --allow all",
        "tree --function f",
        "tree --format json",
        "tree --format sarif",
        "tree --write-baseline b.json",
        "tree --stats",
        "--compare tree tree",
    ] {
        dir.run(&format!("dwlint {job}")).fails(2, cause);
        assert!(!dir.path("b.json").exists());
        dir.run(&format!("dwlint {job} --allow-incomplete"))
            .fails(0, cause);
        _ = std::fs::remove_file(dir.path("b.json"));
    }
}

#[test]
fn a_missing_or_stale_debug_file_is_no_pass() {
    let dir = Dir::new();
    put(&dir, "tree/a.so", sound());
    let stripped = with_section("{name: .gnu_debuglink, data: [string (b.debug), u32 7]}");
    put(&dir, "tree/b.so", stripped);
    assert_incomplete(&dir, "its debug link names `b.debug`, but there is no");
    put(&dir, "tree/b.debug", program("b.c", &["g"], 0));
    assert_incomplete(&dir, "b.debug has CRC");
}

#[test]
fn a_missing_split_or_supplementary_file_is_no_pass() {
    for (name, cause) in [
        ("unread-companion.ok", "`a.dwo` is not read"),
        ("supplementary-file-mismatch.ok", "`common` is not read"),
    ] {
        let dir = Dir::new();
        put(&dir, "tree/a.so", sound());
        put(&dir, "tree/b.so", fixture(&format!("companions/{name}")));
        assert_incomplete(&dir, cause);
    }
}

#[test]
fn hiding_a_finding_does_not_hide_what_it_kept_from_being_checked() {
    let dir = Dir::new();
    dir.write("a.out", fixture("units/unreadable-dwarf.bad"));
    assert_eq!(dir.run("dwlint a.out").code, 1);
    dir.run("dwlint a.out --write-baseline b.json --allow-incomplete")
        .ok();
    dir.write("quiet.toml", "[[suppress]]\nrule = 'units'");
    for flags in ["--allow units", "--baseline b.json", "--config quiet.toml"] {
        let line = format!("dwlint a.out {flags}");
        dir.run(&line).fails(2, INCOMPLETE);
        dir.run(&format!("{line} --allow-incomplete")).ok();
    }
}

#[test]
fn each_path_must_hold_something_to_check() {
    let dir = Dir::new();
    dir.write("a.out", sound());
    let bare = with_section("{name: .text, address: 0x1000, size: 1}");
    put(&dir, "text/notes", "");
    put(&dir, "bare/x.o", &bare);
    dir.write("bare.a", archive(&[("x.o", &bare)]));
    for path in ["text", "bare", "bare.a", "bare/x.o"] {
        dir.run(&format!("dwlint a.out {path}")).fails(2, path);
        dir.run(&format!("dwlint a.out {path} --allow-incomplete"))
            .ok();
    }
    dir.run("dwlint bare --allow-incomplete")
        .fails(2, "no file could be checked");
    dir.run("dwlint a.out missing --allow-incomplete")
        .fails(2, "missing");
}

#[test]
fn a_name_that_no_function_has_is_no_pass() {
    let dir = Dir::with_bundle();
    dir.write("split", try_build(read("examples/split.yaml")).unwrap());
    for arguments in [
        "a.out --function main",
        "a.out --function bar_inl",
        "a.out split --function f",
    ] {
        dir.run(&format!("dwlint {arguments}")).ok();
    }
    for flags in ["", "--format json", "--format sarif", "--allow-incomplete"] {
        dir.run(&format!("dwlint a.out split --function mian {flags}"))
            .fails(2, "no function is named `mian`");
    }
    dir.run("dwlint --compare a.out split --function main")
        .fails(2, "no function named `main` has code in both builds");
}

#[test]
fn a_link_is_not_followed_out_of_a_tree() {
    let broken = fixture("units/unreadable-dwarf.bad");
    for (name, target, cause) in [
        ("tree/lib/b.so", "../../host/b.so", "is not followed"),
        ("tree/more", "../host", "is not followed"),
        ("tree/b.so.1.2", "b.so.1.3", "which is missing"),
    ] {
        let dir = Dir::new();
        put(&dir, "tree/a.so", sound());
        put(&dir, "host/b.so", &broken);
        link(&dir, name, target);
        assert_incomplete(&dir, cause);
    }
}

#[test]
fn links_that_hide_nothing_are_no_fault() {
    let dir = Dir::new();
    put(&dir, "tree/kernel/a.so", sound());
    put(&dir, "host/b.so", program("b.c", &["g"], 0));
    put(&dir, "host/notes", "text");
    link(&dir, "tree/as-in-a-sysroot.so", "/kernel/a.so");
    link(&dir, "tree/build", dir.path("host"));
    link(&dir, "tree/source", "/nowhere");
    link(&dir, "tree/notes", "../host/notes");
    link(&dir, "alias", "tree");
    for path in ["tree", "alias", "alias/"] {
        let findings = dir.run(&format!("dwlint {path} --format json"));
        assert_eq!(
            (findings.code, findings.json().len()),
            (0, 1),
            "{findings:?}"
        );
    }
    link(&dir, "tree/b.so", "../host/b.so");
    dir.run("dwlint tree host").ok();
    dir.run("dwlint tree/b.so").ok();
}

#[test]
fn a_closed_pipe_is_no_pass() {
    let dir = Dir::new();
    put(&dir, "tree/a", sound());
    put(&dir, "tree/z", fixture("units/unreadable-dwarf.bad"));
    for job in [
        "tree --format json",
        "tree --format sarif",
        "tree --limit 0",
        "tree --stats --format json",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir
            .command(&format!("dwlint {job}"))
            .stdout(writer)
            .output();
        assert_eq!(output.unwrap().status.code(), Some(2), "{job}");
    }
}

#[test]
fn a_baseline_survives_the_names_of_a_distributions_debug_files() {
    let id = |digit: &str| format!(".build-id/{}/{}.debug", digit.repeat(2), digit.repeat(38));
    for [old, new] in [
        [id("1"), id("a")],
        [
            ".build-id/ab/cd.debug".into(),
            ".build-id/ef/01.debug".into(),
        ],
        [
            "libx.so.1.2-1.2-3.fc40.x86_64.debug".into(),
            "libx.so.1.3-1.3-1.fc41.x86_64.debug".into(),
        ],
    ] {
        let dir = Dir::new();
        put(&dir, &format!("old/{old}"), program("x.c", &["f"], 0));
        put(&dir, &format!("same/{new}"), program("x.c", &["f"], 3));
        put(
            &dir,
            &format!("grown/{new}"),
            program("x.c", &["f", "g"], 0),
        );
        put(&dir, &format!("other/{new}"), program("y.c", &["f"], 0));
        dir.run("dwlint old --write-baseline b.json").ok();
        let codes = ["same", "grown", "other"].map(|tree| {
            let line = format!("dwlint {tree} --deny warnings --baseline b.json");
            dir.run(&line).code
        });
        assert_eq!(codes, [0, 1, 1], "{old}");

        // As the first release wrote it, with the whole name.
        let name = old.rsplit('/').next().unwrap();
        let entry = format!(
            r#"{{"file":"{name}","rule":"inlined-into-itself","unit":"x.c","source":"x.c","function":"f","count":1}}"#
        );
        dir.write("b.json", format!(r#"{{"version":1,"findings":[{entry}]}}"#));
        dir.run("dwlint old --deny warnings --baseline b.json").ok();
    }
}

#[test]
fn files_are_compared_by_their_contents_where_their_names_change() {
    let dir = Dir::new();
    let put_by_id = |tree: &str, digit: &str, unit: &str, functions: &[&str]| {
        let name = format!(
            "{tree}/.build-id/{}/{}.debug",
            digit.repeat(2),
            digit.repeat(38)
        );
        put(&dir, &name, program(unit, functions, 0));
    };
    for (tree, [x, y]) in [("old", ["1", "2"]), ("rebuilt", ["4", "3"])] {
        put_by_id(tree, x, "x.c", &["f", "g"]);
        put_by_id(tree, y, "y.c", &["h", "i"]);
    }
    put_by_id("worse", "5", "x.c", &["f", "g", "more"]);
    put_by_id("worse", "2", "y.c", &["h", "i"]);
    put_by_id("lacking", "2", "y.c", &["h", "i"]);
    let ran = dir.run("dwlint --compare old rebuilt").ok();
    assert!(ran.contains("4 functions matched in 2 files"), "{ran}");
    assert_eq!(dir.run("dwlint --compare old worse").code, 1);
    dir.run("dwlint --compare old lacking").fails(
        2,
        "no file of the new build has its build id or its contents",
    );

    put(&dir, "before/libx.so", program("x.c", &["f", "g"], 0));
    put(
        &dir,
        "after/librenamed.so",
        program("x.c", &["f", "g", "more"], 0),
    );
    assert_eq!(dir.run("dwlint --compare before after").code, 1);
}

#[test]
fn a_comparison_that_pairs_little_is_no_pass() {
    let dir = Dir::new();
    for name in ["a", "b", "c"] {
        put(
            &dir,
            &format!("all/{name}.ko"),
            program(&format!("{name}.c"), &[name], 0),
        );
    }
    put(&dir, "one/a.ko", dir.read("all/a.ko"));
    dir.write("three", program("a.c", &["a", "b", "c"], 0));
    for (paths, cause) in [
        ("all one", "all: the other build has only 1 of its 3 files"),
        ("one all", "all: the other build has only 1 of its 3 files"),
        ("three one/a.ko", "has only 1 of its 3 functions"),
        (
            "all/a.ko all/b.ko --allow all",
            "has only 0 of its 1 function",
        ),
    ] {
        let ran = dir.run(&format!("dwlint --compare {paths} --format json"));
        ran.fails(2, cause);
        assert_eq!(ran.json().pop().unwrap()["passed"], false);
        let ran = dir.run(&format!(
            "dwlint --compare {paths} --format json --allow-incomplete"
        ));
        let summary = ran.json().pop().unwrap();
        let verdict = (
            ran.code,
            summary["passed"] == true,
            summary["complete"] == true,
        );
        assert_eq!(verdict, (0, true, false), "{paths}");
    }
    dir.run("dwlint --compare all/a.ko all").ok();
}

#[test]
fn lists_and_names_that_cannot_be_read_are_no_pass() {
    for (variable, cause) in [
        (
            "name: x, location: {sec_offset: 0x40}",
            "a location list cannot be read",
        ),
        ("name: {strp: {raw: 0}}", ".debug_str, which is missing"),
    ] {
        let model = format!(
            "version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, size: 4}}]
units:
  - dies:
      - tag: compile_unit
        name: {{string: a.c}}
        children:
          - tag: subprogram
            name: {{string: f}}
            low_pc: 0x1000
            high_pc: 4
            children: [{{tag: variable, {variable}}}]"
        );
        let dir = Dir::new();
        dir.write("a.out", try_build(model).unwrap());
        for job in ["a.out --allow all", "a.out --stats"] {
            dir.run(&format!("dwlint {job}")).fails(2, cause);
            dir.run(&format!("dwlint {job} --allow-incomplete")).ok();
        }
    }
}

#[test]
fn a_file_that_became_empty_is_not_taken_for_one_that_was_removed() {
    let dir = Dir::new();
    put(&dir, "old/a", sound());
    put(&dir, "old/b", program("b.c", &["g"], 0));
    put(&dir, "new/a", sound());
    dir.run("dwlint --compare old new").ok();
    put(&dir, "new/b", "");
    dir.run("dwlint --compare old new")
        .fails(2, "new/b: it is not an ELF file, but old/b is");
}

#[test]
fn a_file_under_several_paths_counts_once() {
    let dir = Dir::new();
    put(&dir, "tree/lib/a.so", program("a.c", &["f"], 1));
    dir.run("dwlint tree --all --write-baseline once.json").ok();
    assert!(String::from_utf8_lossy(&dir.read("once.json")).contains("count"));
    for paths in ["tree ./tree/lib", "tree tree/lib/a.so"] {
        dir.run(&format!("dwlint {paths} --all --write-baseline b.json"))
            .ok();
        assert!(dir.read("b.json") == dir.read("once.json"), "{paths}");
    }
}

#[test]
fn a_trees_empty_files_and_inner_archives_are_no_pass() {
    let inner = archive(&[("x.o", &sound())]);
    for (name, contents, cause) in [
        ("tree/b.debug", Vec::new(), "the file is empty"),
        (
            "tree/b.a",
            archive(&[("in.a", &inner)]),
            "inside an archive",
        ),
        (
            "tree/b.debug.gz",
            vec![0x1f, 0x8b, 8],
            "damaged or cut short",
        ),
    ] {
        let dir = Dir::new();
        put(&dir, "tree/a.so", sound());
        put(&dir, name, contents);
        dir.run("dwlint tree").fails(2, cause);
    }
}

#[test]
fn a_debug_trees_link_to_its_program_hides_nothing() {
    let dir = Dir::new();
    put(
        &dir,
        "bin/a",
        with_section("{name: .text, address: 0x1000, size: 1}"),
    );
    put(&dir, "debug/.build-id/ab/cdef.debug", sound());
    link(&dir, "debug/.build-id/ab/cdef", "../../../bin/a");
    dir.run("dwlint debug").ok();
}
