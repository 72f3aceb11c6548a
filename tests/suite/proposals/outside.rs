//! Proposals by others, from their files in `examples/proposal`, and against their authors' own tools.

use crate::support::{Dir, debug_sections, project, read};

const EXAMPLES: [&str; 4] = [
    "heterogeneous",
    "embedded-source",
    "inlined-rows",
    "dwarf-6",
];

fn proposal_path(example: &str) -> String {
    match example {
        "dwarf-6" => "spec/dwarf-6-draft.yaml".to_owned(),
        _ => format!("examples/proposal/{example}/proposal.yaml"),
    }
}

/// The example's proposal as `p.yaml`, and one of its models built where it lies, as `a.out`.
fn built(example: &str, model: &str, format: &str) -> Dir {
    let dir = Dir::new();
    dir.write("p.yaml", read(&proposal_path(example)));
    let build = |model: &str, flags: &str| {
        let path = project(&format!("examples/proposal/{example}/{model}.yaml"));
        dir.run(&format!("dwgen build {} {flags}", path.replace(' ', "␣")))
            .ok();
    };
    build(model, &format!("--format {format}"));
    if example == "dwarf-6" {
        build("common", "-o common");
    }
    dir
}

/// The errors and warnings of a complete run, each as `RULE: MESSAGE`, sorted.
fn findings(dir: &Dir, file: &str) -> Vec<String> {
    let ran = dir.run(&format!("dwlint {file} --proposal p.yaml --format json"));
    assert!(ran.code < 2, "{ran:?}");
    let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let mut found: Vec<_> = (ran.json().iter())
        .filter(|finding| finding["severity"] != "note")
        .map(|finding| format!("{}: {}", text(&finding["rule"]), text(&finding["message"])))
        .collect();
    found.sort();
    found
}

/// The names of a proposal's codes that start with one of these prefixes.
fn declared_names(example: &str, prefixes: &[&str]) -> Vec<String> {
    let text = read(&proposal_path(example));
    let names = (text.split("name: ").skip(1)).filter_map(|rest| rest.split([',', '\n']).next());
    let names = names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
    names.map(str::to_owned).collect()
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.any(|own| own == word)
}

/// The dump of a file, and the part of it that has the units and frames.
fn dump(dir: &Dir, file: &str) -> (String, String) {
    let ran = dir.run(&format!("dwgen dump {file} --proposal p.yaml"));
    assert!(ran.code == 0 && ran.err.is_empty(), "{ran:?}");
    let (_, rest) = ran.out.split_once("\nunits:").unwrap();
    let units = rest.split("\nsections:").next().unwrap().to_owned();
    (ran.out, units)
}

/// Requires that a file's dump builds the same DWARF, and returns the dump's units and frames.
fn round_trip(dir: &Dir, file: &str) -> String {
    let (model, units) = dump(dir, file);
    dir.write("dump.yaml", &model);
    dir.run("dwgen build dump.yaml -o again").ok();
    let [original, mut rebuilt] = [file, "again"].map(|name| debug_sections(&dir.read(name)));
    // Where opcodes hold strings' offsets, the dump keeps `.debug_str`, and the DIEs' strings follow it.
    if model.contains("\nassumes: {strings:") {
        assert!(rebuilt[".debug_str"].starts_with(&original[".debug_str"]));
        assert_eq!(dump(dir, "again").1, units);
        for name in [".debug_str", ".debug_info"] {
            rebuilt.insert(name.to_owned(), original[name].clone());
        }
    }
    assert_eq!(original, rebuilt, "{model}");
    units
}

#[test]
fn each_model_is_clean_and_dumps_with_every_name() {
    let prefixes = [
        "DW_AT_", "DW_FORM_", "DW_OP_", "DW_CFA_", "DW_LLE_", "DW_RLE_", "DW_LNE_", "DW_LNCT_",
    ];
    for example in EXAMPLES {
        // The model of AMDGPU describes no relocations.
        let formats: &[&str] = if example == "heterogeneous" {
            &["exec"]
        } else {
            &["exec", "rel"]
        };
        for format in formats {
            let dir = built(example, "model", format);
            assert_eq!(findings(&dir, "a.out"), [""; 0], "{example} as {format}");
            let dump = round_trip(&dir, "a.out");
            assert!(!has_word(&dump, "bytes"), "{dump}");
            let names = declared_names(example, &prefixes);
            assert!(!names.is_empty());
            for name in names {
                let short = name.splitn(3, '_').last().unwrap();
                assert!(has_word(&dump, short), "no {name} in {dump}");
            }
        }
    }
}

