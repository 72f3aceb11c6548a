//! The rules about frames on assembled functions and linked programs, and how a run gates on them.

use crate::support::Dir;

const PUSH_RBX: &str = "push %rbx; .cfi_def_cfa_offset 16; .cfi_offset rbx,-16";
const PUSH_RBP: &str = "push %rbp; .cfi_def_cfa_offset 16; .cfi_offset rbp,-16; mov %rsp,%rbp";
const LEAVE: &str = "call g; leave; .cfi_def_cfa rsp,8; ret";

/// Assembles a global function, and checks its one finding. An empty `expected` stands for none.
#[track_caller]
fn check(target: &str, body: &str, expected: &str) {
    let (dir, body) = (Dir::new(), body.replace("; ", "\n"));
    dir.write(
        "t.s",
        format!(
            ".globl f\n.type f,%function\nf:\n.cfi_startproc\n{body}\n.cfi_endproc\n.size f,.-f\n"
        ),
    );
    dir.run(&format!("clang-22 --target={target}-linux-gnu -c t.s"))
        .ok();
    let ran = dir.run("dwlint t.o --allow-incomplete --deny code --format json");
    let is_faulty = !expected.is_empty();
    assert_eq!(ran.code, i32::from(is_faulty), "{body}\n{ran:?}");
    assert_eq!(
        ran.out.lines().count(),
        usize::from(is_faulty),
        "{body}\n{ran:?}"
    );
    assert!(ran.out.contains(expected), "{body}\n{ran:?}");
}

#[test]
#[ignore = "needs clang"]
fn unusual_frames_that_are_right_have_no_finding() {
    for body in [
        &format!("enter $32,$0; .cfi_def_cfa rbp,16; .cfi_offset rbp,-16; {LEAVE}"),
        "movq %rbx,%xmm0; .cfi_register rbx,xmm0; xor %ebx,%ebx; movq %xmm0,%rbx; .cfi_restore rbx; ret",
        "call 1f; .ascii \"PQR\"; 1: .cfi_def_cfa_offset 16; pop %rax; .cfi_def_cfa_offset 8; ret",
        &format!("{PUSH_RBX}; call abort; .ascii \"PQRS\"; ret"),
        &format!("{PUSH_RBX}; call g; .cfi_def_cfa_offset 8; .cfi_restore rbx; ret"),
        &format!("{PUSH_RBP}; and $-16,%rsp; {LEAVE}"),
    ] {
        check("x86_64", body, "");
    }
    check("aarch64", "add sp,sp,x4; ret", "");
}

#[test]
#[ignore = "needs clang"]
fn a_wrong_row_after_a_call_that_returns_is_found() {
    let x86 = format!("{PUSH_RBX}; call g; .cfi_def_cfa_offset 8; pop %rbx; ret");
    check("x86_64", &x86, "the CFA is rsp+16");
    let arm = "stp x29,x30,[sp,-32]!; .cfi_def_cfa_offset 32; .cfi_offset 29,-32; .cfi_offset 30,-24; \
        bl g; .cfi_def_cfa_offset 0; ldp x29,x30,[sp],32; ret";
    check("aarch64", arm, "the CFA is sp+32");
    let power = "mflr 0; std 0,16(1); stdu 1,-48(1); .cfi_def_cfa_offset 48; .cfi_offset 65,16; \
        bl g; nop; .cfi_def_cfa_offset 0; addi 1,1,48; ld 0,16(1); mtlr 0; blr";
    check("powerpc64le", power, "the CFA is r1+48");
}

#[test]
#[ignore = "needs clang"]
fn a_stack_pointer_that_moves_by_a_register_or_a_mask_is_followed() {
    for change in ["and $-32,%rsp", "sub %rdi,%rsp"] {
        check(
            "x86_64",
            &format!("{PUSH_RBP}; {change}; {LEAVE}"),
            "rsp has moved",
        );
    }
    for (size, expected) in [(8192, ""), (4096, "the CFA is sp+8192")] {
        let body = format!(
            "mov x9,8192; sub sp,sp,x9; .cfi_def_cfa_offset {size}; add sp,sp,x9; .cfi_def_cfa_offset 0; ret"
        );
        check("aarch64", &body, expected);
    }
}

