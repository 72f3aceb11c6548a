//! `inline-chain --oops`, on logs in the kernel's formats about a small model of a kernel.

mod builds;
mod formats;

use serde_json::{Value, json};

use crate::support::Dir;

/// In `work`, bytes 4 to 8 are a call in the inlined `lock`. `die` ends in a call, and `next`
/// follows with no padding. Each unit has a `jhash`.
const KERNEL: &str = "
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
symbols:
  - {name: 00000001.long_branch.work, address: work+0x18, size: 4}
units:
  - name: a.c
    functions:
      - {name: lock}
      - name: work
        address: 0xffffffff81000000
        inlines: [{id: l, function: lock, call: a.c:2}]
        bundles:
          - {size: 4, ops: [{at: a.c:1}]}
          - {size: 5, ops: [{at: lock.h:7, in: l}]}
          - {size: 3, ops: [{at: a.c:3}]}
      - {name: die, address: 0xffffffff81000020, bundles: [{size: 16, ops: [{at: a.c:10}]}]}
      - {name: next, address: 0xffffffff81000030, bundles: [{size: 16, ops: [{at: a.c:20}]}]}
      - {name: jhash, address: 0xffffffff81000040, bundles: [{size: 12, ops: [{at: jhash.h:5}]}]}
      - {name: twin, address: 0xffffffff81000050, bundles: [{size: 16, ops: [{at: a.c:30}]}]}
  - name: b.c
    functions:
      - {name: jhash, address: 0xffffffff81000060, bundles: [{size: 12, ops: [{at: jhash.h:5}]}]}
      - {name: twin, address: 0xffffffff81000070, bundles: [{size: 16, ops: [{at: b.c:30}]}]}
  - name: c.c
    functions:
      - {name: jhash, address: 0xffffffff81000080, bundles: [{size: 20, ops: [{at: jhash.h:6}]}]}
      - {name: el1h_64_irq, address: 0xffffffff810000a0, bundles: [{size: 16, ops: [{at: e.S:1}]}]}
      - {name: io_int_handler, address: 0xffffffff810000b0, bundles: [{size: 16, ops: [{at: e.S:2}]}]}
      - {name: asm_exc_nmi, address: 0xffffffff810000c0, bundles: [{size: 16, ops: [{at: e.S:3}]}]}
      - {name: f.llvm.123, address: 0xffffffff810000d0, bundles: [{size: 16, ops: [{at: c.c:4}]}]}
";

fn kernel() -> Dir {
    let dir = Dir::new();
    dir.feed("dwgen build - -o vmlinux", KERNEL).ok();
    dir
}

/// A module whose `probe` has this size and line, and is followed by `remove`.
fn module(dir: &Dir, path: &str, size: u8, line: u8) {
    let model = format!(
        "
version: 1
target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}
units:
  - name: m.c
    functions:
      - {{name: probe, address: 0, bundles: [{{size: {size}, ops: [{{at: m.c:{line}}}]}}]}}
      - {{name: remove, address: 0x100, bundles: [{{size: 8, ops: [{{at: m.c:99}}]}}]}}"
    );
    std::fs::create_dir_all(dir.path(path).parent().unwrap()).unwrap();
    dir.feed(&format!("dwgen build - --format rel -o {path}"), model)
        .ok();
}

fn decode(dir: &Dir, flags: &str, log: impl AsRef<[u8]>) -> Vec<Value> {
    let command = format!("inline-chain vmlinux --oops - --format json {flags}");
    dir.feed(&command, log).json()
}

/// The line of each frame's innermost place.
fn lines(answers: &[Value]) -> Value {
    let line = |answer: &Value| answer["frames"][0]["line"].clone();
    answers.iter().map(line).collect()
}

