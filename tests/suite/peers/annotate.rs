//! Annotates what clang and lld write for Hexagon, and compares the result with LLVM's own view of it.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSection, ObjectSymbol};
use opdwarf_tools::import_check;

use crate::support::{Dir, read};

const CLANG: &str = "clang-22 --target=hexagon -ffreestanding -g";
const LINK: &str = "ld.lld-22 --unresolved-symbols=ignore-all";

/// Writes NAME.o and NAME.ll, and returns clang's dump of the machine code.
fn compile(dir: &Dir, source: &str, options: &str) -> String {
    for name in [source, "scopes.h"] {
        if !dir.path(name).exists() {
            dir.write(name, read(&format!("tests/samples/hexagon/{name}")));
        }
    }
    let name = source.split('.').next().unwrap();
    dir.run(&format!(
        "{CLANG} {options} -S -emit-llvm -Xclang -emit-llvm-uselists {source} -o {name}.ll"
    ))
    .ok();
    let ran = dir.run(&format!(
        "{CLANG} {options} -c {source} -mllvm -print-after=stack-frame-layout"
    ));
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.err
}

/// Annotates every function of `plain`, and checks that nothing but rows and scopes differs in `new`.
fn annotate(dir: &Dir, plain: &str, arguments: &str) {
    let ran = dir.run(&format!(
        "dwgen annotate --object {plain} -o new {arguments}"
    ));
    assert!(
        ran.code == 0 && !ran.err.contains("warning"),
        "{arguments}: {ran:?}"
    );
    assert_eq!(
        all_but_dwarf(&dir.read(plain)),
        all_but_dwarf(&dir.read("new")),
        "{arguments}"
    );
    assert_eq!(code(dir, plain), code(dir, "new"), "{arguments}");
    let (before, after) = (facts(dir, plain), facts(dir, "new"));
    for (fact, count) in &before {
        assert!(after.get(fact) >= Some(count), "{arguments}: lost {fact}");
    }
    let new_findings = &findings(dir, "new") - &findings(dir, plain);
    assert_eq!(new_findings, BTreeSet::new(), "{arguments}");
}

/// Each section that is neither DWARF nor refers to symbols, and each symbol that has a name.
fn all_but_dwarf(elf: &[u8]) -> Vec<String> {
    let file = object::File::parse(elf).unwrap();
    let sections = file.sections().filter(|section| {
        let name = section.name().unwrap();
        ![
            ".debug_",
            ".rela",
            ".symtab",
            "strtab",
            ".llvm_addrsig",
            ".gdb_index",
        ]
        .iter()
        .any(|part| name.contains(part))
    });
    let sections = sections
        .map(|section| format!("{:?}", (section.name(), section.address(), section.data())));
    let symbols = file
        .symbols()
        .filter(|symbol| symbol.kind() != object::SymbolKind::Section);
    let symbols = symbols.map(|symbol| {
        format!(
            "{:?}",
            (
                symbol.name(),
                symbol.address(),
                symbol.size(),
                symbol.section()
            )
        )
    });
    sections
        .chain(symbols)
        .chain([format!("{:?}", file.flags())])
        .collect()
}

/// The code with its relocations, the frame rules, and the symbols whose addresses are taken.
fn code(dir: &Dir, file: &str) -> String {
    let commands = [
        "llvm-objdump-22 -dr",
        "llvm-dwarfdump-22 --debug-frame --debug-macro",
        "llvm-readobj-22 --addrsig",
    ];
    let text = commands
        .map(|command| dir.run(&format!("{command} {file}")).ok())
        .concat();
    let numbers =
        regex_lite::Regex::new(r"(?m) \(\d+\)$|debug_line_offset = \w+|^.*(File:|file format).*$")
            .unwrap();
    numbers.replace_all(&text, "").into_owned()
}

