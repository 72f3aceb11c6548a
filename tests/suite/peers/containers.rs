//! Mach-O, PE, COFF and Wasm files from real compilers and linkers.

use opdwarf_reader::DebugFile;
use serde_json::Value;

use crate::support::{Dir, lint};

/// Templates, inlining, static data, and a function for the linker to drop.
const SOURCE: &str = "volatile long sink; int table[4];
namespace n { template<class T> struct Box { T v; T get() const { return v * sink; } }; }
inline int square(int x) { sink = x; return x * x; }
template<class T> __attribute__((noinline)) T sum(T n) {
  T total = 0;
  for (T i = 0; i < n; i++) total += square(i);
  return total;
}
int dropped(int x) { return square(x) + table[x] + sum<short>(x); }
extern \"C\" int start(int c) { n::Box<int> box{c}; return box.get() + sum(c); }
";

/// A directory with `SOURCE` as `a.cpp`.
fn with_source() -> Dir {
    let dir = Dir::new();
    dir.write("a.cpp", SOURCE);
    dir
}

fn compile(dir: &Dir, target: &str, flags: &str, object: &str) {
    dir.run(&format!(
        "clang-22 --target={target} -O2 {flags} -c a.cpp -o {object}"
    ))
    .ok();
}

/// Builds `NAME.o` and the program `NAME`, which has only a debug map.
fn link_mach_o(dir: &Dir, arch: &str, flags: &str, name: &str) {
    compile(
        dir,
        &format!("{arch}-apple-macos13"),
        flags,
        &format!("{name}.o"),
    );
    let linker = "ld64.lld-22 -platform_version macos 13.0 13.0 -dead_strip -e _start";
    dir.run(&format!("{linker} -arch {arch} {name}.o -o {name}"))
        .ok();
}

/// Every `step`th address of the code sections, one a line.
fn code_addresses(dir: &Dir, file: &str, step: usize) -> String {
    let hex = |text| u64::from_str_radix(text, 16).unwrap();
    let mut addresses = Vec::new();
    for line in dir.run(&format!("llvm-objdump-22 -h {file}")).ok().lines() {
        if let [_, name, size, address, "TEXT" | "TEXT,", ..] =
            Vec::from_iter(line.split_whitespace())[..]
        {
            let start = if name == "CODE" { 0 } else { hex(address) };
            addresses.extend(
                (start..start + hex(size))
                    .step_by(step)
                    .map(|pc| format!("{pc:#x}\n")),
            );
        }
    }
    addresses.concat()
}

fn our_chains(dir: &Dir, file: &str, addresses: &str) -> Vec<Value> {
    let answers = dir
        .feed(&format!("inline-chain {file} --format json"), addresses)
        .json();
    assert_eq!(answers.len(), addresses.lines().count(), "{file}");
    answers
        .iter()
        .map(|answer| answer["frames"].clone())
        .collect()
}

/// The file's name, the line and the column of each frame. Empty if no frame has a file.
fn places(frames: &Value, [file, line, column]: [&str; 3]) -> Vec<(String, u64, u64)> {
    let place = |frame: &Value| {
        let name = frame[file]
            .as_str()
            .unwrap_or_default()
            .rsplit('/')
            .next()
            .unwrap();
        (
            name.to_owned(),
            frame[line].as_u64().unwrap_or(0),
            frame[column].as_u64().unwrap_or(0),
        )
    };
    let mut places: Vec<_> = frames.as_array().into_iter().flatten().map(place).collect();
    if places.iter().all(|place| place.0.is_empty()) {
        places.clear();
    }
    places
}

fn assert_chains_are_llvms(dir: &Dir, file: &str, step: usize) {
    let addresses = code_addresses(dir, file, step);
    let llvm = |names: &str| {
        let line =
            format!("llvm-symbolizer-22 --output-style=JSON --functions={names} --obj {file}");
        dir.feed(&line, &addresses).json()
    };
    let (long, short, mut inlined) = (llvm("linkage"), llvm("short"), 0);
    for (index, ours) in our_chains(dir, file, &addresses).iter().enumerate() {
        let theirs = &long[index]["Symbol"];
        let expected = places(theirs, ["FileName", "Line", "Column"]);
        assert_eq!(
            places(ours, ["file", "line", "column"]),
            expected,
            "{file}: {}",
            long[index]
        );
        for depth in 0..expected.len() {
            let name = ours[depth]["function"].as_str().unwrap_or_default();
            // LLVM names the outermost frame by the nearest symbol, which may be a label or, in Wasm,
            // a variable. Its short name is the DIE's.
            let die_name = short[index]["Symbol"][depth]["FunctionName"]
                .as_str()
                .unwrap();
            let is_outermost = depth + 1 == expected.len();
            let is_same =
                theirs[depth]["FunctionName"] == name || (is_outermost && name.contains(die_name));
            assert!(is_same, "{file}: {ours} and {}", long[index]);
        }
        inlined += usize::from(expected.len() > 1);
    }
    assert!(inlined > 0, "{file}");
}

