//! Split, supplementary and separate debug files, archives and compressed modules, as real tools
//! write them.

use std::fs;

use opdwarf_reader::{DebugFile, Input, OpenOptions};

use super::compilers::{rules, samples};
use crate::support::Dir;

const OTHER: &str = "static inline int cube(int x) { return x * x * x; }
    int other(int x) { return x > 9 ? cube(x) + 1 : cube(x + 2); }";

/// With two units, so that the second has tables that do not start their sections.
fn sources() -> Dir {
    let dir = samples();
    dir.write("other.c", OTHER);
    dir
}

#[track_caller]
fn agrees_with_llvm(dir: &Dir, file: &str, case: &str) {
    let comparison = opdwarf_tools::llvm_comparison::compare(&dir.path(file), 500).unwrap();
    assert!(
        comparison.differences.is_empty() && comparison.inlined > 0,
        "{case}: {comparison:#?}"
    );
}

/// No error, and nothing unread.
#[track_caller]
fn is_clean(dir: &Dir, file: &str, case: &str) {
    let ran = dir.run(&format!("dwlint {file}"));
    // GCC's split DWARF gives a thread-local variable its address, where its offset belongs.
    let out = ran.out.replace("variable-address-mismatch", "");
    let is_unread = ["unread-companion", "-mismatch", "foreign-type-unit-missing"]
        .iter()
        .any(|rule| out.contains(rule));
    assert!(ran.code == 0 && !is_unread, "{case}: {file}: {ran:#?}");
}

/// The answers at the first 400 bytes of a function.
fn answers(dir: &Dir, arguments: &str, function: &str) -> String {
    let queries: String = (0..400).map(|i| format!("{function}+{i}\n")).collect();
    let ran = dir.feed(&format!("inline-chain --format json {arguments}"), queries);
    assert!(ran.code < 2 && ran.out.contains("},{"), "{ran:?}");
    ran.out
}

fn rename(dir: &Dir, from: &str, to: &str) {
    fs::create_dir_all(dir.path(to).parent().unwrap()).unwrap();
    fs::rename(dir.path(from), dir.path(to)).unwrap();
}

#[test]
#[ignore = "needs gcc, clang-22, dwp, llvm-dwp-22 and llvm-symbolizer-22"]
fn split_dwarf_in_files_and_packages() {
    for (compiler, flags, packer) in [
        ("gcc", "-gdwarf-4", Some("dwp")),
        ("gcc", "-gdwarf-4 -g3", Some("llvm-dwp-22")),
        // llvm-dwp-22 does not finish on these two.
        ("gcc", "-gdwarf-5", None),
        ("clang-22", "-g -gdwarf64", None),
        ("clang-22", "-gdwarf-4", Some("dwp")),
        (
            "clang-22",
            "-gdwarf-5 -ffunction-sections",
            Some("llvm-dwp-22"),
        ),
        // llvm-dwp does this by itself for a package with more than 4 GiB of strings.
        (
            "clang-22",
            "-g",
            Some("llvm-dwp-22 --dwarf64-str-offsets-promotion=always"),
        ),
        ("clang-22", "-g -gz", Some("llvm-dwp-22")),
        ("clang-22", "-g -fsplit-dwarf-inlining", Some("llvm-dwp-22")),
        ("clang-22", "-g -gsplit-dwarf=single", Some("llvm-dwp-22")),
    ] {
        let (dir, case) = (sources(), format!("{compiler} {flags}"));
        dir.run(&format!(
            "{compiler} -O2 -gsplit-dwarf {flags} -c other.c sample.c"
        ))
        .ok();
        dir.run(&format!("{compiler} other.o sample.o")).ok();
        let suffix = if flags.contains("single") { "o" } else { "dwo" };
        let parts = ["other", "sample"].map(|stem| format!("{stem}.{suffix}"));
        agrees_with_llvm(&dir, "a.out", &case);
        for file in ["a.out", "sample.o", &parts[1]] {
            is_clean(&dir, file, &case);
        }
        let has_indexes = rules(&dir, "a.out").contains(&"macro-strp-holds-index".to_owned());
        assert_eq!(has_indexes, flags.contains("-g3"), "{case}");
        let from_files = answers(&dir, "a.out", "walk");

        let Some(packer) = packer else {
            continue;
        };
        dir.run(&format!("{packer} {} -o a.out.dwp", parts.join(" ")))
            .ok();
        parts
            .iter()
            .for_each(|name| fs::remove_file(dir.path(name)).unwrap());
        assert_eq!(answers(&dir, "a.out", "walk"), from_files, "{case}");
        agrees_with_llvm(&dir, "a.out", &case);
        is_clean(&dir, "a.out", &case);
        is_clean(&dir, "a.out.dwp", &case);
    }
}

