//! Files that are cut short, claim a huge size, or lead back to themselves.

use object::build::elf::{Builder, SectionData};
use object::elf;

use super::{JOBS, survive, workplace};
use crate::support::{Dir, read, try_build};

#[track_caller]
fn every_job_refuses(dir: &Dir, elf: &[u8], cause: &str) {
    dir.write("a.out", elf);
    for job in JOBS {
        let ran = survive(dir, job, cause);
        let is_told = ran.err.contains("a.out") && ran.err.contains(cause);
        assert!(ran.code == 2 && is_told, "{job}: {ran:?}");
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let dir = workplace();
    let whole = dir.read("a.out");
    every_job_refuses(&dir, b"", "not an ELF file");
    for size in [4, 40, whole.len() / 2, whole.len() - 1] {
        every_job_refuses(&dir, &whole[..size], "damaged");
    }
}

#[test]
fn a_truncated_section_is_survived() {
    let dir = workplace();
    for name in ["info", "abbrev", "line", "str", "loclists", "frame"] {
        let cut = format!("  - {{name: .debug_{name}, size: 21}}\n");
        dir.write(
            "a.out",
            try_build(read("examples/program.yaml") + &cut).unwrap(),
        );
        JOBS.iter().for_each(|job| _ = survive(&dir, job, name));
        assert_eq!(dir.run("dwlint a.out").code, 1, "{name}");
    }
}

#[test]
fn a_section_that_claims_a_huge_size_is_refused() {
    let dir = workplace();
    let whole = dir.read("a.out");
    // ELFCOMPRESS_ZLIB and ELFCOMPRESS_ZSTD.
    for (kind, size) in [(1, u64::MAX), (2, 1 << 32)] {
        let mut file = Builder::read(&*whole).unwrap();
        let mut sections = file.sections.iter_mut();
        let section = sections
            .find(|section| &*section.name == b".debug_info")
            .unwrap();
        let header = [kind, size, 1, 0].map(u64::to_le_bytes).concat();
        (section.sh_flags, section.data) = (elf::SHF_COMPRESSED, SectionData::Data(header.into()));
        let mut bytes = Vec::new();
        file.write(&mut bytes).unwrap();
        every_job_refuses(
            &dir,
            &bytes,
            &format!(".debug_info: it claims {size} bytes"),
        );
    }
}

/// A zstd frame (RFC 8878, 3.1.1) of ELF's magic number and then this many blocks of 128 KiB of zeros.
fn zeros(header: &[u8], blocks: usize) -> Vec<u8> {
    let start = [b"\x28\xb5\x2f\xfd", header, b"\x20\0\0\x7fELF"].concat();
    [start, b"\x02\0\x10\0".repeat(blocks), b"\x01\0\0".into()].concat()
}

#[test]
fn a_module_that_claims_or_has_a_huge_size_is_refused() {
    let dir = workplace();
    let claim = [&[0xe0][..], &(1u64 << 60).to_le_bytes()].concat();
    every_job_refuses(&dir, &zeros(&claim, 1), "zstd stream");
    // 2 GiB. The commands share the code that unpacks, so one job of each is enough.
    dir.write("a.out", zeros(&[0, 0x38], 1 << 14));
    for job in ["inline-chain --pc 0", "dwlint a.out", "dwgen dump a.out"] {
        dir.run(job).fails(2, "grows past the limit");
    }
}

#[test]
fn links_that_lead_back_end() {
    let dir = workplace();
    let link = |section: &str, to: &str| {
        format!("  - {{name: {section}, data: [string ({to}), bytes 00 00 00 00 00 00]}}\n")
    };
    let stripped = "version: 1\ntarget: {machine: x86-64}\nsections:\n";
    let skeleton = "version: 1\ntarget: {machine: x86-64}\n\
        units: [{dwo_id: 1, dies: [{tag: skeleton_unit, dwo_name: NAME, comp_dir: ., low_pc: norm, high_pc: 9}]}]\n\
        symbols: [{name: norm, address: .text, size: 9}]\n\
        sections: [{name: .text, address: 0x401000, size: 9}]\n";
    for model in [
        read("examples/program.yaml") + &link(".gnu_debugaltlink", "NAME"),
        stripped.to_owned() + &link(".gnu_debuglink", "NAME"),
        skeleton.to_owned(),
    ] {
        dir.write("b.out", try_build(model.replace("NAME", "a.out")).unwrap());
        for name in ["a.out", "b.out"] {
            dir.write("a.out", try_build(model.replace("NAME", name)).unwrap());
            JOBS.iter().for_each(|job| _ = survive(&dir, job, &model));
        }
    }
    // A thin archive that is its own member.
    let member = format!("{:<48}{:<10}`\n", "a.out/", 0);
    every_job_refuses(&dir, format!("!<thin>\n{member}").as_bytes(), "");
}

#[test]
fn deeply_nested_text_is_refused() {
    let dir = workplace();
    let brackets = "[".repeat(100_000);
    for (job, start) in [
        ("dwgen build text", "units: "),
        ("dwlint a.out --proposal text", "tags: "),
        ("dwlint a.out --config text", "suppress = "),
        ("dwlint a.out --baseline text", "{\"version\": 1, \"x\": "),
    ] {
        dir.write("text", format!("{start}{brackets}"));
        dir.run(job).fails(2, "text");
    }
}
