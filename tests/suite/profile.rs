//! `inline-chain --profile`

mod evidence;
mod qemu;

use std::collections::BTreeMap;

use object::{Object, ObjectSegment};
use serde_json::{Value, json};

use crate::support::model::{Model, random_model, seeded};
use crate::support::{BUNDLE, Dir, Ran};

/// An ordinary machine. `main` has a call in the inlined `step` at bytes 4 to 8, and then no line.
const ORDINARY: &str = "
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    functions:
      - {name: step}
      - name: main
        address: 0x401000
        inlines: [{id: s, function: step, call: a.c:2}]
        bundles:
          - {size: 4, ops: [{at: a.c:1}]}
          - {size: 5, ops: [{at: a.h:7, in: s}]}
          - {size: 7, ops: [{at: a.c:0}]}
      - {name: leaf, address: 0x401010, bundles: [{size: 16, ops: [{at: a.c:9}]}]}
";

fn ordinary() -> Dir {
    let dir = Dir::new();
    dir.feed("dwgen build -", ORDINARY).ok();
    dir
}

fn profile(dir: &Dir, flags: &str, samples: impl AsRef<[u8]>) -> Ran {
    dir.feed(&format!("inline-chain --profile - {flags}"), samples)
}

fn folded(dir: &Dir, flags: &str, samples: impl AsRef<[u8]>) -> String {
    profile(dir, &format!("--folded {flags}"), samples).ok()
}

/// Where `main` lies in the file.
fn file_offset(dir: &Dir) -> u64 {
    let bytes = dir.read("a.out");
    let elf = object::File::parse(&*bytes).unwrap();
    elf.segments().next().unwrap().file_range().0
}

/// As `perf script -F ip,dso` prints one.
fn graph(frames: &[(u64, &str)]) -> String {
    let frame = |(ip, dso): &(u64, &str)| format!("\t{ip:16x}{dso}\n");
    format!("\n{}\n", frames.iter().map(frame).collect::<String>())
}

#[test]
fn the_tables_have_self_and_total_counts() {
    let samples = "401000 1\n401004 6\n401009 2\n7f0000000000\n";
    assert_eq!(
        profile(&ordinary(), "--top 3", samples).ok(),
        "\
10 samples, 2 with no source line, 1 outside the file

 self         total         function
    6  60.0%      6  60.0%  step
    3  30.0%      9  90.0%  main
    1  10.0%      1  10.0%  [outside]

 self         total         line
    6  60.0%      6  60.0%  step[a.h:7]
    2  20.0%      2  20.0%  main[a.c, no line]
    1  10.0%      1  10.0%  [outside]
    1  10.0%                (2 more; see --top)

 self         total         chain
    6  60.0%      6  60.0%  step[a.h:7]
                            inlined @ main[a.c:2]
    2  20.0%      2  20.0%  main[a.c, no line]
    1  10.0%      1  10.0%  [outside]
    1  10.0%                (1 more; see --top)
"
    );
    assert_eq!(
        folded(&ordinary(), "", samples),
        "[outside] 1\nmain 1\nmain;[no line] 2\nmain;step 6\n"
    );
    assert_eq!(
        profile(&ordinary(), "--format json", "401004 6").json(),
        [json!({
            "samples": 6, "shared": 0, "no_line": 0, "outside": 0, "inexact": 0,
            "functions": [
                {"function": "step", "self": 6, "total": 6},
                {"function": "main", "self": 0, "total": 6},
            ],
            "lines": [
                {"function": "step", "file": "a.h", "line": 7, "self": 6, "total": 6},
                {"function": "main", "file": "a.c", "line": 2, "self": 0, "total": 6},
            ],
            "chains": [{"self": 6, "total": 6, "frames": [
                {"function": "step", "file": "a.h", "line": 7, "inlined": true},
                {"function": "main", "file": "a.c", "line": 2},
            ]}],
        })]
    );
}

