//! `dwgen kit`: its folder, and its verdicts on readers that misbehave.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::{INLINE_CHAIN, run_kit};
use crate::support::{Dir, read};

/// Runs a shell script as the reader of one case.
fn run_script(dir: &Dir, arguments: &str, script: &str) -> crate::support::Ran {
    dir.write("reader.sh", script);
    run_kit(dir, arguments, "sh reader.sh")
}

#[test]
fn the_folder_has_models_that_build_its_files() {
    let dir = Dir::new();
    let out = dir.run("dwgen kit a/kit --case split-dwarf,control").ok();
    assert_eq!(out, "wrote 2 cases to a/kit\n");
    for (model, file) in [
        ("split-dwarf.yaml", "split-dwarf.elf"),
        ("split-dwarf.dwo.yaml", "split-dwarf.dwo"),
    ] {
        dir.run(&format!("dwgen build a/kit/{model}")).ok();
        assert_eq!(dir.read("a.out"), dir.read(&format!("a/kit/{file}")));
    }
    let expected: Value = serde_json::from_slice(&dir.read("a/kit/expected.json")).unwrap();
    assert_eq!(expected["version"], 1);
    assert_eq!(expected["cases"][0]["rows"][1]["address"], "0x23");
    let query = serde_json::json!({"pc": "0x1000", "op_index": 1, "expect": "exact", "chains": [[
        {"function": "f", "file": "f.h", "line": 11},
        {"function": "main", "file": "main.c", "line": 3},
    ]]});
    assert_eq!(expected["cases"][1]["queries"][1], query);
}

#[test]
fn only_the_kits_own_files_are_replaced() {
    let dir = Dir::new();
    let write = |more: &str| dir.run(&format!("dwgen kit . --case control {more}"));
    dir.write("notes.txt", "mine");
    for name in ["README.md", ".dwgen-kit", "expected.json"] {
        dir.write(name, "mine");
        write("").fails(2, &format!("{name} is not the kit's file"));
        assert!(dir.read(name) == b"mine" && !dir.path("control.elf").exists());
        std::fs::remove_file(dir.path(name)).unwrap();
    }
    std::os::unix::fs::symlink("absent", dir.path("control.elf")).unwrap();
    write("").fails(2, "control.elf is not the kit's file");
    std::fs::remove_file(dir.path("control.elf")).unwrap();

    write("").ok();
    let first = dir.read("control.elf");
    // The manifest remembers a file that a run with other cases leaves alone.
    dir.run("dwgen kit . --case portable").ok();
    write("--machine hexagon").ok();
    assert_ne!(dir.read("control.elf"), first);
    dir.write("control.yaml", "edited");
    write("").fails(2, "control.yaml is not the kit's file, or was changed");
    assert!(dir.read("control.yaml") == b"edited" && dir.read("notes.txt") == b"mine");
    dir.run("dwgen kit notes.txt --case control")
        .fails(2, "notes.txt: not a directory");
}

#[test]
fn bad_arguments_are_named() {
    let dir = Dir::new();
    dir.run("dwgen kit").fails(2, "required");
    dir.run("dwgen kit k --case nope")
        .fails(2, "no case or group `nope`");
    dir.run("dwgen kit k --machine a,b")
        .fails(2, "`a,b` is neither");
    dir.run("dwgen kit k --machine z81").fails(2, "z81");
    dir.run("dwgen kit k --machine arm")
        .fails(2, "odd addresses");
    run_kit(&dir, "k", "a 'b").fails(2, "inside a quotation");
    run_kit(&dir, "k --timeout 0", "true").fails(2, "above 0");
    assert!(!dir.path("k").exists());
    run_kit(&dir, "--case control", "./absent").fails(2, "cannot run the reader `./absent`");
}

#[test]
fn a_wrong_answer_is_shown_beside_the_right_one() {
    let reader = format!("{INLINE_CHAIN} --no-inlines -e {{}}");
    let ran = run_kit(&Dir::new(), "--case control --case low-high-pair", &reader);
    assert_eq!(ran.code, 1);
    // Standard error has inline-chain's remark on the address that has no code.
    let lines = ran
        .out
        .lines()
        .filter(|line| !line.starts_with("    stderr"));
    let page = read("docs/conformance.md");
    let shown: String = lines.map(|line| format!("{line}\n")).collect();
    assert!(shown.contains("expected  f[f.h:11] @ main[main.c:3]\n    actual    f[f.h:11]\n"));
    assert!(
        page.contains(&shown),
        "the manual's example is not:\n{shown}"
    );

    let results = run_kit(&Dir::new(), "--case low-high-pair --format json", &reader).json();
    let failure = &results[0]["failures"][0];
    assert_eq!(
        (results.len(), &results[0]["verdict"]),
        (1, &"wrong".into())
    );
    assert_eq!(failure["query"]["op_index"], 1);
    assert_eq!(
        failure["actual"]["frames"][0],
        failure["query"]["chains"][0][0]
    );
}

