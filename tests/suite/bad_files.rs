//! Every job of the three commands meets bad files with an answer or a message, and never a crash.

mod disk;
mod mutated;
mod packing;
mod shapes;

use crate::support::{Dir, Ran, read};

/// The jobs that read `a.out`. They ask about the function `norm` and its parameter `p`.
const JOBS: [&str; 25] = [
    "inline-chain --pc norm",
    "inline-chain --pc norm --view all --format json",
    "inline-chain --pc norm --vars",
    "inline-chain --pc norm --access",
    "inline-chain --pc norm --vars --access --format json",
    "inline-chain --list norm",
    "inline-chain --list",
    "inline-chain --line norm.c:6 --vars",
    "inline-chain --oops log",
    "inline-chain --profile samples",
    "inline-chain --profile samples --folded",
    "inline-chain --profile samples --flamegraph -",
    "dwlint a.out --all",
    "dwlint a.out --all --format json",
    "dwlint a.out --all --format sarif",
    "dwlint a.out --stats",
    "dwlint a.out --stats --function norm --format json",
    "dwlint --compare a.out a.out",
    "dwlint --compare good.out a.out --format json",
    "dwlint a.out --probe norm",
    "dwlint a.out --probe norm␣p->x␣$vars --format json",
    "dwlint a.out --probe norm.c:5",
    "dwgen dump a.out",
    "dwgen dump a.out --function norm",
    "dwgen dump a.out --function norm --whole-types",
];

const LOG: &str =
    "[   1.5] RIP: 0010:norm+0x0/0x9\n[   1.6] Call Trace:\n[   1.7]  ? norm+0x3/0x9\n";
const SAMPLES: &str = "401000 3\nnorm+3 2\n";

/// With a sound program as `a.out` and `good.out`, and the other files that the jobs name.
fn workplace() -> Dir {
    let dir = Dir::new();
    dir.write("model.yaml", read("examples/program.yaml"));
    dir.run("dwgen build model.yaml").ok();
    dir.write("good.out", dir.read("a.out"));
    dir.write("log", LOG);
    dir.write("samples", SAMPLES);
    dir
}

/// Runs a job, which must end by itself, with a documented code, and say why if it fails.
#[track_caller]
fn survive(dir: &Dir, job: &str, what: &str) -> Ran {
    let ran = dir.run(job);
    let is_explained = ran.code < 2 || (ran.code == 2 && !ran.err.is_empty());
    let is_sound = is_explained && !ran.err.contains("panicked");
    assert!(is_sound, "{what}: {job}: {}: {}", ran.code, ran.err);
    ran
}

#[test]
fn every_job_answers_for_the_sound_program() {
    let dir = workplace();
    for job in JOBS {
        let ran = dir.run(job);
        // JSON has a line for each finding, and there are none.
        let is_silent = job == "dwlint a.out --all --format json";
        // Not every tracer can probe a line, or read a block's variable at a function's entry.
        let is_negative = job.ends_with("norm.c:5") || job.contains("$vars");
        assert_eq!(
            (ran.code, (ran.out + &ran.err).is_empty()),
            (is_negative.into(), is_silent),
            "{job}"
        );
    }
}
