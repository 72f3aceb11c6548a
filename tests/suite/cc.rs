//! `dwgen cc`: the compiler's results stay the compiler's, and each operation gets its own chain.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, SystemTime};

use object::{Object, ObjectSection, SectionKind};

use crate::support::{Dir, read};

const CLANG: &str = "clang-22 --target=hexagon-linux-musl -ffreestanding -O2";
const LINK: &str = "-fuse-ld=lld -nostdlib -static -Wl,-e,mix";

fn with_sources() -> Dir {
    let dir = Dir::new();
    dir.write("mix.c", read("examples/hexagon.c"));
    dir.write("other.c", "int other(int x) { x + 1; return x * x; }\n");
    dir.write("bad.c", "int bad(void) { return missing; }\n");
    dir.write("start.s", ".text\nstart: jumpr r31\n");
    dir
}

fn script(dir: &Dir, name: &str, body: &str) {
    // A copy by another process, since a file that some thread's child has open for writing cannot be run.
    dir.write("script.txt", format!("#!/bin/sh\n{body}\n"));
    dir.run(&format!("cp script.txt {name}")).ok();
    std::fs::set_permissions(dir.path(name), PermissionsExt::from_mode(0o755)).unwrap();
}

/// A launcher that runs the compiler, and after a real compilation also this command.
fn launcher(dir: &Dir, name: &str, then: &str) {
    script(
        dir,
        name,
        &format!("\"$@\" || exit; case \"$*\" in *-###*) exit;; esac; {then}"),
    );
}

fn files(dir: &Dir) -> BTreeMap<String, Vec<u8>> {
    let entries = dir.path("").read_dir().unwrap().map(Result::unwrap);
    let names = entries.map(|entry| entry.file_name().into_string().unwrap());
    names.map(|name| (name.clone(), dir.read(&name))).collect()
}

fn code(elf: &[u8]) -> Vec<Vec<u8>> {
    let elf = object::File::parse(elf).unwrap();
    let sections = elf
        .sections()
        .filter(|section| section.kind() == SectionKind::Text);
    sections
        .map(|section| section.data().unwrap().to_vec())
        .collect()
}

/// LLVM gives the first packet of `mix` one chain, though `scale` and `mask` each have an operation in it.
#[track_caller]
fn assert_annotated(dir: &Dir, file: &str) {
    let listing = dir.run(&format!("inline-chain {file} --list mix")).ok();
    assert!(
        listing.contains("scale[") && listing.contains("mask["),
        "{file}: {listing}"
    );
}

/// Runs a command plainly and through the wrapper in one directory. Only the debug information of
/// `annotated` may differ.
#[track_caller]
fn compare(dir: &Dir, command: &str, annotated: &[&str]) {
    let sources = files(dir);
    let plain = dir.run(command);
    let expected = files(dir);
    for name in expected.keys().filter(|&name| !sources.contains_key(name)) {
        std::fs::remove_file(dir.path(name)).unwrap();
    }
    let wrapped = dir.run(&format!("dwgen cc {command}"));
    assert_eq!(format!("{wrapped:?}"), format!("{plain:?}"), "{command}");
    let written = files(dir);
    assert!(
        written.keys().eq(expected.keys()),
        "{command}: {:?}",
        written.keys()
    );
    for (name, bytes) in &written {
        if annotated.contains(&name.as_str()) {
            assert!(code(bytes) == code(&expected[name]), "{command}: {name}");
        } else {
            assert!(bytes == &expected[name], "{command}: {name}");
        }
    }
    annotated
        .iter()
        .take(1)
        .for_each(|file| assert_annotated(dir, file));
}

