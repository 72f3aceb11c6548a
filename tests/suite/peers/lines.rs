//! `inline-chain --line` against LLVM's rows and gdb's breakpoints, and its JSON against the schema.

use std::collections::{BTreeMap, BTreeSet};

use opdwarf_reader::{DebugFile, SourceLine, Symbolizer};

use super::reports::validate;
use crate::support::{Dir, read};

const SOURCE: &str = "volatile int sink;
static inline int twice(int x) {
    sink = x;
    return x * 2;
}
int dropped(int x) {
    return twice(x) + 3;
}
int main(int count, char **words) {
    for (int i = 0; i < count; i++)
        sink = twice(words[i][0]);
    return twice(count);
}
void _start(void) { sink = main(sink, 0); }
";

fn number(hexadecimal: &str) -> Option<u64> {
    u64::from_str_radix(hexadecimal.strip_prefix("0x")?, 16).ok()
}

/// The address and `is_stmt` of each line's rows, without those of dropped code and those past the end
/// of their sequence's code.
fn llvm_rows(dir: &Dir) -> BTreeMap<u64, BTreeSet<(u64, bool)>> {
    let (mut by_line, mut sequence) = (BTreeMap::<_, BTreeSet<_>>::new(), Vec::new());
    for text in dir.run("llvm-dwarfdump-22 --debug-line a.out").ok().lines() {
        let mut words = text.split_whitespace();
        let Some(address) = words.next().and_then(number) else {
            continue;
        };
        sequence.push((
            words.next().unwrap().parse().unwrap(),
            address,
            text.contains("is_stmt"),
        ));
        if text.contains("end_sequence") {
            let is_kept = sequence[0].1 > 0;
            for (line, start, is_stmt) in sequence.drain(..) {
                if is_kept && start < address {
                    by_line.entry(line).or_default().insert((start, is_stmt));
                }
            }
        }
    }
    by_line
}

#[test]
#[ignore]
fn a_lines_places_are_llvms_rows_and_hold_gdbs_breakpoints() {
    for compiler in ["gcc", "gcc -gdwarf-4", "clang-22", "clang-22 -gsplit-dwarf"] {
        let dir = Dir::new();
        dir.write("t.c", SOURCE);
        dir.run(&format!("{compiler} -O2 -g -ffunction-sections -c t.c"))
            .ok();
        dir.run("ld.lld-22 --gc-sections -u main t.o").ok();
        let file = DebugFile::open(dir.path("a.out")).unwrap();
        let symbolizer = Symbolizer::new(&file);
        let places = |line| {
            let code = symbolizer.find_line(&SourceLine::new("t.c", line, None));
            code.unwrap().places
        };
        let rows = llvm_rows(&dir);
        assert!(
            rows.contains_key(&3) && !rows.contains_key(&7),
            "{compiler}"
        );
        for line in 1..=14 {
            let places = places(line).into_iter();
            let found = BTreeSet::from_iter(
                places.map(|place| (place.chain.address().value(), place.is_stmt)),
            );
            assert_eq!(
                found,
                rows.get(&line).cloned().unwrap_or_default(),
                "{compiler}: {line}"
            );
        }

        // gdb breaks at the first statement of each inlined copy.
        let mut firsts = BTreeMap::new();
        for place in places(3).iter().filter(|place| place.is_stmt) {
            firsts
                .entry(place.copy)
                .or_insert(place.chain.address().value());
        }
        // gdb 13 cannot read Clang's split DWARF 5.
        if !compiler.contains("split") {
            dir.write("script", "break t.c:3\ninfo breakpoints\n");
            let listed = dir.run("gdb -nx -batch -x script a.out").ok();
            let breakpoints = BTreeSet::from_iter(listed.split_whitespace().filter_map(number));
            assert_eq!(
                breakpoints,
                firsts.values().copied().collect(),
                "{compiler}"
            );
        }
        assert!(firsts.len() >= 2, "{compiler}");

        let jobs = ["--line t.c:3 --vars", "--list", "--pc main --view all"];
        let run = |job| dir.run(&format!("inline-chain {job} --format json")).json();
        validate(&read("schemas/chain.schema.json"), &jobs.map(run).concat()).unwrap();
    }
}
