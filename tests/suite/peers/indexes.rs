//! The rules for address range sets, name indexes, public names and macros, on real tools' tables.

use object::{Object, ObjectSection};

use crate::support::Dir;

const GROUPS: [&str; 3] = ["aranges", "names", "macros"];

const A: &str = "
#include <stddef.h>
#define EMPTY
#define ADD(a, b) ((a) + (b))
#undef EMPTY
int global, Größe, ΣΊ;
static __thread int depth;
int other(int);
void never(void) { __builtin_unreachable(); }
int main(void) { static size_t calls; return other(ADD(global, depth++) + calls++); }
";

const B: &str = "
#include <stddef.h>
int dropped(int x) { return x * 7; }
int other(int x) { return x + sizeof(size_t); }
";

const TEMPLATES: &str = "
namespace ns {
namespace { int hidden; }
enum Colour { red, green };
template <class T> struct Box { T value; static int count; bool operator<(T other) { return value < other; } };
template <class T> int Box<T>::count;
}
int main(int n, char **) { ns::Box<long> box{n}; ns::Colour c = ns::red; return (box < 3) + c + box.count + ns::hidden++; }
";

/// With `a.out` built by this command.
fn built(command: &str) -> Dir {
    let dir = Dir::new();
    dir.write("a.c", A);
    dir.write("b.c", B);
    dir.write("t.cc", TEMPLATES);
    dir.run(&format!("{command} -o a.out")).ok();
    dir
}

/// The rules of these groups that report more than a note on `a.out`, each after its severity.
fn findings(dir: &Dir) -> Vec<String> {
    let all = dir.run("dwlint --format json a.out");
    assert!(all.code < 2, "{all:?}");
    let ours = |finding: &serde_json::Value| {
        let rule = opdwarf_linter::Rule::named(finding["rule"].as_str()?)?;
        let text = format!("{} {}", finding["severity"].as_str()?, rule.name());
        GROUPS.contains(&rule.group().name()).then_some(text)
    };
    all.json().iter().filter_map(ours).collect()
}

/// The file offset and the size of a section.
fn place(elf: &[u8], section: &str) -> (usize, usize) {
    let elf = object::File::parse(elf).unwrap();
    let (start, size) = elf.section_by_name(section).unwrap().file_range().unwrap();
    (start as usize, size as usize)
}

#[test]
#[ignore = "needs gcc, g++, clang-22 and ld.lld-22"]
fn real_tables_are_clean() {
    let lld = "--ld-path=/usr/bin/ld.lld-22";
    for (command, section) in [
        (
            "clang-22 -g -gpubnames -gdwarf-aranges -fdebug-macro a.c b.c",
            ".debug_names",
        ),
        (
            "clang-22 -g -gdwarf64 -gpubnames -fdebug-macro -c a.c",
            ".debug_names",
        ),
        (
            "clang-22 -gdwarf-4 -gpubnames -fdebug-macro a.c b.c",
            ".debug_macinfo",
        ),
        (
            &format!("clang-22 -g -O2 -flto -gpubnames a.c b.c {lld}"),
            ".debug_names",
        ),
        (
            &format!("clang-22 -g -gpubnames a.c b.c {lld} -Wl,--debug-names"),
            ".debug_names",
        ),
        (
            "clang-22 -g -gpubnames -fdebug-types-section -gsimple-template-names t.cc",
            ".debug_names",
        ),
        (
            "clang-22 -g -gpubnames -fdebug-types-section -gsplit-dwarf t.cc",
            ".debug_names",
        ),
        ("gcc -g3 -gpubnames a.c b.c", ".debug_pubtypes"),
        (
            "gcc -g3 -gdwarf-4 -gstrict-dwarf -r a.c b.c",
            ".debug_macinfo",
        ),
        ("g++ -g -gsplit-dwarf t.cc", ".debug_gnu_pubnames"),
    ] {
        let dir = built(command);
        assert!(place(&dir.read("a.out"), section).1 > 0, "{command}");
        assert_eq!(findings(&dir), [""; 0], "{command}");
    }
}

