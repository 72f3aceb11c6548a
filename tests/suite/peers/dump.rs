//! Dump and then build, on what real compilers write.

use super::compilers::samples;
use crate::support::Dir;

fn shown(dir: &Dir, file: &str, sections: &str) -> String {
    // It exits 1 on some of GCC's split files, after showing all that it can.
    let text = dir.run(&format!("llvm-dwarfdump-22 {sections} {file}")).out;
    assert!(text.contains("DW_TAG_subprogram") || !sections.contains("info"));
    text.split_once('\n').unwrap().1.to_owned()
}

fn check(dir: &Dir, file: &str, command: &str) {
    let ran = dir.run(&format!("dwgen dump {file} -o m.yaml"));
    assert_eq!((ran.code, ran.err.as_str()), (0, ""), "{command}");
    // LLVM goes by the name in what it shows of a .dwo file.
    let again = format!("again-{file}");
    dir.run(&format!("dwgen build m.yaml -o {again}")).ok();
    let sections = "--debug-info --debug-types --debug-line --debug-aranges --debug-macro";
    assert!(
        shown(dir, file, sections) == shown(dir, &again, sections),
        "{command}"
    );
}

#[test]
#[ignore = "needs gcc, g++, clang-22 and llvm-dwarfdump-22"]
fn llvm_shows_the_same_dies_lists_and_rows() {
    let dir = samples();
    let mut commands = vec![
        "g++ -gdwarf-4 -fdebug-types-section sample.cc".to_owned(),
        "clang++-22 -g -fdebug-types-section sample.cc".to_owned(),
    ];
    for compiler in ["gcc", "clang-22"] {
        let flags = [
            "-gdwarf-2",
            "-gdwarf-3",
            "-gdwarf-4",
            "-g3",
            "-g -gdwarf64",
            "-g -gz",
            "-g -c -ffunction-sections",
            "-gdwarf-4 -c",
        ];
        commands.extend(flags.map(|flags| format!("{compiler} {flags} sample.c")));
    }
    for target in [
        "hexagon",
        "armv7-linux",
        "aarch64-linux",
        "mips-linux",
        "mips64el-linux",
        "powerpc64-linux",
        "riscv64-linux",
        "bpf",
    ] {
        commands.push(format!(
            "clang-22 --target={target} -D__thread= -g -c sample.c"
        ));
    }
    for command in commands {
        dir.run(&format!("{command} -O2 -o a.out")).ok();
        check(&dir, "a.out", &command);
    }
    for command in [
        "gcc -gdwarf-4",
        "gcc -gdwarf-5",
        "clang-22 -gdwarf-4",
        "clang-22 -gdwarf-5",
    ] {
        dir.run(&format!("{command} -gsplit-dwarf -O2 -c sample.c"))
            .ok();
        check(&dir, "sample.dwo", command);
    }
}

#[test]
#[ignore = "needs gcc, clang-22 and llvm-dwarfdump-22"]
fn rows_in_place_of_opcodes_are_the_same_rows() {
    let dir = samples();
    let rows = |file: &str| {
        shown(&dir, file, "--debug-line")
            .split_once("Address  ")
            .unwrap()
            .1
            .to_owned()
    };
    for compiler in ["gcc", "clang-22"] {
        dir.run(&format!("{compiler} -g -O2 sample.c")).ok();
        dir.feed(
            "dwgen build - -o again",
            dir.run("dwgen dump a.out --rows").ok(),
        )
        .ok();
        assert_eq!(rows("again"), rows("a.out"));
    }
}

#[test]
#[ignore = "needs gcc, clang-22 and llvm-symbolizer-22"]
fn llvm_gives_one_kept_function_the_same_chains() {
    let dir = samples();
    for command in ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang-22 -gdwarf-5"] {
        dir.run(&format!("{command} -O2 sample.c")).ok();
        dir.feed(
            "dwgen build - -o again",
            dir.run("dwgen dump a.out --function main").ok(),
        )
        .ok();
        let symbols = dir.run("nm -S a.out").ok();
        let main: Vec<&str> = symbols
            .lines()
            .find(|line| line.ends_with(" main"))
            .unwrap()
            .split(' ')
            .collect();
        let [start, size] = [0, 1].map(|i| u64::from_str_radix(main[i], 16).unwrap());
        let queries: String = (start..start + size)
            .map(|address| format!("{address:#x}\n"))
            .collect();
        let [before, after] = ["a.out", "again"].map(|file| {
            dir.feed(
                &format!("llvm-symbolizer-22 --functions=short -e {file}"),
                &queries,
            )
            .ok()
        });
        assert!(before.contains("sample.c:"));
        assert_eq!(after, before, "{command}");
    }
}

