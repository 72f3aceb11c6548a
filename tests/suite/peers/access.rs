//! `inline-chain --access` against compilers, llvm-objdump and pahole.

mod decoding;
mod known;
mod programs;
mod steps;
mod text;

use std::collections::{BTreeMap, HashMap};

use object::{Object, ObjectSymbol};
use opdwarf_access::Resolver;
use opdwarf_reader::{DebugFile, Symbolizer};
use serde_json::json;

use crate::support::Dir;

/// SplitMix64, so that every run sees the same programs.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, limit: usize) -> usize {
        (self.next() % limit as u64) as usize
    }
}

/// The `access` of each address in a function's first 32 bytes that has one.
fn accesses(dir: &Dir, arguments: &str, function: &str) -> Vec<serde_json::Value> {
    let queries: String = (0..32)
        .map(|offset| format!("{function}+{offset}\n"))
        .collect();
    let answers = dir
        .feed(
            &format!("inline-chain {arguments} --access --format json"),
            queries,
        )
        .json();
    let accesses = answers
        .iter()
        .map(|answer| &answer["access"])
        .filter(|access| !access.is_null());
    accesses
        .map(|access| json!([access["type"], access["path"], access["origin"]]))
        .collect()
}

#[test]
#[ignore = "needs gcc and objcopy"]
fn a_debug_file_takes_its_code_from_the_stripped_one() {
    let dir = Dir::new();
    let source =
        "struct s { long a, b; }; extern struct s outside; long f(void) { return outside.b; }";
    dir.write("a.c", source);
    dir.write("b.c", source.replace("outside.b", "outside.a + outside.b"));
    for command in [
        "gcc -O2 -g -c a.c b.c",
        "ld -r --build-id a.o -o a.ko",
        "ld -r --build-id b.o -o b.ko",
        "objcopy --only-keep-debug a.ko a.ko.debug",
        "objcopy --strip-debug --add-gnu-debuglink=a.ko.debug a.ko",
    ] {
        dir.run(command).ok();
    }
    let expected = [json!(["struct s", "b", "global"])];
    assert_eq!(accesses(&dir, "a.ko", "f"), expected);
    assert_eq!(accesses(&dir, "a.ko.debug --code a.ko", "f"), expected);
    let run = |more: &str| dir.run(&format!("inline-chain a.ko.debug --pc f --access {more}"));
    run("").fails(2, "name the stripped file with --code");
    run("--code b.ko").fails(
        2,
        "b.ko: it is not the build that the DWARF describes: it has build id",
    );
}

/// By structure and member, the bytes that pahole says it takes.
fn layouts(listing: &str) -> HashMap<(String, String), Vec<(u64, u64)>> {
    let (mut layouts, mut name) = (HashMap::<_, Vec<_>>::new(), "");
    for line in listing.lines() {
        if let Some(heading) = line
            .strip_suffix(" {")
            .filter(|line| line.starts_with("struct "))
        {
            name = heading;
        }
        let Some((declaration, place)) = line.split_once(';') else {
            continue;
        };
        // Offset and size, with a bit field's bit between them.
        let numbers: Vec<u64> = place
            .split([' ', ':'])
            .filter_map(|word| word.parse().ok())
            .collect();
        let declaration = declaration.split(" __attribute__").next().unwrap();
        let declaration = declaration
            .split_once("(*")
            .map_or(declaration, |halves| halves.1);
        let member = declaration
            .split([')', '[', ':'])
            .next()
            .unwrap()
            .rsplit([' ', '*'])
            .next()
            .unwrap();
        if let [offset, .., size] = numbers[..] {
            layouts
                .entry((name.to_owned(), member.to_owned()))
                .or_default()
                .push((offset, size));
        }
    }
    layouts
}

/// `ACCESS_FILES` names more files, of which every 20th function is taken.
#[test]
#[ignore = "needs gcc and pahole"]
fn members_lie_where_pahole_says() {
    let dir = Dir::new();
    dir.write("a.c", programs::generate(60).0);
    dir.run("gcc -O2 -g -shared -fPIC a.c").ok();
    let more = std::env::var("ACCESS_FILES").unwrap_or_default();
    for (path, step) in [("a.out", 1)]
        .into_iter()
        .chain(more.split_whitespace().map(|name| (name, 20)))
    {
        let layouts = layouts(&dir.run(&format!("pahole {path}")).ok());
        let file = DebugFile::open(dir.path(path)).unwrap();
        let symbolizer = Symbolizer::new(&file);
        let mut resolver = Resolver::new(&symbolizer).unwrap();
        let bytes = opdwarf_dwarf::container::map(&dir.path(path)).unwrap();
        let elf = object::File::parse(bytes.as_ref()).unwrap();
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for symbol in elf
            .symbols()
            .filter(|symbol| symbol.kind() == object::SymbolKind::Text)
            .step_by(step)
        {
            let accesses =
                resolver.accesses_in_function(&symbolizer.address(symbol.address()).unwrap());
            for target in accesses
                .unwrap_or_default()
                .into_iter()
                .filter_map(|access| access.target.ok())
            {
                let Some(member) = target.member else {
                    continue;
                };
                // A flexible array has size 0.
                let holds = |&(offset, size): &(u64, u64)| {
                    offset <= target.offset && (size == 0 || target.offset < offset + size)
                };
                let key = (target.type_name, member.name);
                let outcome = match layouts.get(&key) {
                    None => "not listed",
                    Some(places) if places.iter().any(holds) => "same",
                    Some(places) => {
                        println!("{key:?} at {}, not {places:?}", target.offset);
                        "different"
                    }
                };
                *counts.entry(outcome).or_default() += 1;
            }
        }
        println!("{path}: {counts:?}");
        assert!(counts["same"] > 100 && !counts.contains_key("different"));
    }
}