#[test]
#[ignore = "needs g++, clang-22, llvm-dwp-22 and llvm-symbolizer-22"]
fn split_type_units() {
    for command in [
        "g++ -gdwarf-4",
        "g++ -gdwarf-5",
        "clang++-22 -gdwarf-4",
        "clang++-22 -gdwarf-5 -gpubnames",
    ] {
        let dir = samples();
        let build = format!("{command} -O2 -fdebug-types-section sample.cc");
        dir.run(&format!("{build} -o whole")).ok();
        dir.run(&format!("{build} -gsplit-dwarf -c")).ok();
        dir.run("g++ sample.o").ok();
        let whole = answers(&dir, "whole", "main");
        assert_eq!(answers(&dir, "a.out", "main"), whole, "{command}");
        is_clean(&dir, "a.out", command);
        dir.run("llvm-dwp-22 sample.dwo -o a.out.dwp").ok();
        assert_eq!(answers(&dir, "a.out", "main"), whole, "{command}");
        is_clean(&dir, "a.out", command);
    }
}

#[test]
#[ignore = "needs gcc and clang-22"]
fn a_skeleton_in_an_object_reads_as_the_whole_unit_does() {
    let dir = samples();
    for command in [
        "gcc -gdwarf-4",
        "gcc -gdwarf-5",
        "clang-22 -g -ffunction-sections",
        "clang-22 -w -g --target=powerpc64-linux-gnu -ffreestanding",
        "clang-22 -w -gdwarf-4 --target=i386-linux-gnu -ffreestanding",
    ] {
        dir.run(&format!("{command} -O2 -c sample.c -o whole.o"))
            .ok();
        dir.run(&format!("{command} -O2 -c sample.c -gsplit-dwarf"))
            .ok();
        let whole = answers(&dir, "whole.o", "walk");
        assert_eq!(answers(&dir, "sample.o", "walk"), whole, "{command}");
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_missing_or_stale_split_file_spoils_only_its_unit() {
    let dir = sources();
    let compile = "clang-22 -O2 -g -gsplit-dwarf -fsplit-dwarf-inlining -c";
    dir.run(&format!("{compile} other.c sample.c")).ok();
    dir.run("clang-22 other.o sample.o").ok();
    let (walk, other) = (
        answers(&dir, "a.out", "walk"),
        dir.run("inline-chain --pc other").ok(),
    );

    rename(&dir, "other.dwo", "kept/other.dwo");
    assert_eq!(dir.run("inline-chain --pc walk").err, "");
    // The skeleton's own DIEs still give the chain.
    let ran = dir.run("inline-chain --pc other");
    ran.fails(0, "split file `other.dwo`, which is not read: there is no");
    assert!(ran.out.starts_with(&format!("{other}inexact: ")), "{ran:?}");
    assert!(rules(&dir, "a.out").contains(&"unread-companion".to_owned()));

    dir.write("other.c", "int other(void) { return 0; }");
    dir.run(&format!("{compile} other.c")).ok();
    dir.run("inline-chain --pc other")
        .fails(0, "its unit has dwo_id");
    assert!(rules(&dir, "a.out").contains(&"split-unit-mismatch".to_owned()));

    // The copy beside the program is taken over the stale one in the build directory.
    rename(&dir, "a.out", "kept/a.out");
    is_clean(&dir, "kept/a.out", "moved");
    assert_eq!(answers(&dir, "kept/a.out", "walk"), walk);
}

#[test]
#[ignore = "needs gcc, g++ and dwz"]
fn dwz_changes_no_answer() {
    for (compile, dwz, function) in [
        ("gcc -gdwarf-4 sample.c", "dwz", "walk"),
        ("g++ -gdwarf-5 sample.cc", "dwz", "main"),
        ("g++ -gdwarf-5 sample.cc", "dwz -5", "main"),
    ] {
        let dir = samples();
        dir.run(&format!("{compile} -O2 -o a")).ok();
        dir.run(&format!("{compile} -O2 -no-pie -o b")).ok();
        let before = answers(&dir, "a", function);
        dir.run(&format!(
            "{dwz} -m common -M /nowhere/lib/debug/.dwz/x/common a b"
        ))
        .ok();
        assert_eq!(answers(&dir, "a", function), before, "{compile} {dwz}");
        is_clean(&dir, "a", dwz);
        is_clean(&dir, "common", dwz);

        rename(&dir, "common", "debug/.dwz/x/common");
        assert_eq!(answers(&dir, "a --debug-dir debug", function), before);
        dir.run(&format!("inline-chain a --pc {function}"))
            .fails(0, "supplementary file `/nowhere/");
        assert!(rules(&dir, "a").contains(&"unread-companion".to_owned()));
        fs::copy(dir.path("b"), dir.path("common")).unwrap();
        assert!(rules(&dir, "a").contains(&"supplementary-file-mismatch".to_owned()));
    }
}

#[test]
#[ignore = "needs gcc, objcopy and llvm-symbolizer-22"]
fn a_debug_file_is_found_by_link_and_by_build_id() {
    let dir = samples();
    dir.run("gcc -O2 -g sample.c -Wl,--build-id=0xabcdef01 -o whole")
        .ok();
    dir.run("objcopy --only-keep-debug whole a.debug").ok();
    dir.run("objcopy --strip-all --add-gnu-debuglink=a.debug whole a")
        .ok();
    let whole = answers(&dir, "whole", "walk");
    agrees_with_llvm(&dir, "a", "debug link");

    let real = dir.path("a.debug").canonicalize().unwrap();
    let mut last = "a.debug".to_owned();
    for place in [
        ".debug/a.debug".to_owned(),
        format!("debug{}", real.display()),
        "debug/.build-id/ab/cdef01.debug".to_owned(),
    ] {
        rename(&dir, &last, &place);
        assert_eq!(
            answers(&dir, "a --debug-dir . --debug-dir debug", "walk"),
            whole
        );
        last = place;
    }
    let mut options = OpenOptions::default();
    options.debug_directories = vec![dir.path("debug")];
    let file = DebugFile::open_with(dir.path("a"), &options).unwrap();
    assert_eq!(file.dwarf_path(), Some(&*dir.path(&last)));

    let ran = dir.run("inline-chain a --pc walk --debug-dir none");
    ran.fails(
        2,
        "there is no none/.build-id/ab/cdef01.debug or /usr/lib/debug/.build-id/ab/cdef01.debug or a.debug or",
    );
    dir.run("gcc -O1 -g sample.c -o a.debug").ok();
    dir.run("inline-chain a --pc walk")
        .fails(2, "a.debug has CRC");
    rename(&dir, "a.debug", &last);
    dir.run("inline-chain a --pc walk --debug-dir debug")
        .fails(2, "has build id");
}

#[test]
#[ignore = "needs gcc and objcopy"]
fn the_stripped_file_supplies_symbols_that_the_debug_file_lacks() {
    let dir = samples();
    dir.run("gcc -O2 -g sample.c -rdynamic -o whole").ok();
    dir.run("objcopy --only-keep-debug whole a.debug").ok();
    dir.run("objcopy --strip-all --keep-section=.debug_* a.debug")
        .ok();
    dir.run("objcopy --strip-all --add-gnu-debuglink=a.debug whole a")
        .ok();
    dir.run("inline-chain a.debug --pc walk").fails(2, "walk");
    // Past the function's end lies code that only a local symbol names.
    let [stripped, whole] = ["a", "whole"].map(|file| {
        let all = answers(&dir, file, "walk");
        let exact = all.lines().filter(|line| line.contains(r#""exact":true"#));
        Vec::from_iter(exact.map(str::to_owned))
    });
    assert!(!whole.is_empty() && stripped == whole);
}

#[test]
#[ignore = "needs gcc, ar, gzip, xz and zstd"]
fn archives_and_compressed_modules() {
    let dir = sources();
    dir.run("gcc -O2 -g -c other.c sample.c").ok();
    let plain = answers(&dir, "sample.o", "walk");
    dir.run("ar rcs full.a other.o sample.o").ok();
    dir.run("ar rcsT thin.a other.o sample.o").ok();
    for archive in ["full.a", "thin.a"] {
        assert_eq!(
            answers(&dir, &format!("{archive}(sample.o)"), "walk"),
            plain
        );
    }
    dir.write("m.ko", dir.read("sample.o"));
    for (packer, name) in [
        ("gzip", "m.ko.gz"),
        ("xz --check=crc32", "m.ko.xz"),
        ("zstd", "m.ko.zst"),
    ] {
        dir.run(&format!("{packer} -k m.ko")).ok();
        let packed = dir.read(name);
        dir.write(
            name,
            [&packed[..], b"~Module signature appended~\n"].concat(),
        );
        assert_eq!(answers(&dir, name, "walk"), plain);
        dir.run(&format!("dwgen dump {name}")).ok();
        dir.write("cut", &packed[..packed.len() / 2]);
        dir.run("inline-chain cut --pc walk").fails(2, "cut short");
    }
    // The thin archive's members are files of the directory, and are listed once.
    let root = format!("{}", dir.path("").display());
    let found = Input::find(&root);
    let names: Vec<_> = found
        .iter()
        .map(|input| &input.name()[root.len()..])
        .collect();
    assert_eq!(
        names.join(" "),
        "full.a(other.o) full.a(sample.o) m.ko m.ko.gz m.ko.xz m.ko.zst other.o sample.o"
    );

    let mut bomb = b"\x7fELF".to_vec();
    bomb.resize(65 << 20, 0);
    dir.write("bomb", bomb);
    dir.run("zstd bomb").ok();
    dir.run("inline-chain bomb.zst --pc 0")
        .fails(2, "past the limit of 67108864 bytes");
    dir.run("gzip sample.c").ok();
    dir.run("inline-chain sample.c.gz --pc 0")
        .fails(2, "not an ELF file");
}
