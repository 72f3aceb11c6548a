//! What a path stands for: a file, an archive's members, or the files under a directory.

use opdwarf_reader::{DebugFile, ErrorKind, Input, OpenOptions};

use crate::support::Dir;

fn archive(members: &[(&str, &[u8])]) -> Vec<u8> {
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
            error.map(|it| it.kind()),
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
    let errors: Vec<_> = find(&dir, "lib.a").into_iter().map(|it| it.2).collect();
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
            ("tree/out".into(), false, None),
            ("tree/sub/lib.a(x.o)".into(), false, None),
            ("tree/z".into(), false, None),
        ]
    );
    assert_eq!(
        find(&dir, "tree/pipe"),
        [("tree/pipe".into(), true, Some(ErrorKind::Io))]
    );
}