#[test]
fn a_sample_without_a_slot_is_shared_among_the_real_operations() {
    for encoding in ["portable", "compact"] {
        let dir = Dir::new();
        dir.feed(&format!("dwgen build - --encoding {encoding}"), BUNDLE)
            .ok();
        // The bundle has two operations in four slots, and an address may lie inside it.
        for samples in [
            "1000 - 10",
            "1004 - 4\nmain - 6",
            "1000 0 5\n1000 1 2\n1000 3 3",
        ] {
            assert_eq!(
                folded(&dir, "", samples),
                "main;bar_inl 5\nmain;foo_inl_outer;foo_inl_inner 5\n"
            );
        }
        let json = &profile(&dir, "--format json --by function", "1000\n1008").json()[0];
        assert_eq!((&json["shared"], &json["lines"]), (&json!(1), &Value::Null));
        assert_eq!(
            json["functions"][0],
            json!({"function": "main", "self": 1, "total": 2})
        );
        assert_eq!(
            json["functions"][1],
            json!({"function": "bar_inl", "self": 0.5, "total": 0.5})
        );
    }
}

proptest::proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn shares_follow_the_model_and_every_output_adds_up(model in random_model()) {
        check_shares(&model);
    }
}

fn check_shares(model: &Model) {
    let dir = Dir::new();
    dir.feed("dwgen build -", model.text()).ok();
    let (mut samples, mut total) = (String::new(), 0);
    let mut expected: BTreeMap<String, f64> = BTreeMap::new();
    for (bundle, count) in model
        .expected()
        .iter()
        .zip([1, 7, 2, 5].into_iter().cycle())
    {
        samples += &format!("{:x} - {count}\n", bundle.address);
        total += count;
        for chain in &bundle.chains {
            let (function, ..) = &chain[0];
            *expected.entry(function.clone()).or_default() +=
                f64::from(count) / bundle.chains.len() as f64;
        }
    }
    let json = &profile(&dir, "--format json", &samples).json()[0];
    let own = |row: &Value| row["self"].as_f64().unwrap();
    for row in json["functions"].as_array().unwrap() {
        let wanted = expected
            .get(row["function"].as_str().unwrap())
            .unwrap_or(&0.0);
        assert!((own(row) - wanted).abs() < 1e-2, "{row}: {wanted}");
    }
    for table in ["functions", "lines", "chains"] {
        let sum: f64 = json[table].as_array().unwrap().iter().map(own).sum();
        assert!((sum - f64::from(total)).abs() < 1e-9, "{table}: {sum}");
    }
    for flags in ["", "--by line"] {
        let count = |line: &str| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap();
        assert_eq!(
            folded(&dir, flags, &samples)
                .lines()
                .map(count)
                .sum::<u32>(),
            total
        );
    }
}

#[test]
fn the_file_decides_what_a_second_field_is() {
    let (vliw, plain) = (Dir::with_bundle(), ordinary());
    assert_eq!(folded(&vliw, "", "1000 1"), "main;bar_inl 1\n");
    assert_eq!(folded(&vliw, "--columns pc,count", "1008 25"), "main 25\n");
    profile(&vliw, "", "1008\n1000 25").fails(2, "line 2: slot 25 is out of range");
    profile(&vliw, "", "1000 300").fails(2, "write `PC - COUNT`");
    assert_eq!(
        folded(&plain, "", "0x401000 10\n401000 0 0x10"),
        "main 26\n"
    );
    assert_eq!(
        folded(&plain, "--columns count,pc", "     12 401000"),
        "main 12\n"
    );
    assert_eq!(folded(&plain, "--columns pc,slot", "401000 0"), "main 1\n");
    profile(&plain, "", "401000 0").fails(2, "0 could be the slot or the count");
}

