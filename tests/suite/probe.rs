//! `dwlint --probe` and `dwlint --for`. `peers/probe.rs` holds the same model against perf itself.

mod definitions;
mod kernel;
mod spelling;

use serde_json::{Value, json};

use crate::support::{Dir, Ran, read};

pub fn built(model: &str) -> Dir {
    let dir = Dir::new();
    dir.write("model.yaml", model);
    dir.run("dwgen build model.yaml").ok();
    dir
}

pub fn model() -> String {
    read("tests/models/probe.yaml")
}

pub fn ask(dir: &Dir, flags: &str, spec: &str) -> Ran {
    dir.run(&format!(
        "dwlint {flags} --probe={}",
        spec.replace(' ', "␣")
    ))
}

fn points(dir: &Dir, spec: &str) -> Vec<Value> {
    ask(dir, "a.out --format json", spec).json()
}

/// The only variable of the only point.
#[track_caller]
fn variable(dir: &Dir, spec: &str) -> Value {
    let points = points(dir, spec);
    assert_eq!(points.len(), 1, "{spec}");
    assert_eq!(points[0]["variables"].as_array().unwrap().len(), 1);
    points[0]["variables"][0].clone()
}

fn outcomes(variable: &Value) -> String {
    let of = |name| variable["tracers"][name]["outcome"].as_str().unwrap();
    ["perf", "systemtap", "bpftrace", "btf"].map(of).join(" ")
}

fn addresses(points: &[Value]) -> Vec<&str> {
    points
        .iter()
        .map(|point| point["pc"].as_str().unwrap())
        .collect()
}

#[test]
fn how_an_answer_looks() {
    let dir = built(&model());
    let specs = [
        "plain",
        "misread small sum",
        "helper",
        "scale",
        "plain+8 file->inode->ino",
    ];
    let show = |spec| {
        format!(
            "$ dwlint a.out --probe '{spec}'\n{}",
            ask(&dir, "a.out", spec).out
        )
    };
    insta::assert_snapshot!(specs.map(show).join("\n"));
}

#[test]
fn a_function_means_its_entry_and_its_parameters() {
    let ran = ask(&built(&model()), "a.out --for perf --format json", "plain");
    let parameter = |name, ty, location, fetch| {
        json!({"name": name, "type": ty, "location": location, "fetch": fetch, "tracers": {
            "perf": {"outcome": "usable", "usable": true, "reason": null, "fetch": fetch, "nearest": null},
        }})
    };
    let expected = json!({
        "file": "a.out", "pc": "0x1000", "section": null, "symbol": "plain", "offset": 0,
        "inlined": false, "self_inlined": false,
        "frames": [{"function": "plain", "file": "fs/read.c", "line": 10, "column": 5}],
        "skipped": {}, "perf_point": null, "perf_failure": null,
        "variables": [
            parameter("file", "struct file *", "rdi", "%di:x64"),
            parameter("count", "int", "rsi", "%si:s32"),
        ],
        "definition": "p:probe/plain plain+0 file=%di:x64 count=%si:s32",
    });
    assert_eq!((ran.code, ran.json()), (0, vec![expected]));
}

#[test]
fn every_way_to_name_a_place_finds_it() {
    let dir = built(&model());
    for place in [
        "plain+8",
        "plain+0x8",
        "plain+0x8/0x20",
        "plain:3",
        "plain@read.c+8",
        "pla*+8",
        "read.c:13",
        "fs/read.c:13",
        "./fs/read.c:13",
        "0x1008",
        "\u{feff}  plain+8 ",
    ] {
        let found = points(&dir, &format!("{place} count total"));
        assert_eq!(addresses(&found), ["0x1008"], "{place}");
        let definition = "p:probe/plain plain+8 count=%bx:s32 total=+8(%sp):s64";
        assert_eq!(found[0]["definition"], definition, "{place}");
    }
    let named = points(&dir, "fs:seen=plain n=count:u8 %ax");
    assert_eq!(named[0]["definition"], "p:fs/seen plain+0 n=%si:u8 %ax");
}

