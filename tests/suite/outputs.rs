//! Where the commands write their files, and what they refuse to write over.
#![cfg(unix)]

use std::fs::{File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::inputs::archive;
use crate::support::Dir;

/// Each takes the output's name next.
const WRITERS: [&str; 4] = [
    "dwgen build bundle.yaml -o",
    "dwgen dump a.out -o",
    "dwlint a.out --write-baseline",
    "inline-chain a.out --profile samples --flamegraph",
];

fn workplace() -> Dir {
    let dir = Dir::with_bundle();
    dir.write("samples", "0x1000\n");
    dir
}

#[test]
fn an_output_keeps_its_mode_and_its_links() {
    for writer in WRITERS {
        let dir = workplace();
        dir.write("private", "");
        std::fs::set_permissions(dir.path("private"), Permissions::from_mode(0o640)).unwrap();
        std::fs::create_dir(dir.path("store")).unwrap();
        for (link, target) in [
            ("old", "private"),
            ("new", "store/next"),
            ("store/next", "made"),
            ("loop", "loop"),
        ] {
            symlink(target, dir.path(link)).unwrap();
        }
        for (link, target) in [("old", "private"), ("new", "store/made")] {
            dir.run(&format!("{writer} {link}")).ok();
            assert!(
                dir.path(link).is_symlink() && !dir.read(target).is_empty(),
                "{writer}"
            );
        }
        let mode = dir.path("private").metadata().unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o640, "{writer}");
        dir.run(&format!("{writer} loop")).fails(2, "form a loop");
        dir.run(&format!("{writer} /dev/null")).ok();
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_descriptor_is_written_in_place() {
    for writer in WRITERS {
        let dir = workplace();
        dir.run(&format!("{writer} expected")).ok();
        for name in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"] {
            // Not opened for appending, as with the shell's `>`.
            let mut log = File::create(dir.path("log")).unwrap();
            log.write_all(b"before\n").unwrap();
            let mut command = dir.command(&format!("{writer} {name}"));
            let output = command.stdout(log.try_clone().unwrap()).output().unwrap();
            assert!(output.status.success(), "{writer}: {output:?}");
            log.write_all(b"after\n").unwrap();
            let (log, start) = (
                dir.read("log"),
                [b"before\n".into(), dir.read("expected")].concat(),
            );
            assert!(
                log.starts_with(&start) && log.ends_with(b"after\n"),
                "{writer} {name}"
            );
        }
    }
}

#[test]
fn no_output_replaces_a_file_that_the_run_reads() {
    let dir = workplace();
    dir.write("lib.a", archive(&[("x.o", &dir.read("a.out"))]));
    dir.write("a.dwo", dir.read("a.out"));
    dir.write("dwlint.toml", "");
    std::fs::hard_link(dir.path("bundle.yaml"), dir.path("same.yaml")).unwrap();
    symlink("samples", dir.path("link")).unwrap();
    for (writer, input) in [
        ("dwgen build bundle.yaml -o", "same.yaml"),
        ("dwgen dump lib.a(x.o) -o", "lib.a"),
        ("dwgen dump a.out -o", "a.dwo"),
        ("dwlint a.out --write-baseline", "dwlint.toml"),
        (
            "inline-chain lib.a(x.o) --profile samples --flamegraph",
            "lib.a",
        ),
        ("inline-chain a.out --profile samples --flamegraph", "link"),
    ] {
        let before = dir.read(input);
        dir.run(&format!("{writer} {input}")).fails(2, input);
        assert!(dir.read(input) == before, "{writer}");
    }

    let model = File::open(dir.path("bundle.yaml")).unwrap();
    let output = dir
        .command("dwgen build - -o bundle.yaml")
        .stdin(model)
        .output();
    assert_eq!(output.unwrap().status.code(), Some(2));
    assert!(
        dir.read("bundle.yaml")
            .starts_with(&crate::support::BUNDLE.as_bytes()[..9])
    );
}

#[test]
fn standard_output_may_not_be_the_input() {
    let dir = workplace();
    let before = dir.read("a.out");
    let input = File::options().append(true).open(dir.path("a.out"));
    let mut command = dir.command("dwgen dump a.out");
    let output = command.stdout(input.unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(dir.read("a.out") == before);
}
