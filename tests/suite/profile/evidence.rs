//! What perf's lines say of the build, the process and the kind of each address.

use serde_json::json;

use super::{ORDINARY, file_offset, folded, graph, ordinary, profile};
use crate::support::Dir;

/// As `perf script -F ip,sym,symoff,dso` prints one.
fn sample(ip: u64, rest: &str) -> String {
    format!(" {ip:16x} {rest}\n")
}

fn mapping(dir: &Dir, process: u32, start: u64, path: &str) -> String {
    let offset = file_offset(dir);
    format!(
        "PERF_RECORD_MMAP2 {process}/{process}: [{start:#x}(0x1000) @ {offset:#x} fe:00 1 0]: r-xp {path}\n"
    )
}

fn kernel() -> Dir {
    let dir = Dir::new();
    let symbols = "sections: [{name: .data, address: 0x2000, size: 8}]\n\
                   symbols: [{name: linux_banner, address: 0x2000}, {name: kaslr_init, address: 0x2004}]";
    let model = ORDINARY.replace("name: leaf", "name: el1h_64_irq");
    dir.feed("dwgen build -", format!("{model}{symbols}")).ok();
    dir
}

#[test]
fn a_symbol_that_is_not_at_its_address_shows_another_build() {
    let dir = ordinary();
    for rest in [
        "leaf+0x2 (/x/a.out)",
        "leaf (/x/a.out)",
        "leaf+0x2",
        "[unknown] (/x/a.out)",
        "leaf+0x2 (/x/a.out+0x1012)",
        "leaf+0x2 (/x/a.out) ilen: 2 insn: 31 c0",
        "leaf+0x2 insn: 31 c0",
        "leaf+0x2 (/x/a.out) ABI:2    AX:0x1 ",
        "leaf+0x2 (/x/a.out) 0x401000/0x401010/P/-/-/0 ",
        "leaf+0x2 (/x/a.out)        1234abcd0 4K",
    ] {
        assert_eq!(
            folded(&dir, "", sample(0x401012, rest)),
            "leaf 1\n",
            "{rest}"
        );
    }
    for rest in [
        "main (/x/a.out)",
        "leaf+0x1 (/x/a.out)",
        "main+0x12 (/x/a.out)",
        "gone+0x2",
        "puts@plt+0x2 (/x/a.out)",
    ] {
        let ran = profile(
            &dir,
            "",
            sample(0x401000, "main+0x0") + &sample(0x401012, rest),
        );
        ran.fails(2, "line 2: perf has");
        assert!(
            ran.out.is_empty() && ran.err.contains("this file has leaf+0x2 there"),
            "{ran:?}"
        );
    }
    profile(&dir, "", sample(0x402000, "(/x/a.out)")).fails(2, "this file has no code there");
    let frames = graph(&[
        (0x401010, " leaf+0x0 (/x/a.out)"),
        (0x401009, " leaf+0x9 (/x/a.out)"),
    ]);
    profile(&dir, "", frames).fails(2, "line 3: perf has leaf+0x9");
    profile(&dir, "", "# arch : aarch64\n401000")
        .fails(2, "from aarch64, but this file is for x86");
}

#[test]
fn another_file_of_the_same_name_is_not_ours() {
    let dir = ordinary();
    let samples =
        sample(0x401010, "leaf+0x0 (/x/a.out)") + &sample(0x401010, "other+0x8 (/y/a.out)");
    assert_eq!(folded(&dir, "", samples), "[/y/a.out] 1\nleaf 1\n");
    let samples = sample(0x401010, "(/x/a.out)") + &sample(0x401000, "(/y/a.out)");
    assert_eq!(
        folded(&dir, "", &samples),
        "leaf (inexact) 1\nmain (inexact) 1\n"
    );
    assert_eq!(
        folded(&dir, "--dso /x/a.out", &samples),
        "[/y/a.out] 1\nleaf 1\n"
    );
}

#[test]
fn each_process_has_its_own_mappings() {
    let dir = ordinary();
    let maps = mapping(&dir, 7, 0x5000, "/x/a.out") + &mapping(&dir, 8, 0x5000, "/bin/other");
    let of = |process: u32| {
        format!(
            "  prog {process} [001]  5.25: 1 cpu-clock: {}",
            sample(0x5010, "")
        )
    };
    assert_eq!(
        folded(&dir, "", maps.clone() + &of(7) + &of(8)),
        "[other] 1\nleaf 1\n"
    );
    assert_eq!(
        folded(&dir, "", maps + &sample(0x5010, "(/x/a.out)")),
        "leaf 1\n"
    );
    let maps = mapping(&dir, 8, 0x5000, "/bin/other") + &mapping(&dir, 7, 0x5000, "/x/a.out");
    assert_eq!(
        folded(&dir, "", maps + &sample(0x5010, "")),
        "leaf (inexact) 1\n"
    );
}

