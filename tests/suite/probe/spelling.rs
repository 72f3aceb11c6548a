//! SystemTap's `$name`, and the kernel's own syntax.

use super::kernel::kernel;
use super::{ask, built, model, outcomes, points, variable};

#[test]
fn a_dollar_name_is_the_variable() {
    let dir = built(&model());
    for (spec, code) in [
        ("plain $count", 0),
        ("plain $file->span->hi", 0),
        ("plain $file->counts[2]", 0),
        ("plain $file$$", 0),
        ("plain $$parms", 0),
        ("plain $typo", 1),
        ("plain $total", 1),
        ("plain $$locals", 1),
        ("plain $$vars", 1),
        ("plain $file->typo", 1),
        ("misread $halves", 1),
        ("misread $halves$", 0),
        ("misread $halves->hi", 0),
        // The kernel has these names, but this function has no such variables.
        ("plain $comm", 1),
        ("plain $arg1", 1),
        ("plain %di", 1),
        ("plain $file.inode", 2),
        ("plain $return", 2),
    ] {
        let ran = ask(&dir, "a.out --for systemtap", spec);
        assert_eq!(ran.code, code, "{spec}: {ran:?}");
    }
    let point = &points(&dir, "plain $count")[0];
    assert_eq!(point["definition"], "p:probe/plain plain+0 count=%si:s32");
    assert_eq!(ask(&dir, "a.out", "plain $count").code, 0);
    assert_eq!(ask(&dir, "a.out --for perf", "plain $count").code, 1);
}

#[test]
fn a_name_that_the_kernel_has_is_still_a_variable_for_systemtap() {
    let dir = built(&model().replace("name: total,", "name: comm,"));
    assert_eq!(
        outcomes(&variable(&dir, "plain $comm")),
        "usable refused skipped skipped"
    );
    assert_eq!(
        outcomes(&variable(&dir, "plain+8 $comm")),
        "usable usable skipped skipped"
    );
}

#[test]
fn the_kernels_syntax_is_checked_as_the_kernel_does() {
    let dir = kernel();
    let deep = |loads: usize| "+0(".repeat(loads) + "%di" + &")".repeat(loads);
    let taken = "%ax %r15:u8 $comm $comm:string $stack $stack3 $arg1:s32 @runqueues+8 @0x1000 \\-1 \
        \\\"text\" +8(%di):string +u0(%si):ustring -8(%bp):x32[4] +0($arg2):b3@1/8 %di:symbol";
    for argument in taken.split(' ').map(str::to_owned).chain([deep(14)]) {
        let ran = ask(&dir, "a.out", &format!("ordinary {argument}"));
        assert!(
            ran.code == 0 && ran.out.contains(&format!("ordinary+0 {argument}\n")),
            "{ran:?}"
        );
    }
    let refused = "%rax %r16 %x0 $retval $arg0 $stack9999 $comm:u32 +0($comm) %di:string %di:u8[2] \
        +0(%di):u8[65] +0(%di):b8@1/8 +0(%di):u24 +8(%di +x(%di) @+8 \\x %di#x";
    for argument in refused.split(' ').map(str::to_owned).chain([deep(15)]) {
        let point = &points(&dir, &format!("ordinary {argument}"))[0];
        assert!(
            outcomes(&point["variables"][0]).starts_with("refused"),
            "{point}"
        );
        assert_eq!(point["definition"], "p:probe/ordinary ordinary+0");
    }
    assert_eq!(ask(&dir, "a.out", "ordinary+14 $arg1").code, 1);
    ask(&dir, "a.out", "ordinary @elsewhere").fails(2, "unknown");
}

#[test]
fn names_that_the_kernel_refuses_are_mistakes() {
    let dir = built(&model());
    let long = "a".repeat(64);
    for (spec, why) in [
        (format!("{long}=plain"), "longer than the 63"),
        (format!("plain {}=count", &long[..33]), "longer than the 32"),
        ("plain common_pid=count".to_owned(), "reserves"),
        ("plain größe=count".to_owned(), "takes no argument named"),
    ] {
        ask(&dir, "a.out", &spec).fails(2, why);
    }
}
