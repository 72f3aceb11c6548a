//! `inline-chain` as `addr2line` and as `llvm-symbolizer`. `peers/drop_in.rs` compares it with both.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::support::Dir;

#[test]
fn an_operation_is_asked_for_after_the_address_or_by_a_flag() {
    let dir = Dir::with_bundle();
    let slot = |index: u8| {
        let line = format!("inline-chain --pc 0x1000 --op-index {index} --no-inlines");
        dir.run(&line).ok()
    };
    assert_ne!(slot(0), slot(1));
    for tool in ["addr2line", "llvm-addr2line"] {
        let run = |rest: &str| {
            dir.run(&format!("inline-chain --as {tool} -s -e a.out {rest}"))
                .ok()
        };
        assert_eq!(run("1000 0x1000:1"), slot(0) + &slot(1));
        assert_eq!(run("--op-index 1 1000 1000:0"), slot(1) + &slot(0));
    }
    let ran = dir.run("inline-chain --as addr2line 1000:9");
    assert_eq!(ran.out, "??:0\n");
    assert!(ran.err.contains("op index 9 is out of range"), "{ran:?}");
}

#[cfg(unix)]
#[test]
fn a_link_answers_perfs_request_and_sentinel_while_its_input_is_open() {
    let dir = Dir::with_bundle();
    let link = dir.path("hexagon-linux-addr2line-2.40");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_inline-chain"), &link).unwrap();
    let mut command = Command::new(link);
    command.env("DEBUGINFOD_URLS", "");
    command
        .args(["-a", "-i", "-f", "-s", "-e"])
        .arg(dir.path("a.out"));
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        let input = child.stdin.as_mut().unwrap();
        input.write_all(b"0000000000001000:1\r\n,\n").unwrap();
        let answer = lines
            .by_ref()
            .map(Result::unwrap)
            .take_while(|line| line != "??:0");
        let answer = Vec::from_iter(answer);
        assert_eq!(answer[..3], ["0x00001000", "bar_inl", "bar.h:10"]);
        assert_eq!(answer[answer.len() - 2..], ["0x00000000", "??"]);
    }
    assert!(child.wait().unwrap().success());
}

#[test]
fn each_request_names_its_file_and_a_bad_one_still_gets_an_answer() {
    let dir = Dir::with_bundle();
    dir.write("a b", dir.read("a.out"));
    let input = "CODE \"a b\" 0x1000:1\nmissing 0x1000\n\"a b\nDATA missing 1\nFRAME a.out 1\n";
    let ran = dir.feed(
        "inline-chain --as=llvm-symbolizer -s --no-inlines --output-style=GNU",
        input,
    );
    assert_eq!(
        ran.out,
        "bar_inl\nbar.h:10\n??\n??:0\n??\n??:0\n??\n0 0\n??:?\n??\n"
    );
    assert_eq!((ran.code, ran.err.lines().count()), (0, 2), "{ran:?}");
}

#[test]
fn flags_in_the_environment_yield_to_the_command_line() {
    let dir = Dir::with_bundle();
    let mut command = dir.command("inline-chain --as llvm-symbolizer --output-style=GNU 0x1000:1");
    command.env(
        "LLVM_SYMBOLIZER_OPTS",
        "-s --obj=a.out --output-style=JSON --inlining=false",
    );
    assert_eq!(command.output().unwrap().stdout, b"bar_inl\nbar.h:10\n");
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    let dir = Dir::with_bundle();
    for (args, code, message) in [
        ("--as addr2line -fb elf32-little", 1, "`-b`"),
        ("--as addr2line @flags", 1, "`@flags`"),
        (
            "--as addr2line -j .nothing 0",
            1,
            "cannot find section .nothing",
        ),
        ("--as addr2line -e missing 0", 1, "missing"),
        (
            "--as llvm-symbolizer --filter-markup",
            1,
            "`--filter-markup`",
        ),
        ("--as llvm-symbolizer -e missing 0", 1, "'missing'"),
        ("--as nm", 2, "not `nm`"),
        ("a.out --as addr2line", 2, "must be the first argument"),
    ] {
        dir.run(&format!("inline-chain {args}"))
            .fails(code, message);
    }
}
