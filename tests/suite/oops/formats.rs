//! Which of the kernel's messages name an instruction, and which a return address.

use serde_json::{Value, json};

use super::{KERNEL, decode, kernel, lines};
use crate::support::Dir;

/// The lines of `work+9` as the instruction itself, as a return address, and as either.
const EXACT: &[u64] = &[3];
const RETURN: &[u64] = &[7];
const EITHER: &[u64] = &[7, 3];

/// The innermost line of each chain that is given for each `@`, which stands for `work+9`.
fn readings(dir: &Dir, log: &str) -> Vec<Vec<u64>> {
    let answers = decode(dir, "", log.replace('@', "work+0x9/0x20").replace('§', "@"));
    let read = |answer: &Value| {
        let alternatives = answer["alternatives"].as_array().into_iter().flatten();
        let chains = [&answer["frames"]].into_iter().chain(alternatives);
        let lines: Vec<u64> = chains
            .map(|chain| chain[0]["line"].as_u64().unwrap())
            .collect();
        assert_eq!(answer["exact"], lines.len() == 1, "{answer}");
        lines
    };
    let in_work = answers.iter().filter(|answer| answer["offset"] == 9);
    in_work.map(read).collect()
}

#[track_caller]
fn assert_each_line(messages: &str, expected: &[u64]) {
    let dir = kernel();
    for prefix in ["", "[    1.000000][   T12] ", "Dec 26 11:23:42 pc kernel: "] {
        // A new boot before each message keeps it from affecting the next.
        let line = |message| format!("-- Reboot --\n{prefix}{message}\n");
        let found = readings(&dir, &messages.lines().map(line).collect::<String>());
        assert_eq!(found.len(), messages.lines().count());
        for (message, found) in messages.lines().zip(found) {
            assert_eq!(found, expected, "{prefix}{message}");
        }
    }
}

#[test]
fn saved_program_counters_are_exact() {
    let messages = "\
RIP: e030:@
RIP  [<ffffffff81000009>] @
IP: [<ffffffff81000009>] @
EIP: @
EIP is at @
EIP: [<c1000009>] @ SS:ESP 0068:f6a41e6c
unchecked MSR access error: WRMSR to 0x48 (tried to write 0x0000000000000001) at rIP: 0xffffffff81000009 (@)
mce: [Hardware Error]: RIP 10:<ffffffff81000009> {@}
mce: [Hardware Error]: RIP !INEXACT! 10:<ffffffff81000009> {@}
Missing ENDBR: @
Bad FPU state detected at @, reinitializing FPU registers.
UBSAN: array index out of bounds at @
jump_label: Fatal kernel bug, unexpected op at @ [00000000ab12cd34] (0f != 66)) size:5 type:1
CFI failure at @ (target: next+0x0/0x10; expected type: 0x12345678)
Kernel BUG at @ [verbose debug info unavailable]
NMI backtrace for cpu 1 skipped: idling at @
BUG: KFENCE: out-of-bounds write in @
BUG: KFENCE: invalid read in @
PC is at @
pc is at @
PC: [<00100009>] @
PC: 0x80000009 (@)
--- Exception: 901 at @
---- interrupt: 300 at @
watchdog: CPU 3 self-detected hard LOCKUP § @
MCE: CPU0: NIP: [c000000000000009] @
epc : @
epc   : ffffffff81000009 @
  ERA: 9000000000000009 @
TPC: <@>
RPC: <@>
I7: <@>
Caller[0000000000400009]: @
Kernel unaligned access at TPC[400009] @
 IAOQ[0]: @
ip is at @
[ERET  ]: @
 __irq_svc from @
[<c0100b0c>] (__dabt_svc) from [<c0100009>] (@)
  bash-12  [001] d..1.  12.345678: probe: (@)
  bash-12  [001] d..1.  12.345678: @ <-next+0x1/0x10";
    assert_each_line(messages, EXACT);
}

