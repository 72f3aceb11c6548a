//! dwlint's levels, its configuration and its baseline.

use opdwarf_linter::Selector;

use crate::support::{Dir, read, try_build};

/// A unit whose functions are each inlined into themselves, which is a warning. Each also has a
/// parameter with no location, which is a note.
pub fn program(unit: &str, functions: &[&str], shift: usize) -> Vec<u8> {
    try_build(program_model(unit, functions, shift)).unwrap()
}

pub fn program_model(unit: &str, functions: &[&str], shift: usize) -> String {
    let mut model = format!(
        "version: 1
target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}
units:
  - name: '{unit}'
    die: {{producer: GNU C17 12.2.0 -O2}}
    types: [{{id: pointer, pointer: void}}]
    functions:"
    );
    for (index, name) in functions.iter().enumerate() {
        let (line, address) = (10 * (index + shift + 1), 0x1000 + 0x100 * (index + shift));
        model += &format!(
            "
      - name: '{name}'
        decl: '{unit}:{line}'
        parameters: [{{name: p, type: pointer}}]
        inlines: [{{id: part, function: '{name}', call: '{unit}:{line}', parameters: [{{name: p, location: reg5}}]}}]
        address: {address}
        bundles: [{{ops: [{{at: '{unit}:1'}}]}}, {{ops: [{{at: '{unit}:2', in: part}}]}}]"
        );
    }
    model
}

fn dir() -> Dir {
    let dir = Dir::new();
    dir.write("a.out", program("src/a.c", &["f", "g"], 0));
    dir
}

/// The exit code, and the severities of `f`'s warning and note.
fn levels(dir: &Dir, flags: &str) -> (i32, String) {
    let ran = dir.run(&format!("dwlint a.out --function f --format json {flags}"));
    let findings = ran.json();
    let severity = |rule: &str| {
        let finding = findings.iter().find(|finding| finding["rule"] == rule);
        finding.map_or("-", |finding| finding["severity"].as_str().unwrap())
    };
    let severities = ["inlined-into-itself", "param-missing-location"].map(severity);
    (ran.code, severities.join(" "))
}

