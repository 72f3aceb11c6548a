//! `--access` with `--profile`, `--oops` and `--list`, and `--vars` with `--oops`.

use serde_json::{Value, json};

use super::{ARM, POWER, X86, model, summary};
use crate::support::{Dir, project, try_build};

fn built(target: &str, variables: &[&str], code: &str) -> Dir {
    let dir = Dir::new();
    dir.write(
        "a.out",
        try_build(model(target, variables, code).0).unwrap(),
    );
    dir
}

/// At 0: mov 40(%rdi),%rax. At 4: mov %rax,312(%rdi). At 0xb: je 0x11. At 0xd: mov 8(%rsi),%rcx. At 0x11: nop.
fn program() -> Dir {
    let code = "48 8b 47 28; 48 89 87 38 01 00 00; 74 04; 48 8b 4e 08; 90";
    built(X86, &["inode inode* reg5"], code)
}

const SAMPLES: &str = "0x401000 1\n0x401004 2\n0x40100b 4\n0x40100d 8\n0x401011 16\n0x9000 9\n";

#[test]
fn a_sample_counts_for_the_instruction_before_it() {
    assert_eq!(
        program()
            .feed("inline-chain --profile - --access", SAMPLES)
            .ok(),
        "40 samples, 6 with a type; each counts for the instruction before its address

samples          stores  offset  line  member
      6  15.0%  struct inode, size 320
      2   5.0%        0      40     0  i_sb (struct super_block *)
      4  10.0%        4     312     4  i_far (long)

samples         without a type
     16  40.0%  skid
      9  22.5%  no-access
      9  22.5%  other-file
"
    );
}

#[test]
fn a_precise_sample_counts_for_its_own_instruction() {
    let line = "inline-chain --profile - --access --precise --cache-line 32 --format json";
    let report = program().feed(line, SAMPLES).json().remove(0);
    let rows = report["types"][0]["members"].as_array().unwrap().iter();
    let row = |row: &Value| json!([row["path"], row["cache_line"], row["loads"], row["stores"]]);
    assert_eq!(
        Value::from_iter(rows.map(row)),
        json!([["i_sb", 1, 1, 0], ["i_far", 9, 0, 2]])
    );
    assert_eq!(
        report["unresolved"][1],
        json!({"cause": "untyped", "samples": 8})
    );
}

#[test]
fn flags_that_a_profile_by_type_would_ignore_are_refused() {
    let dir = program();
    for flags in [
        "--access --folded",
        "--access --by line",
        "--precise",
        "--vars",
        "--access --cache-line 0",
    ] {
        dir.feed(&format!("inline-chain --profile - {flags}"), SAMPLES)
            .fails(2, "error:");
    }
}

#[test]
fn a_listing_has_each_instruction_with_its_member() {
    let dir = program();
    let answers = dir
        .run("inline-chain --list f --access --format json")
        .json();
    assert_eq!(
        Vec::from_iter(answers[..4].iter().map(summary)),
        [
            "struct inode.i_sb by variable",
            "struct inode.i_far by variable",
            "no-access",
            "untyped"
        ]
    );
    let text = dir.run("inline-chain --list f --access").ok();
    assert!(
        text.contains("f[a.c:2]\n    store 8 bytes at rdi+312: struct inode.i_far"),
        "{text}"
    );
    assert!(!text.contains("no access"), "{text}");
}

/// For each frame of the log, its access and its variables' values.
fn decoded(dir: &Dir, log: &str) -> Value {
    let ran = dir.feed("inline-chain --oops - --access --vars --format json", log);
    let frame = |frame: &Value| {
        let variables = frame["frames"][0]["variables"]
            .as_array()
            .into_iter()
            .flatten();
        let values = Value::from_iter(variables.map(|variable| variable["value"].clone()));
        json!([frame["access"]["path"], values])
    };
    ran.json().iter().map(frame).collect()
}

