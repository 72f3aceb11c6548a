//! `dwlint --probe` against `perf probe -D`, which prints a probe and adds none, and against the
//! values that gdb sees in a running program.

mod conventions;
mod fentry;
mod systemtap;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::compilers::samples;
use super::reports::validate;
use crate::probe::{ask, built, model};
use crate::support::{Dir, read};

/// perf learns what the kernel takes from tracefs's README. This stands for Linux 5.4 and later.
const FEATURES: &str = "type: u8, x8/16/32/64,\n\\imm-value,\nCreate/append/remove\n";
const PLACEHOLDER: &str = "\\deade12d";
const FUNCTIONS: [&str; 8] = [
    "report", "mix", "hash", "retry", "finish", "span", "walk", "main",
];

/// The fetch argument at each place. Empty if perf refuses the probe.
type Probes = BTreeMap<String, String>;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn variables(point: &Value) -> &[Value] {
    point["variables"].as_array().unwrap()
}

/// `flag` is `-k` for a kernel, and `-x` for a program. None if perf crashes: 6.1 reads an
/// uninitialised value at some lines with an inlined call, as valgrind shows.
fn perfs(dir: &Dir, flag: &str, place: &str, name: &str) -> Option<Probes> {
    std::fs::create_dir_all(dir.path("debugfs/tracing")).unwrap();
    dir.write("debugfs/tracing/README", FEATURES);
    let perf = "perf --buildid-dir cache --debugfs-dir debugfs probe";
    let mut perf = dir.command(&format!("{perf} {flag} ./a.out -D e={place}␣v={name}"));
    let output = perf.output().unwrap();
    output
        .status
        .code()
        .filter(|code| !(129..160).contains(code))?;
    let probe = |line: &str| {
        let (start, fetch) = line.split_once(" v=").unwrap();
        let fetch = if fetch.starts_with(PLACEHOLDER) {
            PLACEHOLDER
        } else {
            fetch
        };
        (
            start.rsplit([' ', ':']).next().unwrap().to_owned(),
            fetch.to_owned(),
        )
    };
    Some(
        String::from_utf8_lossy(&output.stdout)
            .lines()
            .map(probe)
            .collect(),
    )
}

fn predicted(dir: &Dir, place: &str, name: &str) -> Probes {
    let points = ask(
        dir,
        "a.out --for perf --format json",
        &format!("{place} {name}"),
    )
    .json();
    let probe = |point: &Value| {
        let fetch = variables(point)[0]["tracers"]["perf"]["fetch"].as_str()?;
        let start = text(&point["definition"]).split(' ').nth(1).unwrap();
        let probe = (
            start.rsplit(':').next().unwrap().to_owned(),
            fetch.to_owned(),
        );
        point["perf_failure"].is_null().then_some(probe)
    };
    let probed = points
        .iter()
        .filter(|variable| variable["skipped"].get("perf").is_none());
    probed.map(probe).collect::<Option<_>>().unwrap_or_default()
}

/// Compares every variable in scope at each place, and any others after it. Returns how many
/// variables perf took, and how many it refused.
fn compare(dir: &Dir, flag: &str, specs: &[String], what: &str) -> [usize; 2] {
    let (mut counts, mut differences) = ([0, 0], Vec::new());
    for spec in specs {
        let place = spec.split(' ').next().unwrap();
        let points = ask(dir, "a.out --format json", &format!("{spec} $vars")).json();
        let names = points
            .iter()
            .flat_map(variables)
            .map(|variable| text(&variable["name"]));
        for name in BTreeSet::from_iter(names.filter(|name| !name.starts_with(['$', '~']))) {
            let Some(theirs) = perfs(dir, flag, place, name) else {
                println!("{what}: perf crashes on {place} {name}");
                continue;
            };
            let ours = predicted(dir, place, name);
            counts[usize::from(theirs.is_empty())] += 1;
            if ours != theirs {
                differences.push(format!("{place} {name}: {ours:?}, but perf has {theirs:?}"));
            }
        }
    }
    println!("{what}: perf took {} and refused {}", counts[0], counts[1]);
    assert!(
        differences.is_empty(),
        "{what}:\n{}",
        differences.join("\n")
    );
    counts
}

