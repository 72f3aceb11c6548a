//! What a path stands for: a file, an archive's members, or the files under a directory.

use opdwarf_reader::{DebugFile, ErrorKind, Input, OpenOptions};

use crate::configuration::program;
use crate::support::{Dir, read, try_build};

pub fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, contents) in members {
        let (name, size) = (format!("{name}/"), contents.len());
        bytes.extend(format!("{name:16}{:<12}{:<6}{:<6}{:<8}{size:<10}`\n", 0, 0, 0, 644).bytes());
        bytes.extend(*contents);
        bytes.resize(bytes.len().next_multiple_of(2), b'\n');
    }
    bytes
}

/// Each input's name, whether it was named, and why it does not open.
fn find(dir: &Dir, path: &str) -> Vec<(String, bool, Option<ErrorKind>)> {
    let root = dir.path("").display().to_string();
    let describe = |input: &Input| {
        let error = input.open(&OpenOptions::default()).err();
        (
            input.name().replace(&root, ""),
            input.is_named(),
            error.map(|error| error.kind()),
        )
    };
    Input::find(dir.path(path)).iter().map(describe).collect()
}

#[test]
fn an_archive_stands_for_its_members() {
    let dir = Dir::with_bundle();
    let elf = dir.read("a.out");
    let whole = archive(&[("x.o", b"odd"), ("x.o", &elf), ("y(1).o", &elf)]);
    dir.write("lib.a", &whole);
    assert_eq!(
        find(&dir, "lib.a"),
        [
            ("lib.a(x.o)".into(), false, Some(ErrorKind::NotElf)),
            ("lib.a(x.o#2)".into(), false, None),
            ("lib.a(y(1).o)".into(), false, None),
        ]
    );
    assert_eq!(Input::find(dir.path("lib.a"))[1].size(), elf.len() as u64);
    assert_eq!(
        find(&dir, "lib.a(y(1).o)"),
        [("lib.a(y(1).o)".into(), true, None)]
    );
    assert_eq!(
        dir.run("inline-chain lib.a(x.o#2) --pc main").ok(),
        dir.run("inline-chain --pc main").ok()
    );
    dir.run("inline-chain lib.a --pc main")
        .fails(2, "name a member, as in `lib.a(x.o)`");
    dir.run("inline-chain lib.a(z.o) --pc main")
        .fails(2, "no such member");

    dir.write("lib.a", &whole[..whole.len() - 100]);
    let errors: Vec<_> = find(&dir, "lib.a")
        .into_iter()
        .map(|input| input.2)
        .collect();
    assert_eq!(errors[1..], [None, Some(ErrorKind::Damaged)]);
    dir.write("lib.a", archive(&[]));
    assert_eq!(
        find(&dir, "lib.a"),
        [("lib.a".into(), true, Some(ErrorKind::NoDwarf))]
    );
}

#[test]
fn a_named_file_is_listed_whatever_it_is() {
    let dir = Dir::with_bundle();
    for (name, error) in [
        ("a.out", None),
        ("bundle.yaml", Some(ErrorKind::NotElf)),
        ("missing", Some(ErrorKind::Io)),
    ] {
        assert_eq!(find(&dir, name), [(name.into(), true, error)]);
    }
    assert_eq!(
        DebugFile::open(dir.path("a.out")).unwrap().dwarf_path(),
        None
    );
}

#[test]
#[cfg(unix)]
fn a_directory_gives_each_elf_file_once_and_in_order() {
    use std::os::unix::fs::symlink;

    let dir = Dir::with_bundle();
    let elf = dir.read("a.out");
    std::fs::create_dir_all(dir.path("tree/sub")).unwrap();
    dir.write("tree/z", &elf);
    dir.write("tree/sub/lib.a", archive(&[("x.o", &elf)]));
    dir.write("tree/cut.ko.gz", b"\x1f\x8b");
    dir.write("tree/notes.gz", b"\x1f\x8b");
    dir.write("tree/empty", "");
    for (target, link) in [
        ("z", "alias"),
        (".", "loop"),
        ("gone", "dangling"),
        ("../a.out", "out"),
    ] {
        symlink(target, dir.path("tree").join(link)).unwrap();
    }
    dir.run("mkfifo tree/pipe").ok();
    assert_eq!(
        find(&dir, "tree"),
        [
            ("tree/cut.ko.gz".into(), false, Some(ErrorKind::Damaged)),
            ("tree/out".into(), false, Some(ErrorKind::UnfollowedLink)),
            ("tree/sub/lib.a(x.o)".into(), false, None),
            ("tree/z".into(), false, None),
        ]
    );
    assert_eq!(
        find(&dir, "tree/pipe"),
        [("tree/pipe".into(), true, Some(ErrorKind::Io))]
    );
}