#[test]
fn link_registers_and_callers_are_return_addresses() {
    let messages = "\
LR is at @
    LR = @
 ra : @
ra is at @
PR is at @
 RP(r2): @
[BLINK ]: @
 next from @
[<c0100b0c>] (next) from [<c0100009>] (@)
Call Trace: [<ffffffff81000009>] @
 <IRQ>  [<ffffffff81000009>] @
[<0>] @
 => @
BUG: KFENCE: memory corruption in @
BUG: KFENCE: invalid free in @
BUG: KCSAN: data-race in @
BUG: KMSAN: uninit-value in @
caller is @
memblock_add: [0x0000000000001000-0x000000000009fbff] @
Allocated in @ age=5 cpu=0 pid=1
hardirqs last  enabled at (123): [<ffffffff81000009>] @
 #0: ffff888003b0a0e8 (&mm->mmap_lock){++++}-{3:3}, at: @
Kernel panic - not syncing: stack-protector: Kernel stack is corrupted in: @
WARNING: at a.c:2 @()
0xffffc90000000000-0xffffc90000005000   20480 @ pages=4 vmalloc
  bash-12  [001] d..1.  12.345678: kmalloc: call_site=@ ptr=00000000ab12cd34
  bash-12  [001] d..1.  12.345678: next+0x4/0x10 <-@
  bash-12  [001] d..1.  12.345678: probe: (@ <- next)";
    assert_each_line(messages, RETURN);
}

#[test]
fn a_line_of_unknown_kind_has_both_chains_where_they_differ() {
    let messages = "\
mydriver: stuck near @
softirqs last disabled at (7): [<ffffffff81000009>] @
 #1: ffffffff82a5a0e0 (rcu_read_lock){....}-{1:2}, at: @
BUG: KASAN: invalid-access in @";
    assert_each_line(messages, EITHER);
    let log = "stuck near work+0x9/0x20\nstuck near work+0x2/0x20\n";
    assert_eq!(
        kernel().feed("inline-chain vmlinux --oops -", log).ok(),
        "\
stuck near work+0x9/0x20
        (ambiguous: the log does not say whether this is a return address; the first chain is the call's, and the last is the instruction's)
        lock[lock.h:7]
        inlined @ work[a.c:2]
        or work[a.c:3]
stuck near work+0x2/0x20
        work[a.c:1]
"
    );
}