#[test]
#[ignore = "needs perf"]
fn perf_does_with_the_fixtures_what_is_predicted() {
    let paths = "file->inode->ino file->span.hi file->counts[2] file->name[1] file->old file->new \
        file->size jiffies";
    let places = "plain+8 plain:3 read.c:16 misread misread+8 read.c:22 refused late late+8 scale \
        helper read.h:4 read.c:62";
    let mut specs = Vec::from_iter(places.split(' ').map(str::to_owned));
    specs.push(format!("plain {paths}"));
    let [taken, refused] = compare(&built(&model()), "-k", &specs, "probe.yaml");
    assert!(taken > 30 && refused > 5);
    let dir = built(&read("tests/models/namesakes.yaml"));
    let specs = ["f+8".to_owned(), "f+16 limit".to_owned()];
    assert_eq!(compare(&dir, "-k", &specs, "namesakes.yaml"), [4, 1]);
    for (path, place) in [
        ("go-call-frame-cfa", "main.add"),
        ("rh1709831/whole", "nfs3_commit_done"),
        ("rh1709831/self-inlined", "nfs3_commit_done"),
        ("rh1709831/block-params", "nfs3_commit_done"),
    ] {
        let dir = built(&read(&format!("examples/{path}.yaml")));
        let counts = compare(&dir, "-k", &[place.to_owned()], path);
        assert_eq!(counts[0] + counts[1], 2);
    }
}

#[test]
#[ignore = "needs perf, gcc and clang-22"]
fn perf_does_with_compiled_code_what_is_predicted() {
    let dir = samples();
    let mut specs = Vec::from(FUNCTIONS.map(str::to_owned));
    specs.extend([22, 32, 44].map(|line| format!("sample.c:{line}")));
    specs.extend(
        [
            "finish n->next->key n->flags n->tag[1]",
            "span p.hi",
            "walk:4",
        ]
        .map(str::to_owned),
    );
    for compiler in [
        "gcc -O0",
        "gcc -O2",
        "gcc -O2 -gdwarf-4",
        "clang-22 -O2 -gdwarf-4",
    ] {
        dir.run(&format!("{compiler} -g sample.c -o a.out")).ok();
        assert!(compare(&dir, "-x", &specs, compiler)[0] > 15);
    }
}

#[test]
#[ignore = "needs perf and g++"]
fn perf_refuses_the_paths_that_are_predicted() {
    let dir = Dir::new();
    dir.write("a.cc", TYPES);
    dir.run("g++ -O2 -gdwarf-4 a.cc -o a.out").ok();
    let paths = "f plain->second object->second reference->second reference.second derived->second \
        derived->own twice->second twice[0]->second plain[1]->second plain->grid[1][1] plain->inner";
    let [taken, refused] = compare(&dir, "-x", &[paths.to_owned()], "C++ types");
    assert!(taken >= 8 && refused >= 6);
}

const TYPES: &str = "struct S { long first, second; int grid[2][2]; struct { int inner; }; };
class C { public: long first, second; };
struct D : S { long own; };
extern \"C\" __attribute__((noipa)) long f(S *plain, C *object, S &reference, D *derived, S **twice) {
  return plain->second + object->second + reference.second + derived->own + (*twice)->first;
}
int main() {}
";

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn a_powerpc_uprobe_goes_to_the_local_entry() {
    let dir = Dir::new();
    dir.write("a.c", "long total; long f(long n) { return total += n; }");
    let flags = "-O2 -g -fPIC -shared -nostdlib -fuse-ld=lld";
    dir.run(&format!(
        "clang-22 --target=powerpc64le-linux-gnu {flags} a.c -o a.out"
    ))
    .ok();
    let offset = |spec| {
        let points = ask(&dir, "a.out --format json", spec).json();
        let place = text(&points[0]["definition"]).split(' ').nth(1).unwrap();
        u64::from_str_radix(place.rsplit_once(":0x").unwrap().1, 16).unwrap()
    };
    assert_eq!(offset("f n") - 8, offset("f+12 n") - 12);
}

#[test]
#[ignore = "needs gcc"]
fn pahole_drops_a_clone_that_lost_a_parameter_only_in_a_linked_file() {
    let dir = Dir::new();
    let source = "long sink; __attribute__((noipa)) void use(long n) { sink = n; }
        static __attribute__((noinline)) long last(long n, long fixed) { use(n); use(fixed); return n; }
        long unnamed(long, long n) { return n; }
        int main(int count, char **words) { return last(count, 7); }";
    dir.write("a.c", source);
    dir.run("gcc -O2 -g -c a.c").ok();
    dir.run("gcc a.o -o a.out").ok();
    // As pahole's commit 1436daf has them.
    for (file, spec, code) in [
        ("a.o", "last n", 0),
        ("a.out", "last n", 1),
        ("a.out", "unnamed n", 1),
    ] {
        assert_eq!(
            ask(&dir, &format!("{file} --for btf"), spec).code,
            code,
            "{file} {spec}"
        );
    }
}

/// What a fetch argument reads, as gdb's expression. None for one that is no plain integer.
fn as_expression(fetch: &str) -> Option<(String, String)> {
    fn value(fetch: &str, ty: &str) -> Option<String> {
        Some(match fetch.split_at(1) {
            ("%", name) if name.starts_with('r') => format!("({ty})${name}"),
            ("%", name) => format!("({ty})$r{name}"),
            ("\\", number) => format!("({ty}){}", number.parse::<i64>().ok()?),
            _ => {
                let (offset, base) = fetch.strip_suffix(')')?.split_once('(')?;
                format!("*({ty}*)({}{offset})", value(base, "long")?)
            }
        })
    }
    let (fetch, ty) = fetch.split_once(':').unwrap_or((fetch, "x64"));
    let sizes = [
        ("8", "char"),
        ("16", "short"),
        ("32", "int"),
        ("64", "long"),
    ];
    let ty = sizes.iter().find(|size| size.0 == &ty[1..])?.1;
    Some((value(fetch, ty)?, ty.to_owned()))
}

