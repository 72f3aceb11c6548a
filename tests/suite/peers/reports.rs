//! dwlint's output against JSON Schemas, and its baseline against real rebuilds.

use std::path::Path;

use serde_json::Value;

use crate::configuration::{documented_configurations, program};
use crate::rules::cases;
use crate::support::rule_fixture::RuleFixture;
use crate::support::{Dir, project, read};

/// Checks each document of a list, and formats such as `uri-reference` too.
const VALIDATE: &str = "
import json, sys, jsonschema, rfc3987
schema = json.load(open(sys.argv[1], encoding='utf-8'))
kind = jsonschema.validators.validator_for(schema)
kind.check_schema(schema)
for document in json.load(sys.stdin):
    kind(schema, format_checker=jsonschema.FormatChecker()).validate(document)
";

pub fn validate(schema: &str, documents: &[Value]) -> Result<(), String> {
    assert!(!documents.is_empty());
    let dir = Dir::new();
    dir.write("validate.py", VALIDATE);
    dir.write("schema.json", schema);
    let documents = serde_json::to_vec(documents).unwrap();
    let ran = dir.feed("/usr/bin/python3 validate.py schema.json", documents);
    if ran.code == 0 { Ok(()) } else { Err(ran.err) }
}

/// OASIS's schema, from a crate that carries it.
fn sarif_schema() -> String {
    let dir = Dir::new();
    let manifest = "package = { name = 'fetch', edition = '2024' }\nlib.path = 'lib.rs'\n\
        dependencies.serde-sarif = '=0.8.0'\n[workspace]";
    dir.write("Cargo.toml", manifest);
    // From the project's directory, for its toolchain and registry.
    let mut command = dir.command("cargo metadata --format-version 1 --manifest-path");
    let output = command
        .arg(dir.path("Cargo.toml"))
        .current_dir(project(""))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages
        .find(|package| package["name"] == "serde-sarif")
        .unwrap();
    let manifest = Path::new(package["manifest_path"].as_str().unwrap());
    std::fs::read_to_string(manifest.with_file_name("src/schema.json")).unwrap()
}

/// Findings of nearly every rule, some with odd paths.
fn faulty_files() -> Dir {
    let dir = Dir::new();
    for (index, case) in cases().iter().enumerate() {
        dir.write(&format!("{index}.elf"), case.fixture.bytes());
    }
    let fixtures = RuleFixture::all().into_iter();
    for (index, fixture) in fixtures
        .filter(|fixture| fixture.expected.is_some())
        .enumerate()
    {
        let directory = dir.path(index.to_string());
        std::fs::create_dir(&directory).unwrap();
        fixture.build(&directory).unwrap();
    }
    for (index, source) in [r"C:\my src\é.c", "/a b/[%].c", "<built-in>"]
        .iter()
        .enumerate()
    {
        dir.write(&format!("odd: {index}#?.o"), program(source, &["f"], 0));
    }
    dir
}

#[test]
#[ignore]
fn sarif_validates() {
    let (dir, schema) = (faulty_files(), sarif_schema());
    let mut logs = [". missing --all", "0.elf --allow all"].map(|arguments| {
        let ran = dir.run(&format!("dwlint --format sarif {arguments}"));
        serde_json::from_str::<Value>(&ran.out).unwrap()
    });
    validate(&schema, &logs).unwrap();

    logs[0]["runs"][0]["results"][0]["analysisTarget"]["uri"] = "a b".into();
    assert!(
        validate(&schema, &logs)
            .unwrap_err()
            .contains("uri-reference")
    );
}

#[test]
#[ignore]
fn findings_baselines_and_configurations_validate() {
    let dir = faulty_files();
    let findings = dir.run("dwlint . --all --format json").json();
    validate(&read("schemas/finding.schema.json"), &findings).unwrap();

    let baseline = dir
        .run("dwlint . --all --allow-incomplete --write-baseline -")
        .ok();
    let baseline = serde_json::from_str(&baseline).unwrap();
    validate(&read("schemas/baseline.schema.json"), &[baseline]).unwrap();

    let schema = read("schemas/config.schema.json");
    let parse = |text: &String| toml::from_str(text).unwrap();
    let configurations: Vec<Value> = documented_configurations().iter().map(parse).collect();
    validate(&schema, &configurations).unwrap();
    let wrong = parse(&"levels.all = 'off'".to_owned());
    assert!(validate(&schema, &[wrong]).unwrap_err().contains("'off'"));
}