#[test]
fn events_are_not_added_together() {
    let dir = ordinary();
    let of = |event: &str, ip| format!("  prog 7  5.25: 1 {event}: {}", sample(ip, ""));
    let hybrid = of("cpu_core/cycles/P", 0x401010) + &of("cpu_atom/cycles/P", 0x401010);
    assert_eq!(folded(&dir, "", &hybrid), "leaf 2\n");
    let samples = hybrid + &of("cache-misses:u", 0x401000);
    profile(&dir, "", &samples).fails(2, "several events (cache-misses, cycles)");
    assert_eq!(folded(&dir, "--event cache-misses", &samples), "main 1\n");
    profile(&dir, "--event branches", &samples).fails(2, "no sample is of the event branches");
}

#[test]
fn a_moved_kernel_is_placed_by_its_symbols_or_marked() {
    let dir = kernel();
    let of = |ip: u64, symbol: &str| {
        sample(
            0xffff_ffff_9a00_0000 + ip,
            &format!("{symbol} ([kernel.kallsyms])"),
        )
    };
    let samples = of(4, "main+0x4") + &of(0x12, "el1h_64_irq+0x2");
    assert_eq!(folded(&dir, "", samples), "el1h_64_irq 1\nmain;step 1\n");
    profile(&dir, "", of(4, "main+0x4") + &of(8, "el1h_64_irq+0x0"))
        .fails(2, "it is another build");
    let bare = sample(0x401000, "([kernel.kallsyms])");
    assert_eq!(folded(&dir, "", &bare), "main (inexact) 1\n");
    assert_eq!(folded(&dir, "--load-bias 0", &bare), "main 1\n");
}

#[test]
fn a_module_is_placed_by_its_symbols() {
    let dir = Dir::new();
    dir.feed("dwgen build - --format rel -o my-fs.ko", ORDINARY)
        .ok();
    let samples = sample(0xffff_ffff_c000_1004, "main+0x4 ([my_fs])")
        + &sample(
            0xffff_ffff_c000_2002,
            "leaf+0x2 (/lib/modules/6.1/my-fs.ko.xz)",
        );
    assert_eq!(folded(&dir, "my-fs.ko", &samples), "leaf 1\nmain;step 1\n");
    profile(&dir, "my-fs.ko", samples.replace("leaf", "gone")).fails(2, "it is another build");
}

#[test]
fn a_caller_is_a_return_address_unless_it_was_interrupted() {
    let frames = graph(&[
        (0x401012, " ([kernel.kallsyms])"),
        (0x401009, " ([kernel.kallsyms])"),
    ]);
    assert_eq!(
        folded(&kernel(), "--load-bias 0", frames),
        "main;el1h_64_irq 1\n"
    );
    let dir = ordinary();
    let after =
        |ip: u64, inner: &str| folded(&dir, "", graph(&[(ip, inner), (0x401009, " (/x/a.out)")]));
    assert_eq!(
        after(
            0xffff_ffff_8100_0000,
            " entry_SYSCALL_64_after_hwframe ([kernel.kallsyms])"
        ),
        "main;step;[kernel.kallsyms] 1\n"
    );
    assert_eq!(
        after(0x1000, " __restore_rt (/lib/libc.so.6)"),
        "main;step (inexact);[libc.so.6] 1\n"
    );
}

#[test]
fn callers_that_are_the_calls_themselves_are_not_looked_up_before_them() {
    let dir = Dir::new();
    // Three calls, each after six bytes of other code.
    let bundle = |bytes, line| format!("{{bytes: {bytes}, ops: [{{at: a.c:{line}}}]}}");
    let call = bundle("90 90 90 90 90 90", 1) + ", " + &bundle("e8 00 00 00 00", 2);
    let bundles = vec![call; 3].join(", ");
    let model = format!(
        "{}  - {{name: a.c, functions: [{{name: f, address: 0x401000, bundles: [{bundles}]}}]}}",
        ORDINARY.split("  - name: a.c").next().unwrap()
    );
    dir.feed("dwgen build -", model).ok();
    for offsets in [[0, 6, 17, 28], [0, 11, 22, 33]] {
        let frames = graph(&offsets.map(|offset| (0x401000 + offset, " (/x/a.out)")));
        assert_eq!(
            folded(&dir, "--by line", frames),
            "f[a.c:2];f[a.c:2];f[a.c:2];f[a.c:1] 1\n"
        );
    }
}