#[test]
fn any_command_keeps_its_arguments_streams_and_exit_code() {
    let dir = Dir::new();
    script(
        &dir,
        "fake",
        "printf '%s|' \"$@\"; cat; echo said >&2; exit 3",
    );
    let ran = dir.feed(
        "dwgen cc --encoding legacy ./fake --help --encoding -- -V",
        "in",
    );
    assert_eq!(
        (ran.code, &*ran.out, &*ran.err),
        (3, "--help|--encoding|--|-V|in", "said\n")
    );
    assert_eq!(dir.run("dwgen cc ./fake -- a").out, "--|a|");
    let mut command = dir.command("dwgen cc ./fake");
    assert_eq!(
        command
            .arg(OsStr::from_bytes(b"\xff"))
            .output()
            .unwrap()
            .stdout,
        b"\xff|"
    );

    dir.run("dwgen cc ./absent -c a.c")
        .fails(127, "cannot run ./absent");
    dir.run("dwgen cc ./script.txt")
        .fails(126, "cannot run ./script.txt");
}

#[test]
fn a_signal_reaches_the_compiler_and_leaves_no_temporary_file() {
    let (dir, scratch) = (Dir::new(), Dir::new());
    script(&dir, "crashes", "kill -SEGV $$");
    script(&dir, "waits", "kill -TERM $PPID; exec sleep 100");
    for (compiler, signal) in [("crashes", 11), ("waits", 15)] {
        let mut command = dir.command(&format!("dwgen cc ./{compiler}"));
        let output = command.env("TMPDIR", scratch.path("")).output().unwrap();
        assert_eq!(output.status.signal(), Some(signal));
        assert_eq!(files(&scratch).len(), 0);
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn only_debug_information_differs_from_the_plain_build() {
    let others = "-MD -MP -MJ db.json -fstack-usage --serialize-diagnostics d.dia -fsave-optimization-record";
    for (arguments, annotated) in [
        (format!("-g -c mix.c {others}"), &["mix.o"][..]),
        ("-g -c mix.c bad.c other.c".into(), &["mix.o", "other.o"]),
        ("-gdwarf-4 -gz -c mix.c -oother.o".into(), &["other.o"]),
        ("-g -v -c mix.c".into(), &["mix.o"]),
        ("-g -v -c bad.c mix.c".into(), &["mix.o"]),
        ("@outer".into(), &["out.o"]),
        ("-g -c mix.c -save-temps".into(), &["mix.o"]),
        ("-g -c mix.c -fembed-bitcode".into(), &["mix.o"]),
        (
            format!("-g mix.c other.c start.s {LINK} -Wl,--gc-sections -ffunction-sections"),
            &["a.out"],
        ),
        (
            format!("-g -flto mix.c other.c {LINK} -Wl,-Map=map"),
            &["a.out"],
        ),
        (format!("-g -flto=thin mix.c other.c {LINK}"), &["a.out"]),
    ] {
        let dir = with_sources();
        dir.write("outer", "-g @inner");
        dir.write("inner", "-c 'mix.c' -DNAME=\"\\\"a b$\\\"\" -o out.o");
        compare(&dir, &format!("{CLANG} {arguments}"), annotated);
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn other_commands_pass_through() {
    for arguments in [
        "-c mix.c",
        "-gline-directives-only -c mix.c",
        "-g -E mix.c",
        "-g -S mix.c",
        "-g -c start.s",
        "-g -c -flto mix.c",
        "-g -c mix.c -o /dev/null",
        "-g -c mix.c --target=x86_64-linux-gnu",
        "-g -c mix.c -###",
        "-g -c absent.c",
        "-g -c mix.c -o",
        "--version",
        "--help",
    ] {
        compare(&with_sources(), &format!("{CLANG} {arguments}"), &[]);
    }
    compare(&with_sources(), "gcc -g -c mix.c", &[]);
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn bitcode_in_an_archive_is_annotated_at_the_link() {
    let dir = with_sources();
    dir.run(&format!("{CLANG} -g -c -flto=thin mix.c")).ok();
    dir.run("llvm-ar-22 rc libmix.a mix.o").ok();
    // The wrapper was not asked about this object's function, and does not warn of it.
    dir.run(&format!("{CLANG} -g -c other.c")).ok();
    compare(
        &dir,
        &format!("{CLANG} {LINK} other.o -L. -lmix"),
        &["a.out"],
    );
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn streams_and_launchers_work_like_files_and_the_compiler() {
    let dir = with_sources();
    let mut command = dir.command(&format!("dwgen cc {CLANG} -g -c -x c - -o -"));
    let output = command
        .stdin(std::fs::File::open(dir.path("mix.c")).unwrap())
        .output()
        .unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    dir.write("streamed.o", output.stdout);
    assert_annotated(&dir, "streamed.o");

    // Like ccache with hard links, this launcher runs the compiler only when its cache has no answer,
    // and removes the object before that.
    dir.run(&format!("{CLANG} -g -c mix.c -o cached.o")).ok();
    script(
        &dir,
        "cache",
        "case \"$*\" in *-###*) rm -f mix.o; exec \"$@\";; esac; ln cached.o mix.o",
    );
    compare(&dir, &format!("./cache {CLANG} -g -c mix.c"), &["mix.o"]);
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn every_sample_is_matched_without_a_warning() {
    let dir = Dir::new();
    for (source, options) in [
        ("first.c", "-O0"),
        ("first.c", "-Os -fno-pic -G8"),
        ("second.c", "-O2 -ffunction-sections"),
        ("statements.c", "-O2"),
        ("first.c", "-O2 -fsanitize=undefined"),
        ("shapes.cc", "-O3"),
        ("vector.c", "-O2 -mv79 -mhvx -fvectorize"),
    ] {
        dir.write(source, read(&format!("tests/samples/hexagon/{source}")));
        let ran = dir.run(&format!("dwgen cc {CLANG} -g {options} -c {source} -o a.o"));
        assert_eq!((ran.code, &*ran.err), (0, ""), "{source} {options}");
        dir.run("dwlint a.o").ok();
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_function_that_compiles_differently_the_second_time_is_named() {
    let dir = with_sources();
    let source = read("examples/hexagon.c");
    dir.write(
        "mix.c",
        format!("{source}int changes(int x) {{ return x + 1; }}\n"),
    );
    launcher(&dir, "edits", "sed -i 's/x + 1/x + 2/' mix.c");
    let ran = dir.run(&format!("dwgen cc ./edits {CLANG} -g -c mix.c"));
    assert!(
        ran.code == 0 && ran.err.starts_with("dwgen: warning: "),
        "{ran:?}"
    );
    assert!(ran.err.contains("changes"), "{ran:?}");
    assert_annotated(&dir, "mix.o");
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_file_that_is_not_annotated_is_whole() {
    let dir = with_sources();
    dir.run(&format!("{CLANG} -g -c mix.c -o plain.o")).ok();
    let is_stale = || {
        let time = dir.path("mix.o").metadata().unwrap().modified().unwrap();
        time < SystemTime::UNIX_EPOCH + Duration::from_secs(1)
    };
    launcher(&dir, "interrupts", "kill -TERM $PPID");
    let mut command = dir.command(&format!("dwgen cc ./interrupts {CLANG} -g -c mix.c"));
    assert_eq!(command.status().unwrap().signal(), Some(15));
    assert!(dir.read("mix.o") == dir.read("plain.o") && is_stale());

    launcher(&dir, "spoils", "cp bad.c mix.c");
    let ran = dir.run(&format!("dwgen cc ./spoils {CLANG} -g -c mix.c"));
    ran.fails(
        0,
        "warning: mix.o keeps the compiler's DWARF: a second run of",
    );
    assert!(dir.read("mix.o") == dir.read("plain.o") && !is_stale());
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn an_asm_statement_with_a_symbol_is_annotated_at_link_time() {
    for lto in ["full", "thin"] {
        let dir = with_sources();
        let statement = r#"__asm__("%0 = ##%1" : "=r"(r) : "i"(&global));"#;
        dir.write(
            "asm.c",
            format!("int global; int f(void) {{ int r; {statement} return r; }}"),
        );
        let arguments = format!("-g -fno-pic -flto={lto} asm.c mix.c {LINK} -Wl,-u,f");
        compare(&dir, &format!("{CLANG} {arguments}"), &["a.out"]);
    }
}
