//! `inline-chain --vars`, and the layer that it shares with other commands.

mod doubts;
mod locations;
mod scopes;
mod types;

use serde_json::{Value, json};

use crate::support::{Dir, read};

/// A directory whose `a.out` is this model.
fn built(model: &str, format: &str) -> Dir {
    let dir = Dir::new();
    dir.write("model.yaml", model);
    dir.run(&format!("dwgen build model.yaml --format {format}"))
        .ok();
    dir
}

/// A unit with the function `f` at 0x1000, whose CFA is `rsp+8` and from 0x1004 on `rsp+32`.
/// The DIEs are in flow style, each followed by a comma.
fn model(language: &str, globals: &str, locals: &str) -> String {
    format!(
        "version: 1
target: {{machine: x86-64}}
sections:
  - {{name: .text, address: 0x1000, size: 0x20}}
  - {{name: .data, address: 0x2000, size: 0x20}}
symbols:
  - {{name: f, address: .text, size: 0x20}}
  - {{name: table, address: .data, size: 0x10}}
frames:
  - {{return_address_register: 16, instructions: [def_cfa 7 8]}}
  - {{address: f, size: 0x20, instructions: [advance_loc 4, def_cfa_offset 32]}}
units:
  - dies: [{{tag: compile_unit, name: a.c, language: {language}, low_pc: f, high_pc: 0x20, children: [
      {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}}, {globals}
      {{tag: subprogram, name: f, low_pc: f, high_pc: 0x20, frame_base: call_frame_cfa, children: [{locals}]}}]}}]
"
    )
}

fn frames(dir: &Dir, query: &str) -> Vec<Value> {
    let ran = dir.feed("inline-chain --vars --format json", query);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.json()[0]["frames"].as_array().unwrap().clone()
}

/// One field of each variable of a frame, with `-` for null.
fn column(frame: &Value, field: &str) -> Vec<String> {
    let text = |variable: &Value| variable[field].as_str().unwrap_or("-").to_owned();
    Vec::from_iter(frame["variables"].as_array().unwrap().iter().map(text))
}

/// Each frame as `name=location` for each variable.
fn brief(dir: &Dir, query: &str) -> Vec<String> {
    let frame = |frame: &Value| {
        let pairs = column(frame, "name")
            .into_iter()
            .zip(column(frame, "location"));
        Vec::from_iter(pairs.map(|(name, location)| format!("{name}={location}"))).join(" ")
    };
    frames(dir, query).iter().map(frame).collect()
}

#[test]
fn the_manuals_examples_print_what_they_show() {
    let dir = Dir::new();
    std::fs::create_dir(dir.path("examples")).unwrap();
    for name in ["examples/program.yaml", "examples/go-call-frame-cfa.yaml"] {
        dir.write(name, read(name));
    }
    let page = read("docs/vars.md");
    let blocks = page.split("```console\n").skip(1);
    let blocks = blocks.map(|rest| rest.split("```").next().unwrap());
    let examples: Vec<&str> = blocks.flat_map(|block| block.split("$ ").skip(1)).collect();
    assert!(!examples.is_empty());
    for example in examples {
        let (command, expected) = example.split_once('\n').unwrap();
        assert_eq!(dir.run(command).ok(), expected, "{command}");
    }
}

#[test]
fn gos_stack_parameters_are_found_from_the_cfa() {
    for format in ["exec", "rel"] {
        let dir = built(&read("examples/go-call-frame-cfa.yaml"), format);
        let frame = &frames(&dir, "main.add")[0];
        assert_eq!(frame["return_type"], "int");
        assert_eq!(column(frame, "role"), ["parameter", "parameter", "result"]);
        assert_eq!(
            frame["variables"][1],
            json!({"name": "b", "type": "int", "location": "[rsp+16]", "role": "parameter",
                   "storage": {"kind": "memory", "register": "rsp", "offset": 16}})
        );
    }
}

#[test]
fn without_the_flag_an_answer_has_no_new_fields() {
    let dir = built(&read("examples/program.yaml"), "exec");
    let answer = &dir.run("inline-chain --pc norm --format json").json()[0];
    assert_eq!(
        *answer,
        json!({"pc": "0x401000", "op_index": 0, "exact": true,
               "frames": [{"function": "norm", "file": "norm.c", "line": 5, "column": 14}]})
    );
}

#[test]
fn every_query_gets_an_answer_and_views_are_refused() {
    let dir = built(&read("examples/program.yaml"), "exec");
    let ran = dir.feed(
        "inline-chain --vars --format json",
        "norm view 0\n0x5000\nnorm\n",
    );
    ran.fails(2, "take no view");
    let answers = ran.json();
    assert!(answers[0]["error"].is_string());
    assert_eq!(answers[1]["frames"], json!([]));
    assert_eq!(column(&answers[2]["frames"][0], "name"), ["p", "sum"]);
    dir.run("inline-chain --vars --pc 0x5000")
        .fails(1, "not covered");
    dir.run("inline-chain --vars --pc norm --view all")
        .fails(2, "cannot be used with");
}

#[test]
fn names_stay_text() {
    let local = r#"{tag: variable, name: "a\e[2Jb", type: int, const_value: "x\n\"y"},"#;
    let dir = built(&model("C11", "", local), "exec");
    let text = dir.run("inline-chain --vars --pc f").ok();
    assert!(
        text.contains(r#"a\u{1b}[2Jb  int  constant "x\n\"y""#),
        "{text}"
    );
    let variable = &frames(&dir, "f")[0]["variables"][0];
    assert_eq!(variable["name"], "a\x1b[2Jb");
    assert_eq!(variable["storage"]["value"], "x\n\"y");
}

#[test]
fn no_damaged_byte_makes_it_panic() {
    use object::{Object, ObjectSection};
    use opdwarf_reader::{DebugFile, Symbolizer};

    let mut located = 0;
    for (path, pc) in [
        ("examples/program.yaml", 0x401023),
        ("examples/dies.yaml", 0x1004),
    ] {
        let whole = crate::support::try_build(read(path)).unwrap();
        let elf = object::File::parse(&*whole).unwrap();
        let sections = elf
            .sections()
            .filter(|section| section.name().unwrap().starts_with(".debug_"));
        let places = sections.filter_map(|section| section.file_range());
        for offset in places.flat_map(|(start, size)| start..start + size) {
            for byte in [0, 1, 0x7f, 0xff] {
                let mut bytes = whole.clone();
                bytes[offset as usize] = byte;
                let file = DebugFile::from_bytes(bytes).unwrap();
                let symbolizer = Symbolizer::new(&file);
                if let Ok(chain) = symbolizer.lookup(&symbolizer.address(pc).unwrap(), 0) {
                    let found = opdwarf_variables::VariableFinder::new(&symbolizer).frames(&chain);
                    assert_eq!(found.len(), chain.frames().len());
                    let variables = found.iter().flat_map(|frame| &frame.variables);
                    located += variables
                        .filter(|variable| variable.location.is_some())
                        .count();
                }
            }
        }
    }
    assert!(located > 1000);
}
