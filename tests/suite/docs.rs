//! The schema, the proposal and the manual say what the code does.

use object::{Object, ObjectSection};
use opdwarf_linter::{Group, Rule};
use opdwarf_producer::{Encoding, Format};

use crate::support::{BUNDLE, Dir, build, project, read};

fn check_generated(path: &str, contents: &str) {
    if std::env::var("INSTA_UPDATE").is_ok_and(|value| value == "always") {
        std::fs::write(project(path), contents).unwrap();
    }
    assert!(
        read(path) == contents,
        "{path} is out of date; run the tests with INSTA_UPDATE=always"
    );
}

#[test]
fn the_schema_is_current() {
    check_generated(
        "schemas/model.schema.json",
        &opdwarf_producer::model_schema(),
    );
    check_generated(
        "schemas/proposal.schema.json",
        &opdwarf_vocabulary::proposal_schema(),
    );
    check_generated(
        "schemas/machine.schema.json",
        &opdwarf_vocabulary::machine_schema(),
    );
    check_generated(
        "schemas/chain.schema.json",
        &Dir::new().run("inline-chain --schema").ok(),
    );
    for name in ["expected", "result"] {
        let schema = Dir::new().run(&format!("dwgen kit --schema {name}")).ok();
        check_generated(&format!("schemas/kit-{name}.schema.json"), &schema);
    }
    for name in ["finding", "config", "baseline", "probe"] {
        let schema = Dir::new().run(&format!("dwlint --schema {name}")).ok();
        check_generated(&format!("schemas/{name}.schema.json"), &schema);
    }
}

#[test]
fn the_rule_reference_is_current() {
    let mut page = "# Rules\n\nThis page is generated from `linter/src/rules/`. `dwlint --explain RULE` prints the same text.\n\
        The proposals are [op masks](../spec/op-masks.md), [view masks](../spec/view-masks.md) and\n\
        [outlined parts](../spec/outlined-parts.md). [Another table](peer-checks.md) says which checks of other\n\
        tools these cover, and why any is left out.\n\n\
        | Group | Rules | Checks |\n|---|---|---|\n"
        .to_owned();
    for group in Group::all() {
        let (name, count) = (group.name(), group.rules().len());
        page += &format!("| [{name}](#{name}) | {count} | {} |\n", group.summary());
    }
    for group in Group::all() {
        page += &format!("\n## {}\n\n{}.\n\n", group.name(), group.summary());
        page += "| Rule | Severity | Finds |\n|---|---|---|\n";
        for rule in group.rules() {
            let (name, summary) = (rule.name(), rule.summary().replace('|', "\\|"));
            page += &format!("| [{name}](#{name}) | {} | {summary} |\n", rule.severity());
        }
        for rule in group.rules() {
            page += &format!("\n### {}\n\n{}\n", rule.name(), rule.explanation());
        }
    }
    check_generated("docs/rules.md", &page);
}

#[test]
fn the_manual_names_only_rules_that_exist() {
    for page in ["docs/peer-checks.md", "docs/producers.md"] {
        let text = read(page);
        let quoted = text.split('`').skip(1).step_by(2);
        let looks_like_a_rule = |word: &&str| {
            word.matches('-').count() > 0
                && !word.starts_with('-')
                && word.chars().all(|c| c.is_ascii_lowercase() || c == '-')
        };
        let unknown: Vec<_> = quoted
            .filter(looks_like_a_rule)
            .filter(|name| Rule::named(name).is_none() && *name != "dwarf-validate")
            .collect();
        assert_eq!(unknown, [""; 0], "{page}");
    }
}

#[test]
fn the_proposals_example_has_dwgens_bytes() {
    let bytes = build(
        &read("examples/worked-example.yaml"),
        Format::Exec,
        Encoding::Portable,
    );
    let elf = object::File::parse(&*bytes).unwrap();
    let spec = read("spec/op-masks.md");
    let listing = spec
        .split("```text\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let parts: Vec<&str> = listing.split("\n\n").collect();
    assert_eq!(parts.len(), 4);
    for part in parts {
        let (place, lines) = part.split_once('\n').unwrap();
        let (section, offset) = place.split_once("+0x").unwrap();
        let hex = lines
            .lines()
            .flat_map(|line| line.split("  ").next().unwrap().split(' '));
        let listed: Vec<u8> = hex
            .map(|byte| u8::from_str_radix(byte, 16).unwrap())
            .collect();
        let data = elf.section_by_name(section).unwrap().data().unwrap();
        assert_eq!(
            data[usize::from_str_radix(offset, 16).unwrap()..][..listed.len()],
            listed,
            "{place}"
        );
    }
}

#[test]
fn console_examples_print_what_they_show() {
    for page in ["README.md", "docs/inline-chain.md"] {
        let dir = Dir::new();
        std::fs::create_dir(dir.path("examples")).unwrap();
        dir.write("examples/bundle.yaml", BUNDLE);
        dir.write("examples/view-masks.yaml", read("examples/view-masks.yaml"));
        let text = read(page);
        let blocks = text
            .split("```console\n")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        let examples: Vec<&str> = blocks.flat_map(|block| block.split("$ ").skip(1)).collect();
        assert!(!examples.is_empty());
        for example in examples {
            let (commands, expected) = example.split_once('\n').unwrap();
            let commands = commands
                .replace("cargo run -q --bin ", "")
                .replace(" -- ", " ");
            let printed: String = commands
                .split("&&")
                .map(|command| dir.run(command).ok())
                .collect();
            assert_eq!(printed, expected, "{page}: {commands}");
        }
    }
}