#[test]
fn the_log_is_printed_with_each_chain_under_its_frame() {
    let log = "[    1.5] RIP: 0010:work+0x9/0x20\n[    1.6] Call Trace:\n[    1.7]  <TASK>\n\
               [    1.8]  ? work+0x9/0x20\n[    1.9]  work+0x9/0x20\n[    2.0] RIP: 0033:0x47b7a0\n";
    let dir = kernel();
    dir.write("log", log);
    assert_eq!(
        dir.run("inline-chain vmlinux --oops log").ok(),
        "\
[    1.5] RIP: 0010:work+0x9/0x20
        work[a.c:3]
[    1.6] Call Trace:
[    1.7]  <TASK>
[    1.8]  ? work+0x9/0x20
        work[a.c:3]
[    1.9]  work+0x9/0x20
        lock[lock.h:7]
        inlined @ work[a.c:2]
[    2.0] RIP: 0033:0x47b7a0
"
    );
    let short = dir.feed(
        "inline-chain vmlinux --oops - --no-inlines",
        "work+0x9/0x20",
    );
    assert_eq!(short.ok(), "work+0x9/0x20\n        lock.h:7\n");
    assert_eq!(
        decode(&dir, "", "\n ? work+0x9/0x20"),
        [json!({
            "log_line": 2, "text": "work+0x9/0x20", "symbol": "work", "offset": 9, "size": 32,
            "module": null, "return_address": true, "reliable": false, "status": "found",
            "object": "vmlinux", "pc": "0xffffffff81000008", "exact": true,
            "frames": [
                {"function": "lock", "file": "lock.h", "line": 7, "column": 0},
                {"function": "work", "file": "a.c", "line": 2, "column": 0},
            ],
        })]
    );
}

/// `@` is `work+9`: line 3 where it is exact, and line 7 where it is a return address.
#[test]
fn each_machines_frames_are_exact_or_return_addresses_under_any_prefix() {
    let dir = kernel();
    let cases = [
        (
            "RIP: 0010:@\nCall Trace:\n next+0x1/0x10\n @",
            json!([3, 20, 7]),
        ),
        (
            "RIP: 0010:[<ffffffff81000009>]  [<ffffffff81000009>] @",
            json!([3]),
        ),
        ("WARNING: CPU: 1 PID: 2 at fs/a.c:3 @", json!([3])),
        ("WARNING: fs/a.c:3 at @, CPU#0: init/1", json!([3])),
        ("BUG: KASAN: use-after-free in @", json!([7])),
        (" asm_exc_nmi+0x1/0x10\n @\n @", json!([3, 3, 7])),
        (" asm_exc_nmi+0x1/0x10\nRIP: 0033:0x4000\n @", json!([3, 7])),
        (" ? asm_exc_nmi+0x1/0x10\n @", json!([3, 7])),
        (
            "pc : @\nlr : @\nsp : ffff8000\nCall trace:\n @\n @",
            json!([3, 7, 3, 7]),
        ),
        (
            "Call trace:\n el1h_64_irq+0x4/0x10\n @\n @",
            json!([1, 3, 7]),
        ),
        ("Call trace:\n @ (P)\n @ (L)\n @", json!([3, 7, 7])),
        (
            "NIP [c000000000000009] @\nLR [c000000000000009] @\nCall Trace:\n\
             [c000000003b03a20] [c000000000000009] @ (unreliable)\n--- interrupt: 900 at @",
            json!([3, 7, 7, 3]),
        ),
        (
            "Oops: 0038 ilc:3 [#1]\nKrnl PSW : 0704c00180000000 0000000000100009 (@)\nCall Trace:\n \
             [<0000000000100009>] @ \n [<0000000000100009>] @ \n\
             Last Breaking-Event-Address:\n [<0000000000100009>] @",
            json!([3, 3, 7, 3]),
        ),
        (
            "illegal operation: 0001 ilc:1 [#1]\nKrnl PSW : 0704c00180000000 0000000000100009 (@)\n\
             Call Trace:\n [<0000000000100009>] @ ",
            json!([7, 7]),
        ),
        (
            "WARNING: CPU: 0 PID: 1 at a.c:2 work+0x5/0x20\n\
             Krnl PSW : 0704c00180000000 0000000000100009 (@)",
            json!([7, 7]),
        ),
        (
            " [<00000000001000b2>] io_int_handler+0x2/0x10\n [<0000000000100009>] @",
            json!([2, 3]),
        ),
    ];
    let prefixes = [
        "",
        "[ 1234.567890] ",
        "<4>[ 1234.567890][  T123] ",
        "[Sat Dec 26 11:23:42 2026] ",
        "Dec 26 11:23:42 pc kernel: ",
        "2026-12-26T11:23:42.123456+00:00 host kernel: [ 12.5] ",
        "4,1021,8688279,-;",
        "> > [   12.5] ",
        ">\t",
        "\x1b[32m[   12.5] \x1b[0m",
    ];
    for (log, expected) in cases {
        for prefix in prefixes {
            let log = log.replace('@', "work+0x9/0x20");
            let log: String = log
                .lines()
                .map(|line| format!("{prefix}{line}\n"))
                .collect();
            assert_eq!(lines(&decode(&dir, "", &log)), expected, "{log}");
        }
    }
}