#[test]
fn each_twin_has_exactly_its_findings() {
    let all = EXAMPLES.map(|example| {
        let found = findings(&built(example, "broken", "exec"), "a.out");
        let twin = read(&format!("examples/proposal/{example}/broken.yaml"));
        assert_eq!(found.len(), twin.matches("# Fault: ").count(), "{found:#?}");
        format!("# {example}\n{}\n", found.join("\n"))
    });
    insta::assert_snapshot!(all.join("\n"));
}

/// The DWARF 6 model with edits, built as `a.out`.
fn edited_draft(edits: &[(&str, &str)]) -> Dir {
    let dir = built("dwarf-6", "model", "exec");
    let mut model = read("examples/proposal/dwarf-6/model.yaml");
    for (old, new) in [("../../../spec/dwarf-6-draft.yaml", "p.yaml")]
        .iter()
        .chain(edits)
    {
        assert!(model.contains(old), "{old}");
        model = model.replace(old, new);
    }
    dir.write("model.yaml", model);
    dir.run("dwgen build model.yaml").ok();
    dir
}

#[test]
fn the_drafts_str_offsets_points_at_the_header() {
    const OFFSETS: &str = "str_offsets: strings";
    for edits in [
        &[(OFFSETS, "str_offsets: 0")][..],
        &[("  - version: 6\n", "  - version: 6\n    dwarf64: true\n")],
        &[(
            OFFSETS,
            "str_offsets: strings\n        str_offsets_base: strings",
        )],
        &[(
            "units:\n",
            "units:\n  - dies: [{tag: partial_unit, name: {strx: first}}]\n",
        )],
    ] {
        let dir = edited_draft(edits);
        assert_eq!(findings(&dir, "a.out"), [""; 0], "{edits:?}");
        let dump = round_trip(&dir, "a.out");
        assert!(
            dump.contains("name: {strx1: mix.adb}")
                && dump.contains(" str_offsets: string_offsets"),
            "{dump}"
        );
    }
    let found = findings(
        &edited_draft(&[(OFFSETS, "str_offsets: strings+8")]),
        "a.out",
    );
    let expected = "DW_AT_str_offsets is 0x8, where no valid header of .debug_str_offsets starts";
    assert_eq!(found, [format!("table-base-invalid: {expected}")]);
}

#[test]
fn str_offsets_is_read_without_the_proposal() {
    let dir = Dir::new();
    dir.write(
        "model.yaml",
        "version: 1\ntarget: {machine: x86-64}\nsections: [{name: .text, address: 0x1000, size: 8}]\nunits:\n\
         - {string_offsets: {label: strings}, dies: [{tag: compile_unit, 0x8f: {sec_offset: strings}, low_pc: .text, high_pc: 8,\
            children: [{tag: subprogram, name: {strx1: kernel}, low_pc: .text, high_pc: 8}]}]}",
    );
    dir.write("p.yaml", "{version: 1, name: empty}");
    dir.run("dwgen build model.yaml").ok();
    assert!(
        dir.run("inline-chain a.out --pc 0x1000")
            .out
            .contains("kernel")
    );
    let found = findings(&dir, "a.out");
    assert!(
        found.len() == 1 && found[0].starts_with("code-reserved"),
        "{found:?}"
    );
    assert!(round_trip(&dir, "a.out").contains("{strx1: kernel}"));
}

#[test]
fn a_vendors_operation_of_the_draft_is_no_fault() {
    let dir = edited_draft(&[("lit17,", "bytes (df 01 02),")]);
    assert_eq!(findings(&dir, "a.out"), [""; 0]);
}

