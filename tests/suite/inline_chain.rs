//! The `inline-chain` command.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::json;

use crate::support::fixture::*;
use crate::support::{BUNDLE, Dir};

const FOO: &str =
    "foo_inl_inner[foo.h:2]\ninlined @ foo_inl_outer[foo.h:6]\ninlined @ main[main.c:2]\n";
const BAR: &str = "bar_inl[bar.h:10]\ninlined @ main[main.c:3]\n";

/// Three more functions after the example's `main`: `add`, and `twin` in two units.
fn dir_with_symbols(format: &str) -> Dir {
    let dir = Dir::new();
    let more = "      - {name: add, address: 0x2000, bundles: [{size: 64, ops: [{at: main.c:7}]}]}
      - {name: twin, address: 0x2040, bundles: [{size: 8, ops: [{at: main.c:8}]}]}
  - name: other.c
    functions: [{name: twin, address: 0x2050, bundles: [{size: 12, ops: [{at: other.c:9}]}]}]";
    dir.feed(
        &format!("dwgen build - --format {format}"),
        format!("{BUNDLE}{more}"),
    )
    .ok();
    dir
}

#[test]
fn the_contracts_example() {
    let dir = Dir::with_bundle();
    assert_eq!(dir.run("inline-chain --pc 0x1000 --op-index 0").ok(), FOO);
    assert_eq!(dir.run("inline-chain --pc 0x1000 --op-index 1").ok(), BAR);
    assert_eq!(
        dir.run("inline-chain --pc 0x1000 --op-index 1 --no-inlines")
            .ok(),
        "bar.h:10\n"
    );
    assert_eq!(
        dir.run("inline-chain -e a.out --pc 0x1000 --op-index 1 --format json").ok(),
        r#"{"pc":"0x1000","op_index":1,"exact":true,"frames":[{"function":"bar_inl","file":"bar.h","line":10,"column":2},{"function":"main","file":"main.c","line":3,"column":3}]}"#.to_owned() + "\n"
    );
}

#[test]
fn with_no_op_index_every_slot_is_answered() {
    let dir = Dir::with_bundle();
    assert_eq!(
        dir.run("inline-chain --pc main --no-inlines").ok(),
        "op 0    foo.h:2\nop 1-3  bar.h:10\n"
    );
    let json = dir.run("inline-chain --pc main --format json").json();
    let slots: Vec<_> = json
        .iter()
        .map(|line| json!([line["op_index"], line["slots"], line["frames"][0]["line"]]))
        .collect();
    assert_eq!(
        json!(slots),
        json!([[0, 4, 2], [1, 4, 10], [2, 4, 10], [3, 4, 10]])
    );
}

#[test]
fn address_forms() {
    let dir = dir_with_symbols("exec");
    for (query, pc) in [
        ("1004", "0x1004"),
        ("0X1004", "0x1004"),
        (".text+0x4", "0x1004"),
        ("add", "0x2000"),
        ("0xadd", "0xadd"),
        ("add+45", "0x202d"),
        ("add + 45", "0x202d"),
        ("add+0x2d/0x40 [kernel.kallsyms]", "0x202d"),
        ("add+0x2d/0x40 [vmlinux 4f2a91]", "0x202d"),
        ("twin+4/0xc", "0x2054"),
        ("twin+4/8", "0x2044"),
        // A kernel prints the distance to the next symbol.
        ("twin+4/0x10", "0x2044"),
    ] {
        for op_index in ["", " 1", "\t0x1"] {
            let ran = dir.feed("inline-chain --format json", format!("{query}{op_index}"));
            let answer = &ran.json()[0];
            assert_eq!(
                (&answer["pc"], &answer["op_index"]),
                (&json!(pc), &json!(u8::from(!op_index.is_empty()))),
                "{query}: {ran:?}"
            );
        }
    }
    dir.run("inline-chain --pc twin")
        .fails(2, "0x2040 (size 0x8), 0x2050 (size 0xc)");
    dir.run("inline-chain --pc add+4/0x44")
        .fails(0, "is it another build?");
    // After a section's last symbol, a kernel counts to the end of the page.
    assert_eq!(dir.run("inline-chain --pc twin+4/0x1000").err, "");
    dir.run("inline-chain --pc add+2d")
        .fails(2, "`2d` in `add+2d` is not a decimal");
    dir.run("inline-chain --pc nothing")
        .fails(2, "`nothing` is not a hexadecimal address, nor a symbol");
    dir.run("inline-chain --pc 10000000000000000")
        .fails(2, "does not fit in 64 bits");
    dir.run("inline-chain --pc add+0xffffffffffffffff")
        .fails(2, "does not fit in 64 bits");
}

