//! Stripped programs and their debug files, as binutils and distributions lay them out.

use crate::support::Dir;

const SOURCE: &str = "struct pair { long a, b; };\nlong get(struct pair *p) { return p->FIELD; }";

fn library(dir: &Dir, path: &str, flags: &str) {
    std::fs::create_dir_all(dir.path(path).parent().unwrap()).unwrap();
    dir.write("t.c", SOURCE);
    dir.run(&format!("gcc -O2 -fPIC -shared t.c -o {path} {flags}"))
        .ok();
}

#[test]
#[ignore]
fn a_stripped_file_needs_a_debug_file_where_the_others_have_theirs() {
    let dir = Dir::new();
    library(&dir, "root/lib/a.so", "-g -DFIELD=a -Wl,--build-id=0xaa01");
    library(&dir, "root/lib/plain.so", "-DFIELD=b");
    library(
        &dir,
        "root/lib/vendor.so",
        "-DFIELD=b -s -Wl,--build-id=0xbb02",
    );
    dir.run("dwlint root")
        .fails(0, "skipped root/lib/vendor.so");
    dir.run("dwlint root --debug-dir .")
        .fails(2, "incomplete: root/lib/vendor.so");

    let debug = "root/usr/lib/debug/.build-id";
    for (name, id) in [("a.so", "aa/01"), ("vendor.so", "bb/02")] {
        assert_eq!(name == "a.so", dir.run("dwlint root").code == 0);
        std::fs::create_dir_all(dir.path(debug).join(&id[..2])).unwrap();
        dir.run(&format!(
            "objcopy --only-keep-debug root/lib/{name} {debug}/{id}.debug"
        ))
        .ok();
        dir.run(&format!("strip root/lib/{name}")).ok();
    }
    // The tree's own debug directory is searched, and vendor.so's debug file shows that it has no DWARF.
    dir.run("dwlint root").fails(0, "1 file checked");
    dir.run("inline-chain root/lib/a.so --pc get").ok();
}

#[test]
#[ignore]
fn a_stripped_copy_is_covered_by_its_original() {
    let dir = Dir::new();
    library(&dir, "tree/vdso.so.dbg", "-g -DFIELD=a -Wl,--build-id");
    dir.run("objcopy -S tree/vdso.so.dbg tree/vdso.so").ok();
    let ran = dir.run("dwlint tree --debug-dir .");
    assert_eq!(
        (ran.code, &*ran.err),
        (0, "dwlint: tree/vdso.so.dbg: no findings\n")
    );
}

#[test]
#[ignore]
fn code_must_be_shown_to_be_of_the_same_build() {
    let dir = Dir::new();
    library(&dir, "whole.so", "-g -DFIELD=a -Wl,--build-id=none");
    library(&dir, "other.so", "-DFIELD=a -Wl,--build-id=none");
    dir.run("objcopy --only-keep-debug whole.so a.debug").ok();
    dir.run("objcopy -g --add-gnu-debuglink=a.debug whole.so linked.so")
        .ok();
    let access = |file: &str, code: &str| {
        dir.run(&format!(
            "inline-chain {file} --code {code} --pc get --access"
        ))
    };
    for (file, code) in [
        ("a.debug", "linked.so"),
        ("a.debug", "whole.so"),
        ("whole.so", "other.so"),
    ] {
        assert!(access(file, code).ok().contains("struct pair.a"));
    }
    access("a.debug", "other.so").fails(2, "nothing shows that it is the build");
}

#[test]
#[ignore]
fn a_dwo_file_that_was_packaged_is_covered_by_its_package() {
    let dir = Dir::new();
    library(&dir, "root/a.so", "-gdwarf-4 -gsplit-dwarf -DFIELD=a");
    dir.run("dwp -e root/a.so -o root/a.so.dwp").ok();
    assert!(dir.path("root/a.so-t.dwo").exists());
    assert_eq!(dir.run("dwlint --stats root").code, 0);
}