/// An optimiser gives `next` as a register plus 4, which perf takes for an address.
const BIASED: &str = "__attribute__((constructor)) void biased(void)
{
    long base = sink, next = base + 4;
    sink = base;
    sink = base;
}
";

/// At the first hit of each point: what its definition reads, and what perf's would.
#[test]
#[ignore = "needs gcc, clang-22, and gdb with leave to run a program"]
fn live_fetch_arguments_read_what_gdb_sees() {
    let dir = samples();
    let source = read("tests/samples/sample.c") + BIASED;
    let last_line = source.lines().count();
    dir.write("sample.c", source);
    let mut seen = BTreeMap::<String, usize>::new();
    for compiler in ["gcc -O0", "gcc -O2", "clang-22 -O2 -gdwarf-4"] {
        dir.run(&format!("{compiler} -g -no-pie sample.c -o a.out"))
            .ok();
        let mut script = String::from("python\nchecks = [\n");
        let lines = (12..=last_line).map(|line| format!("sample.c:{line} $vars"));
        let paths = ["finish n->next->key n->tag[0]".to_owned()];
        for spec in lines.chain(paths) {
            for point in ask(&dir, "a.out --for perf --format json", &spec).json() {
                let pc = text(
                    &point["perf_point"]
                        .get("pc")
                        .unwrap_or(&point["pc"])
                        .clone(),
                )
                .to_owned();
                let function = text(&point["frames"][0]["function"]);
                let depth = point["frames"].as_array().unwrap().len();
                for variable in variables(&point).iter().filter(|variable| {
                    variable["type"].as_str().is_some_and(|type_name| {
                        type_name.ends_with('*') || !type_name.contains("struct")
                    })
                }) {
                    let perf = &variable["tracers"]["perf"];
                    for (kind, fetch) in [
                        ("ours", &variable["fetch"]),
                        (text(&perf["outcome"]), &perf["fetch"]),
                    ] {
                        if let Some((fetch, ty)) = fetch.as_str().and_then(as_expression) {
                            let name = text(&variable["name"]);
                            script += &format!(
                                "({pc}, {function:?}, {depth}, {kind:?}, {fetch:?}, '({ty})({name})'),\n"
                            );
                        }
                    }
                }
            }
        }
        dir.write("check.gdb", script + CHECK);
        let out = dir.run("gdb -q -nx -batch -x check.gdb ./a.out").ok();
        assert!(out.contains("= ours same"), "{compiler}: {out}");
        for line in out.lines().filter_map(|line| line.strip_prefix("= ")) {
            let (result, _) = line.split_once(':').unwrap();
            assert!(
                !["ours differs", "usable differs"].contains(&result),
                "{compiler}: {line}"
            );
            *seen.entry(result.to_owned()).or_default() += 1;
        }
    }
    println!("{seen:?}");
    assert!(seen["ours same"] > 100 && seen["usable same"] > 100 && seen["wrong differs"] > 0);
}

/// A variable counts only where gdb has the same frame, and a value for it.
const CHECK: &str = "]
class Stop(gdb.Breakpoint):
    def stop(self):
        frames = [gdb.newest_frame()]
        while frames[-1].type() == gdb.INLINE_FRAME:
            frames.append(frames[-1].older())
        for check in [it for it in checks if it[0] == frames[0].pc()]:
            checks.remove(check)
            _, function, depth, kind, fetch, variable = check
            if depth > len(frames) or frames[-depth].name() != function:
                continue
            frames[-depth].select()
            try:
                value = int(gdb.parse_and_eval(variable))
            except gdb.error:
                continue
            try:
                is_same = int(gdb.parse_and_eval(fetch)) == value
            except gdb.MemoryError:
                is_same = False
            print('=', kind, 'same:' if is_same else 'differs:', check)
        return False
for pc in {it[0] for it in checks}:
    Stop(f'*{pc}', internal=True)
gdb.execute('run')
end
";

#[test]
#[ignore = "needs python3-jsonschema"]
fn points_fit_their_schema() {
    let (dir, schema) = (built(&model()), read("schemas/probe.schema.json"));
    let mut points = ask(&dir, "a.out --format json", "* $vars nothing").json();
    validate(&schema, &points).unwrap();
    points[0]["variables"][0]["tracers"]["perf"]["outcome"] = "fine".into();
    assert!(validate(&schema, &points).unwrap_err().contains("'fine'"));
}
