//! Functions whose accesses are known from their source: biased indexes, casts, atomics and classes.

use std::collections::BTreeMap;

use opdwarf_access::{Access, Member, Origin, Resolver};
use opdwarf_reader::Symbolizer;

use crate::support::{Dir, read};

/// As `table.digit[]`, or the name of a variable that is an array of `int`. None for other scalars.
fn name(type_name: &str, member: Option<&Member>, origin: &Origin) -> Option<String> {
    let type_name = type_name.rsplit(' ').next()?;
    match (member, origin) {
        (Some(member), _) => Some(format!("{type_name}.{}", member.path)),
        (None, Origin::Global(name) | Origin::Local(name))
            if type_name == "int" && name.len() > 1 =>
        {
            Some(name.clone())
        }
        _ => None,
    }
}

/// All that the answer says may be touched.
fn names(access: &Access<'_>) -> Vec<String> {
    let Ok(target) = &access.target else {
        return Vec::new();
    };
    let further = target.alternatives.iter().chain(&target.also).map(Some);
    let own = [target.member.as_ref()].into_iter().chain(further);
    let others = target.other_arrays.iter();
    (own.map(|member| name(&target.type_name, member, &target.origin)))
        .chain(others.map(|other| name(&other.type_name, other.member.as_ref(), &other.origin)))
        .flatten()
        .collect()
}

/// Counts the outcome of each function of the source, and prints those that are wrong.
fn check(dir: &Dir, build: &str, source: &str, counts: &mut BTreeMap<&str, usize>) {
    let file = dir.open("a.out");
    let symbolizer = Symbolizer::new(&file);
    let mut resolver = Resolver::new(&symbolizer).unwrap();
    for (code, comment) in source.lines().filter_map(|line| line.split_once("} // ")) {
        let function = code
            .split('(')
            .next()
            .unwrap()
            .rsplit([' ', '*'])
            .next()
            .unwrap();
        let words: Vec<&str> = comment.split(' ').collect();
        let (required, truth) = (words[0], &words[1..]);
        let address = symbolizer.parse_address(function).unwrap();
        let mut outcome = "not known";
        let mut answers = Vec::new();
        for access in resolver.accesses_in_function(&address).unwrap() {
            let names = names(&access);
            let has_doubt = access
                .target
                .as_ref()
                .is_ok_and(|target| target.doubt.is_some());
            let is_right = names.iter().any(|name| truth.contains(&name.as_str()));
            outcome = match outcome {
                _ if !names.is_empty() && !is_right && !has_doubt => "WRONG",
                "WRONG" | "exact" => outcome,
                _ if is_right && access.is_exact() => "exact",
                _ if is_right => "named",
                _ => outcome,
            };
            answers.push(access.target.map(|_| names).map_err(|why| why.to_string()));
        }
        let is_enough = required == "any" || outcome == "exact" || outcome == required;
        if outcome != "WRONG" && !is_enough && !build.contains("-O0") {
            outcome = "MISSED";
        }
        if matches!(outcome, "WRONG" | "MISSED") {
            println!("{outcome} {build}: {function}: {answers:?}");
        }
        *counts.entry(outcome).or_default() += 1;
    }
}

#[test]
#[ignore = "needs gcc, g++, clang-22, ld.lld-22, aarch64-linux-gnu-gcc-12 and powerpc64le-linux-gnu-gcc-12"]
fn no_guess_is_given_as_certain() {
    let dir = Dir::new();
    let mut counts = BTreeMap::new();
    for (compiler, has_cxx) in [
        ("gcc", true),
        ("aarch64-linux-gnu-gcc-12", false),
        ("powerpc64le-linux-gnu-gcc-12", false),
        ("clang-22 --target=x86_64-linux-gnu", true),
        ("clang-22 --target=aarch64-linux-gnu", true),
        ("clang-22 --target=powerpc64le-linux-gnu", true),
    ] {
        for name in &["known.c", "known.cc"][..1 + usize::from(has_cxx)] {
            let source = read(&format!("tests/samples/access/{name}"));
            dir.write(name, &source);
            for (flags, link) in [
                ("-O0", None),
                ("-O1 -fno-pic", None),
                ("-O2 -fPIC", None),
                ("-Os -fPIC", Some("-shared")),
                ("-O3 -fno-pic", Some("--unresolved-symbols=ignore-all -e 0")),
            ] {
                let build = format!("{compiler} {flags}");
                let output = if link.is_some() { "a.o" } else { "a.out" };
                // Else GCC folds the functions that a bias makes alike.
                let unfolded = if compiler.contains("gcc") {
                    "-fno-ipa-icf"
                } else {
                    ""
                };
                dir.run(&format!("{build} {unfolded} -w -g -c {name} -o {output}"))
                    .ok();
                if let Some(link) = link {
                    dir.run(&format!("ld.lld-22 {link} a.o -o a.out")).ok();
                }
                check(&dir, &build, &source, &mut counts);
            }
        }
    }
    println!("{counts:?}");
    assert!(!counts.contains_key("WRONG") && !counts.contains_key("MISSED"));
}