/// The function of each finding.
fn functions(dir: &Dir, arguments: &str) -> String {
    let ran = dir.run(&format!("dwlint --format json {arguments}"));
    assert_ne!(ran.code, 2, "{ran:?}");
    let name = |it: &serde_json::Value| it["function"].as_str().unwrap().to_owned();
    ran.json().iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn levels_apply_in_order() {
    let dir = dir();
    for (flags, code, expected) in [
        ("", 0, "warning -"),
        ("--all", 0, "warning note"),
        ("--deny inlined-into-itself", 1, "error -"),
        ("--warn param-missing-location", 0, "warning warning"),
        (
            "--deny param-missing-location,inlined-into-itself",
            1,
            "error error",
        ),
        ("--allow tracers --all", 0, "- -"),
        ("--deny tracers", 1, "error -"),
        ("--deny all --all", 1, "error note"),
        ("--deny tracers --allow inlined-into-itself", 0, "- -"),
        ("--allow inlined-into-itself --deny tracers", 1, "error -"),
        (
            "--deny tracers --allow all --warn lines,tracers",
            0,
            "warning -",
        ),
        ("--all --allow all --warn tracers", 0, "warning note"),
        (
            "--deny param-missing-location --warn tracers",
            0,
            "warning warning",
        ),
        ("--deny warnings", 1, "error -"),
        ("--warn notes", 0, "warning warning"),
        ("--warn notes --deny warnings", 1, "error error"),
        ("--all --allow notes", 0, "warning -"),
        ("--allow warnings --deny warnings", 1, "error -"),
        ("--allow inlined-into-itself --deny warnings", 0, "- -"),
    ] {
        assert_eq!(levels(&dir, flags), (code, expected.to_owned()), "{flags}");
    }
    dir.run("dwlint a.out --allow lines,tracer")
        .fails(2, "the nearest is `tracers`");
}

#[test]
fn no_two_selectors_have_one_name() {
    let mut seen = std::collections::HashSet::new();
    assert!(Selector::all().all(|selector| seen.insert(selector.name())));
}

#[test]
fn the_narrower_level_wins_in_the_file_and_flags_beat_it() {
    let dir = dir();
    let config = "all = true\n[levels]\ninlined-into-itself = 'deny'\ntracers = 'allow'\n";
    dir.write("dwlint.toml", config);
    dir.write("other.toml", "all = true");
    assert_eq!(levels(&dir, "").1, "error -");
    assert_eq!(levels(&dir, "--warn tracers").1, "warning note");
    assert_eq!(levels(&dir, "--no-config").1, "warning -");
    assert_eq!(levels(&dir, "--config other.toml").1, "warning note");
    dir.run("dwlint a.out --config missing.toml")
        .fails(2, "cannot read missing.toml");
}

#[test]
fn the_file_is_found_above_and_its_paths_start_there() {
    let dir = dir();
    dir.write("dwlint.toml", "baseline = 'b.json'\nlevels.all = 'deny'");
    dir.run("dwlint a.out --write-baseline b.json").ok();
    std::fs::create_dir(dir.path("build")).unwrap();
    let code = |line: &str| {
        let output = dir.command(line).current_dir(dir.path("build")).output();
        output.unwrap().status.code()
    };
    assert_eq!(code("dwlint ../a.out"), Some(0));
    assert_eq!(code("dwlint ../a.out --no-baseline"), Some(1));
}

#[test]
fn a_suppression_needs_all_its_keys_to_match() {
    let dir = dir();
    for (keys, left) in [
        ("function = 'f'", "g"),
        ("function = ['x', '?']", ""),
        ("rule = 'tracers'\nfunction = 'g*'\nreason = 'known'", "f"),
        ("rule = 'inlined-*'", ""),
        ("rule = 'lines'\nfunction = 'f'", "f g"),
        ("source = '*.c'", ""),
        ("source = 'a.c'", "f g"),
        ("unit = 'src/*'", ""),
        ("producer = 'GNU C* 12.*'", ""),
        ("producer = 'clang*'", "f g"),
        ("subject = '*'\nrule = 'notes'", "f g"),
        ("file = 'a.out'", ""),
        ("file = 'b.out'", "f g"),
    ] {
        dir.write("dwlint.toml", format!("[[suppress]]\n{keys}"));
        assert_eq!(functions(&dir, "./a.out"), left, "{keys}");
    }
    dir.write("dwlint.toml", "[[suppress]]\nsubject = 'p'");
    dir.run("dwlint a.out --deny param-missing-location")
        .fails(0, "2 findings suppressed by dwlint.toml");
}

#[test]
fn mistakes_in_the_file_are_given_at_their_place() {
    let dir = dir();
    for (config, message) in [
        ("version = 1\nlevles = {}", "2:1: unknown field `levles`"),
        ("new = 1\nversion = 2", "2:11: this is version 2"),
        (
            "[levels]\n  line = 'allow'",
            "2:3: no rule or group is named `line`; the nearest is `lines`",
        ),
        ("[levels]\nlines = 'off'", "2:9: unknown variant `off`"),
        ("[[suppress]]\nrule = 'zz-*'", "2:8: no rule or group"),
        ("[[suppress]]\nfunction = 3", "2:12: invalid type"),
        ("[[suppress]]\npath = 'x'", "2:1: unknown field `path`"),
        (
            "\n[[suppress]]\nreason = 'x'",
            "2:1: this would suppress every",
        ),
        ("all = \n", "1:7: "),
    ] {
        dir.write("dwlint.toml", config);
        let ran = dir.run("dwlint a.out");
        ran.fails(2, &format!("dwlint.toml:{message}"));
        assert_eq!(ran.out, "");
    }
    dir.write("dwlint.toml", b"\n# caf\xe9");
    dir.run("dwlint a.out").fails(2, "2:6: this is not UTF-8");
}

/// Files as version 1 has them. Every later release must read these.
const CONFIG_1: &str = "version = 1\nbaseline = 'b.json'\n[[suppress]]\nfunction = 'f' # é\n";
const BASELINE_1: &str = r#"{
  "version": 1,
  "findings": [
    {"file":"a.out","rule":"inlined-into-itself","unit":"a.c","source":"a.c","function":"g","count":1}
  ]
}
"#;