/// How often LLVM shows each tag, attribute and location, without offsets and the scopes' ranges.
fn facts(dir: &Dir, file: &str) -> BTreeMap<String, usize> {
    let offsets = regex_lite::Regex::new(r"0x[0-9a-f]{8,16}:?").unwrap();
    let mut facts = BTreeMap::new();
    for line in dir
        .run(&format!("llvm-dwarfdump-22 --debug-info {file}"))
        .ok()
        .lines()
    {
        if line.contains("DW_")
            && !["_pc\t", "_ranges", "unit_type"]
                .iter()
                .any(|part| line.contains(part))
        {
            *facts
                .entry(offsets.replace_all(line, "").trim().to_owned())
                .or_default() += 1;
        }
    }
    facts
}

/// The rules of dwlint and the errors of LLVM's verifier that a file gives.
fn findings(dir: &Dir, file: &str) -> BTreeSet<String> {
    let ours = dir
        .run(&format!(
            "dwlint --warn abbreviation-unused --format json {file}"
        ))
        .json();
    let ours = ours
        .iter()
        .filter_map(|finding| finding["rule"].as_str().map(str::to_owned));
    let verified = dir.run(&format!("llvm-dwarfdump-22 --verify {file}"));
    let text = verified.out + &verified.err;
    let errors = text.lines().filter(|line| line.starts_with("error"));
    ours.chain(errors.map(|line| line.split(['@', '0']).next().unwrap().to_owned()))
        .collect()
}

fn assert_chains(dir: &Dir, (annotated, plain): (&str, &str), dump: &str) {
    let found =
        import_check::check_annotated(&dir.path(annotated), &dir.path(plain), dump).unwrap();
    assert!(found.wrong.is_empty() && found.confirmed > 10, "{found:?}");
}

fn chain(dir: &Dir, file: &str, place: &str) -> String {
    dir.run(&format!("inline-chain {file} --pc {place} --op-index 1"))
        .ok()
}

