//! The chains of GCC's views, against the assembly that GCC wrote and against `readelf`.
//!
//! GCC brackets each piece of a scope with `.LBBn` and `.LBEn`, in order with its `.loc` directives.
//! Assembling keeps only the labels' addresses, so that order is a truth which the reader never sees.

use std::collections::{BTreeSet, HashMap};

use opdwarf_reader::{Frame, Symbolizer};

use crate::support::fixture::Fixture;
use crate::support::{Dir, project};

/// A DIE, from the comments of `gcc -dA`.
#[derive(Default)]
struct Die<'s> {
    is_inlined: bool,
    attributes: HashMap<&'s str, &'s str>,
}

/// An inlined copy.
struct Call<'s> {
    function: Option<&'s str>,
    position: (u64, u64),
    /// The block of its entry label.
    block: Option<&'s str>,
}

fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

fn dies(assembly: &str) -> Vec<(u64, Die<'_>)> {
    let mut dies: Vec<(u64, Die<'_>)> = Vec::new();
    let (_, info) = assembly.split_once(".section\t.debug_info").unwrap();
    let (info, _) = info.split_once(".section").unwrap();
    for (code, comment) in info.lines().filter_map(|line| line.split_once("\t# ")) {
        if let Some(die) = comment.strip_prefix("(DIE (") {
            let is_inlined = die.contains("DW_TAG_inlined_subroutine");
            let offset = hex(die.split(')').next().unwrap());
            dies.push((
                offset,
                Die {
                    is_inlined,
                    ..Die::default()
                },
            ));
        } else if let Some(attribute) = comment.strip_prefix("DW_AT_") {
            // A string by reference and an implicit constant stand in the comment.
            let (name, value) = (attribute.split_once([':', ' ']))
                .unwrap_or_else(|| (attribute, code.split_whitespace().nth(1).unwrap_or("")));
            let value = value
                .trim_matches([' ', '"', '(', ')'])
                .trim_end_matches("\\0");
            dies.last_mut().unwrap().1.attributes.insert(name, value);
        }
    }
    dies
}

/// The copies in DIE order, and for each block those whose ranges name it.
fn calls(assembly: &str) -> (Vec<Call<'_>>, HashMap<&str, Vec<usize>>) {
    let dies = dies(assembly);
    let lists = assembly.split_once(".section\t.debug_rnglists").unwrap().1;
    let lists: HashMap<&str, &str> = (lists.match_indices("\n.LLRL"))
        .filter_map(|(start, _)| lists[start + 1..].split_once(':'))
        .collect();
    let (mut calls, mut by_block) = (Vec::new(), HashMap::<_, Vec<_>>::new());
    for (_, die) in dies.iter().filter(|(_, die)| die.is_inlined) {
        let get = |name| die.attributes.get(name).copied();
        let ends = match get("ranges") {
            Some(label) => lists[label].split_once("DW_RLE_end_of_list").unwrap().0,
            None => get("high_pc").unwrap_or(""),
        };
        for end in ends.split(".LBE").skip(1) {
            let block = end.split(|c: char| !c.is_ascii_digit()).next().unwrap();
            by_block.entry(block).or_default().push(calls.len());
        }
        let origin = hex(get("abstract_origin").unwrap());
        let origin = &dies[dies.binary_search_by_key(&origin, |die| die.0).unwrap()].1;
        let number = |name| get(name).map_or(0, hex);
        calls.push(Call {
            function: origin.attributes.get("name").copied(),
            position: (number("call_line"), number("call_column")),
            block: get("entry_pc").and_then(|label| label.strip_prefix(".LBI")),
        });
    }
    (calls, by_block)
}

/// The copies around one `.loc`, and around the instruction after it. Outermost first.
struct Truth {
    line: u64,
    restarts: bool,
    calls: Vec<usize>,
    instruction: Option<Vec<usize>>,
}

/// Also gives the assembly with a label `loc.N` at each `.loc`.
fn truths(
    assembly: &str,
    calls: &[Call<'_>],
    by_block: &HashMap<&str, Vec<usize>>,
) -> (Vec<Truth>, String) {
    let (mut depths, mut depth) = (HashMap::new(), 0);
    for line in assembly.lines() {
        if let Some(block) = line.strip_prefix(".LBB") {
            depth += 1;
            depths.insert(block.trim_end_matches(':'), depth);
        } else if line.starts_with(".LBE") {
            depth -= 1;
        }
    }
    let (mut truths, mut labelled) = (Vec::<Truth>::new(), String::new());
    let mut open: Vec<&str> = Vec::new();
    for line in assembly.lines() {
        // A copy may borrow the list of a scope around it. It starts only at its own depth.
        let around = || {
            let depth = |call: usize| calls[call].block.and_then(|block| depths.get(block));
            let mut inside = BTreeSet::new();
            for (level, block) in open.iter().enumerate() {
                let users = by_block.get(block).into_iter().flatten();
                let users = users.take(open.len() - level);
                inside.extend(users.filter(|&&call| depth(call) <= Some(&open.len())));
            }
            Vec::from_iter(inside)
        };
        if let Some(block) = line.strip_prefix(".LBB") {
            open.push(block.trim_end_matches(':'));
        } else if line.starts_with(".LBE") {
            open.pop();
        } else if let Some(operands) = line.strip_prefix("\t.loc ") {
            labelled += &format!("loc.{}:\n", truths.len());
            truths.push(Truth {
                line: operands.split(' ').nth(1).unwrap().parse().unwrap(),
                restarts: operands.ends_with("view -0"),
                calls: around(),
                instruction: None,
            });
        } else if (line.strip_prefix('\t'))
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic))
            && let Some(truth) = truths.last_mut()
        {
            truth.instruction.get_or_insert_with(around);
        }
        labelled.extend([line, "\n"]);
    }
    (truths, labelled)
}

