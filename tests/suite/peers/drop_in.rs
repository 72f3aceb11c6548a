//! `inline-chain --as NAME` prints the bytes that GNU addr2line and llvm-symbolizer print.
//! `docs/drop-in.md` lists the cases in which it does not, which these tests leave out.

use object::{Object, ObjectSymbol, SymbolKind};

use crate::support::{Dir, read};

const ADDR2LINE: [&str; 2] = ["addr2line", "addr2line"];
const SYMBOLIZER: [&str; 2] = ["llvm-symbolizer-22", "llvm-symbolizer"];
const LLVM_ADDR2LINE: [&str; 2] = ["llvm-addr2line-22", "llvm-addr2line"];

fn compiled(command: &str) -> Dir {
    let dir = Dir::new();
    for name in ["sample.c", "sample.cc"] {
        dir.write(name, read(&format!("tests/samples/{name}")));
    }
    dir.run(&format!("{command} -o a.out")).ok();
    dir
}

/// A request for every `step`th byte of each symbol of this kind.
fn requests(dir: &Dir, kind: SymbolKind, prefix: &str, step: usize) -> String {
    let bytes = dir.read("a.out");
    let file = object::File::parse(&*bytes).unwrap();
    let symbols = file.symbols().filter(|symbol| symbol.kind() == kind);
    let addresses = symbols.flat_map(|symbol| symbol.address()..symbol.address() + symbol.size());
    let lines = addresses
        .step_by(step)
        .map(|address| format!("{prefix}{address:#x}\n"));
    let lines = String::from_iter(lines);
    assert!(!lines.is_empty());
    lines
}

#[track_caller]
fn assert_same(dir: &Dir, [peer, name]: [&str; 2], flags: &str, input: &str) {
    let theirs = dir.feed(&format!("{peer} {flags}"), input);
    let ours = dir.feed(&format!("inline-chain --as {name} {flags}"), input);
    for (index, (ours, theirs)) in ours.out.lines().zip(theirs.out.lines()).enumerate() {
        assert_eq!(ours, theirs, "line {index} of {name} {flags}");
    }
    assert_eq!(
        (ours.code, ours.out.len()),
        (theirs.code, theirs.out.len()),
        "{name} {flags}"
    );
}

#[test]
#[ignore = "needs GCC, clang, binutils and LLVM"]
fn every_byte_of_c_functions() {
    // GNU addr2line 2.40 does not read clang's DWARF 5 range lists.
    for compiler in ["gcc -O2 -g", "gcc -O2 -gdwarf-4", "clang-22 -O2 -gdwarf-4"] {
        let dir = compiled(&format!("{compiler} sample.c"));
        let input = requests(&dir, SymbolKind::Text, "", 1);
        for flags in ["-afi", "-Cfips"] {
            assert_same(&dir, ADDR2LINE, flags, &input);
        }
        for flags in ["", "--no-inlines --relativenames", "-apf=short"] {
            assert_same(&dir, SYMBOLIZER, &format!("-e a.out {flags}"), &input);
        }
        assert_same(&dir, LLVM_ADDR2LINE, "-afi -e a.out", &input);
    }
}

#[test]
#[ignore = "needs GCC, clang and LLVM"]
fn cxx_functions() {
    for (compiler, style) in [("g++", "GNU"), ("clang++-22", "JSON")] {
        let dir = compiled(&format!("{compiler} -O2 -g sample.cc"));
        let input = requests(&dir, SymbolKind::Text, "CODE \"a.out\" ", 5);
        assert_same(
            &dir,
            SYMBOLIZER,
            &format!("--no-demangle --output-style={style}"),
            &input,
        );
    }
}

#[test]
#[ignore = "needs GCC, clang and LLVM"]
fn data_and_frames() {
    for compiler in ["clang-22 -O0 -g", "clang-22 -O2 -g"] {
        let dir = compiled(&format!("{compiler} sample.c"));
        let input = requests(&dir, SymbolKind::Data, "DATA ", 3)
            + &requests(&dir, SymbolKind::Text, "FRAME ", 16);
        for style in ["LLVM", "JSON"] {
            assert_same(
                &dir,
                SYMBOLIZER,
                &format!("-e a.out --output-style={style}"),
                &input,
            );
        }
    }
}

#[test]
#[ignore = "needs clang, binutils and LLVM"]
fn odd_input_and_files() {
    let dir = compiled("clang-22 -O0 -gdwarf-4 sample.c");
    dir.run("strip a.out -o stripped").ok();
    dir.run("strip -g a.out -o symbols").ok();
    dir.run("clang-22 -O0 -gdwarf-4 -c sample.c").ok();
    let code = requests(&dir, SymbolKind::Text, "", 40);
    let input = format!(",\n\nnothing\n0x11\r\nmain\nmain+4\n{code}0x20");
    for file in [
        "a.out",
        "stripped",
        "symbols",
        "missing",
        "sample.c",
        "sample.o 0x10 0x40",
    ] {
        assert_same(
            &dir,
            ADDR2LINE,
            &format!("--addr --functions -pe {file}"),
            &input,
        );
        assert_same(&dir, SYMBOLIZER, &format!("-a --obj {file}"), &input);
    }
    assert_same(&dir, ADDR2LINE, "-af -j .text 0 200 ffffff", "");
    for flags in [
        "--output-style=JSON",
        "--output-style=JSON -p main 1",
        "--verbose --adjust-vma=0x10",
        "--relative-address --default-arch=x86_64 -demangle=false",
    ] {
        assert_same(&dir, SYMBOLIZER, &format!("-e=a.out {flags}"), &input);
    }
}

#[test]
#[ignore = "needs GCC and binutils"]
fn a_variable_has_the_line_of_its_declaration() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "\nint total = 1;\nint main(void) { return total; }\n",
    );
    dir.run("gcc -g a.c").ok();
    assert!(dir.run("inline-chain --as addr2line -s total").ok() == "a.c:2\n");
    for flags in ["-a", "-ps"] {
        assert_same(&dir, ADDR2LINE, flags, "total\n");
    }
}
