//! The places at which the kernel takes no probe, and which tracers each stops.

use super::{ask, built, model, outcomes, points, variable};
use crate::support::{Dir, read};

pub fn kernel() -> Dir {
    built(&read("tests/models/probe-kernel.yaml"))
}

#[test]
fn each_obstacle_stops_the_tracers_that_meet_it() {
    let dir = kernel();
    for (place, expected, why) in [
        ("ordinary", "usable usable usable usable", None),
        ("ordinary.cold", "usable usable usable usable", None),
        ("my_spin_lock", "usable skipped usable usable", None),
        (
            "untraced",
            "refused usable refused refused",
            Some("`notrace`"),
        ),
        (
            "listed",
            "skipped refused refused usable",
            Some("NOKPROBE_SYMBOL"),
        ),
        (
            "listed.cold",
            "skipped refused refused usable",
            Some("NOKPROBE_SYMBOL"),
        ),
        (
            "uninstrumented",
            "skipped refused refused usable",
            Some("`noinstr`"),
        ),
        (
            "start_kernel",
            "skipped skipped refused refused",
            Some("`__init`"),
        ),
        (
            "ordinary+1",
            "refused refused refused refused",
            Some("middle of the instruction at 0x1000"),
        ),
        (
            "ordinary+5",
            "refused refused refused refused",
            Some("jump label"),
        ),
        (
            "ordinary+10",
            "refused refused refused refused",
            Some("BUG"),
        ),
        (
            "ordinary+12",
            "refused refused refused refused",
            Some("through memory"),
        ),
        // An instruction starts here, but no row.
        ("ordinary+14", "usable refused refused refused", None),
    ] {
        let point = &points(&dir, &format!("{place} n"))[0];
        assert_eq!(outcomes(&point["variables"][0]), expected, "{point}");
        assert_eq!(point["definition"].is_null(), why.is_some(), "{point}");
        let said = point["no_definition"].as_str().unwrap_or_default();
        assert!(said.contains(why.unwrap_or_default()), "{point}");
    }
}

#[test]
fn a_place_fails_even_with_no_variable_to_read() {
    let dir = built(
        &read("tests/models/probe-kernel.yaml")
            .replace("[{name: n, type: long, location: reg5}]", "[]"),
    );
    assert_eq!(ask(&dir, "a.out --for perf", "ordinary").code, 0);
    assert_eq!(ask(&dir, "a.out --for perf", "untraced").code, 1);
    let point = &points(&dir, "untraced")[0];
    assert_eq!(point["place_verdicts"]["perf"]["outcome"], "refused");
}

#[test]
fn the_nearest_address_is_one_that_the_kernel_takes() {
    let found = variable(&kernel(), "ordinary+10 n");
    assert_eq!(found["tracers"]["perf"]["nearest"]["pc"], "0x1000");
}

#[test]
fn a_verdict_that_depends_on_the_release_says_so() {
    let reason = |dir: &Dir, spec| {
        let verdict = &variable(dir, spec)["tracers"]["systemtap"];
        assert_eq!(verdict["outcome"], "usable");
        verdict["reason"].as_str().unwrap().to_owned()
    };
    assert!(reason(&kernel(), "set_pte_at n").starts_with("from release 5.0"));
    assert!(reason(&built(&model()), "refused old").starts_with("from release 4.9"));
    // The fixture's banner says Linux 6.1.
    let ran = ask(&kernel(), "a.out --for perf", "ordinary n:char");
    assert!(
        ran.code == 1 && ran.out.contains("needs Linux 6.3"),
        "{ran:?}"
    );
}

#[test]
fn a_per_cpu_variable_is_not_at_its_symbol() {
    let found = variable(&kernel(), "ordinary runqueues");
    assert!(
        outcomes(&found).starts_with("wrong wrong") && found["fetch"].is_null(),
        "{found}"
    );
}

