//! `dwlint --probe` against `stap -p2`, which resolves a script and builds nothing.

use crate::probe::{ask, built, model};
use crate::support::{Dir, Ran};

const SOURCE: &str = "struct pair { long lo, hi; };
struct small { int a, b; };
struct all {
  long a; int grid[2][3]; char *names[4]; _Atomic int atomic; __int128 wide; unsigned bits : 3;
  struct { int inner; }; struct pair pairs[2];
};
volatile long sink;
__attribute__((noinline)) void use(long value) { sink = value; }
__attribute__((noinline)) long f(struct all *p, struct pair q, struct small s, struct all **pp) {
  { long nested = p->a; use(nested); use(nested); }
  return q.lo + q.hi + s.a + s.b + (*pp)->a;
}
static inline __attribute__((always_inline)) void inner(long n) { use(5); use(6); }
__attribute__((noinline)) long outer(long a) { use(1); inner(a); return 0; }
int main(void) {}
";

/// Resolves a probe on a function of `a.out` that prints an expression.
fn stap(dir: &Dir, function: &str, expression: &str) -> Ran {
    // All that stap reads of a kernel's build before it compiles.
    std::fs::create_dir_all(dir.path("tree/include/config")).unwrap();
    dir.write("tree/include/config/kernel.release", "6.1.0\n");
    let options = ["KPROBES", "UPROBES", "ARCH_SUPPORTS_UPROBES", "TRACEPOINTS"];
    dir.write(
        "tree/.config",
        options
            .map(|option| format!("CONFIG_{option}=y\n"))
            .concat(),
    );
    dir.write("tree/Module.symvers", "");
    dir.write("tree/System.map", "");
    let [tree, program, tapsets] =
        ["tree", "a.out", "no-tapsets"].map(|name| dir.path(name).display().to_string());
    dir.write(
        "a.stp",
        format!(r#"probe process("{program}").function("{function}") {{ println({expression}) }}"#),
    );
    dir.run(&format!("env SYSTEMTAP_TAPSET={tapsets} SYSTEMTAP_DIR=cache stap -r {tree} --disable-cache -w -v -p2 a.stp"))
}

fn outcome(dir: &Dir, function: &str, expression: &str) -> String {
    let points = ask(
        dir,
        "a.out --for systemtap --format json",
        &format!("{function} {expression}"),
    )
    .json();
    points[0]["variables"][0]["tracers"]["systemtap"]["outcome"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
#[ignore = "needs systemtap, gcc and clang-22"]
fn systemtap_refuses_what_is_predicted() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE);
    let expressions = "$p $typo $nested $sink $p->a $p[1]->a $p->grid[1][2] $p->names[1] $p->atomic \
        $p->wide $p->bits $p->inner $p->pairs[1]->hi $p->pairs $q $q->hi $s->a $s->b $pp->a";
    let (mut read, mut differences) = (0, Vec::new());
    for compiler in ["gcc -O0", "gcc -O2", "clang-22 -O0", "clang-22 -O2"] {
        dir.run(&format!("{compiler} -gdwarf-4 a.c -o a.out")).ok();
        for expression in expressions.split(' ') {
            let (theirs, ours) = (stap(&dir, "f", expression), outcome(&dir, "f", expression));
            read += usize::from(theirs.code == 0);
            if ours
                != if theirs.code == 0 {
                    "usable"
                } else {
                    "refused"
                }
            {
                differences.push(format!("{compiler} {expression}: {ours}; {}", theirs.err));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(read > 30, "{read}");
}

#[test]
#[ignore = "needs systemtap"]
fn systemtap_extends_the_sign_of_a_short_constant() {
    let dir = built(&model());
    let script = stap(&dir, "misread", "$big").ok();
    assert!(script.contains("-56"), "{script}");
    assert_eq!(outcome(&dir, "misread", "$big"), "wrong");
}

#[test]
#[ignore = "needs gcc"]
fn an_entry_value_in_an_inlined_copy_is_wrong() {
    let dir = Dir::new();
    dir.write("a.c", SOURCE.replace("noinline", "noipa"));
    for version in [4, 5] {
        dir.run(&format!("gcc -O2 -gdwarf-{version} a.c -o a.out"))
            .ok();
        assert_eq!(outcome(&dir, "inner", "$n"), "wrong");
    }
}