#[test]
fn unreliable_frames_are_marked() {
    let log =
        " ? @\n @\n[c000000003b03a20] [c000000000000009] @ (unreliable)\n([<0000000000100009>] @)";
    let answers = decode(&kernel(), "", log.replace('@', "work+0x9/0x20"));
    let reliable: Value = answers
        .iter()
        .map(|answer| answer["reliable"].clone())
        .collect();
    assert_eq!(reliable, json!([false, true, false, false]));
}

#[test]
fn the_edge_of_a_function_is_a_last_call_or_a_pointer() {
    let dir = kernel();
    for (log, expected) in [
        (" die+0x10/0x10", json!([10])),
        ("Call trace:\n next+0x0/0x10", json!([10])),
        (" work+0x9/0x20\n next+0x0/0x10", json!([7, 10])),
        (" work+0x9/0x20\ncalling  next+0x0/0x10 @ 1", json!([7, 20])),
        ("next+0x0/0x10", json!([20])),
        ("pc : next+0x0/0x10", json!([20])),
        // Padding lies before `die`.
        ("Call trace:\n die+0x0/0x10", json!([10])),
        (" ? work+0x20/0x20", json!([10])),
    ] {
        assert_eq!(lines(&decode(&dir, "", log)), expected, "{log}");
    }
}

#[test]
fn the_size_picks_among_symbols_and_what_is_left_is_said_to_be_ambiguous() {
    let dir = kernel();
    let picked = &decode(&dir, "", "jhash+0x4/0x20")[0];
    assert_eq!(
        (&picked["pc"], &picked["exact"]),
        (&json!("0xffffffff81000083"), &json!(true))
    );
    let log = "jhash+0x4/0x10\ntwin+0x4/0x10\n";
    assert_eq!(
        dir.feed("inline-chain vmlinux --oops -", log).ok(),
        "\
jhash+0x4/0x10
        (ambiguous: 2 of the 3 symbols named jhash have this size; each gives this chain)
        jhash[jhash.h:5]
twin+0x4/0x10
        (ambiguous: all 2 symbols named twin have this size; it is one of these chains)
        twin[a.c:30]
        or twin[b.c:30]
"
    );
    let twin = &decode(&dir, "", log)[1];
    assert_eq!(
        (&twin["status"], &twin["exact"]),
        (&json!("ambiguous"), &json!(false))
    );
    assert_eq!(twin["alternatives"][0][0]["file"], "b.c");
    assert_eq!(twin["candidates"][1]["pc"], "0xffffffff81000073");
    // An address in the log settles it, wherever the kernel was moved to.
    let placed = &decode(&dir, "", " [<000000002a400074>] twin+0x4/0x10")[0];
    assert_eq!(
        (&placed["frames"][0]["file"], &placed["exact"]),
        (&json!("b.c"), &json!(true))
    );
    assert_eq!(
        lines(&decode(&dir, "", "f+0x4/0x10\n.next+0x4/0x10")),
        json!([4, 20])
    );
}

#[test]
fn another_build_is_revealed_and_gets_no_chain() {
    let dir = kernel();
    // 0x18 is the distance to a linker's stub, which a kernel does not know.
    let log = "work+0x9/0x18\njhash+0x4/0x30\ngone+0x1/0x10\nnext+0x1/0x10\n";
    let ran = dir.feed("inline-chain vmlinux --oops -", log);
    ran.fails(1, "vmlinux is another build than the log's: work has size");
    assert_eq!(
        ran.out,
        "\
work+0x9/0x18
        (wrong build: work has size 0x20 in vmlinux, not 0x18)
jhash+0x4/0x30
        (wrong build: none of the 3 symbols named jhash has size 0x30)
gone+0x1/0x10
        (vmlinux has no function gone; is it another build?)
next+0x1/0x10
        (wrong build, so only a guess: work has size 0x20 in vmlinux, not 0x18)
        next[a.c:20]
"
    );
}

