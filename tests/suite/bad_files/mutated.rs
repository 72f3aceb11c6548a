//! Seeded damage to each kind of input. `tools/fuzz/` does the same for longer, guided by coverage.

use proptest::prelude::*;
use proptest::sample::select;

use super::{JOBS, LOG, SAMPLES, survive, workplace};
use crate::damage::damaged;
use crate::support::model::seeded;
use crate::support::{jobs, models, read, try_build};

fn byte() -> impl Strategy<Value = u8> {
    prop_oneof![Just(0), Just(0xff), Just(0x80), 0..16u8, any::<u8>()]
}

fn character() -> impl Strategy<Value = u8> {
    select(&b" \n\r\t:,.-+/=[]{}()<>#&*$?@'\"0129afx\xc3\x1b"[..])
}

fn program() -> Vec<u8> {
    try_build(read("examples/program.yaml")).unwrap()
}

fn files() -> Vec<Vec<u8>> {
    let built = models().into_iter().map(|(_, model)| try_build(model));
    built.map(Result::unwrap).collect()
}

/// Each kind of text, with a job that reads it from the file `text`.
fn texts() -> impl Strategy<Value = (&'static str, Vec<u8>)> {
    const PERF: &str = "PERF_RECORD_MMAP2 1/1: [0x401000(0x1000) @ 0x1000 08:01 1 0]: r-xp /a.out\n\
        \n\t401003 (/a.out)\n\t401000 (/a.out)\n\n";
    const CONFIG: &str =
        "[levels]\ntracers = \"deny\"\n[[suppress]]\nrule = \"lines\"\nreason = \"x\"\n";
    let baseline = {
        let dir = workplace();
        dir.write(
            "a.out",
            try_build(read("examples/rh1709831/self-inlined.yaml")).unwrap(),
        );
        dir.run("dwlint a.out --all --write-baseline text").ok();
        dir.read("text")
    };
    let proposal = read("examples/proposal/lanes.proposal.yaml");
    let kinds: Vec<(&str, Vec<u8>)> = vec![
        ("inline-chain --oops text", LOG.into()),
        ("inline-chain --profile text", SAMPLES.into()),
        ("inline-chain --profile text --flamegraph -", PERF.into()),
        ("dwlint a.out --config text", CONFIG.into()),
        ("dwlint a.out --baseline text", baseline),
        ("dwlint a.out --proposal text", proposal.into()),
    ];
    select(kinds).prop_flat_map(|(job, text)| (Just(job), damaged(vec![text], character())))
}

#[test]
fn the_jobs_reach_answers_in_sound_files() {
    let (model, elf) = (read("examples/program.yaml"), program());
    assert_eq!(jobs::build(model.as_bytes()), 3);
    assert_eq!(jobs::dump(&elf), 3);
    assert!(jobs::read(&elf) > 10 && jobs::lint(&elf) > 0);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn the_libraries_on_damaged_files(elf in damaged(files(), byte())) {
        jobs::read(&elf);
        jobs::lint(&elf);
    }

    #[test]
    fn the_producer_on_damaged_models(model in damaged(models().into_iter().map(|named| named.1.into()).collect(), character())) {
        jobs::build(&model);
    }

    #[test]
    fn a_damaged_probe_is_parsed_or_refused(spec in damaged(vec![b"g:e=norm@norm.c+4 v=p->x[2].y:s32 $vars".into()], character())) {
        if let Err(error) = String::from_utf8_lossy(&spec).parse::<opdwarf_tracers::spec::Spec>() {
            prop_assert!(!error.to_string().is_empty());
        }
    }
}

proptest! {
    #![proptest_config(seeded(25))]

    #[test]
    fn the_commands_on_damaged_files(elf in damaged(vec![program()], byte())) {
        let dir = workplace();
        dir.write("a.out", elf);
        JOBS.iter().for_each(|job| _ = survive(&dir, job, "a damaged file"));
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_commands_on_damaged_text((job, text) in texts()) {
        let dir = workplace();
        dir.write("text", text);
        survive(&dir, job, "damaged text");
    }
}