#[test]
fn members_and_elements_are_followed() {
    let dir = built(&model());
    for (path, fetch, perf) in [
        ("file->inode->ino", "+8(+8(%di)):s64", "usable"),
        ("file->span.hi", "+24(%di):s64", "usable"),
        ("file->counts[2]", "+40(%di):s32", "usable"),
        ("file->name:string", "+0(+0(%di)):string", "usable"),
        ("file->name[1]", "+1(+0(%di)):s8", "usable"),
        ("file->old", "+48(%di):b3@0/32", "wrong"),
        ("file->new", "+48(%di):b2@3/32", "refused"),
        ("jiffies", "@jiffies+0:s64", "usable"),
        ("calls", "@calls.0+0:s32", "refused"),
    ] {
        let found = variable(&dir, &format!("plain {path}"));
        assert_eq!(found["fetch"], fetch, "{path}");
        assert_eq!(found["tracers"]["perf"]["outcome"], perf, "{path}");
    }
    for (path, why) in [
        ("file.inode", "is a pointer, so write `file->inode`"),
        ("file->span->hi", "is no pointer, so write `file->span.hi`"),
        ("file->size", "has no member `size`"),
        ("count[1]", "is no pointer or array"),
        (
            "flie",
            "no `flie` is in scope; the function has file, count, total, calls",
        ),
    ] {
        let ran = ask(&dir, "a.out", &format!("plain {path}"));
        assert!(ran.code == 1 && ran.out.contains(why), "{ran:?}");
    }
}

#[test]
fn perf_reads_only_the_first_operation() {
    let dir = built(&model());
    for (name, perfs, right, systemtap) in [
        ("sum", "+1(%di):s64", None, "usable"),
        (
            "indirect",
            "+16(%sp):s64",
            Some("+0(+16(%sp)):s64"),
            "usable",
        ),
        ("halves", "%dx:x64", Some("%dx:x64"), "refused"),
        ("big", "\\-56:s32", Some("\\200:s32"), "wrong"),
    ] {
        let found = variable(&dir, &format!("misread {name}"));
        assert_eq!(
            outcomes(&found),
            format!("wrong {systemtap} refused refused"),
            "{name}"
        );
        assert_eq!(found["tracers"]["perf"]["fetch"], perfs);
        assert_eq!(found["fetch"], json!(right), "{name}");
    }
    let expected = json!({
        "pc": "0x1028", "section": null, "symbol": "misread", "offset": 8, "distance": 8,
        "location": "rax", "definition": "p:probe/misread misread+8 sum=%ax:s64",
    });
    assert_eq!(
        variable(&dir, "misread sum")["tracers"]["perf"]["nearest"],
        expected
    );
}

#[test]
fn a_name_means_its_innermost_variable_but_perf_takes_the_outermost() {
    let dir = built(&read("tests/models/namesakes.yaml"));
    for (spec, meant, perfs, outcome) in [
        ("f+8 count", "%di:s64", "%di:s64", "usable"),
        ("f+16 count", "%bx:s64", "%di:s64", "wrong"),
        ("f+16 lost", "%dx:s64", "%dx:s64", "usable"),
        ("f+16 limit", "@limit+0:s64", "@limit+0:s64", "usable"),
    ] {
        let found = variable(&dir, spec);
        let perf = &found["tracers"]["perf"];
        assert_eq!(found["fetch"], meant, "{spec}");
        assert_eq!(perf["fetch"], perfs, "{spec}");
        assert_eq!(perf["outcome"], outcome, "{spec}");
    }
}

#[test]
fn a_list_shared_past_the_limit_is_probed_only_by_name() {
    let each = |one: fn(usize) -> String| String::from_iter((0..1100).map(one));
    let entries = each(|i| format!("offset_pair {i} {} (reg5), ", i + 1));
    let parameters = each(|i| format!("{{tag: formal_parameter, name: p{i}, location: list}}, "));
    let dir = built(&format!(
        "version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x1000, size: 1100}}]
units:
  - location_lists: {{entries: [label list, {entries} end_of_list]}}
    dies: [{{tag: compile_unit, low_pc: 0x1000, high_pc: 1100, children: [
      {{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 1100, children: [{parameters}]}}]}}]"
    ));
    let all = ask(&dir, "a.out", "f");
    assert_eq!(all.code, 2);
    let cause = "the variables at 0x1000 share location lists past the limit";
    assert!(all.err.contains(cause), "{}", all.err);
    assert!(!all.err.contains("no function"), "{}", all.err);
    assert_eq!(variable(&dir, "f p7")["location"], "rdi");
}