const X86_LOG: &str = "\
[    1.000000] RIP: 0010:f+0x0/0x8
[    1.000001] RSP: 0018:ffffc90000013e08 EFLAGS: 00010246 ORIG_RAX: 0000000000000007
[    1.000002] RDX: 0000000000000000 RSI: 0000000000000000 RDI: ffff888000000010
[    1.000003] RBP: 0000000000000000 R08: 12345678fffffffe R09: 0000000000000000
";

fn x86_kernel() -> Dir {
    let variables = ["inode inode* reg5", "n int reg8", "absent long reg0"];
    built(X86, &variables, "48 8b 47 28")
}

#[test]
fn only_the_saved_program_counter_gets_the_registers() {
    let log = format!(
        "{X86_LOG}Call Trace:\n f+0x4/0x8\nRIP: 0033:0x7f0000001000\nRAX: 0000000000000001 RDI: 0000000000000002\n"
    );
    assert_eq!(
        decoded(&x86_kernel(), &log),
        json!([["i_sb", ["0xffff888000000010", "-2", null]], [null, []]])
    );
    let text = x86_kernel()
        .feed("inline-chain --oops - --access --vars", log)
        .ok();
    assert!(
        text.contains("r8 = -2\n") && text.contains("struct inode.i_sb"),
        "{text}"
    );
}

#[test]
fn registers_of_two_processors_are_not_confused() {
    let (first, rest) = X86_LOG.split_once('\n').unwrap();
    let none = json!(["i_sb", [null, null, null]]);
    let mixed = format!("{first}\n{first}\n{rest}{rest}");
    assert_eq!(decoded(&x86_kernel(), &mixed), json!([none, none]));
    let marked = "[ 1.0][ C0] RIP: 0010:f+0x0/0x8\n[ 1.0][ C1] RIP: 0010:f+0x0/0x8\n\
                  [ 1.0][ C0] RAX: 0000000000000005\n[ 1.0][ C1] RAX: 00000000000\n";
    assert_eq!(
        decoded(&x86_kernel(), marked),
        json!([["i_sb", [null, null, "5"]], none])
    );
}

#[test]
fn arm64_and_powerpc_registers_are_read() {
    let arm = built(ARM, &["inode inode* reg1"], "20 14 40 f9"); // ldr x0, [x1, #40]
    let log = "pc : f+0x0/0x8\nlr : f+0x4/0x8\nsp : ffff800008003d80\n\
               x2 : 0000000000000002 x1 : 0000000000000010 x0 : 0000000000000000\n";
    assert_eq!(decoded(&arm, log), json!([["i_sb", ["0x10"]], [null, []]]));

    let power = built(POWER, &["inode inode* reg5"], "28 00 25 e9"); // ld 9,40(5)
    let log = |nip: &str| {
        format!(
            "NIP:  {nip} LR: c000000000401004 CTR: 0000000000000000\n\
             GPR04: 0000000000000004 0000000000000020 0000000000000006 0000000000000007\n\
             NIP [c000000000401000] f+0x0/0x8\n"
        )
    };
    assert_eq!(
        decoded(&power, &log("c000000000401000")),
        json!([["i_sb", ["0x20"]]])
    );
    assert_eq!(
        decoded(&power, &log("c000000000500000")),
        json!([["i_sb", [null]]])
    );
}

#[test]
#[ignore = "needs gcc, and a kernel that allows perf record"]
fn live_samples_are_on_the_member_that_misses_the_cache() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        std::fs::read(project("tests/samples/particles.c")).unwrap(),
    );
    dir.run("gcc -O2 -g a.c").ok();
    dir.run("perf record -N -e cpu-clock -o perf.data ./a.out")
        .ok();
    let samples = dir.run("perf script -i perf.data --show-mmap-events").ok();
    let ran = dir.feed("inline-chain --profile - --access --format json", samples);
    let report = ran.json().remove(0);
    let rows = report["types"][0]["members"].as_array().unwrap().iter();
    let hottest = rows.max_by_key(|row| row["samples"].as_u64()).unwrap();
    assert_eq!(
        (&hottest["path"], &hottest["cache_line"]),
        (&json!("mass"), &json!(2))
    );
}
