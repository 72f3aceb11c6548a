//! Our demangler against c++filt, on the names that g++ and clang write.

use std::collections::BTreeSet;

use opdwarf_demangle::{demangle, demangle_from};

use crate::support::{Dir, read};

const COMPILERS: [&str; 2] = ["g++", "clang++-22"];

struct Compiled {
    producer: String,
    /// The mangled symbols and linkage names.
    names: BTreeSet<String>,
}

fn compile(dir: &Dir, compiler: &str, source: &str) -> Compiled {
    dir.write("a.cc", source);
    dir.run(&format!("{compiler} -std=c++20 -w -g -c a.cc"))
        .ok();
    let dwarf = dir.run("llvm-dwarfdump-22 --debug-info a.o").ok();
    let strings = |attribute: &'static str| {
        let lines = dwarf.lines().filter(move |line| line.contains(attribute));
        lines.filter_map(|line| line.split('"').nth(1))
    };
    let symbols = dir.run("nm -j a.o").ok();
    let names = symbols.lines().chain(strings("DW_AT_linkage_name"));
    Compiled {
        producer: strings("DW_AT_producer").next().unwrap().to_owned(),
        names: names
            .filter(|name| name.starts_with("_Z"))
            .map(str::to_owned)
            .collect(),
    }
}

/// Whether the name has a construct that c++filt gets wrong. The demangler's own tests hold the right
/// text for each.
fn cxxfilt_is_wrong(mangled: &str, ours: &str) -> bool {
    // It names a closure's constructor and destructor for whichever identifier came last.
    let is_closures_own_member = ["}::~{", "#1}::{unnamed type#1}("]
        .iter()
        .any(|text| ours.contains(text))
        || (ours.contains("}::{lambda(") && mangled.contains("_C4E"));
    // It binds a substituted `T&` to the template in which it first stood. These functions take a
    // closure from another template by reference.
    let reuses_reference = [
        "6locals7forwardIZNS_6Holder",
        "9call_once",
        "16__make_comp_proj",
    ]
    .iter()
    .any(|function| mangled.contains(function));
    // It gives 0 as the size of a function parameter pack, and one name to two local classes.
    is_closures_own_member
        || reuses_reference
        || ours.contains("sizeof...({parm")
        || ours.contains("{#2}")
}

#[test]
#[ignore = "needs g++, clang-22, llvm-22 and binutils"]
fn every_name_is_demangled_as_cxxfilt_does_it() {
    let dir = Dir::new();
    for compiler in COMPILERS {
        for sample in ["language.cc", "library.cc"] {
            let source = read(&format!("tests/samples/names/{sample}"));
            let Compiled { names, producer } = compile(&dir, compiler, &source);
            let input: String = names.iter().map(|name| format!("{name}\n")).collect();
            let theirs = dir.feed("c++filt --no-recurse-limit", input).ok();
            let mut agreed = 0;
            for (mangled, theirs) in names.iter().zip(theirs.lines()) {
                let ours = demangle_from(mangled, &producer)
                    .unwrap_or_else(|| panic!("{mangled} is refused"));
                if ours == theirs {
                    agreed += 1;
                } else if theirs != mangled && !cxxfilt_is_wrong(mangled, &ours) {
                    assert_eq!(ours, theirs, "{mangled}");
                }
            }
            assert!(
                agreed > 250 && agreed > names.len() * 3 / 4,
                "{compiler} {sample}: {agreed} of {}",
                names.len()
            );
        }
    }
}

/// c++filt cannot judge these names, since it reads each in one compiler's dialect. The source can.
#[test]
#[ignore = "needs g++, clang-22, llvm-22 and binutils"]
fn substitutions_give_the_parameters_of_the_source_in_each_dialect() {
    const TYPES: [&str; 4] = ["A", "A*", "n::B", "X<A>"];
    let lists: Vec<String> = (0..64)
        .map(|case| {
            [case / 16, case / 4 % 4, case % 4]
                .map(|index| TYPES[index])
                .join(", ")
        })
        .collect();
    let mut source = "struct A { struct In { struct Deep { enum { value }; }; }; }; namespace n { struct B {}; }
        template <class> struct X {}; template <int> struct N {}; template <class, class> concept C = true;\n"
        .to_owned();
    for (case, list) in lists.iter().enumerate() {
        let arguments = list
            .split(", ")
            .map(|type_name| format!("({type_name}){{}}"));
        let arguments = arguments.collect::<Vec<_>>().join(", ");
        source += &format!(
            "namespace case{case}_ {{
                struct Base {{ Base({list}) {{}} }};
                struct Heir : Base {{ using Base::Base; }};
                inline auto variable = [] {{}};
                template <class> void closure({list}) {{}}
                template <class T> N<T::In::Deep::value> scoped({list}) {{ return {{}}; }}
                template <class T> struct Own {{ template <C<Own> U> void constrained({list}) {{}} }};
                void use() {{
                    Heir heir({arguments});
                    closure<decltype(variable)>({arguments});
                    scoped<A>({arguments});
                    Own<int>().constrained<int>({arguments});
                }}
            }}\n"
        );
    }
    let dir = Dir::new();
    for compiler in COMPILERS {
        let Compiled { names, producer } = compile(&dir, compiler, &source);
        for (case, list) in lists.iter().enumerate() {
            for function in ["4HeirCI2", "7closure", "6scoped", "11constrained"] {
                let namespace = format!("case{case}_");
                let is_wanted =
                    |name: &&String| name.contains(&namespace) && name.contains(function);
                let mangled = names.iter().find(is_wanted).unwrap();
                let ours = demangle_from(mangled, &producer).unwrap();
                assert!(ours.ends_with(&format!("({list})")), "{mangled} is {ours}");
                assert!(
                    demangle(mangled).is_none_or(|unaided| unaided == ours),
                    "{mangled}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs g++"]
fn overloads_of_a_constructor_template_have_a_row_each_in_a_profile() {
    let dir = Dir::new();
    dir.write(
        "a.cc",
        "struct S { template <class T> S(int *, T) {} template <class T> S(long *, T) {} };
         int main() { S a((int *)0, 'c'), b((long *)0, 'c'); }",
    );
    dir.run("g++ -g a.cc").ok();
    dir.write("samples", "_ZN1SC2IcEEPiT_+0\n_ZN1SC2IcEEPlT_+0\n");
    assert_eq!(
        dir.run("inline-chain --profile samples --folded").ok(),
        "S::S<char>(int*, char) 1\nS::S<char>(long*, char) 1\n"
    );
}
