//! Random C in which every line's members are known, and what we say of the code that it becomes.

use std::collections::{BTreeMap, BTreeSet};

use opdwarf_access::{Access, Origin, Resolver};
use opdwarf_reader::{DebugFile, Symbolizer};

use super::Random;
use crate::support::Dir;

const TYPES: usize = 6;

/// `A` and `B` are the numbers of two structures, and `p` and `q` point to them. `F` and `G` are
/// fields. After the `|` come the members that the line touches. Each `~` starts a line.
const STATEMENTS: &[&str] = &[
    "sum += p->F; | A.F",
    "q->G = sum; | B.G",
    "p->F += q->G; | A.F B.G",
    "sum += p->next->G; | A.next N.G",
    "p->next->next->F = i; | A.next N.next M.F",
    "sum += p->left[i]; | A.left[]",
    "sum += p->right[i - 1]; | A.right[]",
    "q->right[i + 1] = sum; | B.right[]",
    "p->text[i] = sum; | A.text[]",
    "sum += p[i].F; | A.F",
    "sum += q->pairs[i].y; | B.pairs[].y",
    "for (long j = 1; j < i; j++) ~ p->right[j - 1] += q->left[j]; | A.right[] B.left[]",
    "for (long j = 0; j < i; j++) ~ sum += q[j].G; | B.G",
    "sum += getA()->F; | A.F",
    "p = getA();",
    "use(&sum);",
    "if (i & 4) ~ p = globalA.self; | A.self",
    "sum += globalB.G; | B.G",
    "staticA.F += sum; | A.F",
    "sum += tableA[i].F; | A.F",
    "sum += tableB[i - 1].G; | B.G",
    "sum += pointerA->F; | A.F",
    "{ struct sA local; ~ local.F = sum; ~ use(&local); ~ sum += local.G; } | A.F A.G",
    "sum += privateB(p->link)->G; | A.link link.data B.G",
    "sum += ownerA(q->link)->F; | B.link A.F",
    "bump(&p->pair); | A.pair.x pair.x",
    "if (i > 9) ~ p->F = 1; ~ else ~ q->F = 1; | A.F B.F",
    "{ long *r = &p->c; ~ if (i > 3) ~ r = &q->d; ~ *r = 5; } | A.c B.d",
    "for (struct sA *it = p; it; it = it->self) ~ sum += it->F; | A.self A.F",
    "switch (i) { ~ case 0: p = globalA.self; ~ case 1: sum += p->a; ~ case 2: q = getB(); ~ case 3: sum += q->b; break; \
     ~ case 4: p->c = 0; ~ case 5: q->d = 0; ~ case 6: use(p); } | A.self A.a B.b A.c B.d",
    "sum += q->bits; | B.bits",
];

/// By line, each member as `s3.next` or `pair.x`.
type Truth = BTreeMap<u64, BTreeSet<String>>;

fn declarations(random: &mut Random) -> String {
    let mut text = "struct pair { int x, y; };\nstruct link { struct link *other; void *data; };\n\
        void use(void *);\nstatic inline void bump(struct pair *pair) { pair->x++; }\n"
        .to_owned();
    text.extend((0..TYPES).map(|n| format!("struct s{n};\n")));
    for n in 0..TYPES {
        let members = "long a|int b|long c|long d|short e|char f|long left[4], right[4]|char text[8]|struct sN *next|\
            struct sA *self|struct link *link|struct link node|struct pair pair|struct pair pairs[3]|long bits : 40";
        let mut members: Vec<&str> = members.split('|').collect();
        // The same offset is another member in each.
        members.sort_by_cached_key(|_| random.next());
        let unit = format!(
            "struct sA {{ {}; }};\nstruct sA *getA(void), globalA, tableA[9], *pointerA;\n\
             static struct sA staticA;\nvoid keepA(void) {{ use(&staticA); }}\n\
             static inline struct sA *privateA(struct link *link) {{ return link->data; }}\n\
             static inline struct sA *ownerA(struct link *link) {{ return (void *)((char *)link - __builtin_offsetof(struct sA, node)); }}\n",
            members.join("; ")
        );
        text += &unit
            .replace('A', &n.to_string())
            .replace('N', &((n + 1) % TYPES).to_string());
    }
    text
}

/// The source, and for each function `fN` the truth.
pub fn generate(functions: usize) -> (String, Vec<Truth>) {
    let mut random = Random(7);
    let (mut text, mut truths) = (declarations(&mut random), Vec::new());
    for function in 0..functions {
        let (a, b) = (random.below(TYPES), random.below(TYPES));
        text += &format!(
            "long f{function}(struct s{a} *p, struct s{b} *q, long i) {{\nlong sum = 0;\n"
        );
        let mut truth = Truth::new();
        for _ in 0..4 {
            let mut statement = STATEMENTS[random.below(STATEMENTS.len())].to_owned();
            for field in ['F', 'G'] {
                statement =
                    statement.replace(field, ["a", "b", "c", "d", "e", "f"][random.below(6)]);
            }
            for (letter, number) in [
                ('A', a),
                ('B', b),
                ('N', (a + 1) % TYPES),
                ('M', (a + 2) % TYPES),
            ] {
                statement = statement.replace(&format!(" {letter}."), &format!(" s{number}."));
                statement = statement.replace(letter, &number.to_string());
            }
            let (code, members) = statement.split_once('|').unwrap_or((&statement, ""));
            for line in code.split('~') {
                text += &format!("{line}\n");
                let members = members.split_whitespace().map(str::to_owned);
                truth.insert(text.lines().count() as u64, members.collect());
            }
        }
        text += "return sum;\n}\n";
        truths.push(truth);
    }
    (text, truths)
}

