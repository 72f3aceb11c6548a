//! Logs that name their build, against files of that build and of others.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{KERNEL, decode, lines};
use crate::support::Dir;

const BANNER: &str =
    "Linux version 6.1.0-9-amd64 (a@b) (gcc 12.2.0) #1 SMP Debian 6.1.27-1 (2023-05-08)";
const FRAME: &str = " work+0x9/0x20";

/// The text and a NUL, as a model states bytes.
fn bytes(text: &str) -> String {
    text.bytes()
        .map(|byte| format!("{byte:02x} "))
        .collect::<String>()
        + "00"
}

fn kernel() -> Dir {
    let banner = format!(
        "sections: [{{name: .rodata, address: 0x2000, bytes: {}}}]\n\
         symbols:\n  - {{name: linux_banner, address: 0x2000}}\n",
        bytes(&format!("{BANNER}\n"))
    );
    let dir = Dir::new();
    dir.feed(
        "dwgen build - -o vmlinux",
        KERNEL.replace("symbols:\n", &banner),
    )
    .ok();
    dir
}

/// A module whose `probe` has this line.
fn module(dir: &Dir, path: &str, name: &str, release: &str, line: u8) {
    let modinfo = bytes(&format!("name={name}\0vermagic={release} SMP modversions "));
    let model = format!(
        "
version: 1
target: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}
sections: [{{name: .modinfo, kind: data, bytes: {modinfo}}}]
units:
  - name: m.c
    functions: [{{name: probe, address: 0, bundles: [{{size: 16, ops: [{{at: m.c:{line}}}]}}]}}]"
    );
    std::fs::create_dir_all(dir.path(path).parent().unwrap()).unwrap();
    dir.feed(&format!("dwgen build - --format rel -o {path}"), model)
        .ok();
}

/// Whether each frame is exact. The exit code must agree.
fn exactness(dir: &Dir, flags: &str, log: &str) -> Vec<bool> {
    let ran = dir.feed(
        &format!("inline-chain vmlinux --oops - --format json {flags}"),
        log,
    );
    let exact: Vec<bool> = ran
        .json()
        .iter()
        .map(|answer| answer["exact"] == true)
        .collect();
    assert_eq!(ran.code, i32::from(exact.contains(&false)), "{ran:?}");
    exact
}

#[test]
fn a_size_that_another_message_cuts_short_shows_no_other_build() {
    let dir = kernel();
    for (line, expected) in [
        ("[ 1.1]  work+0x9/0x2[ 1.2] eth0: up", [true, true]),
        ("[ 1.1]  work+0x1/0x2[ 1.2] eth0: up", [true, true]),
        ("[ 1.1]  work+0x1/0x3[ 1.2] eth0: up", [false, true]),
        ("[ 1.1]  work+0x1/0x2", [false, false]),
    ] {
        let log = format!("{line}\n[ 1.3] {FRAME}");
        assert_eq!(exactness(&dir, "", &log), expected, "{line}");
    }
}

#[test]
fn the_release_and_the_version_are_compared_in_every_line_that_has_them() {
    let dir = kernel();
    for form in [
        "CPU: 0 PID: 1 Comm: init Not tainted RELEASE NUMBER",
        "CPU: 0 UID: 0 PID: 1 Comm: my task Kdump: loaded Tainted: G        W  OE      RELEASE NUMBER PREEMPT(lazy)",
        "CPU: 0 PID: 1 Comm: init Tainted: G           OE    --------- -t - RELEASE NUMBER",
        "CPU: 0 PID: 1 Comm: init Tainted: G        W\nRELEASE NUMBER",
        "Pid: 1, comm: init Tainted: P   (RELEASE NUMBER) QEMU",
        "CPU: 0    Not tainted  (RELEASE NUMBER)",
        "EFLAGS: 00010246   (RELEASE NUMBER)",
        "RELEASE NUMBER Not tainted",
        "RELEASE NUMBER Debian 6.1.27-1 Not tainted",
        "Linux version RELEASE (a@b) (gcc 12.2.0) NUMBER SMP Debian 6.1.27-1 (2023-05-08)",
    ] {
        for (release, number, is_own) in [
            ("6.1.0-9-amd64", "#1", true),
            ("6.1.0-9-amd64+", "#1", false),
            ("6.1.0-9", "#1", false),
            ("6.1.0-9-amd64", "#12", false),
        ] {
            let line = form.replace("RELEASE", release).replace("NUMBER", number);
            assert_eq!(
                exactness(&dir, "", &format!("{line}\n{FRAME}")),
                [is_own],
                "{line}"
            );
        }
    }
    for (line, is_own) in [
        ("Not tainted 6.1.0-9-amd64 #1  Debian 6.1.27-1", true),
        ("Not tainted 6.1.0-9-amd64 #1  Debian 6.1.27-2", false),
        ("Not tainted 6.1.0-9-am>", true),
        ("[ 1.1] Not tainted 6.1.0-9-am[ 1.2] eth0: up", true),
        ("Not tainted 6.1.0-9-amd64 #1  Debian 6.1.27-1.", true),
        ("# irqsoff latency trace v1.1.5 on 6.1.0-9-amd64", true),
        ("# irqsoff latency trace v1.1.5 on 6.1.0-8-amd64", false),
        ("Tainted: [W]=WARN, [O]=OOT_MODULE", true),
        ("I saw it in Linux version 5.10 too", true),
        (&BANNER[..BANNER.len() - 6], true),
        (&BANNER.replace("05-08", "05-09"), false),
        (&BANNER.replace("gcc", "clang"), false),
    ] {
        assert_eq!(
            exactness(&dir, "", &format!("{line}\n{FRAME}")),
            [is_own],
            "{line}"
        );
    }
}