#[test]
fn stored_files_open_however_they_were_saved() {
    let dir = dir();
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            [0xfeff]
                .into_iter()
                .chain(text.encode_utf16())
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| {
            [0xfeff]
                .into_iter()
                .chain(text.encode_utf16())
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    for encode in encodings {
        dir.write("dwlint.toml", encode(CONFIG_1));
        dir.write("b.json", encode(BASELINE_1));
        assert_eq!(functions(&dir, "a.out"), "");
        dir.run("dwlint a.out --write-baseline b.json").ok();
        assert_eq!(dir.read("b.json"), BASELINE_1.as_bytes());
    }
}

/// Names as the first release spelt them, and as findings have them.
const RESPELT: [(&str, &str); 6] = [
    ("A<(unsigned long)3, (long)-1>::f()", "A<3ul, -1l>::f()"),
    ("Manager<Module, >::clear()", "Manager<Module>::clear()"),
    (
        "operator<<(std::ostream&, Box<std::ostream>)",
        "operator<<(std::basic_ostream<char, std::char_traits<char> >&, \
        Box<std::basic_ostream<char, std::char_traits<char> > >)",
    ),
    ("set(std::nullptr_t)", "set(decltype(nullptr))"),
    ("S::S<char>(char)", "S::S<char>(int*, char)"),
    ("swap<X*>", "void std::swap<X*>(X*&, X*&)"),
];

#[test]
fn stored_files_match_cpp_names_in_their_former_spelling() {
    let dir = Dir::new();
    let (former, present): (Vec<_>, Vec<_>) = RESPELT.into_iter().unzip();
    dir.write("a.out", program("a.cc", &former, 0));
    let written = dir.run("dwlint a.out --write-baseline -").ok();
    let stored = written.replace("  \"spelling\": \"c++filt\",\n", "");
    dir.write("stored.json", &stored);
    dir.write("written.json", &written);

    dir.write("a.out", program("a.cc", &present, 0));
    assert_eq!(functions(&dir, "a.out --baseline stored.json"), "");
    assert_eq!(
        functions(&dir, "a.out --baseline written.json"),
        present.join(" ")
    );
    let with_overload = [&["set(int)"], &former[..]].concat();
    dir.write("a.out", program("a.cc", &with_overload, 0));
    assert_eq!(functions(&dir, "a.out --baseline stored.json"), "set(int)");

    dir.write("a.out", program("a.cc", &present[..4], 0));
    dir.write(
        "dwlint.toml",
        format!("[[suppress]]\nfunction = {:?}", &former[..4]),
    );
    assert_eq!(functions(&dir, "a.out"), "");
}

/// The TOML of the manual's examples.
pub fn documented_configurations() -> Vec<String> {
    let page = read("docs/configuration.md");
    let blocks = page.split("```toml\n").skip(1);
    blocks
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_manuals_example_is_valid() {
    let dir = dir();
    dir.write("dwlint.toml", &documented_configurations()[0]);
    dir.run("dwlint a.out --no-baseline").fails(1, "2 errors");
}

#[test]
fn a_baseline_survives_a_rebuild_elsewhere() {
    let dir = Dir::new();
    dir.write("m.ko", program("/home/a/src/m.c", &["f", "g", "h"], 0));
    dir.run("dwlint m.ko --all --deny tracers --write-baseline b.json")
        .fails(0, "written to b.json");
    std::fs::create_dir(dir.path("out")).unwrap();
    let check = "out --all --deny tracers --baseline b.json";

    dir.write("out/m.ko", program("/ci/src/m.c", &["h", "g", "f"], 7));
    assert_eq!(dir.run(&format!("dwlint {check}")).ok(), "");

    dir.write("out/m.ko", program("/ci/src/m.c", &["new", "g", "f"], 7));
    let ran = dir.run("dwlint out --deny tracers --baseline b.json");
    // Its note was not looked for.
    ran.fails(
        1,
        "2 findings accepted by the baseline, which lists 1 that no longer occurs",
    );
    assert_eq!(functions(&dir, "out --baseline b.json"), "new");
}

#[test]
fn a_baselines_findings_of_a_proposal_are_not_sought_without_it() {
    let dir = Dir::new();
    let proposal = read("examples/proposal/lanes.proposal.yaml");
    dir.write("lanes.proposal.yaml", &proposal);
    dir.write(
        "m.yaml",
        read("examples/proposal/lanes.yaml").replace("DEMO_order: strided", "DEMO_order: 3"),
    );
    dir.run("dwgen build m.yaml -o a.out").ok();
    dir.run("dwlint a.out --proposal lanes.proposal.yaml --write-baseline b.json")
        .fails(0, "1 finding written");
    let ran = dir.run("dwlint a.out --baseline b.json");
    assert!(
        ran.err.contains("0 findings accepted by the baseline\n"),
        "{}",
        ran.err
    );
}

#[test]
fn a_baseline_accepts_only_as_many_as_it_counts() {
    let dir = dir();
    dir.run("dwlint a.out --write-baseline b.json").ok();
    assert_eq!(functions(&dir, "a.out a.out --baseline b.json"), "f g");
    dir.run("dwlint a.out a.out --write-baseline b.json").ok();
    assert_eq!(functions(&dir, "a.out a.out --baseline b.json"), "");
    dir.write("b.out", dir.read("a.out"));
    let ran = dir.run("dwlint b.out --baseline b.json");
    ran.fails(0, "0 findings accepted by the baseline\n");
}

#[test]
fn a_baseline_ignores_the_places_that_compilers_put_in_names() {
    let dir = Dir::new();
    let build = |line: u32| {
        let model = format!(
            "version: 1
target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}
units:
  - name: src/main.rs/@/main.{line}-cgu.0
    functions:
      - name: 'f<(lambda at /b{line}/a.cc:{line}:9)>'
        decl: a.cc:1
        inlines: [{{id: part, function: 'f<(lambda at /b{line}/a.cc:{line}:9)>', call: a.cc:1}}]
        address: 0x1000
        bundles: [{{ops: [{{at: a.cc:1}}]}}, {{ops: [{{at: a.cc:2, in: part}}]}}]"
        );
        dir.write("a.out", try_build(model).unwrap());
    };
    build(3);
    dir.run("dwlint a.out --write-baseline b.json").ok();
    build(4);
    dir.run("dwlint a.out --baseline b.json")
        .fails(0, "1 finding accepted by the baseline\n");
}

#[test]
fn a_baseline_is_not_written_over_another_file_or_from_part_of_a_run() {
    let dir = dir();
    let before = dir.read("a.out");
    dir.run("dwlint --write-baseline a.out a.out")
        .fails(2, "a.out is not a baseline");
    assert_eq!(dir.read("a.out"), before);
    dir.run("dwlint a.out missing --write-baseline b.json")
        .fails(2, "b.json is not written");
    assert!(!dir.path("b.json").exists());

    for (text, message) in [
        (r#"{"version": 2, "entries": []}"#, "this is version 2"),
        ("{\"version\": 1,\n\"findings\": [{}]}", "at line 2"),
    ] {
        dir.write("b.json", text);
        dir.run("dwlint a.out --baseline b.json").fails(2, message);
    }
}

#[test]
fn only_a_baseline_or_an_empty_file_is_replaced() {
    let dir = dir();
    for text in [r#"{"name": "x"}"#, r#"{"version": 1}"#, "{}", "{"] {
        dir.write("b.json", text);
        dir.run("dwlint a.out --write-baseline b.json")
            .fails(2, "b.json is not a baseline");
        assert_eq!(dir.read("b.json"), text.as_bytes());
    }
    for text in ["", "\n", BASELINE_1] {
        dir.write("b.json", text);
        dir.run("dwlint a.out --write-baseline b.json")
            .fails(0, "2 findings written");
    }
}

#[test]
fn a_baseline_ignores_a_shared_librarys_version() {
    let dir = dir();
    for (old, new, left) in [
        ("libx.so.1.0.0", "libx.so.1.0.1", ""),
        ("libx.so.1", "libx.so", ""),
        ("libx-2.36.so", "libx-2.37.so", ""),
        ("libx.so.1.debug", "libx.so.2.debug", ""),
        ("libx.so.1", "liby.so.1", "f g"),
        ("libx-a.so", "libx-b.so", "f g"),
        ("test.1", "test.2", "f g"),
    ] {
        dir.write(old, dir.read("a.out"));
        dir.write(new, dir.read("a.out"));
        dir.run(&format!("dwlint {old} --write-baseline b.json"))
            .ok();
        assert_eq!(
            functions(&dir, &format!("{new} --baseline b.json")),
            left,
            "{new}"
        );
    }
}

#[test]
fn a_function_is_matched_by_its_short_names() {
    let dir = Dir::new();
    let add = "std::pair<int, int> ns::List<a::B<int> >::add<long>(long, c::D) const";
    for (function, name, is_match) in [
        (add, add, true),
        (add, "ns::List::add", true),
        (add, "List::add", true),
        (add, "add", true),
        (add, "dd", false),
        (add, "List", false),
        (add, "D", false),
        (add, "pair", false),
        ("bool n::operator< <char>(A<char>)", "n::operator<", true),
        ("operator<<char>", "operator<", true),
        ("A<int>::operator<<(int)", "operator<<", true),
        ("A<int>::operator<<(int)", "operator<", false),
        ("A<int>::operator->() const", "A::operator->", true),
        (
            "A::operator unsigned int() const",
            "operator unsigned int",
            true,
        ),
        ("operator new[](unsigned long)", "operator new[]", true),
        (
            "f(int)::{lambda(int)#1}::operator()(int) const",
            "operator()",
            true,
        ),
        ("(anonymous namespace)::f[abi:cxx11](int)", "f", true),
        ("void f<((1)>(2))>()", "f", true),
        ("<a::B<fn() -> T> as c::D>::next", "next", true),
    ] {
        dir.write("a.out", program("a.cc", &[function], 0));
        let mut command = dir.command("dwlint a.out --no-config --format json --function");
        let found = command.arg(name).output().unwrap().stdout;
        assert_eq!(!found.is_empty(), is_match, "{name} in {function}");
        dir.write("dwlint.toml", format!("[[suppress]]\nfunction = '{name}'"));
        let left = functions(&dir, "a.out");
        assert_eq!(left.is_empty(), is_match, "{name} in {function}");
    }
}
