//! A full disk.
#![cfg(target_os = "linux")]

use std::fs::File;
use std::process::Command;

use super::{JOBS, workplace};
use crate::support::try_build;

fn full() -> File {
    File::options().write(true).open("/dev/full").unwrap()
}

#[test]
fn a_full_standard_output_fails_every_job() {
    let dir = workplace();
    // With findings, so that each job has something to print.
    let model = String::from_utf8(dir.read("model.yaml")).unwrap();
    dir.write(
        "a.out",
        try_build(model.replace("reg0", "regx 9999")).unwrap(),
    );
    dir.write("queries", "norm\n");
    let others = [
        "inline-chain",
        "dwgen build model.yaml -o -",
        "dwlint --list-rules",
        "dwlint --explain reference-loop",
        "dwlint --schema finding",
    ];
    for job in JOBS.into_iter().chain(others) {
        let queries = File::open(dir.path("queries")).unwrap();
        let output = dir
            .command(job)
            .stdin(queries)
            .stdout(full())
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        let is_told = output.status.code() == Some(2) && message.contains("No space left");
        assert!(is_told, "{job}: {output:?}");
    }
}

#[test]
fn a_full_standard_error_leaves_the_exit_code() {
    let dir = workplace();
    dir.write("a.out", "text");
    for job in JOBS.into_iter().chain(["dwgen build log"]) {
        let output = dir.command(job).stderr(full()).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{job}");
    }
}

#[test]
fn a_failed_write_keeps_the_earlier_file() {
    let dir = workplace();
    let count = || dir.path(".").read_dir().unwrap().count();
    for job in [
        "dwgen build model.yaml -o",
        "dwgen dump a.out -o",
        "dwlint a.out --write-baseline",
        "inline-chain --profile samples --flamegraph",
    ] {
        let job = format!("{job} result");
        dir.run(&job).ok();
        let earlier = (dir.read("result"), count());
        // Past this limit on size a write fails, as on a full disk.
        let command = dir.command(&job);
        let output = Command::new("sh")
            .env("DEBUGINFOD_URLS", "")
            .args(["-c", "trap '' XFSZ; ulimit -f 0; exec \"$@\"", "sh"])
            .arg(command.get_program())
            .args(command.get_args())
            .current_dir(dir.path("."))
            .output()
            .unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        let is_told = output.status.code() == Some(2) && message.contains("cannot write result");
        assert!(is_told, "{job}: {output:?}");
        assert!((dir.read("result"), count()) == earlier, "{job}");
        std::fs::remove_file(dir.path("result")).unwrap();
    }
}
