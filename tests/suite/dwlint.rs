//! The `dwlint` command.

use gimli::constants::*;
use opdwarf_linter::{Group, Rule};
use serde_json::json;

use crate::rules::{cases, inline_again};
use crate::support::Dir;
use crate::support::fixture::*;

fn dir_with(fixture: &Fixture) -> Dir {
    let dir = Dir::new();
    dir.write("t.elf", fixture.bytes());
    dir
}

#[test]
fn how_each_rule_looks() {
    let mut shown = std::collections::BTreeMap::new();
    for case in cases() {
        let text = dir_with(&case.fixture)
            .run("dwlint --all --limit 0 t.elf")
            .out;
        for finding in text.split_terminator("\n\n") {
            let rule = finding.split(['[', ']']).nth(1).unwrap().to_owned();
            shown.entry(rule).or_insert(finding.to_owned());
        }
    }
    insta::assert_snapshot!(shown.into_values().collect::<Vec<_>>().join("\n\n"));
}

#[test]
fn json_has_the_contracts_fields() {
    let mut fixture = Fixture::scalar();
    inline_again(&mut fixture, 10);
    let ran = dir_with(&fixture).run("dwlint t.elf --format json");
    let expected = json!({
        "file": "t.elf", "rule": "inlined-into-itself", "severity": "warning",
        "section": ".debug_info", "offset": fixture.offset("f2"), "function": "f",
        "message": "`f` is inlined into itself, and the copy has lost `p`",
        "source": {"file": "t.c", "line": 10, "column": 0}, "unit": "t.c",
    });
    assert_eq!((ran.code, &ran.json()[0]), (0, &expected));
    let chain = "`f` inlined @ f[t.c:10] inlined @ main[t.c:3]";
    assert_eq!(
        ran.json()[1]["message"],
        format!("`p` has no location at 0x1020, the entry of {chain}")
    );
}

#[test]
fn notes_need_all() {
    let mut fixture = Fixture::scalar();
    fixture.die("p1").remove(DW_AT_location);
    let dir = dir_with(&fixture);
    assert_eq!(dir.run("dwlint t.elf").ok(), "");
    assert!(
        dir.run("dwlint t.elf --all")
            .ok()
            .starts_with("note[param-missing-location]")
    );
}

#[test]
fn a_file_that_cannot_be_checked_does_not_stop_the_others() {
    let mut fixture = Fixture::new();
    fixture.die("f1").masks(&[1, 2]);
    let dir = dir_with(&fixture);
    dir.run("dwlint t.elf").fails(1, "t.elf: 1 error");
    dir.write("text", "hello");
    let ran = dir.run("dwlint missing text t.elf --format json");
    for message in ["missing: ", "text: not an ELF file"] {
        ran.fails(2, message);
    }
    assert_eq!(ran.json()[0]["rule"], "op-masks-stale");
}

#[test]
fn text_is_capped_and_json_is_not() {
    let mut fixture = Fixture::scalar();
    for _ in 0..5 {
        inline_again(&mut fixture, 10).add(located("p2"));
    }
    let dir = dir_with(&fixture);
    let count = |command: &str| {
        dir.run(command)
            .ok()
            .matches("is inlined into itself")
            .count()
    };
    assert!(
        dir.run("dwlint t.elf --limit 3")
            .ok()
            .contains("2 more, which --limit 0 or --function NAME shows\n           = in f\n")
    );
    assert_eq!(count("dwlint t.elf --limit 3"), 3);
    assert_eq!(count("dwlint t.elf --limit 0"), 5);
    assert_eq!(count("dwlint t.elf --format json"), 5);
    assert_eq!(count("dwlint t.elf --function f"), 5);
    assert_eq!(count("dwlint t.elf --function main"), 0);
}

#[test]
fn names_cannot_control_the_terminal() {
    let mut fixture = Fixture::scalar();
    fixture
        .die("f")
        .set(DW_AT_name, Value::Text("f\x1b[2J\n\u{202e}"));
    inline_again(&mut fixture, 10);
    let dir = dir_with(&fixture);
    for command in [
        "dwlint t.elf",
        "dwlint t.elf t.elf",
        "dwlint t.elf --limit 1",
        "inline-chain t.elf --pc 1020",
    ] {
        let text = dir.run(command).ok();
        assert!(
            text.contains(r"f\u{1b}[2J\n\u{202e}") && !text.contains(['\x1b', '\u{202e}']),
            "{text}"
        );
    }
    for format in ["json", "sarif"] {
        let text = dir.run(&format!("dwlint t.elf --format {format}")).ok();
        assert!(text.contains(r"f\u001b[2J\n\u202e") && text.is_ascii());
    }
    assert_eq!(
        dir.run("dwlint t.elf --format json").json()[0]["function"],
        "f\x1b[2J\n\u{202e}"
    );
}

#[test]
fn explain() {
    let dir = Dir::new();
    assert!(
        dir.run("dwlint --explain inlined-into-itself")
            .ok()
            .contains("-fno-partial-inlining")
    );
    let explained = dir.run("dwlint --explain op-masks-stale").ok();
    assert!(explained.contains("Group `vliw`"));
    let group = dir.run("dwlint --explain vliw").ok();
    assert!(group.contains("op-masks-stale") && !group.contains("inlined-into-itself"));
    dir.run("dwlint --explain inlined-into-self")
        .fails(2, "inlined-into-itself");
}

#[test]
fn every_rule_is_listed_with_its_group() {
    let dir = Dir::new();
    let text = dir.run("dwlint --list-rules").ok();
    let json = dir.run("dwlint --list-rules --format json").json();
    assert_eq!(json.len(), Rule::all().len());
    for group in Group::all() {
        let heading = format!("{}: ", group.name());
        let part = text.split("\n\n").find(|part| part.starts_with(&heading));
        for rule in group.rules() {
            assert!(part.unwrap().contains(&format!("\n  {} ", rule.name())));
            let listed = json
                .iter()
                .find(|entry| entry["rule"] == rule.name())
                .unwrap();
            assert_eq!(listed["group"], group.name());
        }
    }
    dir.run("dwlint --list-rules a.out")
        .fails(2, "--list-rules");
}

#[test]
fn colour_is_for_terminals_and_obeys_no_color() {
    let dir = Dir::new();
    let has_colour = |variables: &[&str]| {
        let mut command = dir.command("dwlint --list-rules");
        command.env_remove("NO_COLOR");
        command.envs(variables.iter().map(|name| (name, "1")));
        command.output().unwrap().stdout.contains(&0x1b)
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}
