//! The prototypes to which the kernel attaches no fentry program, in a compiler's own DWARF.

use crate::probe::ask;
use crate::support::Dir;

const KERNEL: &str = r#"
__attribute__((section("__ksymtab"))) int exported = 1;
const char linux_banner[] = "Linux version RELEASE";
struct pair { long lo, hi; };
struct triple { long a, b, c; };
union word { long n; void *p; };
long plain(long n) { return n; }
long small(long n, struct pair p) { return n + p.hi; }
long large(long n, struct triple t) { return n + t.c; }
long either(long n, union word w) { return n + w.n; }
long variadic(long n, ...) { return n; }
struct pair gives(long n) { return (struct pair){n, n}; }
long seven(long n, long b, long c, long d, long e, long f, long g) { return n + g; }
"#;

#[test]
#[ignore = "needs clang-22 and lld-22"]
fn btf_is_refused_where_no_fentry_program_attaches() {
    let dir = Dir::new();
    for (machine, release, expected) in [
        ("x86_64", "6.1.0", "plain small"),
        ("x86_64", "6.12.0", "plain small seven"),
        ("aarch64", "6.1.0", ""),
        ("aarch64", "6.12.0", "plain small seven"),
        ("powerpc64le", "6.12.0", ""),
    ] {
        dir.write("a.c", KERNEL.replace("RELEASE", release));
        let flags = "-g -O2 -static -nostdlib -fuse-ld=lld -Wl,-e,plain";
        dir.run(&format!(
            "clang-22 --target={machine}-linux-gnu {flags} a.c -o a.out"
        ))
        .ok();
        let mut points = ask(&dir, "a.out --for btf --format json", "* n").json();
        assert_eq!(points.len(), 7);
        points.retain(|point| point["variables"][0]["tracers"]["btf"]["outcome"] != "refused");
        let taken = Vec::from_iter(points.iter().filter_map(|point| point["symbol"].as_str()));
        assert_eq!(taken.join(" "), expected, "{machine} {release}");
    }
}
