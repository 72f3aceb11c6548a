//! The rules that compare locations, rows and call sites with the instructions, on compilers' output
//! as it is and with one fact changed.

use crate::support::Dir;

/// The rules of the group `code` that a file's findings belong to.
fn found(dir: &Dir, arguments: &str) -> Vec<String> {
    let findings = dir
        .run(&format!(
            "dwlint --format json --allow all --warn code --allow cfa-wrong {arguments}"
        ))
        .json();
    let rules = findings
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap().to_owned());
    rules.collect()
}

/// Replaces the last line of `ok.s` that has `old`, and writes the result to `bad.s`.
#[track_caller]
fn change_line(dir: &Dir, old: &str, new: &str) {
    let text = String::from_utf8(dir.read("ok.s")).unwrap();
    let mut lines: Vec<&str> = text.lines().collect();
    let index = lines
        .iter()
        .rposition(|line| line.contains(old))
        .expect(old);
    lines[index] = new;
    dir.write("bad.s", lines.join("\n") + "\n");
}

const KEEPS_ARGUMENT: &str = "long scale(long); long f(long m, long n) { return scale(m) + n; }";

#[test]
#[ignore = "needs clang and lld"]
fn a_parameter_that_stays_in_its_argument_register_is_found_on_each_machine() {
    for (target, saved, argument) in [
        ("x86_64", "DW_OP_reg3", ".byte 0x54"),
        ("aarch64", "DW_OP_reg19", ".byte 0x51"),
        ("powerpc64le", "DW_OP_reg30", ".byte 0x54"),
    ] {
        let (dir, clang) = (Dir::new(), format!("clang-22 --target={target}-linux-gnu"));
        dir.write("t.c", KEEPS_ARGUMENT);
        dir.run(&format!("{clang} -O2 -g -fPIC -S t.c -o ok.s"))
            .ok();
        change_line(&dir, saved, argument);
        for (twin, expected) in [("ok", &[][..]), ("bad", &["location-clobbered-by-call"])] {
            dir.run(&format!("{clang} -c {twin}.s")).ok();
            dir.run(&format!("ld.lld-22 -shared {twin}.o -o {twin}"))
                .ok();
            assert_eq!(found(&dir, &format!("{twin}.o")), expected, "{target}");
            assert_eq!(found(&dir, twin), expected, "{target}");
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn registers_that_gcc_keeps_across_unusual_calls_are_not_reported() {
    let dir = Dir::new();
    dir.write(
        "t.c",
        "__thread long total; void stop(void) __attribute__((noreturn)); long other(long);
        __attribute__((noinline)) static long leaf(long n) { return 3 * n; }
        long local(long m, long n) { return leaf(m) + n; }
        long thread(long m, long n) { total += m; return n; }
        long checked(long m, long n) { if (m) stop(); return other(n) + 1; }",
    );
    for flags in [
        "-O2",
        "-Os",
        "-O2 -pg -mfentry",
        "-O2 -mtls-dialect=gnu2",
        "-O2 -gdwarf-3 -gstrict-dwarf -pg",
    ] {
        dir.run(&format!("gcc -g {flags} -fPIC -c t.c")).ok();
        dir.run("gcc -shared t.o -o t.so").ok();
        assert_eq!(found(&dir, "t.o t.so"), [""; 0], "{flags}");
    }
}

#[test]
#[ignore = "needs gcc"]
fn a_slot_below_a_frame_pointers_frame_is_found() {
    let dir = Dir::new();
    dir.write(
        "t.c",
        "void use(int *); void f(void) { int n = 1; use(&n); }",
    );
    dir.run("gcc -g -fno-stack-protector -S t.c -o ok.s").ok();
    change_line(&dir, ".sleb128 -20", ".sleb128 -60");
    dir.run("gcc -c ok.s bad.s").ok();
    assert_eq!(found(&dir, "ok.o"), [""; 0]);
    assert_eq!(found(&dir, "bad.o"), ["location-below-stack"]);
}

/// A program whose one row lies after a prefix, split into `prog` and `prog.debug`.
fn split_program() -> Dir {
    let dir = Dir::new();
    dir.write("t.s", ".globl _start\n.type _start,@function\n_start: lock\ndecl (%rdi)\nret\n.size _start,.-_start\n");
    dir.run("gcc -g -nostdlib -static -Wl,--build-id t.s -o prog")
        .ok();
    dir.run("objcopy --only-keep-debug prog prog.debug").ok();
    dir.run("strip prog").ok();
    dir
}

#[test]
#[ignore = "needs gcc and binutils"]
fn a_debug_file_gets_its_code_from_beside_it_or_from_the_flag() {
    let dir = split_program();
    assert_eq!(found(&dir, "prog.debug"), ["row-inside-instruction"]);
    std::fs::rename(dir.path("prog"), dir.path("moved")).unwrap();
    assert_eq!(
        found(&dir, "prog.debug --code moved"),
        ["row-inside-instruction"]
    );
    let alone = dir.run("dwlint prog.debug");
    assert!(
        alone.code == 0 && alone.err.contains("not compared with the code"),
        "{alone:?}"
    );
    assert!(
        !dir.run("dwlint prog.debug --allow code")
            .err
            .contains("not compared")
    );
}

#[test]
#[ignore = "needs gcc and binutils"]
fn the_code_of_another_build_is_not_used() {
    let dir = split_program();
    dir.run("gcc -nostdlib -static -Wl,--build-id=0x1234 t.s -o prog")
        .ok();
    assert_eq!(found(&dir, "prog.debug"), [""; 0]);
    dir.run("dwlint prog.debug --code prog")
        .fails(2, "its code, prog: it is not the build");
}

#[test]
fn a_mask_with_an_empty_slot_but_not_the_last_operation_is_found() {
    let dir = Dir::new();
    for (masks, expected) in [("01 02", &[][..]), ("01 0a", &["op-beyond-packet"])] {
        let model = "
version: 1
target: {machine: hexagon, max_ops: 4, min_inst_length: 4}
units:
  - name: t.c
    functions:
      - {name: g, decl: t.c:10}
      - name: f
        address: 0x1000
        inlines: [{id: g, function: g, call: t.c:3, die: {VLIW_op_masks: MASKS}}]
        bundles:
          - bytes: 20 40 00 78 21 40 00 78 00 c0 9f 52 # r0 = #1; r1 = #1; jumpr r31
            ops: [{at: t.c:2}, {at: t.c:11, in: g}, {at: t.c:4}]";
        dir.write("t.yaml", model.replace("MASKS", masks));
        dir.run("dwgen build t.yaml").ok();
        assert_eq!(found(&dir, "a.out"), expected);
    }
}