#[test]
fn each_boot_is_judged_by_its_own_lines_before_and_after_a_frame() {
    let dir = kernel();
    let other = BANNER.replace("6.1.0-9", "5.10.0-9");
    let report = |release| {
        format!("BUG: KFENCE: invalid free in{FRAME}\n{FRAME}\nCPU: 0 Not tainted {release} #1\n")
    };
    let (own_report, other_report) = (report("6.1.0-9-amd64"), report("5.10.0"));
    for (log, expected) in [
        (
            format!("{other}\n{FRAME}\n{BANNER}\n{FRAME}"),
            &[false, true][..],
        ),
        (format!("{FRAME}\n{other}\n{FRAME}"), &[true, false]),
        (
            format!("{own_report}{other_report}{own_report}"),
            &[true, true, false, false, true, true],
        ),
        (
            format!("{FRAME}\n next+0x1/0x30\n{BANNER}\n{FRAME}"),
            &[false, false, true],
        ),
        (format!("{FRAME}\n gone+0x1/0x30"), &[false, false]),
        // These two lines were cut short.
        (format!("{FRAME}\n work+0x9/0x2"), &[true, false]),
        (format!("ork+0x9/0x20\n{FRAME}"), &[false, true]),
        (
            format!("NIP [c000000000000009]{FRAME}\n{FRAME}"),
            &[false, false],
        ),
        (
            format!(" [<ffffffff9a000009>]{FRAME}\n [<00000000deadbeef>]{FRAME}"),
            &[true, true],
        ),
        (format!(" [<ffffffff9a000019>]{FRAME}"), &[false]),
    ] {
        assert_eq!(exactness(&dir, "", &log), expected, "{log}");
    }
}

#[test]
fn a_modules_release_picks_among_the_trees_of_several_kernels() {
    let dir = kernel();
    module(&dir, "modules/5.10.0/kernel/fat.ko", "fat", "5.10.0", 1);
    module(
        &dir,
        "modules/6.1.0-9-amd64/kernel/fat.ko",
        "fat",
        "6.1.0-9-amd64",
        2,
    );
    module(&dir, "modules/5.10.0/kernel/old.ko", "old", "5.10.0", 3);
    module(
        &dir,
        "modules/6.1.0-9-amd64/weak-updates/weak.ko",
        "weak",
        "5.10.0",
        4,
    );
    module(
        &dir,
        "modules/6.1.0-9-amd64/kernel/tun.ko",
        "fat",
        "6.1.0-9-amd64",
        5,
    );
    let frames = ["fat", "old", "weak", "tun"].map(|name| format!(" probe+0x4/0x10 [{name}]\n"));
    let statuses = |answers: &[Value]| -> Value {
        answers
            .iter()
            .map(|answer| answer["status"].clone())
            .collect()
    };
    // Without a release in the log, that of vmlinux counts.
    for heading in ["", "Not tainted 6.1.0-9-amd64 #1\n"] {
        let answers = decode(
            &dir,
            "--modules modules",
            heading.to_owned() + &frames.concat(),
        );
        assert_eq!(lines(&answers), json!([2, 3, 4, null]));
        assert_eq!(
            statuses(&answers),
            json!(["found", "wrong-build", "found", "wrong-build"])
        );
    }
    let old_log = format!("Not tainted 5.10.0 #1\n{}", frames[0]);
    assert_eq!(
        lines(&decode(&dir, "--modules modules", &old_log)),
        json!([1])
    );
    assert_eq!(exactness(&dir, "--modules modules", &old_log), [true]);
    // FILE is known by its contents.
    module(&dir, "./renamed.debug", "fat", "5.10.0", 6);
    let ran = dir.feed("inline-chain renamed.debug --oops -", &old_log);
    assert!(ran.ok().contains("probe[m.c:6]"));
}

#[test]
fn a_log_that_pauses_is_answered_before_it_ends() {
    let dir = kernel();
    let mut command = dir.command("inline-chain vmlinux --oops - --no-inlines");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    writeln!(child.stdin.as_mut().unwrap(), "{FRAME}").unwrap();
    let printed = BufReader::new(child.stdout.as_mut().unwrap())
        .lines()
        .nth(1);
    assert_eq!(printed.unwrap().unwrap().trim(), "lock.h:7");
    assert!(child.wait().unwrap().success());
}
