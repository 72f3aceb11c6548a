//! What is carried across branches, loops and the stack.

use super::{ARM, POWER, X86, ask, check, model, summary};

const FOUND: &str = "struct inode.i_sb by variable";
const VARIABLES: [&str; 3] = ["a inode* reg5", "b inode* reg4", "s super* reg1"];

#[test]
fn a_type_is_kept_only_where_all_paths_agree() {
    // Each ends in mov 40(%rdi),%rax or mov 8(%rdi),%rax.
    check(
        X86,
        &VARIABLES,
        &[
            ("74 03; 48 89 f7; 48 8b 47 28", FOUND), // je; mov %rsi,%rdi
            ("74 02; 31 ff; 48 8b 47 28", FOUND),    // je; xor %edi,%edi
            ("74 03; 48 89 d7; 48 8b 47 08", "untyped"), // je; mov %rdx,%rdi
            ("74 03; 48 89 cf; 48 8b 47 28", "untyped"), // je; mov %rcx,%rdi
            ("74 04; 48 83 c7 08; 48 8b 47 28", "untyped"), // je; add $8,%rdi
            ("eb 01; 90; 48 8b 47 28", FOUND),       // jmp over padding
            ("eb 03; 48 89 c8; 48 8b 47 28", "untyped"), // jmp over a landing pad
        ],
    );
}

#[test]
fn a_loop_keeps_only_what_its_body_keeps() {
    // The loop's head is je to the access, and its body ends in jmp to the head.
    check(
        X86,
        &VARIABLES,
        &[
            ("90; 74 05; 48 89 c8; eb f9; 48 8b 47 28", FOUND), // mov %rcx,%rax
            ("90; 74 05; 48 89 cf; eb f9; 48 8b 47 28", "untyped"), // mov %rcx,%rdi
            // mov %rsi,%rdi; mov %rcx,%rsi, so rdi changes its type only in the second round.
            (
                "90; 74 08; 48 89 f7; 48 89 ce; eb f6; 48 8b 47 28",
                "untyped",
            ),
        ],
    );
}

#[test]
fn a_spilled_pointer_keeps_its_type_until_its_slot_is_written() {
    // mov %rdi,8(%rsp); ...; call; mov 8(%rsp),%rax; mov 40(%rax),%rax
    let around =
        |code: &str| format!("48 89 7c 24 08; {code}; e8 00 10 00 00; 48 8b 44 24 08; 48 8b 40 28");
    check(
        X86,
        &VARIABLES,
        &[
            (&around("74 01; 90"), FOUND),
            (&around("74 04; 89 4c 24 0c"), "untyped"), // je; mov %ecx,12(%rsp)
            (&around("48 8d 7c 24 08"), "untyped"),     // lea 8(%rsp),%rdi
        ],
    );
    // stp x0, x1, [sp, #16]; bl; ldr x2, [sp, #24]; ldr x0, [x2, #40]
    let code = "e0 07 01 a9; 00 04 00 94; e2 0f 40 f9; 40 14 40 f9";
    check(ARM, &["a inode* reg1"], &[(code, FOUND)]);
    // std 4,32(1); bl; ld 9,32(1); ld 9,40(9)
    let code = "20 00 81 f8; 01 10 00 48; 20 00 21 e9; 28 00 29 e9";
    check(POWER, &["a inode* reg4"], &[(code, FOUND)]);
}

#[test]
fn a_container_is_known_only_where_a_variable_names_it() {
    let code = "74 01; 90; 48 8b 47 f8"; // je; nop; mov -8(%rdi),%rax
    let outer = "outer inode* breg5 -48, stack_value";
    check(X86, &["inner gid* reg5", outer], &[(code, FOUND)]);
    check(X86, &["inner gid* reg5"], &[(code, "outside")]);
}

#[test]
fn a_processors_own_copy_has_the_type_of_its_object() {
    // mrs x2, tpidr_el1; add x1, x1, x2; ldr x0, [x1, #40]
    let code = "82 d0 38 d5; 21 00 02 8b; 20 14 40 f9";
    let (text, pc) = model(ARM, &["a inode* reg1"], code);
    let kernel = format!("{text}  - {{name: .modinfo, address: 0x500000, size: 4}}\n");
    assert_eq!(summary(&ask((kernel, pc))), FOUND);
    assert_eq!(summary(&ask((text, pc))), "index");
}

#[test]
fn an_earlier_type_is_not_believed_past_the_end_of_an_unrelated_one() {
    let code = "74 01; 90; 48 8b 47 28"; // je; nop; mov 40(%rdi),%rax
    check(
        X86,
        &["a inode* reg5", "b super* reg5"],
        &[(code, "conflict")],
    );
}