const SHIFTED: &str = "shifted[scopes.h:2]\ninlined @ mix[scopes.c:25]\n";

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn objects_and_images_keep_all_that_the_compiler_wrote() {
    for (options, encoding, link) in [
        (
            "-O2 -gpubnames -fdebug-macro -gembed-source",
            "portable",
            "--debug-names",
        ),
        (
            "-Os -gdwarf-4 -gpubnames -gdwarf-aranges -ffunction-sections",
            "compact",
            "--gc-sections",
        ),
        (
            "-O2 -gdwarf-4 -ggnu-pubnames -gz -G0",
            "portable",
            "--gdb-index --emit-relocs",
        ),
        (
            "-O2 -gline-tables-only -gpubnames -fPIC",
            "compact",
            "-shared",
        ),
    ] {
        let dir = Dir::new();
        let dump = compile(&dir, "scopes.c", options) + &compile(&dir, "second.c", options);
        annotate(
            &dir,
            "scopes.o",
            &format!("scopes.ll --encoding {encoding} -- {options}"),
        );
        assert_eq!(chain(&dir, "new", "mix"), SHIFTED, "{options}");

        dir.run(&format!("{LINK} {link} scopes.o second.o -o plain"))
            .ok();
        dir.run(&format!("{LINK} {link} new second.o -o linked"))
            .ok();
        assert_eq!(
            &findings(&dir, "linked") - &findings(&dir, "plain"),
            BTreeSet::new(),
            "{options}"
        );
        annotate(
            &dir,
            "plain",
            &format!("second.ll scopes.ll --encoding {encoding} -- {options}"),
        );
        assert_chains(&dir, ("new", "plain"), &dump);
        let listing = |file| dir.run(&format!("inline-chain {file} --list sum")).ok();
        assert_eq!(listing("linked"), listing("new"), "{options}");

        let again = format!(
            "dwgen annotate scopes.ll --object new -o again --encoding {encoding} -- {options}"
        );
        dir.run(&again).fails(0, "annotated 0 of");
        assert!(dir.read("again") == dir.read("new"), "{options}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn cpp_with_type_units_and_groups() {
    for options in [
        "-O2 -fdebug-types-section",
        "-O2 -gdwarf-4 -fdebug-types-section -gz=zstd",
        "-O0",
    ] {
        let dir = Dir::new();
        let dump = compile(&dir, "shapes.cc", options);
        annotate(&dir, "shapes.o", &format!("shapes.ll -- {options}"));
        dir.run(&format!("{LINK} shapes.o -o plain")).ok();
        dir.run(&format!("{LINK} new -o linked")).ok();
        assert_chains(&dir, ("linked", "plain"), &dump);
        annotate(&dir, "plain", &format!("shapes.ll -- {options}"));
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn indexes_list_the_new_dies() {
    let dir = Dir::new();
    compile(&dir, "scopes.c", "-O2 -gpubnames");
    annotate(&dir, "scopes.o", "scopes.ll");
    let found = |file| {
        dir.run(&format!("llvm-dwarfdump-22 --find shifted {file}"))
            .out
    };
    assert!(
        !found("scopes.o").contains("DW_TAG") && found("new").contains("DW_TAG_inlined_subroutine")
    );

    compile(&dir, "scopes.c", "-O2 -gdwarf-4 -ggnu-pubnames");
    annotate(&dir, "scopes.o", "scopes.ll");
    let names = dir.run("llvm-dwarfdump-22 --debug-gnu-pubnames new").ok();
    assert!(names.contains("STATIC   FUNCTION \"shifted\""), "{names}");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn the_compilers_breakpoints_stay_in_their_packets() {
    let breakpoints = |dir: &Dir, file: &str| -> BTreeSet<String> {
        let rows = dir
            .run(&format!("llvm-dwarfdump-22 --debug-line {file}"))
            .ok();
        let rows = rows
            .lines()
            .filter(|row| row.starts_with("0x") && !row.contains("end_sequence"));
        let flags = |row: &str| {
            let words: Vec<&str> = row.split_whitespace().collect();
            let position = format!("{} {}:{} {}", words[0], words[1], words[2], words[5]);
            Vec::from_iter(words[7..].iter().map(|flag| format!("{position} {flag}")))
        };
        rows.flat_map(flags).collect()
    };
    for (options, encoding) in [
        ("-O0", "compact"),
        ("-O2 -fdebug-info-for-profiling", "portable"),
        ("-Os", "compact"),
    ] {
        let dir = Dir::new();
        compile(&dir, "scopes.c", options);
        annotate(
            &dir,
            "scopes.o",
            &format!("scopes.ll --encoding {encoding} -- {options}"),
        );
        assert!(breakpoints(&dir, "scopes.o").len() > 10);
        assert_eq!(
            breakpoints(&dir, "new"),
            breakpoints(&dir, "scopes.o"),
            "{options}"
        );
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn folded_functions_keep_their_own_chains() {
    let (dir, options) = (Dir::new(), "-O2 -ffunction-sections");
    compile(&dir, "scopes.c", options);
    annotate(&dir, "scopes.o", &format!("scopes.ll -- {options}"));
    dir.run(&format!("{LINK} --icf=all scopes.o -o plain")).ok();
    dir.run(&format!("{LINK} --icf=all new -o linked")).ok();
    annotate(&dir, "plain", &format!("scopes.ll -- {options}"));
    for file in ["linked", "new"] {
        assert_eq!(
            &findings(&dir, file) - &findings(&dir, "plain"),
            BTreeSet::new()
        );
        assert_eq!(
            chain(&dir, file, "twin"),
            "mask[scopes.c:12]\ninlined @ twin[scopes.c:30]\n",
            "{file}"
        );
    }
    assert_eq!(
        chain(&dir, "linked", "other_twin"),
        "mask[scopes.c:12]\ninlined @ other_twin[scopes.c:31]\n"
    );
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn an_image_from_lto_takes_the_ir_that_the_linker_saves() {
    for (lto, ir) in [
        ("full", "plain.0.5.precodegen.bc"),
        ("thin", "first.o.5.precodegen.bc second.o.5.precodegen.bc"),
    ] {
        let dir = Dir::new();
        for source in ["first.c", "second.c"] {
            compile(&dir, source, &format!("-O2 -G0 -gpubnames -flto={lto}"));
        }
        let linked = dir.run(&format!(
            "{LINK} first.o second.o -o plain --save-temps --thinlto-jobs=1 -mllvm -hexagon-small-data-threshold=0 -mllvm -print-after=stack-frame-layout"
        ));
        assert_eq!(linked.code, 0, "{linked:?}");
        annotate(&dir, "plain", ir);
        assert_chains(&dir, ("new", "plain"), &linked.err);
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn an_archive_is_annotated_in_place_and_still_links() {
    let dir = Dir::new();
    let dump = compile(&dir, "scopes.c", "-O2 -G0") + &compile(&dir, "second.c", "-O2 -G0");
    dir.write("a-member-with-a-long-name.txt", "odd");
    dir.run("llvm-ar-22 rcs lib.a scopes.o a-member-with-a-long-name.txt second.o")
        .ok();
    dir.run(&format!("{LINK} -u _start -u second lib.a -o plain"))
        .ok();
    let index = dir.run("llvm-nm-22 --print-armap lib.a").out;

    let ran = dir.run("dwgen annotate scopes.ll --object lib.a -o lib.a");
    ran.fails(0, "lib.a(second.o): each of 3 functions keeps the compiler's DWARF, since no IR file gives it");
    dir.run("dwgen annotate second.ll scopes.ll --object lib.a -o lib.a")
        .fails(0, "annotated 3 of 8 functions");
    assert_eq!(dir.run("llvm-nm-22 --print-armap lib.a").out, index);
    assert_eq!(
        dir.run("llvm-ar-22 p lib.a a-member-with-a-long-name.txt")
            .ok(),
        "odd"
    );
    dir.run(&format!("{LINK} -u _start -u second lib.a -o linked"))
        .ok();
    assert_chains(&dir, ("linked", "plain"), &dump);

    dir.run("llvm-ar-22 rcsT thin.a scopes.o").ok();
    dir.run("dwgen annotate scopes.ll --object thin.a -o out.a")
        .fails(2, "annotate those");
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn a_function_that_differs_keeps_the_compilers_dwarf_and_costs_no_other() {
    let source = read("tests/samples/hexagon/scopes.c");
    for (edit, reason) in [
        (
            source.replace("total > 5", "total > 6"),
            "its code is not what scopes.ll compiles to",
        ),
        (
            source.replace("  if (total > 5)", "\n  if (total > 5)"),
            "`sum` keeps the compiler's DWARF",
        ),
        (
            source.replace("    table[i & 63]", "table[i & 63]"),
            "in the IR",
        ),
    ] {
        let dir = Dir::new();
        compile(&dir, "scopes.c", "-O2");
        dir.write("plain", dir.read("scopes.o"));
        dir.write("scopes.c", edit);
        compile(&dir, "scopes.c", "-O2");
        let ran = dir.run("dwgen annotate scopes.ll --object plain -o new -- -O2");
        ran.fails(0, reason);
        ran.fails(0, "left as the compiler wrote them: ");
        assert_eq!(chain(&dir, "new", "mix"), SHIFTED);
        assert_eq!(findings(&dir, "new"), findings(&dir, "plain"));
        let symbols = dir.run("llvm-nm-22 -S plain").ok();
        let sum = symbols.lines().find(|line| line.ends_with(" sum")).unwrap();
        let [start, size] =
            [&sum[..8], &sum[9..17]].map(|digits| u64::from_str_radix(digits, 16).unwrap());
        let addresses: String = (start..start + size)
            .step_by(4)
            .map(|address| format!("{address}\n"))
            .collect();
        let chains = |file| {
            dir.feed(&format!("llvm-symbolizer-22 -e {file}"), &addresses)
                .ok()
        };
        assert_eq!(chains("new"), chains("plain"));
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_legacy_encoding_adds_only_the_text() {
    let dir = Dir::new();
    compile(&dir, "scopes.c", "-O2");
    annotate(&dir, "scopes.o", "scopes.ll --encoding legacy");
    let dwarf = |file| {
        dir.run(&format!("llvm-dwarfdump-22 --all {file}"))
            .ok()
            .replace(file, "")
    };
    assert_eq!(dwarf("./new"), dwarf("./scopes.o"));
    assert!(
        dir.run("inline-chain new --list mix")
            .ok()
            .contains("r1 = asr(r1,r2)")
    );

    dir.run("dwgen annotate scopes.ll --object new -o new --encoding compact")
        .ok();
    assert_eq!(chain(&dir, "new", "mix"), SHIFTED);
    for encoding in ["legacy", "portable"] {
        dir.run(&format!(
            "dwgen annotate scopes.ll --object new -o new --encoding {encoding}"
        ))
        .fails(2, "already annotated in another encoding");
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn what_cannot_be_annotated_is_refused_and_the_output_stays() {
    for (options, message) in [
        ("-O2 -gsplit-dwarf", "compile without -gsplit-dwarf"),
        ("-O2 -gdwarf-3", "op_index needs DWARF 4 or later"),
        ("-O2 -g0", "no DWARF"),
    ] {
        let dir = Dir::new();
        compile(&dir, "second.c", options);
        let before = dir.read("second.o");
        dir.run("dwgen annotate second.ll --object second.o -o second.o")
            .fails(2, message);
        dir.run("dwgen annotate second.ll --object second.o -o second.ll")
            .fails(2, "is the IR itself");
        assert!(dir.read("second.o") == before);
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn no_damaged_byte_of_the_dwarf_makes_it_panic() {
    let dir = Dir::new();
    compile(&dir, "scopes.c", "-Os -gpubnames -gdwarf-aranges");
    let (elf, name) = (dir.read("scopes.o"), dir.path("scopes.o"));
    let code = opdwarf_importer::Code::new(&elf, &name, &Default::default())
        .unwrap()
        .unwrap();
    let recovery = code.recover(&[dir.path("scopes.ll")]).unwrap();
    let mut outcomes = [0; 2];
    for offset in (0..elf.len()).step_by(7) {
        let mut damaged = elf.clone();
        damaged[offset] ^= [0x01, 0x10, 0x80, 0xff][offset % 4];
        let result =
            opdwarf_annotator::rewrite(&damaged, &name, &code, &recovery, Default::default());
        outcomes[usize::from(result.is_ok())] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
}

#[test]
#[ignore = "needs clang-22, lld-22, lldb-22 and llvm-22"]
fn lldb_finds_the_new_range_lists() {
    let (dir, options) = (Dir::new(), "-O2 -ffunction-sections");
    compile(&dir, "scopes.c", options);
    annotate(&dir, "scopes.o", &format!("scopes.ll -- {options}"));
    dir.run(&format!("{LINK} new -o linked")).ok();
    dir.write(
        "commands",
        "breakpoint set --func-regex .\nbreakpoint list\n",
    );
    let ran = dir.run("lldb-22 --batch --no-lldbinit --source commands linked");
    assert!(
        ran.out.contains("linked`mix") && !ran.err.contains("error"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn the_checker_refuses_one_chain_for_each_packet() {
    let dir = Dir::new();
    let (dump, plain) = (compile(&dir, "scopes.c", "-O2"), dir.path("scopes.o"));
    let found = import_check::check_annotated(&plain, &plain, &dump).unwrap();
    assert!(found.wrong.len() > 10 && found.unchecked == 0, "{found:?}");
}
