//! What dwgen writes, as assemblers, verifiers and a debugger see it.

use crate::support::{Dir, debug_sections, models, project, read};

/// With its relocations applied.
fn shown(dir: &Dir, file: &str) -> String {
    let text = dir.run(&format!("llvm-dwarfdump-22 -v -a {file}")).out;
    assert!(text.contains("DW_TAG_"));
    text.split_once('\n').unwrap().1.to_owned()
}

#[test]
#[ignore = "needs as, llvm-mc-22 and llvm-dwarfdump-22"]
fn both_assemblers_give_the_objects_dwarf() {
    let dir = Dir::new();
    let machines = [
        ("x86-64", "x86_64"),
        ("i386", "i386"),
        ("arm", "armv7"),
        ("aarch64", "aarch64"),
        ("powerpc64", "powerpc64"),
        ("s390x", "s390x"),
        ("hexagon", "hexagon"),
        ("mips64el", "mips64el"),
        ("riscv64", "riscv64"),
    ];
    for (path, model) in models() {
        // DWARF64 needs a 64-bit machine.
        for (machine, triple) in machines
            .into_iter()
            .filter(|(machine, _)| !model.contains("dwarf64") || machine.contains("64"))
        {
            dir.write(
                "m.yaml",
                model
                    .replace("machine: x86-64", "machine: hexagon")
                    .replace("machine: hexagon", &format!("machine: {machine}")),
            );
            dir.run("dwgen build m.yaml --format rel -o ours.o").ok();
            dir.run("dwgen build m.yaml --format asm -o m.s").ok();
            let mut assemblers = vec![format!("llvm-mc-22 -filetype=obj -triple={triple}-linux")];
            assemblers.extend(
                [("x86-64", "as"), ("i386", "as --32")]
                    .into_iter()
                    .filter(|(own, _)| *own == machine)
                    .map(|(_, command)| command.to_owned()),
            );
            for assembler in assemblers {
                assert_eq!(
                    dir.run(&format!("{assembler} m.s -o theirs.o")).err,
                    "",
                    "{path}: {assembler}"
                );
                assert_eq!(
                    shown(&dir, "theirs.o"),
                    shown(&dir, "ours.o"),
                    "{path}: {assembler}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs gcc, clang-22, as and llvm-mc-22"]
fn a_real_files_dump_assembles() {
    let dir = super::compilers::samples();
    for command in ["gcc -g -O2", "clang-22 -g -O2 -c"] {
        dir.run(&format!("{command} sample.c -o a.out")).ok();
        dir.run("dwgen dump a.out -o m.yaml").ok();
        dir.run("dwgen build m.yaml --format rel -o ours.o").ok();
        dir.run("dwgen build m.yaml --format asm -o m.s").ok();
        for assembler in ["as", "llvm-mc-22 -filetype=obj"] {
            assert_eq!(dir.run(&format!("{assembler} m.s -o theirs.o")).err, "");
            assert!(
                debug_sections(&dir.read("theirs.o")) == debug_sections(&dir.read("ours.o")),
                "{command}, {assembler}"
            );
        }
    }
}

#[test]
#[ignore = "needs gdb, llvm-dwarfdump-22 and eu-readelf"]
fn a_debugger_reads_the_program_in_every_version() {
    let dir = Dir::new();
    dir.write(
        "script",
        "info scope norm.c:6\nptype /o struct point\nprint sizeof (origin)\ndisassemble norm\n",
    );
    for keys in [
        "version: 2",
        "version: 3",
        "version: 4",
        "version: 5",
        "dwarf64: true",
    ] {
        dir.feed(
            "dwgen build -",
            read("examples/program.yaml")
                .replace("  - name: norm.c", &format!("  - name: norm.c\n    {keys}")),
        )
        .ok();
        assert!(
            dir.run("llvm-dwarfdump-22 --verify a.out")
                .ok()
                .contains("No errors")
        );
        let frames = dir.run("eu-readelf --debug-dump=frame a.out").ok();
        assert!(
            frames.contains("advance_loc 1 to 0x1\n     def_cfa_offset 16"),
            "{frames}"
        );
        let text = dir.run("gdb -nx -batch -x script a.out").ok();
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        for expected in [
            "Symbol sum is a variable in $rax, length 4",
            "Range 0x401000-0x401009: a variable in $rdi Range 0x401020-0x401023: a variable in $rdi Range 0x401023-0x40102a: a complex",
            "3 */ char tag[3]; /* XXX 1-byte hole */ /* 4 | 4 */ int x; /* 8 | 4 */ int y;",
            "$1 = 12",
            "js 0x401020 <norm.cold>",
        ] {
            assert!(text.contains(expected), "{keys}: {expected}: {text}");
        }
    }
}

#[test]
#[ignore = "needs gdb, objcopy and llvm-dwarfdump-22"]
fn a_debugger_follows_type_partial_and_split_units() {
    let dir = Dir::new();
    dir.write("script", "ptype area\nprint sizeof (struct box)\n");
    dir.run(&format!("dwgen build {}", project("examples/dies.yaml")))
        .ok();
    assert!(
        dir.run("llvm-dwarfdump-22 --verify a.out")
            .ok()
            .contains("No errors")
    );
    assert_eq!(
        dir.run("gdb -nx -batch -x script a.out").ok(),
        "type = int (struct box)\n$1 = 8\n"
    );

    dir.write("script", "info scope f\n");
    let five = read("examples/split.yaml");
    let four = (five
        .replace(
            "  - dwo_id",
            "  - version: 4\n    type: skeleton\n    dwo_id",
        )
        .replace("  - type: split", "  - version: 4\n    type: split"))
    .replace("skeleton_unit, dwo_name", "compile_unit, GNU_dwo_name")
    .replace(
        "ranges: [startx_length .text 8, startx_length .text+8 8]",
        "ranges: [offset_pair 0 8, offset_pair 8 16]",
    );
    for model in [five, four] {
        dir.feed("dwgen build -", model).ok();
        dir.run("objcopy --extract-dwo a.out split.dwo").ok();
        let text = dir.run("gdb -nx -batch -x script a.out").ok();
        assert!(
            text.contains("Range 0x1000-0x1004: a variable in $rdi"),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs as and llvm-mc-22"]
fn names_stay_names_in_assembly() {
    use object::{Object, ObjectSymbol};
    let exact = [
        "a-b",
        "$f",
        "1st",
        "é;#/*x*/,y",
        "a\"b\\c",
        "a@b",
        "operator()",
        "a b",
    ];
    let renamed = "x\n.globl injected */";
    let functions = exact
        .iter()
        .chain([&renamed])
        .zip(1..)
        .map(|(name, index)| {
            let name = serde_json::to_string(name).unwrap();
            format!("{{name: {name}, address: {index}, bundles: [{{ops: [{{at: a.c:1}}]}}]}}")
        });
    let dir = Dir::new();
    let model = format!(
        "version: 1\ntarget: {{machine: x86-64, max_ops: 1, min_inst_length: 1}}\nunits: [{{name: a.c, functions: [{}]}}]",
        functions.collect::<Vec<_>>().join(", ")
    );
    let text = dir.feed("dwgen build - --format asm -o -", model).ok();
    assert!(
        text.contains(r#"no assembler can call it "x\n.globl injected * /""#),
        "{text}"
    );
    dir.write("m.s", text);
    for assembler in ["as", "llvm-mc-22 -filetype=obj"] {
        assert_eq!(dir.run(&format!("{assembler} m.s -o m.o")).err, "");
        let bytes = dir.read("m.o");
        let file = object::File::parse(&*bytes).unwrap();
        let globals = file.symbols().filter(|symbol| symbol.is_global());
        let names: Vec<&str> = globals.map(|symbol| symbol.name().unwrap()).collect();
        assert_eq!(names[..exact.len()], exact, "{assembler}");
        assert_eq!(names[exact.len()..], ["x_.globl injected */"]);
    }
}