#[test]
#[ignore = "needs clang-22"]
fn clangs_padded_atomics_are_found_or_left_open() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "struct rgb { char c[3]; }; struct row { _Atomic struct rgb slot[8]; };
         struct rgb f(struct row *r) { return r->slot[3]; }",
    );
    // Before version 5, the DWARF does not say that the elements are atomic.
    for (version, expected) in [
        (5, "row.slot[3].c[0] row.slot[3].c[1] row.slot[3].c[2]"),
        (4, ""),
    ] {
        dir.run(&format!(
            "clang-22 --target=x86_64-linux-gnu -O2 -gdwarf-{version} -c a.c"
        ))
        .ok();
        let file = dir.open("a.o");
        let symbolizer = Symbolizer::new(&file);
        let address = symbolizer.parse_address("f").unwrap();
        let access = Resolver::new(&symbolizer).unwrap().access(&address);
        assert_eq!(names(&access.unwrap()).join(" "), expected);
    }
}

#[test]
#[ignore = "needs gcc and ld.gold"]
fn an_answer_says_when_its_chain_is_in_doubt() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "struct a { long one, two; }; struct b { long three, four; };
         long f(struct a *p) { return p->two; }
         long g(struct b *p) { return p->four; }",
    );
    let build = "gcc -O2 -g -fcf-protection=none -c a.c";
    dir.run(&format!("{build} -gsplit-dwarf")).ok();
    std::fs::remove_file(dir.path("a.dwo")).unwrap();
    let answer = &dir
        .run("inline-chain a.o --pc f --access --vars --format json")
        .json()[0];
    assert_eq!(answer["access_unknown"]["exact"], false);
    for doubts in [&answer["access_unknown"]["doubts"], &answer["doubts"]] {
        assert!(doubts[0].as_str().unwrap().contains("a.dwo"), "{answer}");
    }

    // GNU gold keeps the DWARF of both folded functions.
    dir.run(&format!("{build} -ffunction-sections -fno-ipa-icf"))
        .ok();
    dir.run("ld.gold --icf=all -e f -Ttext=0x1000 a.o").ok();
    let file = dir.open("a.out");
    let address = Symbolizer::new(&file).parse_address("f").unwrap().value();
    let text = dir
        .run(&format!("inline-chain --pc {address:#x} --access"))
        .out;
    assert!(
        text.contains("struct a.two in f") && text.contains("struct b.four in g"),
        "{text}"
    );
}

/// The DIEs of two split files have the same offsets.
#[test]
#[ignore = "needs gcc"]
fn each_split_file_has_its_own_globals_and_types() {
    let dir = Dir::new();
    for name in ["a", "b"] {
        dir.write(
            &format!("{name}.c"),
            format!(
                "struct t{name} {{ long m{name}; }}; static volatile struct t{name} v{name};
                 long f{name}(void) {{ return v{name}.m{name}; }}"
            ),
        );
    }
    dir.run("gcc -O2 -g -gsplit-dwarf -fcf-protection=none -shared -fPIC -o a.out a.c b.c")
        .ok();
    let answers = dir
        .feed("inline-chain --access --format json", "fa\nfb\n")
        .json();
    assert_eq!(
        [&answers[0]["access"]["path"], &answers[1]["access"]["path"]],
        ["ma", "mb"]
    );
}