#[test]
fn the_load_bias_is_given_or_comes_from_mmap_events() {
    let dir = ordinary();
    assert_eq!(
        folded(&dir, "--load-bias 7f00000000", "7f00401010\nmain"),
        "leaf 1\nmain 1\n"
    );
    assert_eq!(folded(&dir, "--load-bias -0x400000", "1010"), "leaf 1\n");
    profile(&dir, "", "7f00401010").fails(1, "needs --load-bias");
    let map = |start: u64, size: u64, path: &str| {
        let offset = file_offset(&dir);
        format!(
            "PERF_RECORD_MMAP2 7/7: [{start:#x}({size:#x}) @ {offset:#x} fe:00 1 0]: r-xp {path}\n"
        )
    };
    let samples = format!(
        "{}{}     550000000010\n     7f0000000010\n           401010\n{}     550000000000\n     550000000010\n",
        map(0x5500_0000_0000, 0x1000, "/my dir/a.out"),
        map(0x7f00_0000_0000, 0x1000, "/lib/libc.so.6"),
        map(0x5500_0000_0000, 0x10, "/lib/later.so"),
    );
    assert_eq!(
        folded(&dir, "", &samples),
        "[later.so] 1\n[libc.so.6] 1\n[outside] 1\nleaf 2\n"
    );
    let renamed = "           401010 leaf (/bin/prog)\n";
    profile(&dir, "", renamed).fails(1, "--dso");
    assert_eq!(folded(&dir, "--dso prog", renamed), "leaf 1\n");
    let whole =
        "     a.out 7  5.257161:     250000 cpu-clock:            401010 leaf+0x0 (/x/a.out)\n";
    assert_eq!(folded(&dir, "", whole), "leaf 1\n");
}

#[test]
fn a_relocated_kernel_is_placed_by_its_mmap_event() {
    let dir = Dir::new();
    let symbols = "symbols: [{name: _text, address: main}, {name: linux_banner, address: main}]";
    dir.feed("dwgen build -", format!("{ORDINARY}{symbols}"))
        .ok();
    let samples = "PERF_RECORD_MMAP -1/0: [0xffffffff9a000000(0x1000) @ 0xffffffff9a000000]: x [kernel.kallsyms]_text\n \
                   ffffffff9a000010 ([kernel.kallsyms])\n";
    assert_eq!(folded(&dir, "", samples), "leaf 1\n");
}

#[test]
fn call_graphs_may_hold_addresses_or_file_offsets() {
    let dir = ordinary();
    let (ours, libc) = (" (/x/a.out)", " (/lib/libc.so.6)");
    for main in [0x401000, file_offset(&dir)] {
        let (leaf, after_call) = ((main + 0x10, ours), (main + 9, ours));
        let samples = [
            // The library's offsets are those of our code too.
            graph(&[leaf, after_call, (main + 1, libc), (main + 2, libc)]),
            graph(&[]),
            graph(&[
                leaf,
                (main + 0x15, ours),
                (main + 9, " (inlined)"),
                after_call,
            ]),
            // An interrupt's frame is no return address.
            graph(&[(0xffff_ffff_8100_0000, " ([kernel.kallsyms])"), after_call]),
        ]
        .concat();
        let ran = profile(&dir, "--folded", &samples);
        assert_eq!(ran.err, "");
        assert_eq!(
            ran.out,
            "[libc.so.6];main;step;leaf 1\n[outside] 1\nmain;[kernel.kallsyms] 1\nmain;step;leaf;leaf 1\n"
        );
        // Recursion counts once in a total.
        let json = &profile(&dir, "--format json", &samples).json()[0];
        assert_eq!(
            json["functions"][0],
            json!({"function": "leaf", "self": 2, "total": 2})
        );
    }
    let unnamed = graph(&[(file_offset(&dir), "")]);
    profile(&dir, "", &unnamed).fails(0, "offsets without their files");
    assert_eq!(
        folded(&dir, "--columns count,pc", format!("    250 {unnamed}")),
        "main (inexact) 250\n"
    );
}

