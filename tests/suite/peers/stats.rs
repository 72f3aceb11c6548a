//! `dwlint --stats` against LLVM's figures, and `dwlint --compare` on what compilers write.

use opdwarf_linter::statistics::BUCKETS;
use serde_json::Value;

use super::compilers::samples;
use crate::support::Dir;

/// For parameters and then locals: the bytes in scope, covered and by entry values, then the histogram.
fn figures(dir: &Dir, file: &str) -> [[Vec<u64>; 2]; 2] {
    let ours = dir
        .run(&format!("dwlint --stats --format json {file}"))
        .json()
        .remove(0);
    let llvm = dir
        .run(&format!("llvm-dwarfdump-22 --statistics {file}"))
        .ok();
    let llvm: Value = serde_json::from_str(&llvm).unwrap();
    let ours = ["parameters", "locals"].map(|kind| {
        let bytes =
            ["scope_bytes", "covered_bytes", "entry_value_bytes"].map(|key| &ours[kind][key]);
        let all = bytes
            .into_iter()
            .chain(ours[kind]["histogram"].as_array().unwrap());
        all.map(|count| count.as_u64().unwrap()).collect()
    });
    let llvm = [("params", "params"), ("local_vars", "local vars")].map(|(sum, count)| {
        let bytes = [
            "",
            " covered by DW_AT_location",
            " covered by DW_OP_entry_value",
        ]
        .map(|suffix| format!("sum_all_{sum}(#bytes in parent scope{suffix})"));
        let buckets = BUCKETS.map(|share| {
            format!("#{count} with {share} of parent scope covered by DW_AT_location")
        });
        let all = bytes.iter().chain(&buckets);
        all.map(|key| llvm[key].as_u64().unwrap()).collect()
    });
    [ours, llvm]
}

#[test]
#[ignore = "needs gcc, clang-22 and llvm-dwarfdump-22"]
fn the_figures_of_one_c_unit_are_llvms() {
    let dir = samples();
    for compiler in ["gcc", "clang-22"] {
        for flags in [
            "-O0 -g",
            "-O2 -gdwarf-2",
            "-O2 -gdwarf-4",
            "-O2 -g",
            "-O2 -g -gsplit-dwarf",
        ] {
            dir.run(&format!("{compiler} {flags} sample.c -o a.out"))
                .ok();
            let [ours, llvm] = figures(&dir, "a.out");
            assert!(
                ours == llvm && ours[0][1] > 0,
                "{compiler} {flags}: {ours:?} {llvm:?}"
            );
        }
    }
}

/// LLVM looks an abstract instance up by its offset in the unit, where it has stored that in the section.
#[test]
#[ignore = "needs gcc and llvm-dwarfdump-22"]
fn a_later_unit_has_the_figures_that_llvm_gives_a_first() {
    let dir = samples();
    dir.write("data.c", "int datum;\n");
    dir.run("gcc -O2 -g sample.c data.c -o first").ok();
    dir.run("gcc -O2 -g data.c sample.c -o second").ok();
    assert_eq!(figures(&dir, "second")[0], figures(&dir, "first")[1]);
}

#[test]
#[ignore = "needs gcc, g++ and clang-22"]
fn the_same_source_elsewhere_and_on_other_lines_is_no_regression() {
    let (here, there) = (samples(), samples());
    for name in ["sample.c", "sample.cc"] {
        let text = String::from_utf8(here.read(name)).unwrap();
        there.write(name, format!("\n\n{}", text.replace("{\n", "{\n\n")));
    }
    let clang = "clang-22 -funique-internal-linkage-names";
    for (compiler, source) in [
        ("gcc", "sample.c"),
        ("gcc -flto", "sample.c"),
        ("g++", "sample.cc"),
        (clang, "sample.c"),
        (&format!("{clang} --driver-mode=g++"), "sample.cc"),
    ] {
        here.run(&format!("{compiler} -O2 -g {source} -o old")).ok();
        let source = there.path(source).display().to_string();
        here.run(&format!("{compiler} -O2 -g {source} -o new")).ok();
        let ran = here
            .run("dwlint --all --compare old new --max-drop 0 --max-total-drop 0 --format json");
        let functions = ran.json().pop().unwrap()["functions"].take();
        assert!(functions["matched"].as_u64() > Some(5), "{compiler}");
        assert!(
            functions["only_old"] == 0 && ran.code == 0,
            "{compiler}: {ran:?}"
        );
    }
}

#[test]
#[ignore = "needs gcc"]
fn flags_that_lose_locations_are_regressions() {
    let dir = samples();
    dir.write("data.c", "int datum;\n");
    dir.run("gcc -g -c data.c").ok();
    dir.run("gcc -O2 -g sample.c data.o -o old").ok();
    let lost = ["parameter-lost", "coverage", "total-coverage"];
    for (flags, kinds) in [
        ("-g -fno-var-tracking-assignments", &lost[..]),
        ("-g1", &lost),
        ("-g0", &["dwarf-lost"]),
    ] {
        dir.run(&format!("gcc -O2 {flags} sample.c data.o -o new"))
            .ok();
        let ran = dir.run("dwlint --compare old new --format json");
        let found = ran.json().pop().unwrap()["regressions"].take();
        assert!(
            ran.code == 1 && kinds.iter().all(|kind| found[kind].is_u64()),
            "{flags}: {found}"
        );
    }
}

#[test]
#[ignore = "needs binutils"]
fn the_reported_faults_regress_and_their_repairs_do_not() {
    let dir = samples();
    for (name, rule) in [
        ("self-inline", "inlined-into-itself"),
        ("block-params", "param-in-lexical-block"),
    ] {
        for twin in ["ok", "bad"] {
            dir.run(&format!("as {name}.{twin}.s -o t.o")).ok();
            dir.run(&format!("ld t.o -o {twin}")).ok();
        }
        let ran = dir.run("dwlint --compare ok bad");
        assert!(ran.code == 1 && ran.out.contains(rule), "{ran:?}");
        dir.run("dwlint --compare bad ok").ok();
    }
}
