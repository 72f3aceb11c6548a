//! Operations' text, `inline-chain --list`, and the mistakes of an import that need no LLVM.

use opdwarf_producer::{Encoding, Format};

use crate::support::{Dir, assert_one_mistake_each, build, lint};

const MODEL: &str = r#"version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: a.c
    functions:
      - {name: half, decl: "a.c:1"}
      - name: main
        address: 0x100
        inlines: [{id: h, function: half, call: "a.c:6:3"}]
        bundles:
          - bytes: 01 02 03 04 05 06 07 08
            ops:
              - {at: "a.c:2:9", in: h, text: "r0 = asr(r0,#1)"}
              - {at: "a.c:5", text: "r1 = \e[2J"}
          - ops: [{at: "a.c:0"}]
"#;

const LISTING: &str = "\
0x100  0  r0 = asr(r0,#1)  half[a.c:2] @ main[a.c:6]
       1  r1 = \\u{1b}[2J   main[a.c:5]
0x108  0                   main[a.c:0]
";

#[test]
fn a_listing_has_each_operations_text_and_chain() {
    let dir = Dir::new();
    for encoding in [Encoding::Portable, Encoding::Compact] {
        dir.write("a.out", build(MODEL, Format::Exec, encoding));
        assert_eq!(lint(&dir.open("a.out")).len(), 0);
        for function in ["main", "0x108", "main+4"] {
            assert_eq!(
                dir.run(&format!("inline-chain --list {function}")).ok(),
                LISTING
            );
        }
    }
    let json = dir.run("inline-chain --list main --format json").json();
    let texts: Vec<_> = json.iter().map(|op| op["text"].as_str()).collect();
    assert_eq!(
        texts,
        [Some("r0 = asr(r0,#1)"), Some("r1 = \u{1b}[2J"), None]
    );
    assert_eq!(
        (&json[1]["pc"], &json[1]["size"], &json[1]["op_index"]),
        (&"0x100".into(), &8.into(), &1.into())
    );
    dir.run("inline-chain --list absent").fails(2, "absent");
}

#[test]
fn text_survives_an_object_and_a_dump() {
    let dir = Dir::new();
    dir.write("a.o", build(MODEL, Format::Rel, Encoding::Portable));
    let listed = dir.run("inline-chain a.o --list main").ok();
    assert!(
        listed.starts_with(".text.main+0x0  0  r0 = asr(r0,#1)  half[a.c:2]"),
        "{listed}"
    );

    dir.write("first", build(MODEL, Format::Exec, Encoding::Portable));
    dir.run("dwgen dump first -o again.yaml").ok();
    dir.run("dwgen build again.yaml").ok();
    assert_eq!(dir.run("inline-chain --list main").ok(), LISTING);
}

#[test]
fn a_file_without_text_is_listed_by_its_rows() {
    let listed = Dir::with_bundle()
        .run("inline-chain --list main --no-inlines")
        .ok();
    assert!(
        listed.starts_with("0x1000  0  foo.h:2\n        1  bar.h:10\n"),
        "{listed}"
    );
}

#[test]
fn bytes_stand_on_a_bundle_or_on_its_operations() {
    assert_one_mistake_each([
        (
            MODEL.replace("in: h,", "in: h, bytes: 01,"),
            "whose bundle has `bytes`",
        ),
        (
            MODEL.replace("- bytes:", "- size: 4\n            bytes:"),
            "has 8 bytes, but its size is 4",
        ),
    ]);
}

#[test]
fn an_import_names_what_is_wrong_with_its_files_and_tools() {
    let dir = Dir::new();
    dir.write("a.o", build(MODEL, Format::Rel, Encoding::Portable));
    dir.write(
        "x86.o",
        build(
            &MODEL.replace("hexagon", "x86-64"),
            Format::Rel,
            Encoding::Portable,
        ),
    );
    dir.write("a.ll", "");
    for (arguments, message) in [
        ("a.ll --object absent.o", "absent.o"),
        ("absent.ll --object a.o", "absent.ll"),
        ("a.o --object a.ll", "a.ll"),
        (
            "a.ll --object x86.o",
            "only code for hexagon can be imported",
        ),
        ("a.ll --object a.o --llc ./absent", "apt install llvm-22"),
        ("a.ll --object a.o -o a.o", "object"),
    ] {
        dir.run(&format!("dwgen import {arguments}"))
            .fails(2, message);
    }
    let mut without_llvm = dir.command("dwgen import a.ll --object a.o");
    let said = without_llvm
        .env("PATH", dir.path(""))
        .output()
        .unwrap()
        .stderr;
    assert!(String::from_utf8_lossy(&said).contains("llc is not on PATH; install LLVM"));
}
