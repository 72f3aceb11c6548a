//! The `dwgen` command, and what it says about wrong models.

mod elf;

use object::{Object, ObjectKind, ObjectSymbol};

use crate::support::{BUNDLE, Dir, assert_one_mistake_each, try_build as build};

#[track_caller]
fn edited(from: &str, to: &str) -> String {
    assert!(BUNDLE.contains(from), "{from}");
    BUNDLE.replacen(from, to, 1)
}

#[test]
fn one_slip_is_one_mistake_at_its_scalar() {
    #[rustfmt::skip]
    let cases = [
        ("version: 1", "version: 2", "2:10: `version` needs 1"),
        ("version: 1", "version:\u{a0}1", "no-break space"),
        ("version: 1\n", "", "2:1: the key `version` is missing"),
        ("hexagon", "hexgon", "3:19: unknown machine `hexgon`; did you mean `hexagon`?"),
        ("hexagon", "70000", "3:19: `machine` needs a name, a description, or an ELF number"),
        ("max_ops: 4", "max_ops: 256", "3:37: `max_ops` needs a number from 1 to 255, but here is `256`"),
        ("max_ops: 4", "max_ops: 0", "3:37: `max_ops` needs a number from 1 to 255"),
        ("max_ops: 4", "max_ops: 1", "21:22: this bundle has 2 operations, but `max_ops` is 1"),
        ("max_ops: 4", "max_ops:4", "3:28: unknown key `max_ops:4`; put a space after `max_ops:`"),
        ("max_ops: 4", "max_ops: 4, max_ops: 4", "3:40: `max_ops` is given twice"),
        ("max_ops: 4", "max_ops: 4, address_size: 64", "3:54: `address_size` needs 4 or 8"),
        ("max_ops: 4", "max_ops: 4, byte_order: litle", "3:52: unknown byte_order `litle`; did you mean `little`?"),
        ("bundles:", "bundels:", "17:9: unknown key `bundels`; did you mean `bundles`?"),
        ("address: 0x1000", "colour: red\n        address: 0x1000", "12:9: unknown key `colour`; the keys here are `name`, `decl`"),
        ("        address: 0x1000\n", "", "10:15: `main` has `bundles` but no `address`"),
        ("address: 0x1000", "address:", "10:15: `main` has `bundles` but no `address`"),
        ("address: 0x1000", "address: -1", "12:18: `address` needs a decimal or 0x number"),
        ("address: 0x1000", "address: 0xfffffff8", "12:18: `main` would end past 0xfffffffd"),
        ("address: 0x1000", "address: 0xffffffffffffffff", "12:18: `main` would end past"),
        ("decl: bar.h:9}", "address: 8}", "9:34: `bar_inl` has an `address` but no `bundles`"),
        ("decl: bar.h:9}", "address: 0x1008, bundles: [{ops: [{at: a:1}]}]}", "9:34: `bar_inl` overlaps `main`, which lies at 0x1000..0x100c"),
        ("decl: bar.h:9}", "}\n      - {name: bar_inl}", "10:16: this unit already has a function `bar_inl`"),
        ("function: bar_inl", "function: bar_in", "16:33: unknown function `bar_in`; did you mean `bar_inl`?"),
        ("in: inner", "in: iner", "20:37: unknown inlined copy `iner`; did you mean `inner`?"),
        ("call: main.c:2:3}", "call: main.c:2:3, in: inner}", "14:72: the copy `outer` lies inside itself"),
        ("call: main.c:3:3}", "call: main.c:3:3}\n          - {id: bar, function: main, call: a:1}", "17:18: this function already has a copy with the id `bar`"),
        ("size: 8", "size: 6", "18:19: the size 6 is not a multiple of `min_inst_length`"),
        ("size: 8", "size: 0x40000000", "12:18: the code grows past the limit of 1 GiB"),
        ("size: 8", "size: 1e3", "18:19: `size` needs a number"),
        ("at: main.c:4:1", "at: main.c", "23:22: `at` needs FILE:LINE or FILE:LINE:COLUMN, but here is `main.c`"),
        ("at: main.c:4:1", "at: \"é\\0:4\"", "23:22: `at` needs FILE:LINE"),
        ("- {at: main.c:4:1}", "- main.c:4:1", "23:17: `ops` needs a mapping with the keys `at`, `in`"),
        ("- {at: main.c:4:1}", "  []", "22:13: `ops` is empty"),
        ("{at: main.c:4:1}", "{at: main.c:4:1", "invalid YAML"),
        ("{at: main.c:4:1}", "*nowhere", "23:17: invalid YAML"),
    ];
    assert_one_mistake_each(cases.map(|(from, to, expected)| (edited(from, to), expected)));
}

#[test]
fn targets_that_cannot_be_written() {
    let mistake = |model: String| build(model).unwrap_err().remove(0);
    let rel = |machine: &str| edited("hexagon", machine) + "format: rel\n";
    assert!(
        mistake(rel("hexagon, address_size: 8")).contains("no relocation for 8-byte addresses")
    );
    assert!(mistake(rel("9999")).contains("ELF machine 9999"));
    assert!(
        mistake(edited("hexagon", "ia64") + "encoding: legacy\n").contains("not a multiple of 16")
    );
}