#[test]
fn earlier_and_later_lines_settle_a_frames_kind() {
    let dir = Dir::new();
    let model = KERNEL.replace("name: die", "name: warn_slowpath_fmt");
    dir.feed(
        "dwgen build - -o vmlinux",
        model.replace("io_int_handler", "apic_timer_interrupt"),
    )
    .ok();
    let cases: [(&str, &[&[u64]]); 19] = [
        (
            " ? el1h_64_irq+0x4/0x10\nRIP: 0010:next+0x4/0x10\n ? @",
            &[RETURN],
        ),
        // Two processors print their registers before either prints its trace.
        (
            "pc : @\npc : next+0x4/0x10\nCall trace:\n next+0x4/0x10\nCall trace:\n @\n @",
            &[EXACT, EITHER, RETURN],
        ),
        // One processor's trace runs on into another's.
        ("pc : @\n next+0x4/0x10\nCall trace:\n @", &[EXACT, EITHER]),
        ("pc : @\nCall trace:\n @\n @", &[EXACT, EXACT, RETURN]),
        (" ? el1h_64_irq+0x4/0x10\n ? @\n ? @", &[EITHER, RETURN]),
        (" ? el1h_64_irq+0x4/0x10\n @", &[RETURN]),
        (
            "/lib/libc.so.6(work+0x9)[0x7f12]\n(EE) 1: /bin/X (work+0x9) [0x5512]\n @",
            &[RETURN],
        ),
        (
            "Call trace:\nCall trace:\n @\n el1h_64_irq+0x4/0x10\n @\n @",
            &[RETURN, EITHER, EITHER],
        ),
        (
            "BUG: KFENCE: use-after-free read in @\n\nUse-after-free read at 0x1:\n @\n @",
            &[EXACT, EXACT, RETURN],
        ),
        // x86 does not start a trace with the instruction, so this is recursion.
        ("RIP: 0010:@\nCall Trace:\n @", &[EXACT, RETURN]),
        (
            "WARNING: CPU: 0 PID: 1 at a.c:2 @\nCall Trace:\n warn_slowpath_fmt+0x1/0x10\n @",
            &[RETURN, RETURN],
        ),
        (
            "WARNING: at a.c:3 @()\nNIP [c000000000000009] @",
            &[EXACT, EXACT],
        ),
        (" apic_timer_interrupt+0x1/0x10\n @\n @", &[EITHER, RETURN]),
        (" el1h_64_irq+0x4/0x10\neth0: link is up\n @", &[EITHER]),
        (
            "PC is at @\n[<c1>] (@) from [<c2>] (@)\n[<c2>] (@) from [<c3>] (next+0x4/0x10)",
            &[EXACT, EXACT, RETURN, RETURN],
        ),
        (
            "TPC: <@>\nCall Trace:\n [0000000000400009] @",
            &[EXACT, EXACT],
        ),
        (
            "CPU#0, init/1, Call Trace:\n[c0001000] 0xc0000009: work + 0x9\n[c0001010] 0xc0000009: work + 0x9",
            &[EXACT, RETURN],
        ),
        (
            "RIP: 0010:[<ffffffff81000009>] <ffffffff81000009>{work+9}\nCall Trace:<ffffffff81000009>{work+9} <ffffffff81000009>{work+9}",
            &[EXACT, RETURN, RETURN],
        ),
        ("console 2 says: Call Trace:\nconsole 2 says:  @", &[RETURN]),
    ];
    for (log, expected) in cases {
        assert_eq!(readings(&dir, log), expected, "{log}");
    }
}

#[test]
fn each_processor_task_and_host_keeps_its_own_state() {
    let dir = kernel();
    for (first, second) in [
        ("[    5.000001][    C0] ", "[    5.000002][   T77] "),
        ("[    5.000001] [    T1] ", "[    5.000002] [   T11] "),
        ("4,10,500,-,caller=C0;", "4,11,501,-,caller=T77;"),
        ("Dec 26 11:23:42 a kernel: ", "Dec 26 11:23:42 b kernel: "),
        (
            "Dec 26 11:23:42 a kernel: [ 5.1][ C0] ",
            "Dec 26 11:23:43 a kernel: [ 5.2][ C1] ",
        ),
    ] {
        let log = format!("{first} el1h_64_irq+0x4/0x10\n{second} @\n{first} @\n");
        assert_eq!(readings(&dir, &log), [RETURN, EXACT], "{log}");
        let log = format!(
            "{first}pc : @\n{second}Call trace:\n{first}Call trace:\n{second} @\n{first} @\n"
        );
        assert_eq!(readings(&dir, &log), [EXACT, RETURN, EXACT], "{log}");
    }
}

#[test]
fn the_call_before_a_delay_slot_is_the_one_that_is_looked_up() {
    let model = "
version: 1
target: {machine: mips, max_ops: 1, min_inst_length: 4}
units:
  - name: a.c
    functions:
      - name: f
        address: 0x1000
        bundles: [{size: 4, ops: [{at: a.c:1}]}, {size: 4, ops: [{at: a.c:2}]}, {size: 4, ops: [{at: a.c:3}]}]
";
    let dir = Dir::new();
    dir.feed("dwgen build - -o vmlinux", model).ok();
    let log = "epc   : 00001008 f+0x8/0xc\nra    : 00001008 f+0x8/0xc";
    assert_eq!(lines(&decode(&dir, "", log)), json!([3, 1]));
}

