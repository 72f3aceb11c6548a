//! `inline-chain --access`, on instructions whose bytes are from llvm-mc.

mod jobs;
mod layouts;
mod paths;

use serde_json::{Value, json};

use crate::support::{Dir, read};

const X86: &str = "machine: x86-64";
const ARM: &str = "machine: aarch64";
const POWER: &str = "machine: ppc64le";
const POWER_BIG: &str = "machine: ppc64";

const MODEL: &str = "
version: 1
target: {TARGET, max_ops: 1, min_inst_length: 1}
units:
  - name: a.c
    types:
      - {name: int, base: signed, size: 4}
      - {name: long, base: signed, size: 8}
      - {id: void*, pointer: void}
      - {id: longs, array: long, count: 4}
      - {id: gid, struct: [{name: val, type: int}]}
      - {name: kgid_t, typedef: gid}
      - {id: either, union: [{name: count, type: int}, {name: owner, type: task*}]}
      - name: inode
        struct:
          - {name: i_mode, type: int}
          - {name: i_gid, type: kgid_t}
          - {name: i_private, type: void*}
          - {type: either}
          - {name: i_size, type: long, offset: 32}
          - {name: i_sb, type: super*}
          - {name: left, type: longs}
          - {name: right, type: longs}
          - {name: i_far, type: long, offset: 312}
      - {name: super_block, struct: [{name: s_dev, type: long}, {name: s_flags, type: long}, {name: s_info, type: void*}]}
      - {name: task_struct, struct: [{name: state, type: long}, {name: fs, type: super*}]}
      - {name: nfs_inode, struct: [{name: vfs_inode, type: inode}, {name: id, type: long}]}
      - {name: endless, size: 8, struct: [{name: a, type: long, die: {type: endless}}]}
      - {id: const inode, const: inode}
      - {id: inode*, pointer: const inode}
      - {id: super*, pointer: super_block}
      - {id: task*, pointer: task_struct}
      - {id: gid*, pointer: gid}
      - {id: nfs*, pointer: nfs_inode}
      - {id: endless*, pointer: endless}
    variables:
      - {name: root, type: super_block, location: addr 0x402000}
    functions:
      - {name: to_task, returns: task*, parameters: [{name: node, type: inode*}]}
      - name: f
        address: 0x401000
        frame_base: breg7 0
        inlines: [{id: copy, function: to_task, call: 'a.c:1'}]
        variables: [VARIABLES]
        bundles:
BUNDLES
sections:
  - {name: .bss, kind: bss, address: 0x402000, size: 32}
";

/// Instructions end in `;`, and one that starts with `@` is in an inlined function. Each variable
/// is `NAME TYPE LOCATION`, and is there only at the first instruction.
fn model(target: &str, variables: &[&str], code: &str) -> (String, u64) {
    let variable = |text: &&str| {
        let [name, ty, location] = text.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            panic!("{text}");
        };
        format!("{{name: {name}, type: {ty}, locations: [{{to: b1, location: '{location}'}}]}}")
    };
    let (mut bundles, mut last, mut next) = (String::new(), 0, 0x401000);
    for (index, bytes) in code.split(';').chain(["00 00 00 00"]).enumerate() {
        let (scope, bytes) = (bytes.trim().strip_prefix('@'))
            .map_or(("", bytes.trim()), |text| (", in: copy", text));
        bundles += &format!(
            "          - {{id: b{index}, ops: [{{at: 'a.c:{}', bytes: '{bytes}'{scope}}}]}}\n",
            index + 1
        );
        if index < code.split(';').count() {
            (last, next) = (next, next + bytes.split(' ').count() as u64);
        }
    }
    let variables: Vec<_> = variables.iter().map(variable).collect();
    let text = MODEL
        .replace("TARGET", target)
        .replace("VARIABLES", &variables.join(", "));
    (text.replace("BUNDLES\n", &bundles), last)
}