#[test]
fn a_chains_total_has_the_chains_that_go_on_from_it() {
    let samples = [
        graph(&[(0x401004, "")]),
        graph(&[(0x401010, ""), (0x401009, "")]),
    ]
    .concat();
    let table = profile(&ordinary(), "--by chain", samples).ok();
    assert_eq!(
        table.split_once("chain\n").unwrap().1,
        "    1  50.0%      2 100.0%  step[a.h:7]
                            inlined @ main[a.c:2]
    1  50.0%      1  50.0%  leaf[a.c:9]
                            called @ step[a.h:7]
                            inlined @ main[a.c:2]
"
    );
}

#[test]
fn names_stay_text_in_stacks_and_in_the_flame_graph() {
    let dir = Dir::new();
    let model = ORDINARY.replace("step", r#""f<[u8; 4]>&\e 2""#);
    dir.feed("dwgen build -", model).ok();
    let samples = "401004 7\n401010 3";
    assert_eq!(
        folded(&dir, "", samples),
        "leaf 3\nmain;f<[u8:_4]>&\\u{1b}_2 7\n"
    );
    let svg = profile(&dir, "--flamegraph -", samples).ok();
    assert!(svg.contains("<title>f&lt;[u8:_4]&gt;&amp;\\u{1b}_2 (7 samples, 70.00%)</title>"));
    let table = profile(&dir, "--flamegraph out.svg", samples).ok();
    assert!(table.starts_with("10 samples\n") && !table.contains('\x1b'));
    assert_eq!(dir.read("out.svg"), svg.as_bytes());
    profile(&dir, "--flamegraph a.out", samples).fails(2, "is the ELF file itself");
}

#[test]
fn samples_read_the_same_however_they_were_saved() {
    let dir = Dir::with_bundle();
    let samples = "# pc slot count\n0x1000 1 3\n\n1008\n";
    for saved in [
        format!("\u{feff}{}", samples.replace('\n', " \r\n\t")).into_bytes(),
        samples.replace(' ', "\t").into(),
        samples.replace('\n', "\r").into(),
        samples.replace('\n', "\x1b[0m\n\r").into(),
        (format!("\u{feff}{samples}").encode_utf16())
            .flat_map(u16::to_be_bytes)
            .collect(),
    ] {
        assert_eq!(folded(&dir, "", saved), "main 1\nmain;bar_inl 3\n");
    }
}

#[test]
fn bad_samples_and_flags_are_refused_with_their_place() {
    let dir = Dir::with_bundle();
    for (samples, message) in [
        (
            "1000\n1000 0 1.5",
            "standard input: line 2: the count `1.5`",
        ),
        (
            "1000 0 1 2\n1000",
            "line 1: `1000 0 1 2` is not PC [SLOT] [COUNT]",
        ),
        ("1000\n\nnothing", "line 3: `nothing` is not"),
        (
            "1000 0 18446744073709551615\n1000",
            "line 2: the counts add up to more than 64 bits",
        ),
        ("1\x000\x000\x000\0", "save UTF-16 with a byte-order mark"),
        ("PERFILE2h\0\0", "give what `perf script` prints"),
        (
            "PERF_RECORD_MMAP2 1/1: [0x",
            "mmap event is not as perf prints it",
        ),
    ] {
        let ran = profile(&dir, "", samples);
        ran.fails(2, message);
        assert_eq!(ran.out, "");
    }
    profile(&dir, "--flamegraph out.svg", "").fails(1, "there are no samples");
    assert!(!dir.path("out.svg").exists());
    for flags in [
        "--folded --format json",
        "--folded --top 1",
        "--pc 1",
        "--no-inlines",
    ] {
        profile(&dir, flags, "").fails(2, "cannot be used with");
    }
    profile(&dir, "--flamegraph - --folded", "").fails(2, "prints only the graph");
    dir.run("inline-chain --pc 1000 --folded")
        .fails(2, "cannot be used with");
    dir.run("inline-chain --folded").fails(2, "--profile");
}