/// With a static constructor, thread-local data, an exception, inline functions and a jump table.
const PROGRAM: &str = r#"
extern "C" int printf(const char *, ...);
thread_local int depth = 3;
static struct Start { Start() { printf("start "); } } start;
template <class T> __attribute__((noinline)) T twice(T x) { static int calls; return x * 2 + calls++; }
__attribute__((noinline)) static void fail(int code) { if (code) throw code; }
int main(int count, char **) {
  try { fail(count); } catch (int code) { depth += twice(code); }
  switch (depth) { case 1: fail(1); case 2: return 2; case 3: fail(3); case 4: return 9; case 5: printf("%d %g", depth, twice(1.25)); }
}
"#;

#[test]
#[ignore = "needs g++, clang-22, lld-22 and llvm-22"]
fn a_rebuilt_object_links_to_the_same_program() {
    let dir = Dir::new();
    dir.write("p.cc", PROGRAM);
    for compiler in [
        "g++ -O2",
        "clang++-22 -O2 -ffunction-sections",
        "clang++-22 -O0 -fPIC",
    ] {
        dir.run(&format!("{compiler} -g -c p.cc")).ok();
        assert_eq!(dir.run("dwgen dump p.o -o m.yaml").err, "");
        dir.run("dwgen build m.yaml -o rel.o").ok();
        dir.run("dwgen build m.yaml --format asm -o m.s").ok();
        assert_eq!(dir.run("as m.s -o gas.o").err, "", "{compiler}");
        assert_eq!(
            dir.run("llvm-mc-22 -filetype=obj m.s -o llvm.o").err,
            "",
            "{compiler}"
        );
        for linker in ["bfd", "lld"] {
            let linked = |object: &str| {
                assert_eq!(
                    dir.run(&format!("clang++-22 -fuse-ld={linker} {object}"))
                        .err,
                    ""
                );
                assert_eq!(
                    dir.run("./a.out").ok(),
                    "start 5 2.5",
                    "{compiler}, {linker}, {object}"
                );
                shown(&dir, "a.out", "--debug-info")
            };
            assert!(linked("rel.o") == linked("p.o"), "{compiler}, {linker}");
            linked("gas.o");
            linked("llvm.o");
        }
    }
}