fn ask((model, pc): (String, u64)) -> Value {
    let dir = Dir::new();
    dir.write("a.out", crate::support::try_build(model).unwrap());
    let ran = dir.run(&format!("inline-chain --access --format json --pc {pc:#x}"));
    assert_eq!(ran.code, 0, "{ran:?}");
    ran.json().remove(0)
}

/// `TYPE.PATH by ORIGIN`, or why it is not known.
fn summary(answer: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    match &answer["access"] {
        Value::Null => text(&answer["access_unknown"]["cause"]),
        it => format!(
            "{}.{} by {}",
            text(&it["type"]),
            text(&it["path"]),
            text(&it["origin"])
        ),
    }
}

#[track_caller]
fn check(target: &str, variables: &[&str], cases: &[(&str, &str)]) {
    for (code, expected) in cases {
        assert_eq!(
            summary(&ask(model(target, variables, code))),
            *expected,
            "{code}"
        );
    }
}

#[test]
fn power_has_d_ds_and_x_forms_in_both_byte_orders() {
    for (code, expected) in [
        ("38 01 81 e8", "struct inode.i_far by variable"), // ld 4,312(1)
        ("28 00 24 e9", "struct inode.i_sb by variable"),  // ld 9,40(4)
        ("04 00 24 91", "struct inode.i_gid.val by variable"), // stw 9,4(4)
        ("06 00 24 e9", "struct inode.i_gid.val by variable"), // lwa 9,4(4)
        (
            "20 00 84 38; 2a 20 20 7d",
            "struct inode.i_size by variable",
        ), // addi 4,4,32; ldx 9,0,4
        ("28 00 40 39; 2a 50 24 7d", "struct inode.i_sb by variable"), // li 10,40; ldx 9,4,10
        ("2a 50 24 7d", "index"),                          // ldx 9,4,10
        ("21 00 24 e9; 08 00 24 e9", "struct inode.i_sb by variable"), // ldu 9,32(4); ld 9,8(4)
        ("78 23 83 7c; 28 00 23 e9", "struct inode.i_sb by variable"), // mr 3,4; ld 9,40(3)
        (
            "28 00 24 e9; 08 00 29 e9",
            "struct super_block.s_flags by pointer",
        ), // ld 9,40(4); ld 9,8(9)
        ("28 00 20 e9", "no-global"),                      // ld 9,40(0)
        ("00 00 10 04 28 00 24 e5", "no-global"),          // pld 9,40(0),1
        ("00 00 00 04 28 00 24 e5", "struct inode.i_sb by variable"), // pld 9,40(4)
    ] {
        let variables = ["a inode* reg4", "b inode* reg1", "c inode* reg0"];
        check(POWER, &variables, &[(code, expected)]);
        let swap = |bytes: &str| {
            let bytes: Vec<_> = bytes.split_whitespace().collect();
            bytes
                .chunks(4)
                .flat_map(|word| word.iter().rev().copied())
                .collect::<Vec<_>>()
                .join(" ")
        };
        let swapped: Vec<_> = code.split(';').map(swap).collect();
        check(POWER_BIG, &variables, &[(&swapped.join(";"), expected)]);
    }
}

#[test]
fn values_are_followed_until_their_registers_are_written() {
    let far = "48 8b 47 28"; // mov 40(%rdi),%rax
    let found = "struct inode.i_sb by variable";
    check(
        X86,
        &["inode inode* reg5"],
        &[
            (far, found),
            ("48 89 fb; e8 00 10 00 00; 48 8b 43 28", found), // mov %rdi,%rbx; call; mov 40(%rbx),%rax
            ("48 8d 47 20; 48 8b 40 08", found),              // lea 32(%rdi),%rax; mov 8(%rax),%rax
            (&format!("74 04; {far}"), found),                // je past it
            (&format!("e8 00 10 00 00; {far}"), "untyped"),   // call
            (&format!("74 01; 90; {far}"), found),            // je to it
            (&format!("c3; {far}"), "untyped"),               // ret
            (&format!("89 ff; {far}"), "untyped"),            // mov %edi,%edi
            (&format!("40 b7 01; {far}"), "untyped"),         // mov $1,%dil
            (&format!("48 0f 44 fe; {far}"), "untyped"),      // cmove %rsi,%rdi
            (&format!("aa; {far}"), "untyped"),               // stosb
            (&format!("06; {far}"), "untyped"),               // invalid
            (&format!("0f 05; {far}"), "untyped"),            // syscall
            (&format!("74 04; 89 ff; ff e0; 90; {far}"), "untyped"), // mov %edi,%edi; jmp *%rax, which may lead to any line
            ("48 8d 47 28", "no-access"),                            // lea
            ("0f 1f 47 28", "no-access"),                            // nopl 40(%rdi)
            ("64 48 8b 47 28", "no-global"),                         // mov %fs:40(%rdi),%rax
            ("48 8b 47 18", "outside"),                              // padding
            ("48 8b 87 40 01 00 00", "outside"),                     // past the end
            ("ff 77 28", found),                                     // push 40(%rdi)
            ("ff 57 28", found),                                     // call *40(%rdi)
        ],
    );
}