#[test]
fn an_objects_sections_do_not_collide() {
    let dir = dir_with_symbols("rel");
    for (query, section, function) in [
        ("main+8", ".text.main", "main"),
        (".text.add+8", ".text.add", "add"),
    ] {
        let json = &dir
            .run(&format!("inline-chain --pc {query} --format json"))
            .json()[0];
        assert_eq!(
            json!([json["pc"], json["section"], json["frames"][0]["function"]]),
            json!(["0x8", section, function])
        );
    }
    dir.run("inline-chain --pc 0")
        .fails(2, ".text.main+0x0, .text.add+0x0");
    assert_eq!(
        dir.run("inline-chain --pc 20 --op-index 0").ok(),
        "add[main.c:7]\n"
    );
    // Far enough to land in the next section's place.
    dir.run("inline-chain --pc main+0x200")
        .fails(1, ".text.main+0x200 is not covered");
}

#[test]
fn failures_name_their_cause() {
    let dir = Dir::with_bundle();
    dir.run("inline-chain --pc 0x1000 --op-index 4")
        .fails(2, "maximum_operations_per_instruction is 4");
    dir.run("inline-chain --pc 0x1000 --op-index 300")
        .fails(2, "at most 255 slots");
    let ran = dir.run("inline-chain --pc 0x100c --format json");
    ran.fails(1, "0x100c is not covered");
    assert_eq!(
        ran.json(),
        [json!({"pc": "0x100c", "op_index": 0, "exact": true, "frames": []})]
    );

    let mut bytes = dir.read("a.out");
    dir.write("short", &bytes[..200]);
    dir.run("inline-chain short --pc 0")
        .fails(2, "short: the ELF file is damaged or cut short");
    let name = bytes
        .windows(11)
        .position(|window| window == b".debug_info")
        .unwrap();
    bytes[name + 1] = b'x';
    dir.write("stripped", bytes);
    dir.run("inline-chain stripped --pc 0")
        .fails(2, "stripped: no DWARF");
    dir.write("empty", "");
    dir.run("inline-chain empty --pc 0")
        .fails(2, "empty: not an ELF file");
}

#[test]
fn an_ambiguous_answer_shows_each_candidate() {
    let mut fixture = Fixture::new();
    fixture.unit.remove(VLIW_VERSION);
    let dir = Dir::new();
    dir.write("a.out", fixture.bytes());
    let ran = dir.run("inline-chain --pc 1000 --op-index 1");
    ran.fails(0, "more than one chain");
    assert_eq!(
        ran.out,
        "g[t.c:11]\ninlined @ main[t.c:4]\nor f[t.c:11]\n   inlined @ main[t.c:3]\n\
         inexact: the DWARF gives this operation more than one chain\n"
    );
    let json = &dir
        .run("inline-chain --pc 1000 --op-index 1 --format json")
        .json()[0];
    assert_eq!(
        json!([
            json["exact"],
            json["frames"][0]["function"],
            json["alternatives"][0][0]["function"]
        ]),
        json!([false, "g", "f"])
    );
}

#[test]
fn a_size_or_offset_that_does_not_fit_is_inexact_in_the_answer() {
    let dir = dir_with_symbols("exec");
    for (query, cause) in [
        ("add+4/0x44", "has size 0x40 in this file, not 0x44"),
        ("twin+4/0x5c", "has size 0xc in this file, not 0x5c"),
        ("add+0x40", "the offset 0x40 is outside `add`"),
    ] {
        let text = dir
            .run(&format!("inline-chain --op-index 0 --pc {query}"))
            .ok();
        let last = text.lines().last().unwrap();
        assert!(
            last.starts_with("inexact: ") && last.contains(cause),
            "{text}"
        );
        let json = &dir
            .run(&format!("inline-chain --format json --pc {query}"))
            .json()[0];
        assert_eq!(json["exact"], false);
        assert!(json["doubts"][0].as_str().unwrap().contains(cause));
        let listing = dir.run(&format!("inline-chain --list {query}")).ok();
        assert!(
            listing.lines().all(|line| line.ends_with("(inexact)")),
            "{listing}"
        );
    }
    let fitting = dir.run("inline-chain --op-index 0 --pc add+0x3f/0x40");
    assert_eq!(fitting.ok(), "add[main.c:7]\n");
}

