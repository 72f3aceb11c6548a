//! Other readers, on what dwgen writes.

use opdwarf_producer::{Encoding, Format};
use proptest::prelude::*;

use crate::support::model::*;
use crate::support::{BUNDLE, Dir, build};

/// Address, op_index, file, line and column.
type Row = (u64, u8, String, u64, u64);

fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("+").trim_start_matches("0x"), 16).unwrap()
}

fn llvm_rows(dir: &Dir) -> Vec<Row> {
    let (mut rows, mut files) = (Vec::new(), Vec::new());
    for line in dir.run("llvm-dwarfdump-22 --debug-line a.out").ok().lines() {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["Line", "table", "prologue:"] => files.clear(),
            ["name:", name] => files.push(name.trim_matches('"').to_owned()),
            [address, line, column, file, _, _, op_index, "is_stmt"] => {
                let file = files[file.parse::<usize>().unwrap()].clone();
                rows.push((
                    hex(address),
                    op_index.parse().unwrap(),
                    file,
                    line.parse().unwrap(),
                    column.parse().unwrap(),
                ));
            }
            _ => {}
        }
    }
    rows.sort();
    rows
}

fn elfutils_rows(dir: &Dir) -> Vec<Row> {
    let (mut rows, mut file) = (Vec::new(), String::new());
    for line in dir
        .run("eu-readelf -N --debug-dump=decodedline a.out")
        .ok()
        .lines()
    {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            [name, "(mtime:", ..] => file = name.trim_start_matches("./").to_owned(),
            [position, "S", "0", "0", op_index, address] => {
                let (line, column) = position.split_once(':').unwrap();
                rows.push((
                    hex(address),
                    op_index.parse().unwrap(),
                    file.clone(),
                    line.parse().unwrap(),
                    column.parse().unwrap(),
                ));
            }
            _ => {}
        }
    }
    rows.sort();
    rows
}

#[track_caller]
fn verify(dir: &Dir) {
    assert!(
        dir.run("llvm-dwarfdump-22 --verify a.out")
            .ok()
            .contains("No errors.")
    );
}

fn check(model: &Model, text: &str) {
    let mut expected: Vec<Row> = Vec::new();
    for bundle in model.expected() {
        for (chain, op_index) in bundle.chains.into_iter().zip(0..=u8::MAX) {
            let (_, file, line, column) = chain[0].clone();
            expected.push((bundle.address, op_index, file, line, column));
        }
    }
    let dir = Dir::new();
    for encoding in [Encoding::Portable, Encoding::Compact, Encoding::Legacy] {
        dir.write("a.out", build(text, Format::Exec, encoding));
        verify(&dir);
        let rows = llvm_rows(&dir);
        assert_eq!(rows, elfutils_rows(&dir));
        if encoding == Encoding::Portable {
            assert_eq!(rows, expected);
        }
        // The others leave out rows that repeat the one before.
        for wanted in expected
            .iter()
            .filter(|row| encoding != Encoding::Legacy || row.1 == 0)
        {
            let row = &rows[rows.partition_point(|row| (row.0, row.1) <= (wanted.0, wanted.1)) - 1];
            assert_eq!(
                (&row.2, row.3, row.4),
                (&wanted.2, wanted.3, wanted.4),
                "{encoding:?} {wanted:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs llvm-dwarfdump-22 and eu-readelf"]
fn real_models_verify_and_have_the_models_rows() {
    for path in [
        "examples/bundle.yaml",
        "tests/models/xxhash.yaml",
        "tests/models/lz4.yaml",
    ] {
        let (model, text) = Model::load(path);
        check(&model, &text);
        let dir = Dir::new();
        dir.write("a.out", build(&text, Format::Rel, Encoding::Portable));
        verify(&dir);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    #[ignore = "needs llvm-dwarfdump-22 and eu-readelf"]
    fn random_models_verify_and_have_the_models_rows(model in random_model()) {
        check(&model, &model.text());
    }
}

#[test]
#[ignore = "needs llvm-symbolizer-22"]
fn llvm_finds_the_first_operations_chain_in_the_legacy_mode() {
    let (model, text) = Model::load("tests/models/xxhash.yaml");
    let dir = Dir::new();
    dir.write("a.out", build(&text, Format::Exec, Encoding::Legacy));
    let bundles = model.expected();
    let queries: String = bundles
        .iter()
        .map(|bundle| format!("{:#x}\n", bundle.address))
        .collect();
    let answers = dir
        .feed("llvm-symbolizer-22 -e a.out --output-style=JSON", queries)
        .json();
    assert_eq!(answers.len(), bundles.len());
    for (answer, bundle) in answers.iter().zip(&bundles) {
        let frames = answer["Symbol"].as_array().unwrap().iter();
        let theirs: Vec<_> = frames
            .map(|f| {
                (
                    f["FunctionName"].as_str().unwrap(),
                    f["Line"].as_u64().unwrap(),
                )
            })
            .collect();
        assert_eq!(
            theirs,
            bundle.chains[0]
                .iter()
                .map(|place| (&*place.0, place.2))
                .collect::<Vec<_>>()
        );
    }
}

#[test]
#[ignore = "needs GNU readelf"]
fn readelf_knows_each_machine_and_its_relocations() {
    let dir = Dir::new();
    for (machine, name, relocation) in [
        ("ia64", "IA-64", "R_IA64_SECREL32LSB"),
        ("c6000", "TMS320C6000", "R_C6000_ABS32"),
        ("xtensa", "Xtensa", "R_XTENSA_32"),
        ("arm", "ARM", "R_ARM_ABS32"),
        ("powerpc", "PowerPC", "R_PPC_ADDR32"),
        ("riscv64", "RISC-V", "R_RISCV_64"),
        ("s390x", "S/390", "R_390_64"),
    ] {
        dir.write(
            "a.out",
            build(
                &BUNDLE.replace("hexagon", machine),
                Format::Rel,
                Encoding::Portable,
            ),
        );
        let ran = dir.run("readelf -W -h -r -wi a.out");
        assert!(
            ran.err.is_empty()
                && [name, relocation, "foo_inl_inner"]
                    .iter()
                    .all(|text| ran.out.contains(text)),
            "{ran:?}"
        );
    }
}

#[test]
#[ignore = "needs llvm-dwarfutil-22"]
fn masks_are_stale_after_llvm_dwarfutil() {
    let (_, text) = Model::load("tests/models/xxhash.yaml");
    let dir = Dir::new();
    dir.write(
        "a.out",
        build(
            &text.replace("hexagon", "x86-64"),
            Format::Exec,
            Encoding::Portable,
        ),
    );
    dir.run("llvm-dwarfutil-22 a.out rewritten").ok();
    let findings = dir.run("dwlint rewritten --format json").json();
    assert!(
        findings
            .iter()
            .any(|finding| finding["rule"] == "op-masks-stale")
    );
}