#[test]
fn stack_slots_and_globals_have_types() {
    check(
        X86,
        &["s super_block fbreg 16", "p inode* fbreg 8"],
        &[
            ("48 8b 44 24 18", "struct super_block.s_flags by local"), // mov 24(%rsp),%rax
            (
                "48 8b 44 24 08; 48 8b 40 28",
                "struct inode.i_sb by pointer",
            ), // mov 8(%rsp),%rax
            ("48 89 44 24 08", "stack"), // mov %rax,8(%rsp), after which p is gone
            ("48 8b 44 24 28", "stack"), // mov 40(%rsp),%rax
            ("90; 48 8b 44 24 18", "stack"), // the variable is gone
            (
                "48 8b 05 01 10 00 00",
                "struct super_block.s_flags by global",
            ), // mov root+8(%rip),%rax
            (
                "b8 00 20 40 00; 48 8b 00",
                "struct super_block.s_dev by global",
            ), // mov $root,%eax
            ("48 8b 04 25 18 20 40 00", "no-global"), // mov root+24,%rax
        ],
    );
    // adrp x0, root; add x0, x0, #8; ldr x0, [x0]
    let code = "00 00 00 b0; 00 20 00 91; 00 00 40 f9";
    check(ARM, &[], &[(code, "struct super_block.s_flags by global")]);
}

#[test]
fn an_index_needs_an_array_of_its_stride() {
    check(
        X86,
        &["inode inode* reg5", "i long reg4"],
        &[
            ("48 8b 44 f7 50", "struct inode.right[] by variable"), // mov 80(%rdi,%rsi,8),%rax
            ("48 8b 44 f7 48", "index"),                            // right[i - 1], not left[i + 3]
            (
                "48 83 c6 04; 48 8b 44 f7 30",
                "struct inode.right[] by variable",
            ), // add $4,%rsi, as GCC does
            ("48 8b 44 d7 30", "index"),                            // rdx may have had that added
            ("48 8b 44 f7 28", "index"),                            // i_sb is no array
            ("48 6b f6 0c; 48 8b 44 37 30", "index"),               // imul $12: not left's stride
            ("48 8b 47 58", "struct inode.right[1] by variable"),
        ],
    );
}

#[test]
fn an_index_names_every_array_that_it_can_reach() {
    let answer =
        |code| ask(model(X86, &["inode inode* reg5", "i long reg4"], code))["access"].take();
    // mov 48(%rdi,%rsi,8),%rax is left[i], and right[i - 4] too.
    let open = answer("48 8b 44 f7 30");
    assert_eq!(
        [&open["path"], &open["alternatives"][0]["path"]],
        ["left[]", "right[]"]
    );
    assert_eq!(open["exact"], false);
    // After and $3,%esi
    let masked = answer("83 e6 03; 48 8b 44 f7 30");
    assert_eq!(masked["path"], "left[]");
    assert_eq!(
        [&masked["alternatives"], &masked["exact"]],
        [&json!([]), &Value::Null]
    );
    // bts %rsi,48(%rdi) sets a bit of any word.
    assert_eq!(answer("48 0f ab 77 30")["path"], "left[]");
}

