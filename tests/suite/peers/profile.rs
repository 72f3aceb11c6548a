//! Profiles of a real program, against `perf report` and llvm-symbolizer.

use std::collections::BTreeMap;

use serde_json::Value;

use super::compilers::samples;
use crate::support::Dir;

type Counts = BTreeMap<String, u64>;

/// Each chain that has samples of its own, up to its first real call, as `function:line` words.
fn our_chains(dir: &Dir, flags: &str, script: &str) -> Counts {
    let command = format!("inline-chain busy --profile - --format json {flags}");
    let ran = dir.feed(&command, script);
    assert_eq!((ran.code, &*ran.err), (0, ""));
    let mut counts = Counts::new();
    for row in ran.json()[0]["chains"].as_array().unwrap() {
        let frames = row["frames"].as_array().unwrap();
        let depth = frames
            .iter()
            .take_while(|frame| frame["inlined"] == true)
            .count();
        let word =
            |it: &Value| format!("{}:{}", it["function"].as_str().unwrap_or("??"), it["line"]);
        if frames[0]["outside"] != true && row["self"] != 0 {
            let words: Vec<String> = frames[..=depth].iter().map(word).collect();
            *counts.entry(words.join(" ")).or_default() += row["self"].as_u64().unwrap();
        }
    }
    counts.retain(|chain, _| is_in_source(chain));
    counts
}

fn outermost(chain: &str) -> &str {
    let frame = chain.rsplit(' ').next().unwrap();
    frame.split(':').next().unwrap()
}

/// The tools name the PLT and the start-up code each in their own way.
fn is_in_source(chain: &str) -> bool {
    ["main", "hash", "compare"].contains(&outermost(chain))
}

/// perf finds each sample's symbol and offset, so that no load bias of ours is in this.
fn llvm_chains(dir: &Dir) -> Counts {
    let script = dir.run("perf script -G -F ip,sym,symoff,dso").ok();
    let ours = script.lines().filter(|line| line.ends_with("/busy)"));
    let places = ours.map(|line| line.split_whitespace().nth(1).unwrap());
    let queries: String = (places.filter(|place| is_in_source(place.split('+').next().unwrap())))
        .map(|place| format!("{place}\n"))
        .collect();
    let file = dir.open("busy");
    let symbolizer = opdwarf_reader::Symbolizer::new(&file);
    let address = |place| format!("{}\n", symbolizer.parse_address(place).unwrap());
    let queries: String = queries.lines().map(address).collect();
    let mut counts = Counts::new();
    for answer in (dir.feed("llvm-symbolizer-22 -e busy --output-style=JSON", queries)).json() {
        let word = |it: &Value| format!("{}:{}", it["FunctionName"].as_str().unwrap(), it["Line"]);
        let words: Vec<String> = answer["Symbol"]
            .as_array()
            .unwrap()
            .iter()
            .map(word)
            .collect();
        *counts.entry(words.join(" ")).or_default() += 1;
    }
    counts
}

fn perf_functions(dir: &Dir) -> Counts {
    let command =
        "perf report --stdio -q --no-children --no-inline -g none --dsos busy -F sample,sym";
    let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [count, "[.]", name] if is_in_source(name) => {
            Some((name.to_owned(), count.parse().unwrap()))
        }
        _ => None,
    };
    dir.run(command).ok().lines().filter_map(row).collect()
}

