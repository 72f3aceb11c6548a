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
