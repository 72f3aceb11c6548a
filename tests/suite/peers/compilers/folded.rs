//! Functions that real linkers and compilers fold. The reference is the same link without folding.

use std::collections::{BTreeMap, BTreeSet};

use object::{Object, ObjectSymbol, SymbolKind};
use opdwarf_reader::{Chain, DebugFile, Frame, Symbolizer};

use crate::support::{Dir, read};

fn sources() -> Dir {
    let dir = Dir::new();
    for name in ["shared.h", "first.c", "second.c"] {
        dir.write(name, read(&format!("tests/samples/folded/{name}")));
    }
    dir
}

/// The name, address and size of each function.
fn functions(dir: &Dir, file: &str) -> Vec<(String, u64, u64)> {
    let bytes = dir.read(file);
    let elf = object::File::parse(&bytes[..]).unwrap();
    let code = elf
        .symbols()
        .filter(|symbol| symbol.kind() == SymbolKind::Text);
    code.map(|symbol| {
        (
            symbol.name().unwrap().to_owned(),
            symbol.address(),
            symbol.size(),
        )
    })
    .collect()
}

fn lookup<'a>(symbolizer: &Symbolizer<'a>, query: &str) -> Chain<'a> {
    let address = symbolizer.parse_address(query).unwrap();
    symbolizer.lookup(&address, 0).unwrap()
}

fn text(frames: &[Frame]) -> String {
    Vec::from_iter(frames.iter().map(Frame::to_string)).join(" @ ")
}

fn chains(chain: &Chain<'_>) -> BTreeSet<String> {
    let all = [chain.frames()].into_iter().chain(chain.alternatives());
    all.map(text).collect()
}

/// Every byte of every function must have its own chain by symbol, and all that share it by address.
fn check(dir: &Dir, link: &str) {
    dir.run(&format!("{link} -o apart")).ok();
    dir.run(&format!("{link} -Wl,--icf=all -o folded")).ok();
    let files = ["apart", "folded"].map(|name| DebugFile::open(dir.path(name)).unwrap());
    let [apart, folded] = [&files[0], &files[1]].map(Symbolizer::new);
    let places = functions(dir, "folded");
    let mut expected: BTreeMap<u64, BTreeSet<String>> = BTreeMap::new();
    for (name, start, size) in functions(dir, "apart") {
        let place = places.iter().find(|place| place.0 == name).unwrap().1;
        for offset in 0..size {
            let own = lookup(&apart, &format!("{:#x}", start + offset));
            assert!(own.is_exact(), "{link}: {name}+{offset}: {own:?}");
            let own = text(own.frames());
            if !name.contains("helper") {
                let chain = lookup(&folded, &format!("{name}+{offset}"));
                let found = (text(chain.frames()), chain.is_exact());
                assert_eq!(found, (own.clone(), true), "{link}: {name}+{offset}");
            }
            expected.entry(place + offset).or_default().insert(own);
        }
    }
    assert_eq!(
        expected.values().map(BTreeSet::len).max(),
        Some(4),
        "{link}"
    );
    for (address, expected) in expected {
        let chain = lookup(&folded, &format!("{address:#x}"));
        assert_eq!(chain.is_exact(), expected.len() == 1, "{link}: {chain:?}");
        assert_eq!(chains(&chain), expected, "{link}: {address:#x}");
    }
}

#[test]
#[ignore = "needs gcc, g++, clang-22, ld.lld-22 and ld.gold"]
fn a_linker_folds_within_and_across_units() {
    let dir = sources();
    let all_ones = "-Wl,-z,dead-reloc-in-nonalloc=.debug_*=0xffffffffffffffff";
    for compiler in [
        "clang-22 -g",
        "clang-22 -gdwarf-4 -gdwarf-aranges",
        "clang-22 -g -gsplit-dwarf -x c++",
        "gcc -g -fno-ipa-icf -fno-ipa-ra",
        "g++ -gdwarf-4 -fno-ipa-icf -fno-ipa-ra",
    ] {
        dir.run(&format!(
            "{compiler} -O2 -fPIE -ffunction-sections -c first.c second.c"
        ))
        .ok();
        let link = "clang-22 first.o second.o --ld-path=";
        check(&dir, &format!("{link}ld.lld-22"));
        check(&dir, &format!("{link}ld.gold"));
        if !compiler.contains("dwarf-4") {
            check(&dir, &format!("{link}ld.lld-22 {all_ones}"));
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn gcc_merges_or_copies_a_body() {
    let dir = Dir::new();
    let source = "__attribute__((noinline)) static int kept(int n) { return 7 * n + 1; }
        __attribute__((noinline)) static int merged(int n) { return 7 * n + 1; }
        int first(int *p) { return p[0] * p[1] + p[2]; }
        int copied(int *p) { return p[0] * p[1] + p[2]; }
        int main(int n, char **words) { return kept(n) + merged(n + 1); }";
    dir.write("t.c", source);
    for flags in ["", "-flto", "-c"] {
        dir.run(&format!("gcc -O2 -g {flags} t.c -o t")).ok();
        let file = dir.open("t");
        let symbolizer = Symbolizer::new(&file);
        let (kept, merged) = (lookup(&symbolizer, "kept"), lookup(&symbolizer, "merged"));
        assert_eq!(text(kept.frames()), "kept[t.c:1]", "{flags}");
        assert_eq!(text(merged.frames()), "merged[t.c:2]", "{flags}");
        assert_ne!(kept.is_exact(), merged.is_exact(), "{flags}");
        let shared = lookup(&symbolizer, &kept.address().to_string());
        assert!(!shared.is_exact() && chains(&shared).len() == 2, "{flags}");
        if flags != "-flto" {
            assert!(lookup(&symbolizer, "first+4").is_exact());
            assert!(!lookup(&symbolizer, "copied+4").is_exact());
        }
    }
}

#[test]
#[ignore = "needs rustc"]
fn rustc_merges_functions() {
    let dir = Dir::new();
    let source = "#[inline(never)] pub fn apples(n: u32) -> u32 { n.rotate_left(3) ^ 5 }
        #[inline(never)] pub fn pears(n: u32) -> u32 { n.rotate_left(3) ^ 5 }";
    dir.write("t.rs", source);
    dir.run("rustc -g -O --crate-type lib --emit obj t.rs").ok();
    let file = dir.open("t.o");
    let symbolizer = Symbolizer::new(&file);
    let mut exact = 0;
    for (symbol, ..) in functions(&dir, "t.o") {
        let chain = lookup(&symbolizer, &symbol);
        let name = chain.frames().last().unwrap().function().unwrap();
        assert!(
            symbol.contains(name.strip_prefix("t::").unwrap()),
            "{symbol}: {name}"
        );
        exact += usize::from(chain.is_exact());
        let shared = lookup(&symbolizer, &chain.address().to_string());
        assert!(!shared.is_exact() && chains(&shared).len() == 2);
    }
    assert_eq!(exact, 1);
}