#[test]
fn a_misbehaving_reader_gets_a_verdict() {
    let each = |answer: &str| format!("while read -r query; do printf '%s\\n' '{answer}'; done");
    let right = format!("{INLINE_CHAIN} \"$1\"");
    for (script, verdict, reason) in [
        ("true", "bad-output", "printed 0 lines, and not 3"),
        (
            "echo Traceback >&2; exit 1",
            "crashed",
            "stderr    Traceback",
        ),
        ("kill -KILL $$", "crashed", "signal: 9"),
        (&format!("{right}; exit 2"), "crashed", "exit status: 2"),
        (
            &format!("{right}; echo '{{\"frames\":[]}}'"),
            "bad-output",
            "4 lines, and not 3",
        ),
        ("yes", "bad-output", "more than 1 MiB"),
        ("yes >&2", "bad-output", "more than 1 MiB"),
        (
            r"printf '\377\a\n'; printf '\033[2J\a\n' >&2",
            "bad-output",
            "line 1 is no answer",
        ),
        (&each("{}"), "bad-output", "missing field `frames`"),
        (
            &each("[[],true,null,null]"),
            "bad-output",
            "not a JSON object",
        ),
        (
            &each(r#"{"frames":[{"function":"\u001b[2J"}]}"#),
            "wrong",
            r"\u{1b}[2J[??:0]",
        ),
        // A byte-order mark, CRLF, blank lines and directories do no harm.
        (
            &format!(r#"printf '\357\273\277'; {right} | sed 's|"a.c|"/src/a.c|; s/$/\r\n/'"#),
            "pass",
            "",
        ),
    ] {
        let ran = run_script(&Dir::new(), "--case advance-pc", script);
        assert!(
            ran.out.starts_with(verdict) && ran.out.contains(reason),
            "{script}: {ran:?}"
        );
        assert_eq!(ran.code, i32::from(verdict != "pass"), "{script}");
        assert!(ran.out.chars().all(|c| c == '\n' || !c.is_control()) && ran.out.len() < 2000);
    }
}

/// Waits until a condition holds, for longer than a loaded machine needs.
#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(30));
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_reader_that_hangs_is_given_up() {
    let ran = run_script(&Dir::new(), "--case lines --timeout 0.05", "sleep 100");
    ran.fails(2, "timed out on 3 cases in a row");
    assert_eq!(ran.out.matches("did not end within 50ms").count(), 3);
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_run_ends_the_readers_processes() {
    let dir = Dir::new();
    dir.write("reader.sh", "sleep 100 & echo $! >new; mv new pid; wait");
    let mut command = dir.command("dwgen kit --case control --timeout 100 --reader sh␣reader.sh");
    let mut kit = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    eventually(|| dir.path("pid").exists());
    dir.run(&format!("sh -c kill␣{}", kit.id())).ok();
    assert_eq!(kit.wait().unwrap().code(), Some(2));
    let stat = format!(
        "/proc/{}/stat",
        String::from_utf8(dir.read("pid")).unwrap().trim()
    );
    eventually(|| !std::fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z ")));
}

#[test]
#[ignore = "needs python3-jsonschema"]
fn the_json_fits_its_schemas() {
    use crate::peers::reports::validate;

    let dir = Dir::new();
    let results = run_kit(
        &dir,
        "kit --format json",
        &format!("{INLINE_CHAIN} --no-inlines"),
    )
    .json();
    validate(&read("schemas/kit-result.schema.json"), &results).unwrap();
    let schema = String::from_utf8(dir.read("kit/expected.schema.json")).unwrap();
    let mut expected: Value = serde_json::from_slice(&dir.read("kit/expected.json")).unwrap();
    validate(&schema, std::slice::from_ref(&expected)).unwrap();
    expected["version"] = 2.into();
    assert!(validate(&schema, &[expected]).is_err());
}
