//! What the symbol table and the ELF file's other contents add to a lookup.

use gimli::constants::*;
use object::build::elf::{Builder, SectionData};
use object::elf;
use opdwarf_reader::{DebugFile, Doubt, ErrorKind, Symbolizer};
use serde_json::json;

use super::describe;
use crate::support::Dir;
use crate::support::fixture::{Line::*, *};

/// A name, an address and a size. A name that starts with `static ` is local.
pub type Symbol<'n> = (&'n str, u64, u64);

fn written(builder: Builder<'_>) -> Vec<u8> {
    let mut bytes = Vec::new();
    builder.write(&mut bytes).unwrap();
    bytes
}

pub fn with_symbols(fixture: &Fixture, symbols: &[Symbol<'_>]) -> Vec<u8> {
    let bytes = fixture.bytes();
    let mut builder = Builder::read(&bytes[..]).unwrap();
    let text = builder.sections.iter().next().unwrap().id();
    for (name, sh_type, data) in [
        (".symtab", elf::SHT_SYMTAB, SectionData::Symbol),
        (".strtab", elf::SHT_STRTAB, SectionData::String),
    ] {
        let section = builder.sections.add();
        (section.name, section.sh_type, section.data) = (name.into(), sh_type, data);
        section.sh_addralign = 8;
    }
    // Any real program has a static function, unless its symbols were stripped.
    for &(name, address, size) in [("static other", A + 0xf0, 8)].iter().chain(symbols) {
        let (name, binding) = match name.strip_prefix("static ") {
            Some(name) => (name, elf::STB_LOCAL),
            None => (name, elf::STB_GLOBAL),
        };
        let symbol = builder.symbols.add();
        (symbol.name, symbol.section) = (name.into(), Some(text));
        (symbol.st_value, symbol.st_size) = (address, size);
        symbol.set_st_info(binding, elf::STT_FUNC);
    }
    written(builder)
}

fn with_section(bytes: &[u8], name: &str, contents: &[u8]) -> Vec<u8> {
    let mut builder = Builder::read(bytes).unwrap();
    let section = builder.sections.add();
    let is_note = name.starts_with(".note");
    section.sh_type = if is_note {
        elf::SHT_NOTE
    } else {
        elf::SHT_PROGBITS
    };
    (section.name, section.data) = (name.into(), SectionData::Data(contents.into()));
    section.sh_addralign = 4;
    written(builder)
}

fn without_dwarf(bytes: &[u8]) -> Vec<u8> {
    let mut builder = Builder::read(bytes).unwrap();
    for section in builder.sections.iter_mut() {
        section.delete = section.name.starts_with(b".debug_");
    }
    written(builder)
}

/// The answer to each query, as `describe` writes it.
pub fn answers<const N: usize>(bytes: Vec<u8>, queries: [&str; N]) -> [String; N] {
    let file = DebugFile::from_bytes(bytes).unwrap();
    let symbolizer = Symbolizer::new(&file);
    queries.map(|query| {
        let address = symbolizer.parse_address(query).unwrap();
        describe(&symbolizer.or_symbol(symbolizer.lookup(&address, 0).unwrap()))
    })
}

#[test]
fn a_mangled_symbol_qualifies_a_bare_name_and_no_other_symbol_replaces_one() {
    let name_of_main = |symbols: &[&str]| {
        let symbols = Vec::from_iter(symbols.iter().map(|&name| (name, A, END - A)));
        let [answer] = answers(with_symbols(&Fixture::scalar(), &symbols), ["0x1010"]);
        answer
    };
    assert_eq!(name_of_main(&["_ZN2ns4mainEi"]), "f:12 ns::main(int):3");
    assert_eq!(
        name_of_main(&["_ZN2ns4mainEi.isra.0.cold"]),
        "f:12 ns::main(int):3"
    );
    assert_eq!(
        name_of_main(&["_ZN2ns4mainEi", "alias"]),
        "f:12 ns::main(int):3"
    );
    assert_eq!(name_of_main(&["main.part.0"]), "f:12 main:3");
    assert_eq!(name_of_main(&["main", "init_module"]), "f:12 main:3");
}

#[test]
fn only_a_symbol_names_code_without_dwarf() {
    let bytes = with_symbols(&Fixture::scalar(), &[("plain", END, 4), ("also", END, 4)]);
    assert_eq!(
        answers(bytes.clone(), ["0x1043", "also+3", "0x1044"]),
        ["?plain:0 | also:0", "?also:0", ""]
    );
    let dir = Dir::new();
    dir.write("a.out", bytes);
    let ran = dir.run("inline-chain --pc plain");
    assert_eq!(ran.code, 1);
    assert!(
        ran.out
            .starts_with("plain[??:0]\ninexact: only a symbol names this code")
    );
}

#[test]
fn a_row_does_not_reach_into_the_next_function() {
    let mut fixture = Fixture::scalar();
    fixture.die("main").pc(A, D);
    fixture.lines.retain(|line| !matches!(line, Row(D, ..)));
    let bytes = with_symbols(&fixture, &[("main", A, D - A), ("plain", D, 16)]);
    assert_eq!(answers(bytes, ["plain+1"]), ["?plain:0"]);
}

#[test]
fn patchable_nops_have_their_functions_first_line() {
    let mut fixture = Fixture::scalar();
    fixture.die("main").pc(A, D);
    fixture.die("g").pc(D + 8, END);
    fixture.lines = vec![Row(A, 0, 2), Row(D + 8, 0, 20), View(21), End(END, 0)];
    let bytes = with_symbols(&fixture, &[("main", A, D - A), ("g", D, 16)]);
    assert_eq!(
        answers(bytes, ["g", "g+4", "g+8"]),
        ["g:20", "g:20", "g:21"]
    );
}

#[test]
fn a_size_that_fits_two_symbols_in_two_ways_is_a_doubt() {
    // A kernel would print 0x10 for the first, and `nm` does for the second.
    let symbols = [
        ("static twin", A, 8),
        ("static twin", B, 16),
        ("next", D, 16),
    ];
    let bytes = with_symbols(&Fixture::scalar(), &symbols);
    assert_eq!(
        answers(bytes, ["twin+0/0x10", "twin+0/8", "twin+0/0x20"]),
        ["?main:2", "main:2", "f:12 main:3"]
    );
}

#[test]
fn a_file_without_dwarf_answers_from_its_symbols_and_says_why() {
    let dir = Dir::new();
    let bytes = without_dwarf(&with_symbols(&Fixture::scalar(), &[("main", A, 0x40)]));
    dir.write(
        "a.out",
        with_section(&bytes, ".gnu_debuglink", b"a.debug\0\0\0\0\0"),
    );
    let error = DebugFile::open(dir.path("a.out")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NoDwarf);

    let ran = dir.run("inline-chain --pc 0x1004 --format json");
    ran.fails(1, "a.debug");
    let json = &ran.json()[0];
    assert_eq!(
        json!([json["exact"], json["frames"][0]["function"]]),
        json!([false, "main"])
    );
    assert!(json["doubts"][0].as_str().unwrap().contains("`a.debug`"));
    for job in [
        "--pc 0x1040",
        "--pc absent",
        "--pc main --vars",
        "--list main",
    ] {
        dir.run(&format!("inline-chain {job}")).fails(2, "no DWARF");
    }
}

#[test]
fn a_damaged_gnu_debugdata_is_reported() {
    let dir = Dir::new();
    let bytes = without_dwarf(&Fixture::scalar().bytes());
    dir.write(
        "a.out",
        with_section(&bytes, ".gnu_debugdata", b"\xfd7zXZ\0cut"),
    );
    dir.run("inline-chain --pc 0x1000")
        .fails(2, ".gnu_debugdata is not read: its xz stream is damaged");
}

fn module(unit_name: &'static str) -> Vec<u8> {
    let mut fixture = Fixture::scalar();
    fixture.unit.set(DW_AT_name, Value::Text(unit_name));
    let mut bytes = with_symbols(&fixture, &[("init_module", A, 0x40)]);
    bytes[16] = 1; // e_type is ET_REL.
    bytes
}

/// The doubts about a frame with this in brackets, or why it is refused.
fn check_frame(file: &DebugFile, brackets: &str) -> Result<Vec<Doubt>, ErrorKind> {
    let symbolizer = Symbolizer::new(file);
    let address = symbolizer.parse_address(&format!("0x1000 [{brackets}]"));
    let address = address.map_err(|error| error.kind())?;
    Ok(symbolizer.lookup(&address, 0).unwrap().doubts().to_vec())
}

#[test]
fn a_frame_of_another_module_is_refused() {
    let structure = [&[0; 24][..], b"snd_pcm", &[0; 49]].concat();
    for bytes in [
        with_section(&module("t.c"), ".modinfo", b"license=GPL\0name=snd_pcm\0"),
        with_section(&module("t.c"), ".gnu.linkonce.this_module", &structure),
        module("sound/snd-pcm.mod.c"),
    ] {
        let file = DebugFile::from_bytes(bytes).unwrap();
        assert_eq!(file.module_name(), Some("snd_pcm"));
        for own in ["snd_pcm", "snd-pcm", "snd_pcm(OE)"] {
            assert_eq!(check_frame(&file, own), Ok(Vec::new()));
        }
        for other in ["snd", "kernel.kallsyms"] {
            assert_eq!(check_frame(&file, other), Err(ErrorKind::OtherBuild));
        }
    }
    let linked = Fixture::scalar().open();
    assert_eq!(check_frame(&linked, "tun"), Err(ErrorKind::OtherBuild));
    assert_eq!(check_frame(&linked, "kernel.kallsyms"), Ok(Vec::new()));
}

#[test]
fn a_file_name_alone_makes_a_frame_inexact() {
    let dir = Dir::new();
    for (name, doubts) in [("tun.ko.debug", 0), ("inode.o", 0), ("fat.ko.debug", 1)] {
        dir.write(name, module("t.c"));
        let file = DebugFile::open(dir.path(name)).unwrap();
        assert_eq!(check_frame(&file, "tun").unwrap().len(), doubts, "{name}");
    }
}

#[test]
fn a_frame_of_another_build_is_refused() {
    let note = b"\x04\0\0\0\x04\0\0\0\x03\0\0\0GNU\0\x4f\x2a\x91\x07";
    let bytes = with_section(&module("fat.mod.c"), ".note.gnu.build-id", note);
    let file = DebugFile::from_bytes(bytes).unwrap();
    let padded = format!("fat 4f2a9107{}", "0".repeat(32));
    for own in ["fat 4f2a9107", "fat 4F2A", &padded] {
        assert_eq!(check_frame(&file, own), Ok(Vec::new()));
    }
    assert_eq!(
        check_frame(&file, "fat 4f2a9108"),
        Err(ErrorKind::OtherBuild)
    );
}

#[test]
fn a_functions_name_does_not_mean_its_lambda() {
    let dir = Dir::new();
    let symbols = [("_Z1hi", A, 0x20), ("_ZZ1hiENK3$_0clEv", A + 0x20, 0x20)];
    dir.write("a.out", with_symbols(&Fixture::scalar(), &symbols));
    let listing = |name: &str| dir.run(&format!("inline-chain --list {name}")).ok();
    assert_eq!(listing("h"), listing("_Z1hi"));
}