#[test]
fn an_access_that_does_not_fit_is_marked_or_refused() {
    let answer = |code| ask(model(X86, &["inode inode* reg5"], code));
    // mov 2(%rdi),%eax and mov 4(%rdi),%rax each cut a member and go on.
    for code in ["8b 47 02", "48 8b 47 04"] {
        assert_eq!(summary(&answer(code)), "outside");
    }
    // mov 1(%rdi),%al is a byte of an int, and mov 44(%rdi),%eax is half of a pointer.
    for (code, exact) in [("8a 47 01", Value::Null), ("8b 47 2c", json!(false))] {
        let access = &answer(code)["access"];
        assert_eq!(
            [&access["partial"], &access["exact"]],
            [&json!(true), &exact]
        );
    }
    // movups 56(%rdi),%xmm0
    let vector = &answer("0f 10 47 38")["access"];
    assert_eq!(
        [&vector["path"], &vector["also"][0]["path"]],
        ["left[1]", "left[2]"]
    );
}

#[test]
fn a_location_that_outlasts_a_load_of_another_type_is_not_trusted() {
    // The inlined function ends with ldr x0, [x1], and then comes ldr x0, [x0, #8].
    let (text, pc) = model(ARM, &["inode inode* reg0"], "@20 00 40 f9; 00 04 40 f9");
    assert_eq!(
        summary(&ask((text.replace("to: b1", "to: b2"), pc))),
        "untyped"
    );
}

#[test]
fn answers_do_not_depend_on_the_order_of_queries() {
    // mov 40(%rdi),%rax; mov 8(%rax),%rcx; mov (%rax),%rcx
    let (text, _) = model(
        X86,
        &["inode inode* reg5"],
        "48 8b 47 28; 48 8b 48 08; 48 8b 08",
    );
    let dir = Dir::new();
    dir.write("a.out", crate::support::try_build(text).unwrap());
    let queries = "f+8\nf+4\nf\nf+8\nf+4\n";
    let answers = dir
        .feed("inline-chain --access --format json", queries)
        .json();
    let paths: Vec<_> = answers
        .iter()
        .map(|answer| &answer["access"]["path"])
        .collect();
    assert_eq!(paths, ["s_dev", "s_flags", "i_sb", "s_dev", "s_flags"]);
}

#[test]
fn variables_that_share_a_register_must_agree() {
    let load = "48 8b 47 08"; // mov 8(%rdi),%rax
    for (other, expected) in [
        ("b void* reg5", "struct inode.i_private by variable"),
        (
            "b nfs* reg5",
            "struct nfs_inode.vfs_inode.i_private by variable",
        ),
        ("b task* reg5", "conflict"),
    ] {
        check(X86, &["a inode* reg5", other], &[(load, expected)]);
    }
    // A member that is cast to another type.
    let cast = ["a inode* reg5", "b gid* breg5 32, stack_value"];
    check(
        X86,
        &cast,
        &[("8b 47 20", "struct inode.i_size by variable")],
    );
    check(X86, &["a void* reg5"], &[(load, "untyped")]);
    check(X86, &["a endless* reg5"], &[("48 8b 07", "outside")]);
    check(
        X86,
        &["a inode* breg5 -32, stack_value"],
        &[(load, "struct inode.i_sb by variable")],
    );
}

#[test]
fn sp_el0_is_current_only_in_a_kernel() {
    let code = "01 41 38 d5; 20 04 40 f9"; // mrs x1, sp_el0; ldr x0, [x1, #8]
    let (user, pc) = model(ARM, &[], code);
    let kernel = format!("{user}  - {{name: .modinfo, address: 0x500000, size: 4}}\n");
    assert_eq!(
        summary(&ask((kernel, pc))),
        "struct task_struct.fs by register"
    );
    assert_eq!(summary(&ask((user, pc))), "untyped");
}

