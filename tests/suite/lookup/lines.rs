//! `inline-chain --line`, and `--list` of a whole file.

use std::collections::BTreeMap;

use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::{DebugFile, SourceLine, Symbolizer};

use crate::support::model::{Model, places};
use crate::support::{Dir, build, read};

/// In the compact encoding, the row at 0x108 stands for three operations in two bundles.
const MODEL: &str = "version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: src/a.c
    comp_dir: /build/top
    functions:
      - {name: half, decl: '../inc/h.h:1'}
      - name: late
        address: 0x200
        bundles: [{ops: [{at: 'src/a.c:20', text: ret}]}]
      - name: main
        address: 0x100
        inlines:
          - {id: one, function: half, call: 'src/a.c:6'}
          - {id: two, function: half, call: 'src/a.c:6'}
        bundles:
          - size: 8
            ops:
              - {at: 'src/a.c:5:2', text: a}
              - {at: '../inc/h.h:2:9', in: one, text: b}
          - size: 8
            ops:
              - {at: '../inc/h.h:2:4', in: two, text: c, is_stmt: false}
              - {at: '../inc/h.h:2:4', in: two, text: d, is_stmt: false}
          - ops: [{at: '../inc/h.h:2:4', in: two, text: e, is_stmt: false}]
          - ops: [{at: 'src/a.c:9', text: f}]
";

const HALF: &str = "\
0x100  op 1  copy 1  stmt  b  half[../inc/h.h:2] @ main[src/a.c:6]
0x108  op 0  copy 2        c  half[../inc/h.h:2] @ main[src/a.c:6]
0x108  op 1  copy 2        d  half[../inc/h.h:2] @ main[src/a.c:6]
0x110  op 0  copy 2        e  half[../inc/h.h:2] @ main[src/a.c:6]
";

fn built(format: Format, encoding: Encoding) -> Dir {
    let dir = Dir::new();
    dir.write("a.out", build(MODEL, format, encoding));
    dir
}

/// An archive of these members, without an index.
fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, bytes) in members {
        let (name, size) = (format!("{name}/"), bytes.len());
        archive.extend(format!("{name:16}{0:<12}{0:<6}{0:<6}{1:<8}{size:<10}`\n", 0, 644).bytes());
        archive.extend(*bytes);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    archive
}