#[test]
#[ignore = "needs llvm-22"]
fn llvm_decodes_the_heterogeneous_model() {
    let dir = built("heterogeneous", "model", "exec");
    let ran =
        dir.run("llvm-dwarfdump-22 --debug-info --debug-loclists --debug-frame --debug-line a.out");
    assert!(ran.code == 0 && ran.err.is_empty(), "{ran:?}");
    let text = ran.out.replace("DW_OP_LLVM_user ", "");
    let names = declared_names("heterogeneous", &["DW_OP_", "DW_AT_", "DW_CFA_"]);
    assert_eq!(names.len(), 19);
    for name in names {
        assert!(has_word(&text, &name), "no {name} in {text}");
    }
    let text = text.replace("DW_OP_", "");
    for expected in [
        "DW_AT_LLVM_vector_size\t(0x02)",
        "DW_AT_LLVM_memory_space\t(0x03)",
        "DW_AT_LLVM_address_space\t(0x03)",
        "DW_AT_LLVM_lanes\t(0x40)",
        "addr 0x1030, stack_value, LLVM_extend 0x40 0x40, regx PC_REG, LLVM_extend 0x40 0x40, bregx EXEC+0, LLVM_select_bit_piece 0x40 0x40\n",
        "(LLVM_call_frame_entry_reg SGPR4)",
        "(regx VGPR0, LLVM_push_lane, lit4, mul, LLVM_offset)",
        "(const1u 0x80, lit3, LLVM_form_aspace_address)",
        "(lit5, LLVM_aspace_bregx SGPR33+8)",
        "(regx VGPR1, lit16, LLVM_bit_offset, LLVM_nop)",
        "(regx VGPR2, LLVM_offset_uconst 0x14, piece 0x4, LLVM_undefined, piece 0x4)",
        "piece 0x4, LLVM_piece_end, LLVM_offset_uconst 0x2)",
        "DW_CFA_LLVM_def_aspace_cfa: SGPR32 +0 in addrspace6",
        "DW_CFA_LLVM_def_aspace_cfa_sf: SGPR33 -8 in addrspace6",
        "source: \"kernel void scale(local int *tile) {}\\n\"",
    ] {
        assert!(text.contains(expected), "no {expected} in {text}");
    }
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn clangs_amdgpu_output_has_no_false_finding() {
    let dir = built("heterogeneous", "model", "exec");
    dir.write(
        "k.cl",
        "typedef int int4 __attribute__((ext_vector_type(4)));
         struct pair { long a; int b; };
         constant int table[4] = {1, 2, 3, 4};
         static int twice(int x) { return 2 * x + table[x & 3]; }
         __attribute__((noinline)) long sum(struct pair p, generic int *q) { int4 v = *q; return p.a + p.b + v.y; }
         kernel void scale(global int *out, local int *tile, constant int *in, int n) {
             for (int i = 0; i < n; i++) tile[i & 7] += twice(in[i]);
             *out = sum((struct pair){n, tile[n & 7]}, out);
         }",
    );
    for flags in ["-O0 -g", "-O2 -g", "-O2 -gdwarf-4", "-O2 -g -gembed-source"] {
        let target = "-target amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib -cl-std=CL2.0";
        dir.run(&format!("clang-22 {target} {flags} -c k.cl -o k.o"))
            .ok();
        dir.run("ld.lld-22 -shared k.o -o k.so").ok();
        assert_eq!(findings(&dir, "k.o k.so"), [""; 0], "{flags}");
    }
}

#[test]
#[ignore = "needs clang-22 and llvm-22"]
fn embedded_source_agrees_with_llvm() {
    let dir = built("embedded-source", "model", "exec");
    let shown = dir.run("llvm-dwarfdump-22 --debug-line a.out").ok();
    let source = r##"source: "#include \"made.h\"\nint answer(void) { return ANSWER; }\n""##;
    assert_eq!(shown.matches(source).count(), 2, "{shown}");

    dir.write("e.c", "int f(int a) {\r\n\treturn a + \"é\"[0];\n}\n");
    for flags in ["", "-gsplit-dwarf", "-gdwarf64"] {
        dir.run(&format!("clang-22 -g -gembed-source {flags} -c e.c -o e.o"))
            .ok();
        assert_eq!(findings(&dir, "e.o"), [""; 0], "{flags}");
        let dump = round_trip(&dir, "e.o");
        let source = r#"LLVM_source: "int f(int a) {\r\n\treturn a + \"é\"[0];\n}\n""#;
        assert!(dump.contains(source), "{dump}");
    }
}

#[test]
#[ignore = "needs elfutils"]
fn elfutils_decodes_the_inlined_rows() {
    for format in ["exec", "rel"] {
        let shown = built("inlined-rows", "model", format)
            .run("eu-readelf --debug-dump=line a.out")
            .ok();
        let opcodes = shown
            .lines()
            .filter_map(|line| line.split_once("extended opcode 14"));
        assert_eq!(
            Vec::from_iter(opcodes.map(|(_, rest)| rest)),
            [
                "4:  set inlined context 2, function name dot (0x6)",
                "4:  set inlined context 3, function name mul (0xa)",
                "5:  set function name add (0xe)",
                "4:  set inlined context 0, function name dot (0x6)",
            ],
            "{shown}"
        );
    }
}