#[test]
fn a_listing_takes_a_section_name_of_any_length_and_content() {
    let dir = Dir::new();
    for name in ["a".repeat(70_000), "a\\e[2J".to_owned()] {
        let model = BUNDLE.replace("name: main\n", &format!("name: \"{name}\"\n"));
        dir.feed("dwgen build - --format rel", model).ok();
        let listing = dir.run("inline-chain --list 0").ok();
        assert!(listing.starts_with(".text.a") && listing.contains("bar_inl[bar.h:10]"));
        assert!(!listing.contains('\x1b'));
    }
}

#[test]
fn each_line_is_answered_before_the_next_is_sent() {
    let dir = Dir::with_bundle();
    let mut command = dir.command("inline-chain");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        child.stdin.take().unwrap(),
        BufReader::new(child.stdout.take().unwrap()),
    );
    for (query, expected) in [
        ("0", "??\n"),
        ("1000 1", BAR),
        ("nonsense", "??\n"),
        ("main 0", FOO),
    ] {
        writeln!(input, "{query}").unwrap();
        let mut answer = String::new();
        while !answer.ends_with("\n\n") {
            assert!(output.read_line(&mut answer).unwrap() > 0);
        }
        assert_eq!(answer, format!("{expected}\n"));
    }
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(2));
}

#[test]
fn a_bad_line_keeps_its_place_in_json() {
    let ran = Dir::with_bundle().feed("inline-chain --format json", "1000 0\n\n1000 9\n1000 1\n");
    ran.fails(2, "line 3: op index 9");
    let json = ran.json();
    assert_eq!(
        json!([
            json[0]["op_index"],
            json[1]["query"],
            json[1]["frames"],
            json[2]["op_index"]
        ]),
        json!([0, "1000 9", [], 1])
    );
}

#[test]
fn several_batches_are_answered_in_the_order_of_the_queries() {
    let dir = dir_with_symbols("exec");
    let queries = ["2050", "1000 1", "9000", "add+4", "1000 9", "1000", "2040"];
    let alone = queries.map(|query| dir.feed("inline-chain", format!("{query}\n")).out);
    let picks = (0..3000).map(|index| (index * index + index / 5) % queries.len());
    let input: String = picks
        .clone()
        .flat_map(|pick| [queries[pick], "\n"])
        .collect();
    let expected: String = picks.map(|pick| alone[pick].as_str()).collect();
    let ran = dir.feed("inline-chain", input);
    ran.fails(2, "line 3: op index 9");
    assert_eq!(ran.out, expected);
}

#[test]
fn queries_as_windows_saves_them() {
    let dir = Dir::with_bundle();
    let text = "\u{feff}0x1000 0\r\n  0x1000\t1 \r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for input in [text.as_bytes(), &utf16] {
        assert_eq!(
            dir.feed("inline-chain", input).ok(),
            format!("{FOO}\n{BAR}\n")
        );
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let dir = Dir::with_bundle();
    for line in [
        "inline-chain --pc main",
        "dwlint --explain op-masks-stale",
        "dwgen build bundle.yaml -o -",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = dir.command(line).stdout(writer).output().unwrap();
        assert_eq!(
            (output.status.code(), &output.stderr[..]),
            (Some(0), &b""[..]),
            "{line}"
        );
    }
}

#[test]
fn an_indexed_address_is_read_after_its_segment_selector() {
    let dir = Dir::new();
    let model = "tests/rules/tables/table-header-invalid.segmented-addresses.bad.yaml";
    dir.write("model.yaml", crate::support::read(model));
    dir.run("dwgen build model.yaml -o segmented").ok();
    for (address, function) in [("0x1004", "first"), ("0x1014", "second")] {
        let answer = dir.feed("inline-chain segmented", address).out;
        assert!(answer.contains(function), "{answer}");
    }
}