fn assert_clean(dir: &Dir, paths: &str) {
    let ran = dir.run(&format!("dwlint {paths}"));
    assert!(ran.code == 0 && ran.out.is_empty(), "{ran:?}");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn mach_o_files_are_clean_and_have_llvms_chains() {
    for (arch, flags) in [
        ("arm64", "-gdwarf-4"),
        ("arm64", "-gdwarf-5"),
        ("x86_64", "-gdwarf-4"),
        ("x86_64", "-gdwarf-5"),
    ] {
        let dir = with_source();
        link_mach_o(&dir, arch, flags, "a");
        dir.run("dwlint a").fails(2, "only a debug map");
        dir.run("dsymutil-22 a").ok();
        assert_clean(&dir, "a.o a a.dSYM");
        assert_chains_are_llvms(&dir, "a.o", 1);
        assert_chains_are_llvms(&dir, "a", 1);
        assert!(
            dir.run("inline-chain a.dSYM --pc start")
                .ok()
                .contains("a.cpp")
        );
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_dsym_bundle_is_found_by_its_uuid() {
    let dir = with_source();
    link_mach_o(&dir, "arm64", "-g -O1", "old");
    link_mach_o(&dir, "arm64", "-g", "a");
    dir.run("dsymutil-22 old -o a.dSYM").ok();
    dir.run("dwlint a").fails(2, "has UUID");
    dir.run("dsymutil-22 a -o renamed.dSYM").ok();
    assert_clean(&dir, "a");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn each_slice_of_a_universal_file_is_read() {
    let dir = with_source();
    for arch in ["arm64", "x86_64"] {
        compile(
            &dir,
            &format!("{arch}-apple-macos13"),
            "-g",
            &format!("{arch}.o"),
        );
        dir.run(&format!("llvm-ar-22 rc {arch}.a {arch}.o")).ok();
    }
    std::fs::create_dir(dir.path("tree")).unwrap();
    dir.run("llvm-lipo-22 -create arm64.o x86_64.o -output tree/both.o")
        .ok();
    dir.run("llvm-lipo-22 -create arm64.a x86_64.a -output tree/both.a")
        .ok();
    dir.write("tree/A.class", b"\xca\xfe\xba\xbe\0\0\0\x34 and so on");
    dir.run("dwlint tree").fails(0, "4 files checked");
    for arch in ["arm64", "x86_64"] {
        let chain = |file: &str| dir.run(&format!("inline-chain {file} --pc start+8")).ok();
        let thin = chain(&format!("{arch}.o"));
        assert_eq!(chain(&format!("tree/both.o --arch {arch}")), thin);
        assert_eq!(chain(&format!("tree/both.o({arch})")), thin);
        assert_eq!(chain(&format!("tree/both.a({arch}:{arch}.o)")), thin);
    }
    dir.run("inline-chain tree/both.o --pc 0")
        .fails(2, "choose one with --arch");
    // Each stand-in advises what it takes itself.
    for (name, advice, choices) in [
        ("addr2line", "with -e 'FILE(ARCH)'", &["(arm64)"][..]),
        (
            "llvm-symbolizer",
            "with --default-arch, or as in `FILE:ARCH`",
            &[" --default-arch=arm64", ":arm64"],
        ),
    ] {
        let run = |file: &str| dir.run(&format!("inline-chain --as {name} -e {file} 0x8"));
        let refusal = run("tree/both.o").err;
        assert!(
            refusal
                .trim_end()
                .ends_with(&format!("; choose one {advice}")),
            "{refusal}"
        );
        for choice in choices {
            assert_eq!(
                run(&format!("tree/both.o{choice}")).ok(),
                run("arm64.o").ok()
            );
        }
    }
    dir.run("inline-chain tree/both.o --arch ppc --pc 0")
        .fails(2, "no slice for ppc");
    dir.run("inline-chain arm64.o --arch x86_64 --pc 0")
        .fails(2, "it is for arm64");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn pe_and_coff_files_are_clean_and_have_llvms_chains() {
    for (arch, flags) in [
        ("x86_64", "-gdwarf-4"),
        ("aarch64", "-gdwarf-5"),
        ("i686", "-gdwarf-5"),
    ] {
        let (dir, target) = (with_source(), format!("{arch}-w64-mingw32"));
        compile(
            &dir,
            &target,
            &format!("{flags} -ffunction-sections"),
            "a.o",
        );
        dir.run("lld-link-22 -lldmingw /opt:ref /debug:dwarf /entry:start /subsystem:console a.o /out:a.exe").ok();
        assert_chains_are_llvms(&dir, "a.exe", 1);
        // LLVM takes an address only in an object's first code section, so this one has no template.
        dir.write("a.cpp", "volatile int v; static int f(int x) { return v * x; } int g(int x) { return f(x) + 1; }");
        compile(&dir, &target, flags, "one.o");
        assert_chains_are_llvms(&dir, "one.o", 1);
        dir.run("llvm-ar-22 rc a.lib a.o one.o").ok();
        assert_clean(&dir, "a.exe a.lib");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_coff_symbol_ends_where_the_next_objects_code_starts() {
    let dir = with_source();
    compile(&dir, "x86_64-w64-mingw32", "", "a.o");
    // The label stands for the section symbol that GNU ld keeps, and lld does not.
    dir.write(
        "b.s",
        ".globl named\nnamed: nop\nret\n\".text$next\": nop\nret\n",
    );
    dir.run("clang-22 --target=x86_64-w64-mingw32 -c b.s -o b.o")
        .ok();
    dir.run("lld-link-22 -lldmingw /opt:noref /debug:dwarf /entry:start /subsystem:console a.o b.o /out:a.exe").ok();
    let symbols = dir.run("llvm-nm-22 a.exe").ok();
    let line = symbols
        .lines()
        .find(|line| line.ends_with(" named"))
        .unwrap();
    let start = u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap();
    let is_named = |offset: u64| {
        dir.run(&format!("inline-chain a.exe --pc {:#x}", start + offset))
            .out
            .contains("named")
    };
    assert_eq!([1, 2, 3].map(is_named), [true, false, false]);
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn wasm_files_are_clean_and_have_llvms_chains() {
    for flags in ["-gdwarf-4", "-gdwarf-5"] {
        let dir = with_source();
        compile(&dir, "wasm32", flags, "a.o");
        dir.run("wasm-ld-22 --no-entry --export=start a.o -o a.wasm")
            .ok();
        assert_clean(&dir, ".");
        assert_chains_are_llvms(&dir, "a.o", 1);
        assert_chains_are_llvms(&dir, "a.wasm", 1);
    }
}

/// LLVM does not read the sections that Go compresses, so it gets a build without compression.
#[test]
#[ignore = "needs golang-1.19-go and llvm-22"]
fn gos_compressed_sections_are_read() {
    let dir = Dir::new();
    dir.write("a.go", "package main\nfunc main() { println(1) }\n");
    for target in ["GOOS=darwin GOARCH=arm64", "GOOS=windows GOARCH=amd64"] {
        let cache = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("go");
        let go = format!(
            "env {target} GOCACHE={} /usr/lib/go-1.19/bin/go build",
            cache.display()
        );
        dir.run(&format!("{go} -o packed a.go")).ok();
        dir.run(&format!("{go} -ldflags=-compressdwarf=false -o plain a.go"))
            .ok();
        assert_chains_are_llvms(&dir, "plain", 101);
        let addresses = code_addresses(&dir, "plain", 101);
        assert!(our_chains(&dir, "packed", &addresses) == our_chains(&dir, "plain", &addresses));
    }
}

#[test]
#[ignore = "needs clang-22"]
fn other_containers_are_not_dumped_or_replaced_and_may_be_damaged() {
    let dir = Dir::with_bundle();
    dir.write("a.cpp", SOURCE);
    for target in ["arm64-apple-macos13", "x86_64-w64-mingw32", "wasm32"] {
        compile(&dir, target, "-gdwarf-4", "a.o");
        let bytes = dir.read("a.o");
        dir.run("dwgen dump a.o")
            .fails(2, "this command takes only ELF");
        dir.run("dwlint a.o --probe start")
            .fails(2, "read only ELF files");
        dir.write("copy", &bytes);
        dir.run("dwgen dump a.out -o copy")
            .fails(2, "text does not replace one");
        dir.write("short", &bytes[..bytes.len() / 2]);
        dir.run("dwlint short").fails(2, "is damaged or cut short");
        let mut refused = 0;
        for offset in (0..bytes.len()).step_by(17) {
            let mut damaged = bytes.clone();
            damaged[offset] ^= 0xff;
            match DebugFile::from_bytes(damaged) {
                Ok(file) => _ = lint(&file),
                Err(_) => refused += 1,
            }
        }
        assert!(refused > 0, "{target}");
    }
}