#[test]
fn each_tracer_has_its_own_verdict() {
    let dir = built(&model());
    for (spec, expected) in [
        ("plain count", "usable usable usable usable"),
        ("plain+8 count", "usable usable refused refused"),
        ("plain total", "refused refused refused refused"),
        ("refused literal", "refused usable refused refused"),
        ("refused old", "refused usable refused refused"),
        ("refused ratio", "refused usable refused refused"),
        ("refused typed", "refused refused refused refused"),
        ("refused gone", "refused refused refused refused"),
        ("late first", "usable refused unknown refused"),
        ("late second", "wrong refused unknown refused"),
        ("scale value", "usable usable wrong refused"),
    ] {
        let found = variable(&dir, spec);
        assert_eq!(outcomes(&found), expected, "{spec}");
        for verdict in found["tracers"].as_object().unwrap().values() {
            assert!(
                verdict["usable"] == true || verdict["reason"].is_string(),
                "{spec}"
            );
        }
    }
    let nearest = &variable(&dir, "plain+8 count")["tracers"]["bpftrace"]["nearest"];
    assert_eq!(
        (&nearest["pc"], &nearest["distance"]),
        (&json!("0x1000"), &json!(-8))
    );
}

#[test]
fn libdw_takes_block_forms_only_before_dwarf_4() {
    let model = read("tests/models/probe-block-forms.yaml");
    for (version, expected, count) in [(3, "usable usable", 0), (4, "refused refused", 2)] {
        let dir = built(&model.replace("version: 4", &format!("version: {version}")));
        assert!(outcomes(&variable(&dir, "f plain")).starts_with("usable usable"));
        for spec in ["f block", "f slot"] {
            let found = variable(&dir, spec);
            assert!(outcomes(&found).starts_with(expected), "{found}");
            assert!(found["fetch"].is_string(), "{found}");
        }
        for tracer in ["perf", "systemtap"] {
            let mut found = findings(&dir, &format!("--for {tracer}"));
            found.retain(|message| message.starts_with(tracer));
            assert_eq!(found.len(), count, "{found:?}");
        }
    }
}

#[test]
fn split_dwarf_gets_a_definition_that_perf_cannot_write() {
    let dir = built(&read("examples/split.yaml"));
    let found = variable(&dir, "f x");
    assert!(outcomes(&found).starts_with("skipped unknown"), "{found}");
    assert_eq!(found["fetch"], "%di:s32");
    assert_eq!(ask(&dir, "a.out", "f x").code, 1);
}

#[test]
fn a_member_of_a_lost_variable_is_optimised_out() {
    let lost = model().replace("file_pointer, location: reg5}", "file_pointer}");
    let text = ask(&built(&lost), "a.out", "plain file->inode").out;
    assert!(text.contains("(struct inode *): optimised out"), "{text}");
}

#[test]
fn every_copy_is_listed_with_its_chain() {
    let dir = built(&model());
    for spec in ["helper", "read.h:4"] {
        let found = points(&dir, spec);
        assert_eq!(addresses(&found), ["0x1068", "0x1070"], "{spec}");
        for (point, line) in found.iter().zip([62, 63]) {
            let caller =
                json!({"function": "caller", "file": "fs/read.c", "line": line, "column": 3});
            assert_eq!(
                (&point["inlined"], &point["frames"][1]),
                (&json!(true), &caller)
            );
        }
        let [kept, lost] = [0, 1].map(|index| &found[index]["variables"][0]);
        assert_eq!(outcomes(kept), "usable usable skipped skipped");
        assert_eq!(outcomes(lost), "refused refused skipped skipped");
        assert_eq!(lost["tracers"]["perf"]["fetch"], "\\deade12d");
    }
}