/// Each member that we say is touched, with no index.
fn claims(access: &Access<'_>) -> Vec<String> {
    let Ok(target) = &access.target else {
        return Vec::new();
    };
    let claim = |member: &opdwarf_access::Member| {
        let path = member.path.replace(|c: char| c.is_ascii_digit(), "");
        format!("{}.{path}", target.type_name.trim_start_matches("struct "))
    };
    let mut claims: Vec<_> = target
        .member
        .iter()
        .chain(&target.also)
        .map(claim)
        .collect();
    // The word that holds a bit field holds its neighbours too.
    if claims.iter().any(|claim| claim.ends_with(".bits")) {
        claims.retain(|claim| claim.ends_with(".bits"));
    }
    claims
}

fn check(dir: &Dir, build: &str, truths: &[Truth], counts: &mut BTreeMap<&str, usize>) {
    let file = DebugFile::open(dir.path("a.out")).unwrap();
    let symbolizer = Symbolizer::new(&file);
    let mut resolver = Resolver::new(&symbolizer).unwrap();
    for (function, truth) in truths.iter().enumerate() {
        let address = symbolizer.parse_address(&format!("f{function}")).unwrap();
        for access in resolver.accesses_in_function(&address).unwrap() {
            let chain = symbolizer.lookup(&access.address, 0).unwrap();
            let on_line = chain
                .frames()
                .last()
                .and_then(|frame| truth.get(&frame.line()));
            let claims = claims(&access);
            let is_in = |members: &BTreeSet<String>, claim| members.contains(claim);
            let outcome = match &access.target {
                Err(why) => why.cause().name(),
                Ok(target) if claims.is_empty() => {
                    let is_variable = matches!(target.origin, Origin::Local(_) | Origin::Global(_));
                    let is_whole = access.size >= Some(8) && target.offset == 0;
                    if is_variable && !is_whole && target.type_name.ends_with('*') {
                        "WRONG"
                    } else {
                        "a scalar"
                    }
                }
                _ if claims
                    .iter()
                    .all(|claim| on_line.is_some_and(|accessed| is_in(accessed, claim))) =>
                {
                    "a member of its line"
                }
                // Compilers merge and move instructions, and then give them one line or none.
                _ if claims
                    .iter()
                    .all(|claim| truth.values().any(|accessed| is_in(accessed, claim))) =>
                {
                    "a member of its function"
                }
                _ => "WRONG",
            };
            if outcome == "WRONG" {
                println!(
                    "{build}: f{function} at {}: {claims:?} {:?}, not {on_line:?}",
                    access.address,
                    access.target.as_ref().map(|target| &target.origin)
                );
            }
            *counts.entry(outcome).or_default() += 1;
        }
    }
}

/// `ACCESS_FUNCTIONS` asks for a larger program.
#[test]
#[ignore = "needs gcc, clang-22, ld.lld-22, aarch64-linux-gnu-gcc-12 and powerpc64le-linux-gnu-gcc-12"]
fn compiled_accesses_touch_the_members_that_the_source_names() {
    let dir = Dir::new();
    let functions = std::env::var("ACCESS_FUNCTIONS").map_or(40, |count| count.parse().unwrap());
    let (source, truths) = generate(functions);
    dir.write("a.c", source);
    let mut is_right = true;
    for compiler in [
        "gcc",
        "aarch64-linux-gnu-gcc-12",
        "powerpc64le-linux-gnu-gcc-12",
        "clang-22 --target=x86_64-linux-gnu",
        "clang-22 --target=aarch64-linux-gnu",
        "clang-22 --target=powerpc64le-linux-gnu",
        "clang-22 --target=powerpc64-linux-gnu -mabi=elfv2",
    ] {
        let mut counts = BTreeMap::new();
        let fixed = "--unresolved-symbols=ignore-all -e f0";
        for (flags, link) in [
            ("-O0", None),
            ("-O1 -fno-pic", None),
            ("-O2 -fPIC", None),
            ("-Os -fPIC", Some("-shared")),
            ("-O3 -fno-pic", Some(fixed)),
        ] {
            let build = format!("{compiler} {flags}");
            let output = if link.is_some() { "a.o" } else { "a.out" };
            dir.run(&format!("{build} -g -c a.c -o {output}")).ok();
            if let Some(link) = link {
                dir.run(&format!("ld.lld-22 {link} a.o -o a.out")).ok();
            }
            check(&dir, &build, &truths, &mut counts);
        }
        println!("{compiler}: {counts:?}");
        is_right &=
            !counts.contains_key("WRONG") && counts["a member of its line"] > 10 * functions;
    }
    assert!(is_right);
}