#[test]
fn perfs_frames_for_inlined_calls_are_one_frame_in_any_order() {
    let (real, inlined) = (
        (0x401009, " main (/x/a.out)"),
        (0x401009, " step (inlined)"),
    );
    let leaf = (0x401010, " leaf (/x/a.out)");
    let dir = ordinary();
    for frames in [
        &[leaf, inlined, real][..],
        &[leaf, real, inlined],
        &[leaf, inlined],
    ] {
        assert_eq!(folded(&dir, "", graph(frames)), "main;step;leaf 1\n");
    }
    let recursion = graph(&[leaf, inlined, real, inlined, real]);
    assert_eq!(folded(&dir, "", recursion), "main;step;main;step;leaf 1\n");
    let library = graph(&[leaf, (0x401009, " __libc_start_main_impl (inlined)")]);
    assert_eq!(folded(&dir, "", library), "[outside];leaf 1\n");
}

#[test]
fn a_symbol_that_abbreviates_its_own_identifier_places_a_moved_kernel() {
    let dir = Dir::new();
    let symbols = "sections: [{name: .data, address: 0x2000, size: 8}]\n\
                   symbols: [{name: linux_banner, address: 0x2000}]";
    let model = ORDINARY.replace("name: leaf", "name: _ZThn16_NSdD1Ev");
    dir.feed("dwgen build -", format!("{model}{symbols}")).ok();
    let name = "non-virtual thunk to std::basic_iostream<char, std::char_traits<char> >::~basic_iostream()";
    let samples = sample(0x601012, &format!("{name}+0x2 ([kernel.kallsyms])"));
    assert_eq!(folded(&dir, "", samples), format!("{name} 1\n"));
}

#[test]
fn a_profile_that_is_mostly_unresolved_is_no_success() {
    let dir = ordinary();
    profile(&dir, "", "401000 1\n900000 99").fails(1, "only 1 of the 100 samples");
    let elsewhere =
        sample(0x401000, "(/x/a.out)") + &sample(0x900000, "(/lib/libc.so.6)").repeat(99);
    assert_eq!(folded(&dir, "", elsewhere), "[libc.so.6] 99\nmain 1\n");
}

#[test]
fn functions_of_one_name_have_a_row_each() {
    let unit = |name: &str, address: u32| {
        format!(
            "  - {{name: {name}, functions: [{{name: init, decl: {name}:3, address: {address}, \
             bundles: [{{size: 4, ops: [{{at: {name}:4}}]}}]}}]}}\n"
        )
    };
    let dir = Dir::new();
    let head = ORDINARY.split("  - name: a.c").next().unwrap();
    dir.feed(
        "dwgen build -",
        format!("{head}{}{}", unit("a.c", 0x1000), unit("b.c", 0x1004)),
    )
    .ok();
    assert_eq!(
        folded(&dir, "", "1000 2\n1004"),
        "init (at a.c:3) 2\ninit (at b.c:3) 1\n"
    );
    assert_eq!(folded(&dir, "", "1000 2"), "init 2\n");
    assert_eq!(
        profile(&dir, "--format json", "1000 2\n1004").json()[0]["functions"][0],
        json!({"function": "init", "declared": "a.c:3", "self": 2, "total": 2})
    );
}

#[test]
fn declarations_are_told_apart_by_their_whole_paths() {
    let unit = |directory: &str, file: &str, address: u32| {
        format!(
            "  - {{name: a.c, comp_dir: {directory}, functions: [{{name: init, decl: {file}:3, \
             address: {address}, bundles: [{{size: 4, ops: [{{at: {file}:4}}]}}]}}]}}\n"
        )
    };
    let head = ORDINARY.split("  - name: a.c").next().unwrap();
    for (second_file, expected) in [
        ("x.h", "init (at /src/b/x.h:3) 1\ninit (at x.h:3) 2\n"),
        ("../a/x.h", "init 3\n"),
        ("/src/a/x.h", "init 3\n"),
    ] {
        let dir = Dir::new();
        let units = unit("/src/a", "x.h", 0x1000) + &unit("/src/b", second_file, 0x1004);
        dir.feed("dwgen build -", format!("{head}{units}")).ok();
        assert_eq!(folded(&dir, "", "1000 2\n1004"), expected, "{second_file}");
    }
}
