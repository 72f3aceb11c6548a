//! `inline-chain --vars`, against a running program under gdb and against LLVM's register names.

use std::collections::BTreeSet;

use object::{Object, ObjectSymbol};
use serde_json::Value;

use super::compilers::samples;
use crate::support::Dir;

/// The innermost frame's variables at each address.
fn innermost(dir: &Dir, file: &str, queries: &str) -> Vec<Vec<Value>> {
    let ran = dir.feed(
        &format!("inline-chain {file} --vars --format json"),
        queries,
    );
    let variables = |answer: &Value| answer["frames"][0]["variables"].as_array().cloned();
    Vec::from_iter(
        ran.json()
            .iter()
            .map(|answer| variables(answer).unwrap_or_default()),
    )
}

/// The lines that the script prints after an `=`.
fn gdb(dir: &Dir, script: &str) -> Vec<String> {
    dir.write("script", format!("break *main\nrun\n{script}"));
    let out = dir.run("gdb -nx -batch -x script a.out").ok();
    Vec::from_iter(
        out.lines()
            .filter_map(|line| Some(line.strip_prefix('=')?.to_owned())),
    )
}

/// An expression that is 1 if gdb finds the variable where we do, and with our type.
fn claim(variable: &Value) -> Option<String> {
    let (name, ty) = (variable["name"].as_str()?, variable["type"].as_str()?);
    let storage = &variable["storage"];
    let register = || storage["register"].as_str();
    Some(match storage["kind"].as_str()? {
        "memory" => format!(
            "(long)&{name} == (long)${} + {}",
            register()?,
            storage["offset"]
        ),
        "register" if !ty.starts_with("struct") || ty.ends_with('*') => {
            format!("{name} == ({ty})${}", register()?)
        }
        "constant" => format!("{name} == {}", storage["value"].as_str()?),
        _ => return None,
    })
}

#[test]
#[ignore = "needs gcc, clang-22, and gdb with leave to run a program"]
fn live_gdb_finds_variables_where_we_do_at_every_step() {
    for build in [
        "gcc -O0 -g",
        "gcc -O2 -g",
        "gcc -O2 -gdwarf-2",
        "gcc -O2 -g -fno-asynchronous-unwind-tables",
        "gcc -O2 -gdwarf-4 -gsplit-dwarf",
        "clang-22 -O2 -gdwarf-4",
    ] {
        let dir = samples();
        dir.run(&format!("{build} -no-pie sample.c -o a.out")).ok();
        let trace = gdb(&dir, &"printf \"=%lx\\n\", $pc\nstepi\n".repeat(80));
        let (mut script, mut claims) = (String::new(), Vec::new());
        for (pc, variables) in trace
            .iter()
            .zip(innermost(&dir, "a.out", &trace.join("\n")))
        {
            for claim in variables
                .iter()
                .filter(|variable| variable["shadowed"].is_null())
                .filter_map(claim)
            {
                script += &format!("printf \"=%d\\n\", {claim}\n");
                claims.push(format!("{pc}: {claim}"));
            }
            script += "stepi\n";
        }
        let results = gdb(&dir, &script);
        let wrong = claims
            .iter()
            .zip(&results)
            .filter(|(_, result)| *result != "1");
        assert_eq!(Vec::from_iter(wrong.map(|pair| pair.0)), [""; 0], "{build}");
        assert!(
            results.len() == claims.len() && claims.len() > 30,
            "{build}: {claims:?}"
        );
    }
}

/// Every location in `main` and `finish`.
fn locations(dir: &Dir, file: &str, symbols: &str) -> Vec<Vec<Value>> {
    let bytes = dir.read(symbols);
    let elf = object::File::parse(&*bytes).unwrap();
    let mut queries = String::new();
    for name in ["main", "finish"] {
        let size = elf.symbol_by_name(name).unwrap().size();
        queries.extend((0..size).map(|offset| format!("{name}+{offset}\n")));
    }
    innermost(dir, file, &queries)
}

#[test]
#[ignore = "needs gcc and binutils"]
fn objects_and_separate_debug_files_give_the_programs_answers() {
    let dir = samples();
    dir.run("gcc -O2 -g -c sample.c -o object").ok();
    dir.run("gcc object -o program").ok();
    let expected = locations(&dir, "program", "program");
    assert!(
        expected
            .iter()
            .flatten()
            .any(|variable| variable["storage"]["register"] == "rsp")
    );
    assert_eq!(locations(&dir, "object", "object"), expected);
    for file in ["object", "program"] {
        dir.run(&format!("objcopy --only-keep-debug {file} {file}.debug"))
            .ok();
        dir.run(&format!(
            "objcopy --strip-debug --add-gnu-debuglink={file}.debug {file} stripped"
        ))
        .ok();
        assert_eq!(locations(&dir, "stripped", file), expected, "{file}");
        let alone = dir.run(&format!("inline-chain {file}.debug --vars --pc main"));
        assert!(
            alone.out.contains("[cfa-") && alone.err.contains("give the stripped file"),
            "{alone:?}"
        );
    }
}

/// The assembler turns a name in a CFI directive into its DWARF number.
#[test]
#[ignore = "needs clang-22 and readelf"]
fn llvms_assembler_gives_our_register_names_their_numbers() {
    use opdwarf_dwarf::container::Architecture::*;
    let dir = Dir::new();
    for (triple, machine, prefix, numbers) in [
        ("x86_64", X86_64, "%", vec![0..=32]),
        ("i386", I386, "%", vec![0..=8, 21..=28]),
        ("aarch64", Aarch64, "", vec![0..=31]),
        ("armv7", Arm, "", vec![0..=15, 256..=271]),
        ("powerpc64", Ppc64, "%", vec![0..=63, 65..=66, 77..=107]),
        ("s390x", S390, "%", vec![0..=63, 68..=83]),
        ("riscv64", RiscV, "", vec![0..=63]),
        ("loongarch64", LoongArch, "$", vec![0..=63]),
        ("mips", Mips, "", vec![0..=31]),
        (
            "hexagon",
            Hexagon,
            "",
            vec![0..=32, 34..=34, 62..=66, 99..=130],
        ),
    ] {
        let numbers: BTreeSet<u16> = numbers.into_iter().flatten().collect();
        let mut source = ".cfi_sections .debug_frame\n.cfi_startproc\n".to_owned();
        for &number in &numbers {
            let name = opdwarf_variables::registers::register_name(machine, number);
            source += &format!(".cfi_undefined {prefix}{name}\n");
        }
        dir.write("a.s", source + "nop\n.cfi_endproc\n");
        dir.run(&format!("clang-22 --target={triple}-linux -c a.s"))
            .ok();
        let dump = dir.run("readelf --debug-dump=frames a.o").ok();
        let stated = dump.split("DW_CFA_undefined: r").skip(1);
        let stated = stated.map(|rest| {
            rest.split_whitespace()
                .next()
                .unwrap()
                .parse::<u16>()
                .unwrap()
        });
        assert_eq!(Vec::from_iter(stated), Vec::from_iter(numbers), "{triple}");
    }
}
