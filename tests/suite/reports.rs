//! What dwlint prints for a whole run: the default text, many files, and SARIF.

use serde_json::{Value, json};

use crate::configuration::{program, program_model};
use crate::inputs::{archive, with_section};
use crate::rules::cases;
use crate::support::{Dir, read, try_build};

fn without_dwarf() -> Vec<u8> {
    with_section("{name: .text, address: 0x1000, size: 1}")
}

fn with_tree(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Dir {
    let dir = Dir::new();
    std::fs::create_dir(dir.path("tree")).unwrap();
    for (name, bytes) in files {
        dir.write(&format!("tree/{name}"), bytes);
    }
    dir
}

#[test]
fn how_the_default_text_looks() {
    let dir = Dir::new();
    let functions = ["a", "b", "c", "d", "e", "f", "g"];
    dir.write("one.ko", program("one.c", &functions, 0));
    dir.write("two.ko", program("two.c", &["h"], 0));
    let shown = ["dwlint one.ko", "dwlint . --deny tracers"].map(|line| {
        let ran = dir.run(line);
        format!("$ {line}\n{}{}", ran.out, ran.err)
    });
    insta::assert_snapshot!(shown.join("\n"));
}

#[test]
fn the_default_text_names_every_rule_and_fits_in_a_hundred_lines() {
    let mut rules = std::collections::BTreeSet::new();
    let mut files = Vec::new();
    for case in cases() {
        let file = opdwarf_reader::DebugFile::from_bytes(case.fixture.bytes()).unwrap();
        let before = rules.len();
        let findings = opdwarf_linter::Linter::new(&file).check(&Default::default());
        rules.extend(findings.iter().map(|finding| finding.rule.name()));
        if rules.len() > before {
            files.extend((0..9).map(|copy| (format!("{before}-{copy}"), case.fixture.bytes())));
        }
        if rules.len() >= 10 {
            break;
        }
    }
    let text = with_tree(files).run("dwlint tree").out;
    assert!((80..=100).contains(&text.lines().count()), "{text}");
    for rule in rules {
        assert!(text.contains(&format!("[{rule}]: ")), "{rule}: {text}");
    }
    let titles = text.lines().filter_map(|line| line.split_once('['));
    let severities = titles
        .map(|halves| halves.0)
        .filter(|word| ["error", "warning"].contains(word));
    assert!(
        severities.is_sorted() && text.contains("--limit 0"),
        "{text}"
    );
}

#[test]
fn partial_inlining_comes_last_and_with_what_to_do() {
    let names: Vec<String> = (0..10).map(|index| format!("f{index}")).collect();
    let copies = program("a.c", &Vec::from_iter(names.iter().map(String::as_str)), 0);
    let other = try_build(read("tests/rules/units/section-repeated.bad.yaml")).unwrap();
    let dir = with_tree([("a.ko".to_owned(), copies), ("b.ko".to_owned(), other)]);
    let text = dir.run("dwlint tree").ok();
    let places = [
        "[section-repeated]",
        "left 10 copies",
        "-fno-partial-inlining",
        "[inlined-into-itself]",
    ]
    .map(|part| text.find(part).unwrap());
    assert!(places.is_sorted(), "{text}");
}

#[test]
fn files_are_printed_in_order_however_long_each_takes() {
    let names: Vec<String> = (0..40).map(|index| format!("f{index}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let file = |index| program("a.c", &names[..if index % 4 == 0 { 40 } else { 1 }], 0);
    let dir = with_tree((0..24).map(|index| (format!("{index:02}.o"), file(index))));
    let findings = dir.run("dwlint tree --format json").json();
    assert_eq!(findings.len(), 6 * 40 + 18);
    assert!(
        findings
            .iter()
            .map(|finding| finding["file"].as_str())
            .is_sorted()
    );

    let totals = dir.run("dwlint tree").err;
    assert_eq!(
        totals,
        "dwlint:      258 warning[inlined-into-itself] in 24 files\n\
         dwlint: 24 files checked, 24 with findings: 258 warnings\n"
    );
    let ran = dir.run("dwlint tree --deny warnings");
    ran.fails(1, "tree/19.o: 1 error\ndwlint: errors in 4 more files");
}

#[test]
fn a_file_without_dwarf_has_its_call_frame_information_checked() {
    let model = "
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
frames:
  - {return_address_register: 16, instructions: [def_cfa 7 8]}
  - {address: 0x1000, size: 0x10, instructions: [restore_state]}
";
    let faulty = opdwarf_producer::build(model.as_bytes(), &Default::default());
    let dir = with_tree([("cfi.o".to_owned(), faulty.unwrap().bytes)]);
    let named = dir.run("dwlint tree/cfi.o");
    named.fails(2, "no DWARF");
    assert!(
        named.out.contains("error[cfi-state-not-remembered]"),
        "{named:?}"
    );
    dir.run("dwlint tree")
        .fails(2, "no file could be checked, apart from call frame");

    dir.write("tree/a.o", program("a.c", &["f"], 0));
    let found = dir.run("dwlint tree --deny frames");
    found.fails(0, "1 file checked, 1 more for call frame information only");
    assert!(
        found.out.contains("warning[cfi-state-not-remembered]"),
        "{found:?}"
    );
}

#[test]
fn a_file_without_dwarf_fails_the_run_only_if_it_is_named_or_alone() {
    let dir = with_tree((0..5).map(|index| (format!("{index}.o"), without_dwarf())));
    dir.run("dwlint tree").fails(2, "no file could be checked");
    let good = program("a.c", &["f"], 0);
    dir.write("tree/lib.a", archive(&[("text", b"hi"), ("a.o", &good)]));
    let ran = dir.run("dwlint tree");
    ran.fails(0, "skipped tree/0.o: no DWARF");
    ran.fails(0, "skipped 2 more without DWARF");
    ran.fails(0, "skipped tree/lib.a(text): not an ELF file");
    assert!(ran.out.contains("(tree/lib.a(a.o), .debug_info+"));
    dir.run("dwlint tree/0.o tree/lib.a")
        .fails(2, "1 file checked, 1 with findings, 1 not checked");

    dir.write("tree/cut.o", &good[..100]);
    dir.run("dwlint tree").fails(2, "tree/cut.o: ");
    std::fs::create_dir(dir.path("empty")).unwrap();
    dir.run("dwlint empty")
        .fails(2, "empty: holds no object or program");
    dir.run("dwlint tree --debug-dir nowhere")
        .fails(2, "nowhere");
}

#[test]
fn the_names_of_files_cannot_control_the_terminal() {
    let files = [
        ("a\x1b[2J", program("a.c", &["f"], 0)),
        ("b\x1b[2J", program("b.c", &["f"], 0)),
        ("c\x1b[2J", without_dwarf()),
    ];
    let ran = with_tree(files.map(|(name, bytes)| (name.to_owned(), bytes)))
        .run("dwlint tree --deny all");
    let text = ran.out + &ran.err;
    assert!(
        !text.contains('\x1b') && text.contains(r"c\u{1b}[2J"),
        "{text}"
    );
}

fn sarif(dir: &Dir, arguments: &str) -> (i32, Value) {
    let ran = dir.run(&format!("dwlint --format sarif {arguments}"));
    let log: Value = serde_json::from_str(&ran.out).unwrap();
    (ran.code, log["runs"][0].clone())
}

#[test]
fn sarif_has_one_run_for_all_files() {
    let object = program("/my src/é.c", &["f"], 0);
    let dir = with_tree([
        ("a#1.o".to_owned(), program("src/a.c", &["f"], 0)),
        ("lib.a".to_owned(), archive(&[("b.o", &object)])),
    ]);
    let (code, run) = sarif(&dir, "tree missing --deny tracers");
    let (first, second) = (&run["results"][0], &run["results"][1]);
    let rule = &run["tool"]["driver"]["rules"][first["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!((code, &first["level"]), (2, &json!("error")));
    assert_eq!(rule["id"], "inlined-into-itself");
    assert_eq!(rule["defaultConfiguration"]["level"], "warning");
    let location = json!({
        "physicalLocation": {"artifactLocation": {"uri": "src/a.c", "uriBaseId": "SRCROOT"}, "region": {"startLine": 10}},
        "logicalLocations": [{"fullyQualifiedName": "f", "kind": "function"}],
    });
    assert_eq!(first["locations"], json!([location]));
    let uri = |location: &Value| location["physicalLocation"]["artifactLocation"]["uri"].clone();
    assert_eq!(uri(&first["relatedLocations"][0]), "tree/a%231.o");
    assert_eq!(uri(&second["locations"][0]), "file:///my%20src/%C3%A9.c");
    assert_eq!(uri(&second["relatedLocations"][0]), "tree/lib.a");

    let invocation = &run["invocations"][0];
    assert_eq!(invocation["executionSuccessful"], false);
    let notification = &invocation["toolExecutionNotifications"][0];
    assert_eq!(uri(&notification["locations"][0]), "missing");

    let (code, run) = sarif(&dir, "tree --allow all");
    assert_eq!((code, &run["results"]), (0, &json!([])));
}

#[test]
fn sarif_points_at_the_source_from_the_root_of_the_repository() {
    let dir = Dir::new();
    for directory in [".git", "build"] {
        std::fs::create_dir(dir.path(directory)).unwrap();
    }
    let root = dir.path("").canonicalize().unwrap().display().to_string();
    for (comp_dir, file, flags, expected) in [
        (&*format!("{root}/lib"), "util.c", "", "lib/util.c"),
        (&format!("{root}/build"), "../app/util.c", "", "app/util.c"),
        ("./lib", "util.c", "", "lib/util.c"),
        ("/ci/lib", "util.c", "", "file:///ci/lib/util.c"),
        ("/ci/lib", "util.c", "--source-root /ci/", "lib/util.c"),
        ("/ci2", "util.c", "--source-root /ci", "file:///ci2/util.c"),
        (r"C:\ci\lib", r"..\util.c", "", "file:///C:/ci/util.c"),
        (r"C:\ci\lib", "util.c", r"--source-root C:\ci", "lib/util.c"),
    ] {
        let model = program_model(file, &["f"], 0);
        let model = model.replace("    die:", &format!("    comp_dir: '{comp_dir}'\n    die:"));
        dir.write("build/a.out", try_build(model).unwrap());
        let mut command = dir.command(&format!("dwlint a.out --format sarif {flags}"));
        let output = command.current_dir(dir.path("build")).output().unwrap();
        let log: Value = serde_json::from_slice(&output.stdout).unwrap();
        let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
        let source = &result["locations"][0]["physicalLocation"]["artifactLocation"];
        assert_eq!(source["uri"], expected, "{comp_dir}");
        assert_eq!(result["analysisTarget"]["uri"], "build/a.out");
        assert_eq!(
            run["originalUriBaseIds"]["SRCROOT"]["uri"],
            format!("file://{root}/")
        );
    }
}

#[test]
fn sarif_stays_within_githubs_limits_and_keeps_the_worst() {
    let names: Vec<String> = (0..500).map(|index| format!("f{index}")).collect();
    let noisy = program("a.c", &Vec::from_iter(names.iter().map(String::as_str)), 0);
    let dir = with_tree((0..26).map(|index| (format!("{index:02}.o"), noisy.clone())));
    let ran = dir.run("dwlint tree --all --format sarif");
    ran.fails(0, "leaves out the mildest 1000 of 26000 findings");
    let run = &serde_json::from_str::<Value>(&ran.out).unwrap()["runs"][0];
    let results = run["results"].as_array().unwrap();
    let warnings = results.iter().filter(|result| result["level"] == "warning");
    assert_eq!((results.len(), warnings.count()), (25_000, 13_000));
    let notification = &run["invocations"][0]["toolExecutionNotifications"][0];
    assert_eq!(notification["level"], "warning");
    let fingerprints = results
        .iter()
        .map(|result| result["partialFingerprints"].to_string());
    assert_eq!(
        std::collections::HashSet::<String>::from_iter(fingerprints).len(),
        25_000
    );
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(rule["fullDescription"]["text"].as_str().unwrap().len() <= 1024);
    }
    let whole = dir.run("dwlint tree --all --format sarif --limit 0").ok();
    assert_eq!(whole.matches("\"ruleId\"").count(), 26_000);
}

#[test]
fn a_name_is_no_link_or_placeholder_in_sarif() {
    let dir = Dir::new();
    for (name, expected) in [
        ("A::operator[](int)", r"`A::operator\[\](int)`"),
        (r"\[see](x) {0}", r"`\\\[see\](x) {{0}}`"),
        ("f[abi:cxx11]", "`f[abi:cxx11]`"),
    ] {
        dir.write("a.out", program("a.cc", &[name], 0));
        let (_, run) = sarif(&dir, "a.out");
        let text = run["results"][0]["message"]["text"].as_str().unwrap();
        assert!(text.starts_with(expected), "{text}");
    }
}

#[test]
fn sarif_fingerprints_survive_a_rebuild() {
    let dir = Dir::new();
    let fingerprints = |functions: &[&str], shift| {
        dir.write("a.out", program("a.c", functions, shift));
        let results = sarif(&dir, "a.out").1["results"].clone();
        [0, 1].map(|index| results[index]["partialFingerprints"]["names/v1"].clone())
    };
    let [f, g] = fingerprints(&["f", "g"], 0);
    assert_ne!(f, g);
    assert_eq!(fingerprints(&["g", "f"], 5), [g, f]);
}

#[test]
fn long_names_lose_their_arguments_before_the_fault_is_cut() {
    let long = "std::pair<int, long>, ".repeat(20) + "int";
    let methods = ["first", "operator<", "operator<<", "operator->", "add"];
    let names = methods.map(|method| format!("ns::List<{long}>::{method}({long}) const"));
    let dir = Dir::new();
    dir.write(
        "a.out",
        program("a.cc", &names.each_ref().map(String::as_str), 0),
    );
    let text = dir.run("dwlint a.out").ok();
    for method in methods {
        let short = format!(": `ns::List<...>::{method}(...) const` is inlined into itself");
        assert!(text.contains(&short), "{text}");
    }
    assert!(!text.contains("std::pair"), "{text}");
    assert!(dir.run("dwlint a.out --limit 0").ok().contains(&names[1]));
}