#[test]
fn all_mistakes_are_shown_in_one_run_and_no_file_is_spoilt() {
    let dir = Dir::with_bundle();
    let before = dir.read("a.out");
    let model = edited("hexagon", "hexgon")
        .replace("size: 8", "sise: 6")
        .replace("in: inner", "in: \"in\\e[2J\"");
    dir.write(
        "bad.yaml",
        model
            .replace("function: bar_inl", "function: bar_in")
            .replace("min_inst", "\tmin_inst"),
    );
    let ran = dir.run("dwgen build bad.yaml");
    assert_eq!((ran.code, ran.out.as_str()), (2, ""));
    insta::assert_snapshot!(ran.err);
    assert_eq!(dir.read("a.out"), before);
    dir.run("dwgen build bad.yaml -o new")
        .fails(2, "5 mistakes");
    assert_eq!(std::fs::read_dir(dir.path("")).unwrap().count(), 3);
}

#[test]
fn paths_that_cannot_be_used() {
    let dir = Dir::with_bundle();
    dir.run("dwgen build missing.yaml")
        .fails(2, "cannot read missing.yaml");
    dir.run("dwgen build a.out -o b.out")
        .fails(2, "not valid UTF-8");
    dir.run("dwgen build bundle.yaml -o no/a.out")
        .fails(2, "cannot write no/a.out");
    dir.run("dwgen build bundle.yaml -o ./bundle.yaml")
        .fails(2, "is the model itself");
    dir.feed("dwgen build -", "")
        .fails(2, "a model needs a mapping");
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let dir = Dir::with_bundle();
    dir.write("target", "old");
    std::os::unix::fs::symlink("target", dir.path("link")).unwrap();
    dir.run("dwgen build bundle.yaml -o link").ok();
    assert_eq!(dir.read("target"), dir.read("a.out"));
}

#[test]
fn a_model_as_people_save_it_builds_the_same_bytes() {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{BUNDLE}")
            .encode_utf16()
            .flat_map(to_bytes)
            .collect()
    };
    let texts = [
        format!("\u{feff}{BUNDLE}"),
        BUNDLE.replace('\n', "\r\n"),
        format!("%YAML 1.2\n---\n{BUNDLE}...\n"),
        edited("0x1000", "4096"),
        edited("0x1000", "\"0x1000\""),
        edited("hexagon", "EM_HEXAGON"),
        edited("hexagon", "164"),
        edited("{at: main.c:4:1}", "{at: 'main.c:4:1', in: null}"),
        edited("{at: foo.h:2:2", "&op {at: foo.h:2:2")
            .replace("{at: bar.h:10:2", "{<<: *op, at: bar.h:10:2"),
        BUNDLE
            .replace(": outer", ": 0x10")
            .replace(": inner", ": n")
            .replace("id: bar", "id: true")
            .replace("in: bar", "in: true"),
    ];
    let expected = build(BUNDLE).unwrap();
    for model in texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)])
    {
        assert!(
            build(&model).unwrap() == expected,
            "{}",
            String::from_utf8_lossy(&model)
        );
    }
}

#[test]
fn a_name_that_looks_like_a_number_keeps_its_spelling() {
    for name in ["1e3", "0x10", "true", "007", ".inf"] {
        let bytes = build(edited("name: main\n", &format!("name: {name}\n"))).unwrap();
        let elf = object::File::parse(&*bytes).unwrap();
        let symbol = elf.symbol_by_name(name).unwrap();
        assert_eq!((symbol.address(), symbol.size()), (0x1000, 12));
    }
}

#[test]
fn the_flag_overrides_the_models_format() {
    let dir = Dir::new();
    dir.write("m.yaml", format!("{BUNDLE}format: rel\n"));
    for (flag, kind) in [
        ("", ObjectKind::Relocatable),
        ("--format exec", ObjectKind::Executable),
    ] {
        dir.run(&format!("dwgen build m.yaml {flag}")).ok();
        assert_eq!(
            object::File::parse(&*dir.read("a.out")).unwrap().kind(),
            kind
        );
    }
}

#[test]
fn distant_functions_make_a_small_file() {
    let far = "decl: bar.h:9, address: 0xf0000000, bundles: [{ops: [{at: bar.h:10}]}]}";
    assert!(build(edited("decl: bar.h:9}", far)).unwrap().len() < 4096);
}

#[test]
fn nesting_past_the_limit_is_refused() {
    for (open, close) in [("[", "]"), ("{a: ", "}"), ("{<<: ", "}")] {
        let mistakes = build(open.repeat(2000) + &close.repeat(2000)).unwrap_err();
        assert!(
            mistakes[0].contains("the limit of 1024 levels"),
            "{mistakes:?}"
        );
    }
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |i: usize| format!("a{i}: &a{i} [{}]\n", format!("*a{}, ", i - 1).repeat(9));
    let bomb = "a0: &a0 []\n".to_owned() + &(1..20).map(level).collect::<String>();
    assert!(build(bomb).unwrap_err()[0].contains("aliases repeat more than the limit"));
}