#[test]
#[ignore = "needs gcc, g++, clang-22, ld.lld-22 and gdb"]
fn the_habits_of_real_tools_are_only_warnings() {
    let dir = built("gcc -g -O2 -ffunction-sections -Wl,--gc-sections a.c b.c");
    assert_eq!(findings(&dir), ["warning aranges-ends-early"]);

    let dir = built("gcc -g3 -c a.c");
    dir.run("gcc -g3 -c b.c").ok();
    dir.run("ld.lld-22 -e main a.out b.o -o a.out").ok();
    assert_eq!(findings(&dir), ["warning macro-import-unresolved"]);

    let dir = built("clang-22 -g -gpubnames -c b.c");
    dir.run("gcc -g -c a.c").ok();
    dir.run("ld.lld-22 -e main a.o a.out -o a.out").ok();
    assert_eq!(
        findings(&dir),
        [
            "warning aranges-omits-unit",
            "warning name-index-omits-unit"
        ]
    );

    // Which of these fire depends on the tools' versions.
    let dir = built("g++ -g -gpubnames -fdebug-types-section t.cc");
    dir.run("gdb-add-index -dwarf-5 a.out").ok();
    assert!(place(&dir.read("a.out"), ".debug_names").1 > 0);
    let found = findings(&dir);
    assert!(
        found.iter().all(|message| message.starts_with("warning")),
        "{found:?}"
    );
}

#[test]
#[ignore = "needs gcc and clang-22"]
fn a_byte_changed_in_a_real_table_gives_one_finding() {
    let gcc = built("gcc -g3 -gpubnames a.c b.c");
    let clang = built("clang-22 -g -gpubnames a.c b.c");
    for (dir, section, offset, expected) in [
        (&gcc, ".debug_aranges", 4, "error aranges-malformed"),
        (&gcc, ".debug_aranges", 6, "error aranges-unit-invalid"),
        (&gcc, ".debug_aranges", 16, "warning aranges-omits-code"),
        (&gcc, ".debug_pubnames", 10, "error pubnames-unit-invalid"),
        (&gcc, ".debug_pubnames", 14, "error pubnames-entry-dangling"),
        (&gcc, ".debug_macro", 3, "error macro-file-invalid"),
        (&gcc, ".debug_macro", 8, "error macro-import-invalid"),
        (&clang, ".debug_names", 4, "error name-index-malformed"),
        (&clang, ".debug_names", 44, "error name-index-unit-invalid"),
        (&clang, ".debug_names", 51, "error name-index-hash-wrong"),
    ] {
        let healthy = dir.read("a.out");
        let mut elf = healthy.clone();
        let at = place(&elf, section).0 + offset;
        elf[at] = elf[at].wrapping_add(1);
        dir.write("a.out", elf);
        assert_eq!(findings(dir), [expected], "{section}+{offset}");
        dir.write("a.out", healthy);
    }
}

/// Debug builds also catch any overflow.
#[test]
#[ignore = "needs gcc and clang-22"]
fn no_damage_to_a_real_table_panics_or_cascades() {
    let dir = built("clang-22 -g -gpubnames -gdwarf-aranges -fdebug-types-section t.cc");
    let older = built("clang-22 -gdwarf-4 -gpubnames t.cc");
    let macros = built("gcc -g3 -undef -nostdinc -c -xc++ t.cc");
    for (dir, section) in [
        (&dir, ".debug_aranges"),
        (&dir, ".debug_names"),
        (&older, ".debug_pubnames"),
        (&macros, ".debug_macro"),
    ] {
        let healthy = dir.read("a.out");
        let (start, size) = place(&healthy, section);
        let mut caught = 0;
        for (offset, byte) in (0..size.min(600)).zip([0, 0xff, 0x41].into_iter().cycle()) {
            let mut elf = healthy.clone();
            elf[start + offset] = byte;
            let file = opdwarf_linter::DebugFile::from_bytes(elf).unwrap();
            let mut found = crate::support::lint(&file);
            found.retain(|finding| {
                finding.section == section && finding.severity > opdwarf_linter::Severity::Note
            });
            let messages: Vec<_> = found.iter().map(|finding| &finding.message).collect();
            assert!(
                found.len() <= 3,
                "{section}+{offset} = {byte}: {messages:#?}"
            );
            caught += usize::from(!found.is_empty());
        }
        assert!(caught > 0, "{section}");
    }
}