#[test]
fn a_riscv_frame_that_starts_a_call_and_follows_none_may_be_that_call() {
    let model = "
version: 1
target: {machine: riscv64, max_ops: 1, min_inst_length: 2}
units:
  - name: a.c
    functions:
      - name: f
        address: 0x1000
        bundles:
          - {bytes: 13 00 00 00 13 00 00 00, ops: [{at: a.c:1}]}
          - {bytes: ef 00 00 00, ops: [{at: a.c:2}]}
          - {bytes: 13 00 00 00, ops: [{at: a.c:3}]}
";
    let dir = Dir::new();
    dir.feed("dwgen build - -o vmlinux", model).ok();
    let answers = decode(&dir, "", "Call Trace:\n f+0x8/0x10\n f+0xc/0x10");
    assert_eq!(lines(&answers), json!([1, 2]));
    assert_eq!(answers[0]["alternatives"][0][0]["line"], 2);
    assert_eq!(answers[1]["exact"], true);
}

#[test]
fn a_frame_that_was_not_unwound_to_is_a_return_address_only_after_a_call() {
    let machines = [
        ("x86_64", "0f 1f 40 00", ["90 41 ff d3", "ff 54 24 08"]),
        ("aarch64", "1f 20 03 d5", ["04 00 00 94", "20 00 3f d6"]),
        ("ppc64le", "00 00 00 60", ["11 00 00 48", "21 04 80 4e"]),
    ];
    for (machine, nop, [call, other_call]) in machines {
        let model = format!(
            "
version: 1
target: {{machine: {machine}, max_ops: 1, min_inst_length: 4}}
units:
  - name: a.c
    functions:
      - name: f
        address: 0x1000
        bundles:
          - {{bytes: {nop} {nop}, ops: [{{at: a.c:1}}]}}
          - {{bytes: {call}, ops: [{{at: a.c:2}}]}}
          - {{bytes: {other_call}, ops: [{{at: a.c:3}}]}}
          - {{bytes: {nop}, ops: [{{at: a.c:4}}]}}
"
        );
        let dir = Dir::new();
        dir.feed("dwgen build - -o vmlinux", model).ok();
        for label in [" ?", "hardirqs last  enabled at (7):"] {
            let log = [8, 12, 16].map(|offset| format!("{label} f+{offset:#x}/0x14\n"));
            let answers = decode(&dir, "", log.concat());
            assert_eq!(lines(&answers), json!([1, 2, 3]), "{machine}");
            assert_eq!(answers[0]["alternatives"][0][0]["line"], 2, "{machine}");
            assert_eq!(answers[1]["exact"], true, "{machine}");
            assert_eq!(answers[2]["exact"], true, "{machine}");
        }
    }
}

#[test]
fn a_frame_in_a_bundle_has_each_operations_chain() {
    let command = "inline-chain --oops - --format json";
    let answer = &Dir::with_bundle().feed(command, "pc : main+0x0").json()[0];
    assert_eq!(answer["exact"], false);
    assert_eq!(answer["frames"][0]["function"], "foo_inl_inner");
    assert_eq!(answer["alternatives"][0][0]["function"], "bar_inl");
}

#[test]
fn what_is_no_call_is_not_looked_up_as_one() {
    let dir = Dir::new();
    let model = KERNEL.replace("name: next", "name: ret_from_fork").replace(
        "symbols:\n",
        "sections: [{name: .data, address: 0x2000, size: 8}]\nsymbols:\n  - {name: jiffies, address: 0x2000, size: 8}\n",
    );
    dir.feed("dwgen build - -o vmlinux", model).ok();
    let log = "Call trace:\n ret_from_fork+0x0/0x10\n lock: jiffies+0x0/0x8\n bpf_trampoline_6442+0x4/0x1000\n\
               calling  12_die+0x0/0x10 @ 1";
    let ran = dir.feed("inline-chain vmlinux --oops - --format json", log);
    assert_eq!((ran.code, &*ran.err), (0, ""));
    assert_eq!(lines(&ran.json()), json!([20, null, null, 10]));
    assert_eq!(ran.json()[1]["status"], "data");
}