#[derive(Debug, Default)]
struct Tally {
    views: usize,
    /// The address's ordinary chain has the view's calls.
    right_by_address: usize,
    exact: usize,
    exact_and_wrong: usize,
    guessed_right: usize,
    among_alternatives: usize,
    missed: usize,
    /// A label lies between an instruction and its row.
    row_in_other_call: usize,
}

/// Adds to the tallies of the views before an instruction, and of instructions' own.
fn measure(source: &str, flags: &str, tallies: &mut [Tally; 2]) {
    let dir = Dir::new();
    dir.run(&format!(
        "gcc {flags} -w -fPIC -gdwarf-5 -dA -S {source} -o a.s"
    ))
    .ok();
    let assembly = String::from_utf8(dir.read("a.s")).unwrap();
    let (calls, by_block) = calls(&assembly);
    let (truths, labelled) = truths(&assembly, &calls, &by_block);
    dir.write("a.s", labelled);
    dir.run("gcc -shared -nostdlib a.s").ok();
    let symbols = dir.run("nm a.out").ok();
    let mut locs: Vec<(u64, usize)> = (symbols.lines())
        .filter_map(|line| line.split_once(" t loc."))
        .map(|(address, index)| (hex(address), index.parse().unwrap()))
        .collect();
    locs.sort_unstable();
    assert_eq!(locs.len(), truths.len());

    let file = dir.open("a.out");
    let symbolizer = Symbolizer::new(&file);
    let matches = |frames: &[Frame], truth: &[usize]| {
        let mut pairs = frames
            .windows(2)
            .zip(truth.iter().rev().map(|&i| &calls[i]));
        frames.len() == truth.len() + 1
            && pairs.all(|(pair, call)| {
                (pair[1].line(), pair[1].column()) == call.position
                    && (!source.ends_with(".c") || pair[0].function() == call.function)
            })
    };
    for locs in locs.chunk_by(|a, b| a.0 == b.0) {
        let pc = locs[0].0;
        let first = locs.iter().rposition(|loc| truths[loc.1].restarts);
        let locs = &locs[first.unwrap_or(0)..];
        let address = symbolizer.address(pc).unwrap();
        let ordinary = symbolizer.lookup(&address, 0).unwrap();
        if ordinary.frames().is_empty() {
            continue; // The end of a sequence.
        }
        let chains = symbolizer.lookup_views(&address).unwrap();
        assert_eq!(chains.len(), locs.len(), "{source} {flags}: {pc:#x}");
        for (view, (chain, loc)) in chains.iter().zip(locs).enumerate() {
            let truth = &truths[loc.1];
            assert_eq!(chain.frames()[0].line(), truth.line);
            let instruction = if view + 1 == locs.len() {
                truth.instruction.as_ref()
            } else {
                None
            };
            let tally = &mut tallies[usize::from(instruction.is_some())];
            let is_right = |frames: &[Frame]| matches(frames, instruction.unwrap_or(&truth.calls));
            tally.views += 1;
            tally.row_in_other_call +=
                usize::from(instruction.is_some_and(|frames| *frames != truth.calls));
            tally.right_by_address += usize::from(is_right(ordinary.frames()));
            tally.exact += usize::from(chain.is_exact());
            match (chain.is_exact(), is_right(chain.frames())) {
                (true, true) => {}
                (true, false) => {
                    tally.exact_and_wrong += 1;
                    println!(
                        "wrong: {source} {flags}, {pc:#x} view {view}, loc {}",
                        loc.1
                    );
                }
                (false, true) => tally.guessed_right += 1,
                _ if chain.alternatives().any(is_right) => tally.among_alternatives += 1,
                _ => tally.missed += 1,
            }
        }
    }
}