#[test]
fn a_wrong_value_comes_first() {
    let wrong = "parameters: [{name: size, location: [breg5 1, stack_value]}]}";
    let dir = built(&model().replace("parameters: [{name: size}]}", wrong));
    assert_eq!(addresses(&points(&dir, "helper")), ["0x1070", "0x1068"]);
    let text = ask(&dir, "a.out", "scale").out;
    assert!(
        text.lines()
            .nth(1)
            .unwrap()
            .starts_with("  bpftrace   wrong"),
        "{text}"
    );
    let text = dir
        .run("dwlint a.out --for perf --deny perf-location-unsupported")
        .out;
    assert!(text.starts_with("warning[perf-wrong-value]"), "{text}");
}

#[test]
fn red_hats_bug_is_one_command() {
    let dir = built(&read("examples/rh1709831/self-inlined.yaml"));
    let found = points(&dir, "nfs3_commit_done data");
    assert_eq!(addresses(&found), ["0x401000", "0x401008"]);
    assert_eq!(found[1]["self_inlined"], true);
    let lost = &found[1]["variables"][0];
    assert_eq!(outcomes(lost), "skipped refused skipped skipped");
    let definition = "p:probe/nfs3_commit_done nfs3_commit_done+0 data=%si:x64";
    assert_eq!(
        lost["tracers"]["systemtap"]["nearest"]["definition"],
        definition
    );
    assert_eq!(ask(&dir, "a.out", "nfs3_commit_done").code, 1);
    assert_eq!(ask(&dir, "a.out --for perf", "nfs3_commit_done").code, 0);
}

#[test]
fn gos_stack_parameters_get_a_definition_that_perf_cannot_write() {
    let dir = built(&read("examples/go-call-frame-cfa.yaml"));
    let found = variable(&dir, "main.add b");
    assert_eq!(found["fetch"], "+16(%sp):s64");
    assert!(
        outcomes(&found).starts_with("refused refused wrong"),
        "{found}"
    );
}

#[test]
fn a_module_is_named_in_its_definitions() {
    let dir = built(&model().replace(
        "sections:\n",
        "sections:\n  - {name: .modinfo, address: 0x3000, size: 8}\n",
    ));
    dir.run("dwgen build model.yaml --format rel -o my-fs.ko")
        .ok();
    let found = ask(&dir, "my-fs.ko --format json", "plain+8 count").json();
    assert_eq!(
        found[0]["definition"],
        "p:probe/plain my_fs:plain+8 count=%bx:s32"
    );
    assert_eq!(
        (&found[0]["section"], &found[0]["pc"]),
        (&json!(".text.plain"), &json!("0x8"))
    );
    ask(&dir, "my-fs.ko", "0x8").fails(2, "give SYMBOL+OFFSET");
}

#[test]
fn a_place_that_does_not_exist_is_explained() {
    let dir = built(&model());
    for (spec, why) in [
        ("plian", "no function `plian` has code"),
        ("plain@write.c", "no function `plain` of `write.c` has code"),
        ("plain+32", "offset 32 is past the end of `plain`"),
        ("read.c:14", "try line 13 or 16"),
        ("ead.c:13", "no source file is `ead.c`"),
        ("0x9000", "no function covers 0x9000"),
    ] {
        ask(&dir, "a.out", spec).fails(1, why);
    }
    for (spec, why) in [
        ("", "it is empty"),
        ("plain+x", "the offset `x` in `plain+x` is not a number"),
        ("plain+1:2", "both an offset and a line"),
        ("read.c:0", "lines count from 1"),
        ("plain file->", "ends where a name should be"),
        ("plain count:int", "has `int` where a type"),
    ] {
        ask(&dir, "a.out", spec).fails(2, why);
    }
    ask(&dir, "missing", "plain").fails(2, "missing: ");
    ask(&dir, "a.out --format sarif", "plain").fails(2, "only text or JSON");
    ask(&dir, "a.out --for gdb", "plain").fails(2, "no tracer is named `gdb`");
}

