//! A marked part is no entry, and no call of its own function.

use gimli::constants::*;

use crate::rules::inline_again;
use crate::support::fixture::*;
use crate::support::lint;
use crate::views::views;

fn chain(fixture: &Fixture) -> String {
    let file = fixture.open();
    let symbolizer = opdwarf_reader::Symbolizer::new(&file);
    let chain = symbolizer.lookup(&symbolizer.address(C).unwrap(), 0);
    let chain = crate::views::brief(&chain.unwrap());
    assert_eq!(views(fixture, C), [chain.as_str()]);
    chain
}

fn rules(fixture: &Fixture) -> Vec<&'static str> {
    let findings = lint(&fixture.open());
    findings.iter().map(|finding| finding.rule.name()).collect()
}

#[test]
fn a_marked_copy_is_one_frame_with_its_function_and_no_entry() {
    let mut fixture = Fixture::scalar();
    inline_again(&mut fixture, 10);
    assert_eq!(chain(&fixture), "f:13<f:10<main:3");
    assert_eq!(
        rules(&fixture),
        ["inlined-into-itself", "param-missing-location"]
    );
    // Another vendor's use of the code.
    fixture.die("f2").set(OUTLINED, Value::Const(1));
    assert_eq!(chain(&fixture), "f:13<f:10<main:3");

    fixture.die("f2").set(OUTLINED, Value::Flag);
    assert_eq!(chain(&fixture), "f:13<main:3");
    assert!(rules(&fixture).is_empty());
}

#[test]
fn a_call_from_a_part_keeps_its_frame_even_if_it_recurses() {
    let mut fixture = Fixture::scalar();
    let part = inline_again(&mut fixture, 10).set(OUTLINED, Value::Flag);
    part.add(copy("f3", "f", 12)).pc(C, D);
    assert_eq!(chain(&fixture), "f:13<f:12<main:3");
    let message = &lint(&fixture.open())[0].message;
    assert!(
        message.ends_with("`f` inlined @ f[t.c:12] inlined @ main[t.c:3]"),
        "{message}"
    );
}

#[test]
fn a_marked_copy_in_another_function_keeps_its_frame() {
    let mut fixture = Fixture::scalar();
    fixture
        .die("f1")
        .set(OUTLINED, Value::Flag)
        .children
        .clear();
    assert_eq!(chain(&fixture), "f:13<main:3");
    assert!(rules(&fixture).is_empty());
}

#[test]
fn copies_take_the_mark_from_their_origin() {
    let mut fixture = Fixture::scalar();
    fixture.die("f1").add(copy("g1", "g", 10)).pc(C, D);
    fixture.die("g").set(OUTLINED, Value::Flag);
    // Nothing says whose part `g` is.
    assert_eq!(chain(&fixture), "g:13<f:10<main:3");
    fixture.die("g").set(DW_AT_abstract_origin, Value::Ref("f"));
    assert_eq!(chain(&fixture), "f:13<main:3");
}

#[test]
fn a_region_with_its_own_name_is_part_of_the_function_around_it() {
    let mut fixture = Fixture::scalar();
    let region = fixture.die("f").add(die(DW_TAG_subprogram, "region"));
    region
        .set(DW_AT_name, Value::Text("f._omp_fn.0"))
        .set(OUTLINED, Value::Flag);
    fixture.die("f1").add(copy("r1", "region", 11)).pc(C, D);
    assert_eq!(chain(&fixture), "f:13<main:3");

    fixture.die("main").children.clear();
    fixture.die("main").pc(A, C);
    fixture.die("region").pc(C, END);
    assert_eq!(chain(&fixture), "f._omp_fn.0:13");
}

#[test]
fn a_marked_subprogram_needs_no_parameters() {
    let mut fixture = Fixture::scalar();
    let part = fixture.die("h").set(DW_AT_abstract_origin, Value::Ref("f"));
    part.pc(END, END + 16);
    let rows = [Line::Row(END, 0, 11), Line::End(END + 16, 0)];
    fixture.lines.extend(rows);
    fixture.unit.pc(A, END + 16);
    assert_eq!(rules(&fixture), ["param-missing-location"]);
    fixture.die("h").set(OUTLINED, Value::Flag);
    assert!(rules(&fixture).is_empty());
}

#[test]
fn a_marked_copy_has_no_entry_op() {
    let mut fixture = Fixture::new();
    fixture.die("f1").set(ENTRY_OP, Value::Const(0));
    assert_eq!(rules(&fixture), ["entry-op-not-owned"]);
    fixture.die("f1").set(OUTLINED, Value::Flag);
    assert!(rules(&fixture).is_empty());
}