/// `VIEW_SOURCES` may list other files to measure. Add `--nocapture` to see the figures.
#[test]
#[ignore = "needs gcc, g++ and nm for x86-64"]
fn an_exact_chain_is_the_one_in_gccs_assembly() {
    let samples = ["sample.c", "sample.cc"].map(|name| project(&format!("tests/samples/{name}")));
    let sources = std::env::var("VIEW_SOURCES").unwrap_or(samples.join(" "));
    let mut wrong = 0;
    for flags in ["-O2", "-Os"] {
        let mut tallies = Default::default();
        for source in sources.split_whitespace() {
            measure(source, flags, &mut tallies);
        }
        let [earlier, last] = tallies;
        println!("{flags}, earlier views: {earlier:?}\n{flags}, instructions: {last:?}");
        assert!(
            earlier.exact > 0 && earlier.exact + earlier.guessed_right > earlier.right_by_address
        );
        wrong += earlier.exact_and_wrong + earlier.missed + last.exact_and_wrong + last.missed;
    }
    assert_eq!(wrong, 0);
}

#[test]
#[ignore = "needs gcc and readelf"]
fn views_are_numbered_as_readelf_numbers_them() {
    let dir = Dir::new();
    let source = project("tests/samples/sample.c");
    dir.run(&format!("gcc -O2 -g {source}")).ok();
    let file = dir.open("a.out");
    let symbolizer = Symbolizer::new(&file);
    let mut lines: HashMap<u64, Vec<u64>> = HashMap::new();
    for row in dir.run("readelf -W -wL a.out").ok().lines() {
        let words: Vec<&str> = row.split_whitespace().collect();
        if let [_, line, address, rest @ ..] = &words[..]
            && let (Ok(line), true) = (line.parse(), address.starts_with("0x"))
        {
            let view = rest.first().and_then(|view| view.parse().ok()).unwrap_or(0);
            let lines = lines.entry(hex(address)).or_default();
            lines.truncate(view);
            assert_eq!(lines.len(), view);
            lines.push(line);
        }
    }
    assert!(lines.values().any(|lines| lines.len() > 3));
    for (pc, expected) in lines {
        let chains = symbolizer
            .lookup_views(&symbolizer.address(pc).unwrap())
            .unwrap();
        let frames = chains.iter().filter_map(|chain| chain.frames().first());
        let found: Vec<u64> = frames.map(Frame::line).collect();
        // Rows at the very end of a sequence describe no address.
        let is_end = found.is_empty() && chains.len() == 1;
        assert!(
            found == expected || is_end,
            "{pc:#x}: {found:?}, not {expected:?}"
        );
    }
}

#[test]
#[ignore = "needs clang-22"]
fn a_function_without_a_die_keeps_its_first_view() {
    let dir = Dir::new();
    let source = "volatile int v; static inline void bump(void) { v++; }
        void with_die(void) { bump(); }
        int main(void) { return v; }";
    dir.write("t.c", source);
    dir.run("clang-22 -Os -gline-tables-only t.c").ok();
    assert_eq!(
        dir.run("inline-chain --pc main --view all").ok(),
        "main[t.c:3]\n"
    );
}

#[test]
#[ignore = "needs llvm-symbolizer-22 and addr2line"]
fn a_consumer_that_skips_the_masks_gives_the_last_view() {
    let dir = Dir::new();
    let mut fixture = Fixture::with_views();
    fixture.version = 4;
    dir.write("a.out", fixture.bytes());
    for peer in ["llvm-symbolizer-22 --output-style=GNU", "addr2line"] {
        let answer = dir
            .run(&format!("{peer} -f -i -s -e a.out 0x1010 0x1030"))
            .ok();
        assert_eq!(answer, "f\nt.c:11\nmain\nt.c:3\nmain\nt.c:4\n", "{peer}");
    }
}