#[test]
fn an_inlined_function_types_only_what_it_ends_with() {
    let found = "struct task_struct.fs by inlined";
    let guess = ask(model(ARM, &[], "@01 41 38 d5; 20 04 40 f9"));
    assert_eq!(guess["access"]["exact"], false);
    check(
        ARM,
        &["inode inode* reg0"],
        &[
            ("@01 41 38 d5; 20 04 40 f9", found), // mrs x1, sp_el0; ldr x0, [x1, #8]
            ("@01 04 40 f9; 20 04 40 f9", found), // ldr x1, [x0, #8], a void *
            ("@01 04 40 f9; @1f 20 03 d5; 20 04 40 f9", "untyped"), // it goes on
            (
                "@01 14 40 f9; 20 04 40 f9",
                "struct super_block.s_flags by pointer",
            ), // ldr x1, [x0, #40]
        ],
    );
}

#[test]
fn an_inlined_functions_last_load_may_be_given_to_its_caller() {
    // It seems to end with inode->i_sb->s_info, a void * that is not its parameter's.
    let chain = "@01 14 40 f9; @21 08 40 f9; 20 04 40 f9";
    // ldr w2, [x1] does not fit a task_struct.
    let disproved = "@01 04 40 f9; 22 00 40 b9; 20 04 40 f9";
    check(
        ARM,
        &["inode inode* reg0"],
        &[(chain, "untyped"), (disproved, "untyped")],
    );
}

#[test]
fn pairs_and_unions_name_every_member() {
    let answer = |code| ask(model(ARM, &["inode inode* reg0"], code));
    // ldp x1, x2, [x0, #32]
    assert_eq!(
        answer("01 08 42 a9")["access"],
        json!({
            "type": "struct inode", "member": "i_size", "path": "i_size", "member_type": "long", "offset": 32,
            "kind": "load", "size": 16, "operand": "x0+32", "origin": "variable", "origin_name": "inode",
            "alternatives": [], "also": [{"member": "i_sb", "path": "i_sb", "member_type": "struct super_block *"}],
        })
    );
    // Then ldr x0, [x2, #8]
    assert_eq!(
        summary(&answer("01 08 42 a9; 40 04 40 f9")),
        "struct super_block.s_flags by pointer"
    );
    // ldr x1, [x0, #16]
    let union = &answer("01 08 40 f9")["access"];
    assert_eq!(
        [&union["member"], &union["alternatives"][0]["member"]],
        ["owner", "count"]
    );
    // ldr w1, [x0, #4]
    let nested = &answer("01 04 40 b9")["access"];
    assert_eq!([&nested["member"], &nested["path"]], ["i_gid", "i_gid.val"]);
}

#[test]
fn the_text_says_what_is_touched_or_why_not() {
    let dir = Dir::new();
    dir.write("a.yaml", read("examples/program.yaml"));
    dir.run("dwgen build a.yaml").ok();
    assert_eq!(
        dir.feed("inline-chain --access", "norm\nnorm+1\nnorm+6\n0x401020\n")
            .ok(),
        "norm[norm.c:5]\nload 4 bytes at rdi+4: struct point.x (int)\n    at offset 4, through the variable p\n\n\
         norm[norm.c:5]\naccess not known: the address is inside the instruction at 0x401000\n\n\
         norm[norm.c:6]\nno access: the instruction is no load or store\n\n\
         norm[norm.c:6]\nstore 8 bytes at rsp-8: type not known\n    no variable lies in this stack slot\n\n"
    );
}

#[test]
fn what_cannot_be_done_is_refused() {
    let dir = Dir::with_bundle();
    dir.run("inline-chain --pc 0x1000 --access")
        .fails(2, "only x86-64, AArch64 and 64-bit PowerPC");
    dir.run("inline-chain --pc 0x1000 --code a.out")
        .fails(2, "--access");
    dir.run("inline-chain --pc 0x1000 --access --code absent")
        .fails(2, "absent: ");
    dir.write("a.yaml", read("examples/program.yaml"));
    dir.run("dwgen build a.yaml -o other").ok();
    dir.run("inline-chain other --pc norm --access --code a.out")
        .fails(2, "a.out: it is not the build");
    dir.run("inline-chain other --pc norm --access --code other")
        .ok();
}