#[test]
fn a_directory_is_searched_for_the_place() {
    let dir = built(&model());
    dir.write("go.yaml", read("examples/go-call-frame-cfa.yaml"));
    dir.run("dwgen build go.yaml -o go.out").ok();
    let ran = ask(&dir, ". --format json", "plain");
    assert_eq!((ran.code, ran.json().len(), &*ran.err), (0, 1, ""));
    ask(&dir, ".", "plian").fails(1, "none of 2 files has the probe point");
}

#[test]
fn names_cannot_control_the_terminal_or_a_definition() {
    let dir = built(&model().replace("name: count,", r#"name: "co\e[2J\nunt","#));
    for flags in ["a.out", "a.out --format json"] {
        let text = ask(&dir, flags, "plain").out;
        assert!(text.contains("unt") && !text.contains('\x1b'), "{text}");
    }
    let definition = "p:probe/plain plain+0 file=%di:x64 co__2J_unt=%si:s32";
    assert_eq!(points(&dir, "plain")[0]["definition"], definition);
}

/// As `RULE SUBJECT`, or with the function where there is no subject.
fn findings(dir: &Dir, flags: &str) -> Vec<String> {
    let found = dir
        .run(&format!("dwlint a.out --format json {flags}"))
        .json();
    let short = |it: &Value| {
        let subject = it.get("subject").unwrap_or(&it["function"]);
        format!(
            "{} {}",
            it["rule"].as_str().unwrap(),
            subject.as_str().unwrap()
        )
    };
    found.iter().map(short).collect()
}

#[test]
fn each_tracer_turns_on_its_own_rules() {
    let dir = built(&model());
    let show = |value| {
        format!(
            "--for {value}\n  {}",
            findings(&dir, &format!("--for {value}")).join("\n  ")
        )
    };
    insta::assert_snapshot!(
        ["perf", "systemtap", "bpftrace", "btf"]
            .map(show)
            .join("\n")
    );
    let expected = findings(&dir, "--for perf,btf");
    dir.write("dwlint.toml", "for = [\"perf\"]");
    assert_eq!(findings(&dir, "--for btf"), expected);
}

#[test]
fn wide_levels_neither_start_nor_raise_the_tracers_rules() {
    let dir = built(&model());
    for flags in ["", "--deny warnings", "--deny tracers", "--deny all"] {
        assert_eq!(
            dir.run(&format!("dwlint a.out {flags}")).ok(),
            "",
            "{flags}"
        );
    }
    assert_eq!(dir.run("dwlint a.out --all --deny warnings").code, 0);
    assert_eq!(dir.run("dwlint a.out --for perf --deny warnings").code, 1);
    assert_eq!(dir.run("dwlint a.out --deny perf-wrong-value").code, 1);
    let all = findings(&dir, "--all");
    for kept in findings(&dir, "--warn notes") {
        assert!(all.contains(&kept), "{kept}");
    }
}

#[test]
fn a_wrong_value_is_found_at_the_end_of_a_long_list() {
    let bundle = |index| format!("{{id: b{index}, size: 1, ops: [{{at: a.c:2}}]}}, ");
    let entry = |index| {
        let (next, register) = (index + 1, 4 + index % 2);
        format!("{{from: b{index}, to: b{next}, location: reg{register}}}, ")
    };
    let dir = built(&format!(
        "version: 1
target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}
units:
  - name: a.c
    types: [{{name: long, base: signed, size: 8}}]
    functions:
      - name: f
        address: 0x1000
        bundles: [{}]
        variables:
          - {{name: n, type: long, locations: [{}{{from: b1100, location: [breg5 1, stack_value]}}]}}",
        String::from_iter((0..=1100).map(bundle)),
        String::from_iter((0..1100).map(entry))
    ));
    let findings = dir.run("dwlint a.out --for perf --format json").json();
    let rules = Vec::from_iter(
        findings
            .iter()
            .filter_map(|finding| finding["rule"].as_str()),
    );
    assert!(rules.contains(&"perf-wrong-value"), "{findings:?}");
}