#[test]
#[ignore = "needs clang"]
fn a_register_or_slot_that_has_lost_its_value_is_found() {
    let in_rax = "mov %rsp,%rax; .cfi_def_cfa_register rax";
    for (body, expected) in [
        (
            &*format!("{PUSH_RBP}; .cfi_def_cfa_register rbx; {LEAVE}"),
            "rbx holds the caller's rbx",
        ),
        (
            &format!("{in_rax}; call g; ret"),
            "rax does not survive the call",
        ),
        (
            &format!("{in_rax}; xor %eax,%eax; ret"),
            "rax has been overwritten",
        ),
        (
            "mov %rbx,%rsi; .cfi_register rbx,rsi; call g; ret",
            "rsi does not survive the call",
        ),
        (
            "mov %rbx,-8(%rsp); .cfi_offset rbx,-16; call g; ret",
            "slot does not survive the call",
        ),
        (
            ".cfi_def_cfa_offset 16; mov %edi,%eax; ret",
            "the CFA is rsp+8",
        ),
    ] {
        check("x86_64", body, expected);
    }
    check("aarch64", "hint 25; hint 29; ret", "it is signed");
    check(
        "aarch64",
        "hint 25; .cfi_negate_ra_state; hint 29; .cfi_negate_ra_state; ret",
        "",
    );
}

#[test]
#[ignore = "needs gcc"]
fn a_program_header_that_misses_the_search_table_is_found() {
    let dir = Dir::new();
    dir.write("t.c", "int main(void) { return 0; }");
    dir.run("gcc -g t.c -o ok").ok();
    dir.run("dwlint ok --deny eh-frame-hdr-mismatch").ok();
    let good = dir.read("ok");
    let kind = 0x6474_e550_u32.to_le_bytes();
    let header = (64..)
        .step_by(56)
        .find(|&at| good[at..at + 4] == kind)
        .unwrap();
    for (field, expected) in [(0, "no PT_GNU_EH_FRAME"), (16, "PT_GNU_EH_FRAME puts")] {
        let mut bytes = good.clone();
        bytes[header + field..][..4].fill(0);
        dir.write("bad", bytes);
        assert!(dir.run("dwlint bad").out.contains(expected));
    }
}

#[test]
#[ignore = "needs gcc"]
fn an_objects_wrong_thread_local_offset_is_found() {
    let dir = Dir::new();
    dir.write("t.c", "__thread int a, b;");
    dir.run("gcc -g -S t.c -o ok.s").ok();
    let text = String::from_utf8(dir.read("ok.s")).unwrap();
    dir.write("bad.s", text.replace("a@dtpoff", "b@dtpoff"));
    dir.run("gcc -c ok.s bad.s").ok();
    dir.run("dwlint ok.o --deny symbols").ok();
    assert!(
        dir.run("dwlint bad.o")
            .out
            .contains("`a` has the thread-local offset")
    );
}

#[test]
#[ignore = "needs gcc and binutils"]
fn a_gate_on_the_code_does_not_pass_without_code() {
    let dir = Dir::new();
    dir.write("t.c", "int f(int n) { return n + 1; }");
    dir.run("gcc -g -shared -Wl,--build-id t.c -o t.so").ok();
    dir.run("objcopy --only-keep-debug t.so n.debug").ok();
    dir.run("dwlint n.debug --deny warnings").ok();
    dir.run("dwlint n.debug --code n.debug")
        .fails(2, "no code bytes");
    dir.run("dwlint n.debug --deny code")
        .fails(2, "not compared with the code");
    dir.run("dwlint n.debug --deny code --allow-incomplete")
        .ok();
    dir.run("dwlint n.debug --deny code --code t.so").ok();
}
