//! What `dwlint --stats` and `dwlint --compare` share: their models, and how they treat bad input.

mod compare;
mod coverage;

use serde_json::Value;

use crate::support::{Dir, read, try_build};

const WHOLE: &str = include_str!("../../examples/rh1709831/whole.yaml");

fn put(dir: &Dir, name: &str, model: &str) {
    std::fs::create_dir_all(dir.path(name).parent().unwrap()).unwrap();
    dir.write(name, try_build(model).unwrap());
}

fn stats(model: &str) -> Value {
    let dir = Dir::new();
    put(&dir, "a.out", model);
    let ran = dir.run("dwlint --stats --format json a.out");
    assert_eq!((ran.code, &*ran.err), (0, ""));
    ran.json().remove(0)
}

/// A program of units, each a compilation directory and the functions of its `util.c`.
fn program(units: &[(&str, &[String])]) -> String {
    let unit = |(directory, functions): &(&str, &[String])| {
        let functions = functions.join(", ");
        format!("{{name: util.c, comp_dir: {directory}, functions: [{functions}]}}")
    };
    let mut units: Vec<String> = units.iter().map(unit).collect();
    units.push("{name: t.c, types: [{name: int, base: signed, size: 4}]}".to_owned());
    let target = "{machine: x86-64, max_ops: 1, min_inst_length: 1}";
    format!(
        "version: 1\ntarget: {target}\nunits: [{}]",
        units.join(", ")
    )
}

fn unit(functions: &[String]) -> String {
    program(&[("/src", functions)])
}

/// Four bundles of 25 bytes, `b0` to `b3`.
fn function(name: &str, number: u32, rest: &str) -> String {
    let bundle = |index| {
        format!(
            "{{id: b{index}, size: 25, ops: [{{at: util.c:{}}}]}}",
            11 + index
        )
    };
    let bundles = [0, 1, 2, 3].map(bundle).join(", ");
    let address = 0x1000 * number;
    format!("{{name: {name}, decl: util.c:10, address: {address}, bundles: [{bundles}], {rest}}}")
}

const HAS_X: &str = "parameters: [{name: x, type: int, location: reg5}]";
const LACKS_X: &str = "parameters: [{name: x, type: int}]";

/// The exit code, and each regression as `KIND FUNCTION`.
fn regressions(dir: &Dir, arguments: &str) -> (i32, Vec<String>) {
    let ran = dir.run(&format!("dwlint --format json --compare {arguments}"));
    let mut lines = ran.json();
    let summary = lines.pop().unwrap_or_else(|| panic!("{ran:?}"));
    assert_eq!(summary["passed"], ran.code == 0, "{ran:?}");
    let text = |it: &Value| it.as_str().unwrap_or("-").to_owned();
    let line = |it: &Value| format!("{} {}", text(&it["kind"]), text(&it["function"]));
    (ran.code, lines.iter().map(line).collect())
}

fn builds(old: &str, new: &str) -> Dir {
    let dir = Dir::new();
    put(&dir, "old", old);
    put(&dir, "new", new);
    dir
}

#[test]
fn what_is_not_read_is_no_pass() {
    let split = read("examples/split.yaml");
    assert_eq!(stats(&split)["parameters"]["coverage"], 25.0);
    let dir = builds(
        &split,
        split.split("  - type: split_compile").next().unwrap(),
    );
    let ran = dir.run("dwlint --stats --format json new");
    ran.fails(2, "new: not read in full: `split.dwo` is not read");
    assert_eq!(ran.json()[0]["complete"], false);
    assert_eq!(
        regressions(&dir, "old new"),
        (1, vec!["finding -".to_owned()])
    );
    for arguments in ["new new", "new old", "old new --allow all"] {
        assert_eq!(regressions(&dir, arguments), (2, Vec::new()));
    }
}

#[test]
fn damage_gives_figures_or_a_cause_and_no_regression_against_itself() {
    use object::{Object, ObjectSection};
    use opdwarf_linter::{DebugFile, Linter, statistics};

    let sound = try_build(read("examples/program.yaml")).unwrap();
    let elf = object::File::parse(&*sound).unwrap();
    let sections = elf.sections().filter(|section| {
        [
            ".debug_info",
            ".debug_abbrev",
            ".debug_loclists",
            ".debug_rnglists",
        ]
        .contains(&section.name().unwrap())
    });
    let places = sections.filter_map(|section| section.file_range());
    let mut with_gaps = 0;
    for at in places.flat_map(|(start, size)| start..start + size) {
        let mut bytes = sound.clone();
        bytes[at as usize] ^= [0x01, 0x20, 0xff][at as usize % 3];
        let file = DebugFile::from_bytes(bytes).unwrap();
        let measured = statistics::measure(&Linter::new(&file), &Default::default());
        with_gaps += usize::from(!measured.gaps.is_empty());
        let comparison = statistics::compare(&measured, &measured, |_| true);
        assert_eq!((comparison.only_old, comparison.undescribed.len()), (0, 0));
        for change in comparison.matched {
            assert!(change.parameters.is_empty() && change.coverage.drop() == 0.0);
        }
    }
    assert!(with_gaps > 0);
}

#[test]
fn names_stay_text() {
    let build = |rest: &str| {
        unit(&[function(
            "f",
            1,
            &format!("{rest}, die: {{name: \"a\\e[2J\"}}"),
        )])
    };
    let dir = builds(&build(HAS_X), &build(LACKS_X));
    for command in ["--stats new", "--compare old new"] {
        let out = dir.run(&format!("dwlint {command}")).out;
        assert!(
            out.contains("a\\u{1b}[2J") && !out.contains('\u{1b}'),
            "{out}"
        );
    }
}

#[test]
fn what_makes_no_sense_is_refused() {
    let dir = builds(WHOLE, WHOLE);
    for (arguments, message) in [
        ("--compare old", "takes two paths"),
        ("--compare old new old", "takes two paths"),
        ("--compare old absent", "absent: "),
        (
            "--compare old new --function absent",
            "no function named `absent`",
        ),
        ("--compare old new --format sarif", "only text or JSON"),
        ("--compare old new --max-drop nan", "from 0 to 100"),
        ("--compare old new --stats", "cannot be used with"),
        ("--stats old --format sarif", "only text or JSON"),
        ("--stats old --deny tracers", "cannot be used with"),
        ("--stats old --max-drop 1", "are for --compare"),
        ("old new --fail-on finding", "are for --compare"),
    ] {
        dir.run(&format!("dwlint {arguments}")).fails(2, message);
    }
}
