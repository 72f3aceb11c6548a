//! A definition is one line that the kernel accepts, or there is none.

use serde_json::Value;

use super::{ask, built, model, outcomes, points, variable};
use crate::support::Dir;

/// A function `f` in each unit, with these parameters and what else follows them.
fn functions(units: &[String]) -> Dir {
    let unit = |(index, rest): (usize, &String)| {
        let address = 0x1000 + 8 * index;
        format!(
            "  - name: u{index}.c
    types:
      - {{name: long, base: signed, size: 8}}
      - {{name: node, struct: [{{name: id, type: long}}, {{name: up, type: link, offset: 1024}}]}}
      - {{id: link, pointer: node}}
    functions:
      - {{address: {address}, bundles: [{{size: 8, ops: [{{at: u{index}.c:2}}]}}], {rest}}}\n"
        )
    };
    let head = "version: 1\ntarget: {machine: x86-64, max_ops: 1, min_inst_length: 1}\nunits:\n";
    built(&(head.to_owned() + &String::from_iter(units.iter().enumerate().map(unit))))
}

fn taking(names: &[&str]) -> String {
    let parameter = |name: &&str| format!("{{name: {name}, type: link, location: reg5}}, ");
    format!(
        "name: f, parameters: [{}]",
        String::from_iter(names.iter().map(parameter))
    )
}

fn definitions(points: &[Value]) -> Vec<Option<&str>> {
    points
        .iter()
        .map(|point| point["definition"].as_str())
        .collect()
}

#[test]
fn a_fetch_past_63_characters_is_left_out() {
    let dir = functions(&[taking(&["p"])]);
    let spec = |links| format!("f p{}->id", "->up".repeat(links));
    assert_eq!(
        variable(&dir, &spec(7))["fetch"].as_str().unwrap().len(),
        60
    );
    let long = variable(&dir, &spec(8));
    assert!(
        long["fetch"].is_null() && outcomes(&long).starts_with("refused usable"),
        "{long}"
    );
}

#[test]
fn labels_are_distinct_and_short_though_perfs_are_not() {
    let long = "a".repeat(33);
    let dir = functions(&[taking(&["p", "arg1", "common_pid", &long])]);
    for (arguments, expected) in [
        (
            "p->id p->up->id",
            "id=+0(%di):s64 id_2=+0(+1024(%di)):s64".to_owned(),
        ),
        ("%ax arg1", "%ax arg1_2=%di:x64".to_owned()),
        ("common_pid", "common_pid_1=%di:x64".to_owned()),
        (&long, format!("{}=%di:x64", &long[..32])),
    ] {
        let ran = ask(
            &dir,
            "a.out --for perf --format json",
            &format!("f {arguments}"),
        );
        assert_eq!(
            ran.json()[0]["definition"],
            format!("p:probe/f f+0 {expected}")
        );
        assert_eq!(ran.code, 1, "{ran:?}");
    }
}

#[test]
fn a_line_past_the_kernels_limits_is_not_given() {
    for (count, width, why) in [(129, 3, "129 arguments"), (128, 30, "characters")] {
        let names: Vec<_> = (0..count)
            .map(|index| format!("p{index:0width$}"))
            .collect();
        let dir = functions(&[taking(&Vec::from_iter(names.iter().map(String::as_str)))]);
        let ran = ask(&dir, "a.out --for perf --format json", "f");
        assert!(
            ran.json()[0]["no_definition"]
                .as_str()
                .unwrap()
                .contains(why),
            "{ran:?}"
        );
        assert_eq!(ran.code, 1);
    }
}

#[test]
fn a_symbol_that_is_syntax_is_never_written() {
    for name in [
        r#""f\n-:probe/other""#,
        "'f g'",
        "'f#'",
        "f+1",
        "'m:f'",
        "f%return",
        "'9f'",
    ] {
        let odd = format!("name: {name}");
        let alone = points(&functions(std::slice::from_ref(&odd)), "0x1000");
        assert_eq!(definitions(&alone), [None], "{name}");
        let after = points(&functions(&["name: first".to_owned(), odd]), "e=0x1008");
        assert_eq!(definitions(&after), [Some("p:probe/e first+8")], "{name}");
    }
}

#[test]
fn copies_with_other_arguments_get_another_event() {
    let dir = functions(&[
        "name: first".to_owned(),
        taking(&["p"]),
        taking(&["q"]),
        taking(&["p"]),
    ]);
    let expected = [
        "p:probe/f first+8 p=%di:x64",
        "p:probe/f_1 first+16 q=%di:x64",
        "p:probe/f first+24 p=%di:x64",
    ];
    assert_eq!(definitions(&points(&dir, "f")), expected.map(Some));
}

#[test]
fn perf_gives_up_past_128_points() {
    for (count, code) in [(128, 0), (129, 1)] {
        let ran = ask(
            &functions(&vec![taking(&["p"]); count]),
            "a.out --for perf",
            "f",
        );
        assert_eq!(
            (ran.code, ran.out.contains("--max-probes=129")),
            (code, code == 1)
        );
    }
}

#[test]
fn a_path_that_cannot_be_quoted_gets_no_uprobe() {
    let dir = built(&model().replace(
        "symbols:\n",
        "symbols:\n  - {name: _start, address: 0x1000}\n",
    ));
    let definition = &points(&dir, "plain count")[0]["definition"];
    assert!(
        definition
            .as_str()
            .unwrap()
            .starts_with("p:probe_a/plain /"),
        "{definition}"
    );
    for name in ["a␣b", "a#b", "voilà"] {
        dir.write(&name.replace('␣', " "), dir.read("a.out"));
        let ran = ask(&dir, &format!("{name} --format json"), "plain count");
        assert_eq!(
            (ran.code, definitions(&ran.json())),
            (1, vec![None]),
            "{name}"
        );
    }
}

#[test]
fn a_module_has_the_name_in_its_modinfo() {
    // name=my_fs
    let section = "sections:\n  - {name: .modinfo, address: 0x3000, bytes: 6e 61 6d 65 3d 6d 79 5f 66 73 00}\n";
    let dir = built(&model().replace("sections:\n", section));
    dir.run("dwgen build model.yaml --format rel -o 0123abcd.debug")
        .ok();
    let found = ask(&dir, "0123abcd.debug --format json", "plain count").json();
    assert_eq!(
        found[0]["definition"],
        "p:probe/plain my_fs:plain+0 count=%si:s32"
    );
}

#[test]
fn an_entry_without_a_declared_line_has_that_of_its_row() {
    let frame = &points(&functions(&[taking(&[])]), "f")[0]["frames"][0];
    assert_eq!(
        (&frame["file"], &frame["line"]),
        (&"u0.c".into(), &2.into())
    );
}

#[test]
fn two_copies_at_one_address_get_events_of_their_own() {
    let dir = built(
        "version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
symbols: [{name: f, address: 0x1000, size: 0x10}]
units:
  - dies:
      - tag: compile_unit
        children:
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x10}
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x10}",
    );
    assert_eq!(
        definitions(&points(&dir, "f")),
        [Some("p:probe/f f+0"), Some("p:probe/f_1 f+0")]
    );
}
