//! Names that only the symbol tables of real files have.

use crate::support::Dir;

#[test]
#[ignore = "needs g++, clang-22 and llvm-symbolizer-22"]
fn a_function_without_a_linkage_name_is_qualified_as_llvm_has_it() {
    let dir = Dir::new();
    let source = "volatile int sink;
        __attribute__((always_inline)) inline void note(int n) { sink = n; }
        namespace { struct Bag { __attribute__((noinline, used)) static void put(int n) { note(n); } }; }
        int main(int n, char **) { Bag::put(n); }";
    dir.write("t.cc", source);
    for compiler in ["g++ -g", "clang-22 -gmlt"] {
        dir.run(&format!("{compiler} -O1 t.cc")).ok();
        let ran = dir.run("inline-chain --format json --pc _ZN12_GLOBAL__N_13Bag3putEi");
        let answer = &ran.json()[0];
        let outermost = answer["frames"].as_array().unwrap().last().unwrap();
        let pc = answer["pc"].as_str().unwrap();
        let llvm = dir.run(&format!("llvm-symbolizer-22 -e a.out {pc}")).ok();
        assert_eq!(
            outermost["function"].as_str(),
            llvm.trim().lines().nth_back(1)
        );
        assert_eq!(
            outermost["function"],
            "(anonymous namespace)::Bag::put(int)"
        );
    }
}

#[test]
#[ignore = "needs gcc, objcopy and xz"]
fn mini_debug_info_names_a_stripped_programs_functions() {
    let dir = Dir::new();
    let source = "__attribute__((noipa)) static int hidden(int n) { return 3 * n + 1; }
        int main(int n, char **words) { return hidden(n); }";
    dir.write("t.c", source);
    for command in [
        "gcc -O1 -g t.c -o full",
        "objcopy --only-keep-debug full debug",
        "objcopy -S -K hidden debug mini",
        "xz mini",
        "objcopy -S --add-section .gnu_debugdata=mini.xz full a.out",
    ] {
        dir.run(command).ok();
    }
    let answer = &dir
        .run("inline-chain full --pc hidden+1 --format json")
        .json()[0];
    for query in ["hidden+1", answer["pc"].as_str().unwrap()] {
        let ran = dir.run(&format!("inline-chain --pc {query}"));
        ran.fails(1, "no DWARF");
        assert!(ran.out.starts_with("hidden[??:0]\ninexact: "), "{ran:?}");
    }
}

#[test]
#[ignore = "needs gcc"]
fn patchable_nops_belong_to_the_function_after_them() {
    let dir = Dir::new();
    let source = "int first(int n) { return n + 1; }
        int second(int n) { return n * 9; }";
    dir.write("t.c", source);
    dir.run("gcc -O2 -g -fpatchable-function-entry=4 -c t.c -o a.out")
        .ok();
    assert_eq!(
        dir.feed("inline-chain", "first\nsecond\nsecond+4\n").ok(),
        "first[t.c:1]\n\nsecond[t.c:2]\n\nsecond[t.c:2]\n\n"
    );
}