#[test]
#[ignore]
fn a_baseline_survives_a_real_rebuild() {
    for compiler in ["gcc", "clang-22"] {
        let dir = Dir::new();
        // Out of the tree and by absolute paths, as CMake builds.
        let build = |root: &str, before: &str| {
            std::fs::create_dir_all(dir.path(root).join("build")).unwrap();
            let source = format!("{root}/m.c");
            dir.write(
                &source,
                format!("{before}\n{}", read("tests/samples/sample.c")),
            );
            let mut command = dir.command(&format!("{compiler} -O2 -g -c -o m.ko"));
            command
                .arg(dir.path(source))
                .current_dir(dir.path(root).join("build"));
            assert!(command.status().unwrap().success());
        };
        let rules = "--allow all --deny param-missing-location --format json";
        let check = |arguments: &str| dir.run(&format!("dwlint {rules} {arguments}"));
        let lossy = |name: &str| {
            format!(
                "void elsewhere(void);\nint dropped(void) __attribute__((pure));\n\
                static inline void {name}(int unused) {{ elsewhere(); }}\n\
                void {name}_caller(void) {{ {name}(dropped()); elsewhere(); }}\n"
            )
        };
        build("old", &lossy("known"));
        assert_eq!(check("old").code, 1, "{compiler}");
        check("old --write-baseline b.json").ok();

        let moved = format!(
            "int count;\nint pad(void) {{ return count; }}\n\n\n{}",
            lossy("known")
        );
        build("moved", &moved);
        dir.run("gzip moved/build/m.ko").ok();
        assert_ne!(
            check("old").json()[0]["offset"],
            check("moved").json()[0]["offset"]
        );
        assert_eq!(check("moved --baseline b.json").ok(), "");

        build("new", &(lossy("added") + &moved));
        let ran = check("new --baseline b.json");
        assert_eq!((ran.code, ran.json().len()), (1, 1), "{ran:?}");
        assert_eq!(ran.json()[0]["function"], "added");
    }
}

#[test]
#[ignore]
fn debug_directories_come_from_the_flag_and_the_configuration() {
    let dir = Dir::new();
    dir.write("a.c", "int main(void) { return 0; }");
    dir.run("gcc -g a.c -Wl,--build-id=0xabcdef01").ok();
    std::fs::create_dir_all(dir.path("debug/.build-id/ab")).unwrap();
    dir.run("objcopy --only-keep-debug a.out debug/.build-id/ab/cdef01.debug")
        .ok();
    dir.run("strip a.out").ok();
    dir.run("dwlint a.out").fails(2, "no DWARF");
    dir.run("dwlint a.out --debug-dir . --debug-dir debug").ok();
    dir.write("dwlint.toml", "debug-dirs = ['absent', 'debug']");
    dir.run("dwlint a.out").ok();
}

#[test]
#[ignore]
fn a_recursive_function_that_a_macro_defines_is_not_inlined_into_itself() {
    let dir = Dir::new();
    let nested = "void use(long); struct t { struct t *l, *r; long v; };
#define WALK(f) void f(struct t *p) { if (p) { f(p->l); use(p->v); f(p->r); use(0); } }
WALK(walk)";
    let once = "void use(long);
#define ONCE(f) static inline void f(long n, int again) { use(n); if (again) f(n + 1, 0); use(n); }
ONCE(once)
void g(long n) { once(n, 1); }";
    for (source, compiler) in [
        (nested, "gcc"),
        (once, "gcc -fno-partial-inlining"),
        (once, "clang-22"),
    ] {
        dir.write("a.c", source);
        dir.run(&format!("{compiler} -O2 -g -c a.c")).ok();
        let dump = dir.run("llvm-dwarfdump-22 a.o").ok();
        assert!(
            dump.matches("DW_TAG_inlined_subroutine").count() > 1,
            "{compiler}"
        );
        assert_eq!(dir.run("dwlint a.o").ok(), "", "{compiler}");
    }
    dir.run("gcc -O2 -g -c a.c").ok();
    let text = dir.run("dwlint a.o --format json").ok();
    assert!(text.contains("may instead be a recursive call"), "{text}");
}