#[test]
fn an_unknown_verdict_passes_only_if_that_is_allowed() {
    let model = read("tests/models/probe-kernel.yaml");
    let without_contents = "{name: _kprobe_blacklist, kind: bss, address: 0x5200, size: 8}";
    let dir = built(&model.replace(
        "{name: _kprobe_blacklist, address: 0x5200, bytes: 30 10 00 00 00 00 00 00}",
        without_contents,
    ));
    let ran = ask(&dir, "a.out", "ordinary");
    ran.fails(2, "the verdict for perf is unknown");
    assert!(
        ran.out
            .contains("lacks the contents of `_kprobe_blacklist`"),
        "{ran:?}"
    );
    assert_eq!(ask(&dir, "a.out --allow-incomplete", "ordinary").code, 0);
    assert_eq!(ask(&dir, "a.out", "untraced").code, 1);
}

#[test]
fn a_missing_split_file_may_hide_the_place() {
    let dir = built(
        "version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: split.dwo, comp_dir: ., low_pc: .text, high_pc: 0x10}]",
    );
    ask(&dir, "a.out --for bpftrace", "absent").fails(2, "is not read");
    assert_eq!(ask(&dir, "a.out --allow-incomplete", "absent").code, 1);
}

/// The kernel with one more section.
fn kernel_with(section: &str) -> Dir {
    let sections = format!("sections:\n  - {section}\n");
    built(&read("tests/models/probe-kernel.yaml").replace("sections:\n", &sections))
}

#[test]
fn code_that_the_kernel_rewrites_is_not_judged_by_the_files_bytes() {
    let verdict = |dir: &Dir, place: &str| {
        let point = &points(dir, &format!("{place} n"))[0];
        let outcome = &point["variables"][0]["tracers"]["perf"]["outcome"];
        format!(
            "{} {}",
            outcome.as_str().unwrap(),
            point["definition"].is_string()
        )
    };
    // The call through memory at 0x100c, which has 2 bytes.
    let paravirt = kernel_with(
        "{name: .parainstructions, address: 0x5600, bytes: 0c 10 00 00 00 00 00 00 1f 02 00 00 00 00 00 00}",
    );
    assert_eq!(verdict(&paravirt, "ordinary+12"), "usable true");
    // An alternative over the call and the nop after it, in the layouts of Linux 6.1 and 6.12.
    for rest in ["75 00 03 00", "75 00 00 00 03 00"] {
        let alternative = kernel_with(&format!(
            "{{name: .altinstructions, address: 0x5600, bytes: 0c ba ff ff 00 00 00 00 {rest}}}"
        ));
        assert_eq!(verdict(&alternative, "ordinary+12"), "unknown false");
        assert_eq!(verdict(&alternative, "ordinary+14"), "unknown false");
        assert_eq!(verdict(&alternative, "ordinary+15"), "usable true");
    }
}

#[test]
fn bpftrace_cannot_name_one_of_several_symbols() {
    let twin = "symbols:\n  - {name: ordinary, address: 0x3008}\n";
    let dir = built(&read("tests/models/probe-kernel.yaml").replace("symbols:\n", twin));
    let verdict = &variable(&dir, "ordinary n")["tracers"]["bpftrace"];
    assert_eq!(verdict["outcome"], "refused", "{verdict}");
    assert!(verdict["reason"].as_str().unwrap().starts_with("2 symbols"));
}

#[test]
fn a_condition_is_stated_even_with_no_variable_to_read() {
    let dir = built(
        &read("tests/models/probe-kernel.yaml")
            .replace("[{name: n, type: long, location: reg5}]", "[]"),
    );
    let out = ask(&dir, "a.out --for systemtap", "set_pte_at").ok();
    assert!(
        out.contains("with a condition below") && out.contains("from release 5.0"),
        "{out}"
    );
}

#[test]
fn a_place_from_a_log_counts_from_the_symbol_of_that_size() {
    // On AArch64, GCC starts a function's DIE after the nops that ftrace patches.
    let dir = built(
        "version: 1
target: {machine: aarch64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
symbols: [{name: f, address: 0x1000, size: 0x20}, {name: next, address: 0x1020, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        children: [{tag: subprogram, name: f, low_pc: 0x1008, high_pc: 0x18}]",
    );
    assert_eq!(points(&dir, "f+0x10")[0]["pc"], "0x1018");
    assert_eq!(points(&dir, "f+0x10/0x20")[0]["pc"], "0x1010");
    ask(&dir, "a.out", "f+0x10/0x30").fails(1, "has size 0x20 in this file, not 0x30");
    ask(&dir, "a.out", "f+0x10/big").fails(2, "the size `big`");
}