#[test]
fn modules_are_found_by_name_and_only_those_named_are_opened() {
    let dir = kernel();
    module(&dir, "tree/sound/snd-hda.ko", 16, 1);
    module(&dir, "tree/fs/nfs_acl.ko.debug", 16, 2);
    module(&dir, "tree/old/two.ko", 16, 3);
    module(&dir, "tree/new/two.ko", 32, 4);
    module(&dir, "tree/weak/two.ko", 32, 4);
    dir.write("tree/broken.ko", "not ELF");
    let log = "probe+0x4/0x10 [snd_hda]\nprobe+0x4/0x10 [nfs_acl]\nprobe+0x4/0x10 [two]\n\
               probe+0x4/0x20 [two]\nremove+0x4/0xff0 [snd_hda]\nnext+0x1/0x10\n\
               bpf_prog_6deef7357e7b4530_sd+0x4/0x40\n";
    let ran = dir.feed(
        "inline-chain vmlinux --oops - --modules tree --format json",
        log,
    );
    assert_eq!((ran.code, &*ran.err), (0, ""));
    let answers = ran.json();
    assert_eq!(lines(&answers), json!([1, 2, 3, 4, 99, 20, null]));
    assert!(answers[..6].iter().all(|answer| answer["exact"] == true));
    assert_eq!(
        [
            &answers[0]["object"],
            &answers[0]["section"],
            &answers[0]["pc"]
        ],
        ["tree/sound/snd-hda.ko", ".text.probe", "0x3"]
    );

    let run = |flags: &str, log: &str| dir.feed(&format!("inline-chain --oops - {flags}"), log);
    let frame = "probe+0x4/0x10 [snd_hda]";
    for flags in [
        "tree/sound/snd-hda.ko",
        "--modules tree",
        "--modules tree/sound/snd-hda.ko",
    ] {
        assert!(run(flags, frame).ok().contains("probe[m.c:1]"));
        run(flags, "probe+0x4/0x10").fails(1, "give vmlinux as FILE");
    }
    run("vmlinux", frame).fails(1, "no file for the module snd_hda");
    run("--modules tree", "probe+0x4/0x10 [broken]").fails(2, "broken.ko: not an ELF file");
    run("--modules nowhere", frame).fails(2, "nowhere: No such file");
    run("--modules vmlinux", frame).fails(2, "neither a directory nor");
}

#[test]
fn a_log_reads_the_same_however_it_was_saved_or_mailed() {
    let dir = kernel();
    module(&dir, "m.ko", 16, 1);
    let log = "WARNING: CPU: 1 PID: 2 at a.c:3 work+0x9/0x20\n probe+0x4/0x10 [m]\n";
    let utf16 = format!("\u{feff}{log}");
    for saved in [
        log.as_bytes().to_vec(),
        format!("\u{feff}{}", log.replace('\n', " \t\r\r\n")).into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [b"\xff\x00 ", log.as_bytes()].concat(),
        log.replace(' ', "\u{a0}").into(),
        log.replace(" work", "\n> work")
            .replace(" [m]", "\n> [m]")
            .into(),
        log.replace('\n', "#012").into(),
        log.replace('\n', "\r").into(),
        log.replace('\n', "\n\r").into(),
        log.replace('\n', "\r\0").into(),
        log.replace("+0x", "\x1b[01;31m\x1b[K+0x\x1b[m\x1b[K")
            .into(),
    ] {
        let answers = decode(&dir, "--modules m.ko", &saved);
        assert_eq!(
            lines(&answers),
            json!([3, 1]),
            "{}",
            String::from_utf8_lossy(&saved)
        );
    }
    let shown = dir.feed(
        "inline-chain vmlinux --oops -",
        "\x1b]0;x\x07\tnext+0x1/0x10",
    );
    assert!(shown.ok().starts_with("\\u{1b}]0;x\\u{7}\tnext"));
}

#[test]
fn what_cannot_be_done_is_said() {
    let dir = kernel();
    let run = |log: &str| dir.feed("inline-chain vmlinux --oops -", log);
    run("mov rsp+0x10, rax\n").fails(1, "the log has no frame");
    assert!(run("next+0x4\n").ok().contains("next[a.c:20]"));
    let beyond = run("next+0xffffffffffffffff/0x10\n");
    assert!(
        beyond.code == 1 && beyond.out.contains("outside next"),
        "{beyond:?}"
    );
    run(&"x".repeat(2 << 20)).fails(2, "standard input: a line is longer");
    dir.run("inline-chain vmlinux --oops missing")
        .fails(2, "missing: No such file");
    for flags in [
        "--pc 1 --modules .",
        "--oops - --pc 1",
        "--profile - --modules .",
    ] {
        dir.run(&format!("inline-chain vmlinux {flags}"))
            .fails(2, "cannot be used with");
    }
    dir.run("inline-chain vmlinux --modules .")
        .fails(2, "--oops");
}