#[test]
#[ignore = "needs perf and leave to use it, gcc, clang-22, lld-22 and llvm-22"]
fn live_profiles_have_perfs_counts_and_llvms_chains() {
    let dir = samples();
    // lld puts code at an offset in the file that is not its address.
    for compiler in [
        "gcc -no-pie",
        "gcc -pie -fPIE",
        "clang-22 -pie -fPIE -fuse-ld=lld-22",
    ] {
        dir.run(&format!(
            "{compiler} -O2 -g -fno-omit-frame-pointer busy.c -o busy"
        ))
        .ok();
        for graphs in ["", "-g"] {
            dir.run(&format!(
                "perf record -N -e cpu-clock -o perf.data {graphs} ./busy"
            ))
            .ok();
            let expected = llvm_chains(&dir);
            let mut functions = Counts::new();
            for (chain, count) in &expected {
                *functions.entry(outermost(chain).to_owned()).or_default() += count;
            }
            assert!(expected.keys().any(|chain| chain.starts_with("mix:")));
            assert_eq!(functions, perf_functions(&dir));
            let mut scripts = vec!["-G -F ip --show-mmap-events", "--show-mmap-events", ""];
            scripts.extend((!graphs.is_empty()).then_some("-F ip,dso --no-inline"));
            scripts.extend(compiler.contains("-no-pie").then_some("-G -F ip"));
            for script in scripts {
                let text = dir.run(&format!("perf script {script}")).ok();
                assert_eq!(
                    our_chains(&dir, "", &text),
                    expected,
                    "{compiler} {graphs} {script}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn the_flame_graph_is_well_formed_xml() {
    let dir = Dir::new();
    let model = crate::support::BUNDLE.replace("bar_inl", r#""]]><a b='\x01\uffff&""#);
    dir.feed("dwgen build -", model).ok();
    dir.feed("inline-chain --profile - --flamegraph out.svg", "1000 - 4")
        .ok();
    let script = "import xml.dom.minidom as d\n\
                  for t in d.parse('out.svg').getElementsByTagName('title'): print(ascii(t.firstChild.data))";
    let titles = dir.feed("python3", script).ok();
    assert!(
        titles.contains(r"]]><a b='\\u{1}\ufffd& (2 samples, 50.00%)"),
        "{titles}"
    );
}

/// The address of each function's symbol, and its mangled name.
fn functions(dir: &Dir, file: &str) -> Vec<(u64, String)> {
    let symbol = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [address, _size, "T" | "t" | "W", name] => {
            Some((u64::from_str_radix(address, 16).unwrap(), name.to_owned()))
        }
        _ => None,
    };
    dir.run(&format!("nm -S {file}"))
        .ok()
        .lines()
        .filter_map(symbol)
        .collect()
}

#[test]
#[ignore = "needs g++ and binutils"]
fn a_pie_is_placed_by_the_names_that_perfs_demangler_gives_and_a_rebuilt_one_is_refused() {
    let dir = samples();
    dir.run("g++ -O1 -fno-inline -g -pie -fPIE sample.cc -o prog")
        .ok();
    let functions = functions(&dir, "prog");
    let mangled: String = functions
        .iter()
        .map(|(_, name)| format!("{name}\n"))
        .collect();
    // perf calls this demangler with these options.
    let names = dir.feed("c++filt --no-params --no-verbose", &mangled).ok();
    assert!(names.contains("::"), "{names}");
    let line = |((address, _), name): (&(u64, String), &str)| {
        format!(" {:16x} {name}+0x0 (/x/prog)\n", address + 0x5555_0000_0000)
    };
    let samples: String = functions.iter().zip(names.lines()).map(line).collect();
    let command = "inline-chain prog --profile - --format json";
    let by_address: String = functions
        .iter()
        .map(|(address, _)| format!("{address:x}\n"))
        .collect();
    assert_eq!(
        dir.feed(command, &samples).ok(),
        dir.feed(command, by_address).ok()
    );
    dir.run("g++ -O0 -g -pie -fPIE sample.cc -o prog").ok();
    dir.feed(command, &samples).fails(2, "it is another build");
}

#[test]
#[ignore = "needs g++ and binutils"]
fn inlined_overloads_and_lambdas_without_linkage_names_have_a_row_each() {
    let dir = Dir::new();
    let source = "\
volatile int v; volatile double d;
static inline void put(int n) { v = n; }
static inline void put(double n) { d = n; }
static inline void add(int n) { v = v + n; } static inline void add(double n) { d = d + n; }
__attribute__((noinline)) static void run(int n) {
  put(n); put(n * .5); add(n); add(n * .5);
  [](int n) { v = n * 3; }(n);
  [](int n) { v = n * 5; }(n);
}
int main(int n, char **) { run(n); }
";
    dir.write("a.cc", source);
    dir.run("g++ -O2 -g a.cc").ok();
    let samples: String = (0..200)
        .map(|offset| format!("_ZL3runi+{offset}\n"))
        .collect();
    let profile = dir.feed("inline-chain --profile - --format json", samples);
    let declared = |name: &str| {
        let rows = profile.json()[0]["functions"].as_array().unwrap().clone();
        let named = rows.iter().filter(|row| row["function"] == name);
        let mut places =
            Vec::from_iter(named.map(|row| row["declared"].as_str().unwrap().to_owned()));
        places.sort();
        places
    };
    assert_eq!(declared("put"), ["a.cc:2", "a.cc:3"]);
    assert_eq!(declared("add"), ["a.cc:4:20", "a.cc:4:65"]);
    assert_eq!(declared("operator()"), ["a.cc:7", "a.cc:8"]);
}

#[test]
#[ignore = "needs clang-22, lld-22 and binutils"]
fn folded_functions_are_all_named_in_a_profile_and_in_a_log() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "int first(int n) { return n * 3 + 1; }\nint second(int n) { return n * 3 + 1; }\n\
         int main(int n, char **words) { return first(n) + second(n); }\n",
    );
    dir.run(
        "clang-22 -O1 -fno-inline -g -no-pie -ffunction-sections -fuse-ld=lld-22 -Wl,--icf=all a.c",
    )
    .ok();
    let functions = functions(&dir, "a.out");
    let (address, _) = functions.iter().find(|(_, name)| name == "second").unwrap();
    let stacks = |samples: String| dir.feed("inline-chain --profile - --folded", samples).ok();
    assert_eq!(stacks("second+0".to_owned()), "second 1\n");
    assert_eq!(stacks(format!("{address:x}")), "first (or second) 1\n");
    assert_eq!(
        stacks(format!(" {address:16x} second+0x0 (/x/a.out)")),
        "second (or first) 1\n"
    );
    let answer = &dir
        .feed("inline-chain --oops - --format json", "pc : second+0x0")
        .json()[0];
    assert_eq!(answer["exact"], false);
    assert_eq!(answer["frames"][0]["function"], "second");
    assert_eq!(answer["alternatives"][0][0]["function"], "first");
}