pub fn with_section(section: &str) -> Vec<u8> {
    try_build(format!(
        "version: 1\ntarget: {{machine: x86-64}}\nsections: [{section}]"
    ))
    .unwrap()
}

/// The file of each finding.
fn files(dir: &Dir, paths: &str) -> Vec<String> {
    let findings = dir.run(&format!("dwlint --format json {paths}")).json();
    let file = |it: &serde_json::Value| it["file"].as_str().unwrap().to_owned();
    findings.iter().map(file).collect()
}

#[test]
fn a_debug_file_is_checked_once_unless_it_is_named() {
    let dir = Dir::new();
    let debug = program("a.c", &["f"], 0);
    let crc = !debug.iter().fold(!0, |crc, &byte| {
        (0..8).fold(crc ^ u32::from(byte), |it, _| {
            (it >> 1) ^ ((it & 1) * 0xedb8_8320)
        })
    });
    dir.write("a.debug", debug);
    assert_eq!(files(&dir, "."), ["./a.debug"]);
    let link = format!("{{name: .gnu_debuglink, data: [string (a.debug), u32 {crc}]}}");
    dir.write("b", with_section(&link));
    assert_eq!(files(&dir, "."), ["./b"]);
    assert_eq!(files(&dir, "a.debug b"), ["a.debug", "b"]);
}

#[test]
fn a_split_file_is_checked_once_unless_it_is_named_or_stale() {
    let model = |name: &str| read(&format!("tests/rules/companions/{name}.yaml"));
    let names = |dir: &Dir, paths: &[&str]| {
        let mut inputs = paths
            .iter()
            .flat_map(|name| Input::find(dir.path(name)))
            .collect();
        Input::drop_companions(&mut inputs, &OpenOptions::default());
        let name = |it: &Input| it.name().rsplit('/').next().unwrap().to_owned();
        inputs.iter().map(name).collect::<Vec<_>>()
    };
    for (program, name, companion) in [
        ("unread-companion.ok", "a.dwo", "dwo"),
        (
            "split-unit-mismatch.package.ok",
            "a.out.dwp",
            "package-index-malformed.ok",
        ),
    ] {
        let dir = Dir::new();
        dir.write(name, try_build(model(companion)).unwrap());
        assert_eq!(names(&dir, &[""]), [name]);
        dir.write("a.out", try_build(model(program)).unwrap());
        assert_eq!(names(&dir, &[""]), ["a.out"]);
        assert_eq!(names(&dir, &["", name]), ["a.out", name]);
        dir.write(
            name,
            try_build(model("dwo").replace("0x1234", "0x9999")).unwrap(),
        );
        assert_eq!(names(&dir, &[""]).len(), 2);
    }
}

#[test]
fn what_cannot_be_checked_is_said_plainly() {
    let dir = Dir::new();
    for section in [".gnu.debuglto_.debug_info", ".gnu.lto_.opts"] {
        dir.write(
            "a.o",
            with_section(&format!("{{name: {section}, data: [u8 0]}}")),
        );
        dir.run("dwlint a.o")
            .fails(2, "an object for link-time optimisation");
    }
    for (format, start) in [
        ("gzip", &b"\x1f\x8b"[..]),
        ("xz", b"\xfd7zXZ\0"),
        ("zstd", b"\x28\xb5\x2f\xfd\x00\x00\x80\x00\x00"),
    ] {
        dir.write("m.ko", start);
        let message = format!("m.ko: its {format} stream is damaged or cut short\n");
        dir.run("dwlint m.ko").fails(2, &message);
    }
}