#[test]
fn a_line_has_the_same_operations_in_both_encodings() {
    for encoding in [Encoding::Portable, Encoding::Compact] {
        let dir = built(Format::Exec, encoding);
        assert_eq!(dir.run("inline-chain --line h.h:2").ok(), HALF);
        let json = dir.run("inline-chain --line h.h:2:9 --format json").json();
        let fields = ["pc", "op_index", "size", "is_stmt", "copy", "text"];
        let values = fields.map(|field| json[0][field].to_string()).join(" ");
        assert_eq!((json.len(), &*values), (1, r#""0x100" 1 8 true 1 "b""#));
    }
}

#[test]
fn a_file_matches_by_whole_components() {
    let dir = built(Format::Exec, Encoding::Portable);
    let run = |file: &str| dir.run(&format!("inline-chain --line {file}:2"));
    for file in [
        "inc/h.h",
        "./h.h",
        "../inc/h.h",
        "build/inc/h.h",
        "/build/top/../inc/h.h",
    ] {
        assert_eq!(run(file).ok(), HALF, "{file}");
    }
    for file in [".h", "nc/h.h", "/inc/h.h", "top/inc/h.h", "inc"] {
        run(file).fails(1, &format!("no line table has a file `{file}`"));
    }
}

#[test]
fn a_line_without_code_names_the_nearest_that_have_some() {
    let dir = built(Format::Exec, Encoding::Compact);
    for (line, code, message) in [
        (
            "a.c:7",
            1,
            "a.c:7 has no code; the nearest lines with code are 5 and 9",
        ),
        ("a.c:99", 1, "the nearest line with code is 20"),
        ("h.h:2:5", 1, "columns with code are: 4, 9"),
        ("a.c:0", 2, "lines count from 1"),
        ("a.c", 2, "is not FILE:LINE"),
        (":3", 2, "is not FILE:LINE"),
    ] {
        dir.run(&format!("inline-chain --line {line}"))
            .fails(code, message);
    }
}

#[test]
fn each_view_of_a_line_is_a_place() {
    let dir = Dir::new();
    let model = read("examples/view-masks.yaml");
    dir.write("a.out", build(&model, Format::Exec, Encoding::Portable));
    let json = dir
        .run("inline-chain --line main.c:13 --format json")
        .json();
    let place = json.iter().find(|place| place["pc"] == "0x1030").unwrap();
    assert_eq!((&place["view"], &place["size"]), (&0.into(), &0.into()));
    assert_eq!(place["frames"][0]["function"], "f");
}

#[test]
fn every_line_of_real_code_leads_back_to_the_models_chains() {
    let (model, text) = Model::load("tests/models/xxhash.yaml");
    let mut by_line = BTreeMap::<_, Vec<_>>::new();
    for bundle in model.expected() {
        for (slot, chain) in bundle.chains.into_iter().enumerate() {
            let line = (chain[0].1.clone(), chain[0].2);
            by_line
                .entry(line)
                .or_default()
                .push((bundle.address, slot, chain));
        }
    }
    by_line.retain(|&(_, line), _| line > 0);
    assert!(by_line.len() > 100);
    // Texts make dwgen record the bounds of bundles.
    let text = text.replace("{at:", "{text: op, at:");
    for encoding in [Encoding::Portable, Encoding::Compact] {
        let file = DebugFile::from_bytes(build(&text, Format::Exec, encoding)).unwrap();
        let symbolizer = Symbolizer::new(&file);
        for ((file, line), expected) in &by_line {
            let code = symbolizer.find_line(&SourceLine::new(file, *line, None));
            let found = Vec::from_iter(code.unwrap().places.iter().map(|place| {
                let chain = &place.chain;
                (
                    chain.address().value(),
                    usize::from(chain.op_index()),
                    places(chain.frames()),
                )
            }));
            assert_eq!(&found, expected, "{file}:{line}");
        }
    }
}

#[test]
fn a_whole_file_is_listed_in_the_order_of_its_addresses() {
    let dir = built(Format::Exec, Encoding::Compact);
    let [main, late] =
        ["main", "late"].map(|name| dir.run(&format!("inline-chain --list {name}")).ok());
    let whole = format!("main:\n{main}\nlate:\n{late}");
    assert_eq!(dir.run("inline-chain --list").ok(), whole);
    dir.write("other", dir.read("a.out"));
    for arguments in [
        "--list other",
        "other --list",
        "--list -e other",
        "--list a.out",
    ] {
        assert_eq!(dir.run(&format!("inline-chain {arguments}")).ok(), whole);
    }
    // A function of a.out is meant before a file of the same name.
    dir.write("late", dir.read("a.out"));
    assert_eq!(dir.run("inline-chain --list late").ok(), late);
    assert_eq!(dir.run("inline-chain --list late other").ok(), late);
    std::fs::remove_file(dir.path("a.out")).unwrap();
    assert_eq!(dir.run("inline-chain --list late").ok(), whole);
    dir.run("inline-chain --list absent.o").fails(2, "absent.o");
}

#[test]
fn each_member_of_an_archive_is_listed_and_searched() {
    let dir = Dir::new();
    let object = |model: &str| build(model, Format::Rel, Encoding::Portable);
    let (first, second) = (
        object(MODEL),
        object(&MODEL.replace("late", "last").replace(":20", ":30")),
    );
    let members = [
        ("a.o", &first[..]),
        ("notes", b"text"),
        ("b.o", &second[..]),
    ];
    dir.write("lib.a", archive(&members));
    let listed = dir.run("inline-chain --list lib.a").ok();
    assert_eq!(
        listed
            .lines()
            .filter(|line| line.starts_with("lib.a("))
            .count(),
        4
    );
    assert_eq!(
        dir.run("inline-chain lib.a --list last").ok(),
        "lib.a(b.o):\n.text.last+0x0  ret  last[src/a.c:30]\n"
    );
    dir.run("inline-chain lib.a --list absent")
        .fails(2, "absent");
    let json = dir
        .run("inline-chain lib.a --line a.c:9 --format json")
        .json();
    let fields = |place: &serde_json::Value| format!("{} {}", place["member"], place["section"]);
    assert_eq!(
        Vec::from_iter(json.iter().map(fields)),
        [
            r#""lib.a(a.o)" ".text.main""#,
            r#""lib.a(b.o)" ".text.main""#
        ]
    );
    dir.run("inline-chain lib.a --line a.c:25")
        .fails(1, "are 20 and 30");
}

#[test]
fn a_row_has_a_place_in_each_copy_that_it_covers_but_none_in_the_next_function() {
    let model = "version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: t.c
    functions:
      - {name: g, decl: t.c:1}
      - name: f
        address: 0x1000
        die: {high_pc: 12}
        inlines: [{id: g, function: g, call: t.c:5, die: {high_pc: 4}}]
        bundles: [{size: 16, ops: [{at: t.c:2, in: g}]}]
";
    let dir = Dir::new();
    dir.write("a.out", build(model, Format::Exec, Encoding::Portable));
    let json = dir.run("inline-chain --line t.c:2 --format json").json();
    let fields = |place: &serde_json::Value| {
        ["pc", "size", "is_stmt"]
            .map(|field| place[field].to_string())
            .join(" ")
    };
    assert_eq!(
        Vec::from_iter(json.iter().map(fields)),
        [r#""0x1000" 4 true"#, r#""0x1004" 8 false"#]
    );
}
