//! At `-O0` a parameter's location is a stack slot, so bpftrace's verdict comes from our model of the
//! calling convention. At `-O2` the compiler states the register. The two must agree.

use std::collections::BTreeMap;

use crate::probe::ask;
use crate::support::Dir;

const LINK: &str = "-g -fPIC -shared -nostdlib -fuse-ld=lld";

const TYPES: [&str; 18] = [
    "char",
    "long long",
    "float",
    "double",
    "long double",
    "_Complex float",
    "_Complex double",
    "struct { int a; }",
    "struct { int a, b; }",
    "struct { long a, b; }",
    "struct { long a, b, c; }",
    "struct { char a[300]; }",
    "struct { double a; }",
    "struct { float a, b; }",
    "struct { double a[4]; }",
    "struct { double a; long b; }",
    "struct __attribute__((packed)) { char a; int b; }",
    "union { double a; long b; }",
];

/// For each type, functions whose `n` follows it, follows it and a word, and comes with it as the result.
fn source() -> String {
    let functions = |(index, ty): (usize, &&str)| {
        format!(
            "typedef {ty} t{index}; extern t{index} value{index};
            void after{index}(t{index} x, long n) {{ sink = n; }}
            void third{index}(long first, t{index} x, long n) {{ sink = n; }}
            t{index} gives{index}(long n) {{ sink = n; return value{index}; }}\n"
        )
    };
    "volatile long sink;\n".to_owned() + &String::from_iter(TYPES.iter().enumerate().map(functions))
}

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn the_conventions_agree_with_clang() {
    let dir = Dir::new();
    dir.write("a.c", source());
    let mut differences = Vec::new();
    for target in [
        "x86_64-linux-gnu",
        "aarch64-linux-gnu",
        "armv7-linux-gnueabi",
        "armv7-linux-gnueabihf",
        "powerpc64-linux-gnu",
        "powerpc64le-linux-gnu",
        "s390x-linux-gnu",
        "riscv64-linux-gnu",
        "loongarch64-linux-gnu",
    ] {
        // lld marks all that it links for PowerPC as ELFv2, and clang compiles this target as ELFv1.
        let flags = if target == "powerpc64-linux-gnu" {
            "-g -c"
        } else {
            LINK
        };
        let [modelled, stated] = ["-O0", "-O2"].map(|level| {
            dir.run(&format!(
                "clang-22 --target={target} {level} {flags} a.c -o a.out"
            ))
            .ok();
            let points = ask(&dir, "a.out --for bpftrace --format json", "* n").json();
            let outcome = |point: &serde_json::Value| {
                let verdict = &point["variables"][0]["tracers"]["bpftrace"];
                (
                    point["frames"][0]["function"].to_string(),
                    verdict["outcome"].to_string(),
                )
            };
            BTreeMap::from_iter(points.iter().map(outcome))
        });
        assert_eq!(modelled.len(), 3 * TYPES.len(), "{target}");
        let unknown = modelled
            .values()
            .filter(|outcome| outcome.contains("unknown"))
            .count();
        println!("{target}: {unknown} of {} unknown", modelled.len());
        assert!(unknown <= 4, "{target}: {modelled:?}");
        for (function, outcome) in &modelled {
            if *outcome != stated[function] && !outcome.contains("unknown") {
                differences.push(format!(
                    "{target} {function}: {outcome}, but {}",
                    stated[function]
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