/// The linker shortens RISC-V calls, and then corrects each distance in the DWARF by its relocations.
#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_rebuilt_objects_dwarf_is_linked_as_the_originals() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "int total; __attribute__((noinline)) int add(int x) { return total += x; }
         int _start(int x) { for (int i = 0; i < x; i++) x -= add(i) + add(x); return x; }",
    );
    for target in [
        "riscv64-linux-gnu",
        "loongarch64-linux-gnu",
        "armv7-linux-gnueabihf -mthumb",
        "aarch64-linux-gnu",
        "mipsel-linux-gnu",
        "powerpc64le-linux-gnu",
        "i386-linux-gnu",
        "hexagon -fno-pic -G0 -fcommon",
    ] {
        dir.run(&format!("clang-22 --target={target} -O2 -g -c a.c"))
            .ok();
        assert_eq!(dir.run("dwgen dump a.o -o m.yaml").err, "", "{target}");
        dir.run("dwgen build m.yaml -o again.o").ok();
        let [before, after] = ["a.o", "again.o"].map(|object| {
            dir.run(&format!("ld.lld-22 -e _start {object}")).ok();
            let code = dir.run("llvm-objdump-22 -d a.out").ok();
            code + &shown(&dir, "a.out", "--debug-info --debug-line --debug-frame")
        });
        assert_eq!(after, before, "{target}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn name_indexes_and_unwind_tables_are_kept() {
    let dir = Dir::new();
    dir.write("a.c", "int counter; void _start(void) { counter++; }");
    dir.run("clang-22 -g -gpubnames -funwind-tables -c a.c")
        .ok();
    dir.run("ld.lld-22 --gdb-index --build-id a.o").ok();
    assert_eq!(dir.run("dwgen dump a.out -o m.yaml").err, "");
    dir.run("dwgen build m.yaml -o again").ok();
    let [before, after] =
        ["a.out", "again"].map(|file| shown(&dir, file, "--gdb-index --debug-names --eh-frame"));
    assert!(
        before.contains("CU list") && before.contains("\"counter\"") && before.contains(" FDE ")
    );
    assert_eq!(after, before);
}

#[test]
#[ignore = "needs g++, clang-22 and lld-22"]
fn a_rebuilt_program_runs() {
    let dir = Dir::new();
    // rustc's programs load this debug section.
    let scripts =
        r#"__attribute__((section(".debug_gdb_scripts"), used)) const char script[] = "\1p.py";"#;
    dir.write("p.cc", format!("{PROGRAM}\n{scripts}"));
    for compiler in ["g++", "g++ -no-pie", "clang++-22 -fuse-ld=lld"] {
        dir.run(&format!("{compiler} -O2 -g p.cc -o p")).ok();
        assert_eq!(dir.run("dwgen dump p -o m.yaml").err, "");
        dir.run("dwgen build m.yaml").ok();
        assert_eq!(dir.run("./a.out").ok(), "start 5 2.5", "{compiler}");
    }
}

/// The linker moves each merged string by itself, so `label+offset` would point at another.
#[test]
#[ignore = "needs gcc, lld-22 and llvm-22"]
fn assembly_keeps_its_references_to_merged_strings() {
    let dir = Dir::new();
    dir.write(
        "a.c",
        "int puts(const char *);
         int main(void) { puts(\"not one\"); puts(\"one\"); puts(\"two\"); return 0; }",
    );
    dir.run("gcc -O2 -g3 -fno-pic -c a.c").ok();
    dir.run("dwgen dump a.o -o m.yaml").ok();
    dir.run("dwgen build m.yaml --format asm -o m.s").ok();
    dir.run("as m.s -o gas.o").ok();
    dir.run("llvm-mc-22 -filetype=obj m.s -o llvm.o").ok();
    for linker in ["bfd", "lld"] {
        let [original, gas, llvm] = ["a.o", "gas.o", "llvm.o"].map(|object| {
            dir.run(&format!("clang-22 -no-pie -fuse-ld={linker} {object}"))
                .ok();
            assert_eq!(dir.run("./a.out").ok(), "not one\none\ntwo\n", "{object}");
            let macros = shown(&dir, "a.out", "--debug-macro");
            let defined = macros.lines().filter(|line| line.contains("macro: "));
            defined.map(str::to_owned).collect::<Vec<_>>()
        });
        assert!(original.len() > 100);
        assert!(gas == original && llvm == original, "{linker}");
    }
}

#[test]
#[ignore = "needs clang-22, lld-22 and llvm-22"]
fn a_location_follows_a_weak_or_thread_local_symbol() {
    let dir = Dir::new();
    dir.write("first.c", "int yields = 2; void _start(void) {}");
    dir.write(
        "a.c",
        "__attribute__((weak)) int yields = 1; __thread int near = 3, far = 4;",
    );
    for target in ["riscv64-linux-gnu", "hexagon", "i386-linux-gnu"] {
        dir.run(&format!("clang-22 --target={target} -g -c first.c a.c"))
            .ok();
        dir.run("dwgen dump a.o -o m.yaml").ok();
        dir.run("dwgen build m.yaml -o again.o").ok();
        let [before, after] = ["a.o", "again.o"].map(|object| {
            dir.run(&format!("ld.lld-22 first.o {object}")).ok();
            shown(&dir, "a.out", "--debug-info --debug-addr")
        });
        assert_eq!(after, before, "{target}");
    }
}
