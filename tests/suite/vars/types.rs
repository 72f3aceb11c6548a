use opdwarf_dwarf::meaning::types::{BitField, Type, TypeDefinitions, TypeKind};
use opdwarf_reader::Symbolizer;

use super::{built, column, frames, model};

/// Each case is a type's DIE, which gets the label `tN` for its place, and its name.
#[track_caller]
fn check(language: &str, others: &str, cases: &[(&str, &str)]) {
    let (mut globals, mut locals) = (others.to_owned(), String::new());
    for (number, (die, _)) in cases.iter().enumerate() {
        globals += &format!("{{label: t{number}, tag: {die}}},");
        locals += &format!("{{tag: variable, name: x, type: t{number}}},");
    }
    let dir = built(&model(language, &globals, &locals), "exec");
    let found = column(&frames(&dir, "f")[0], "type");
    assert_eq!(found, Vec::from_iter(cases.iter().map(|case| case.1)));
}

#[test]
fn names_are_cs() {
    let parameters = "children: [{tag: formal_parameter, type: t2}, {tag: unspecified_parameters}]";
    let function = format!("subroutine_type, prototyped: true, type: int, {parameters}");
    let dimensions =
        "children: [{tag: subrange_type, upper_bound: 1}, {tag: subrange_type, count: 3}]";
    check(
        "C11",
        "",
        &[
            ("structure_type, name: inode", "struct inode"),
            ("const_type, type: t0", "const struct inode"),
            ("pointer_type, type: t1", "const struct inode *"),
            ("const_type, type: t2", "const struct inode *const"),
            ("pointer_type, type: t3", "const struct inode *const *"),
            (
                &format!("array_type, type: int, {dimensions}"),
                "int [2][3]",
            ),
            ("pointer_type, type: t5", "int (*)[2][3]"),
            (&function, "int (const struct inode *, ...)"),
            (
                "pointer_type, type: t7",
                "int (*)(const struct inode *, ...)",
            ),
            (
                "array_type, type: t8, children: [{tag: subrange_type}]",
                "int (*[])(const struct inode *, ...)",
            ),
            (
                "subroutine_type, prototyped: true, type: t6",
                "int (*(void))[2][3]",
            ),
            (
                "subroutine_type, children: [{tag: unspecified_parameters}]",
                "void ()",
            ),
            ("pointer_type", "void *"),
            ("union_type", "union {...}"),
            ("typedef, name: u32, type: int", "u32"),
            (
                "array_type, type: int, children: [{tag: subrange_type, upper_bound: 0xffffffffffffffff}]",
                "int [0]",
            ),
            ("pointer_type, type: 0x7777", "?? *"),
        ],
    );
}

#[test]
fn other_languages_keep_their_own_names() {
    let namespace =
        "{tag: namespace, name: ns, children: [{tag: class_type, label: outer, name: Outer,
        children: [{tag: structure_type, label: inner, name: Inner}]}]},";
    check(
        "C_plus_plus",
        namespace,
        &[
            ("reference_type, type: inner", "ns::Outer::Inner &"),
            ("structure_type, specification: inner", "ns::Outer::Inner"),
            (
                "ptr_to_member_type, type: int, containing_type: outer",
                "int ns::Outer::*",
            ),
            ("pointer_type, name: '*main.T', type: int", "*main.T"),
        ],
    );
}

#[test]
fn a_type_that_loops_has_a_short_name() {
    let globals = "{tag: pointer_type, label: p, type: p}, {tag: const_type, label: c, type: c},
      {tag: subroutine_type, label: s, children: [{tag: formal_parameter, type: s}, {tag: formal_parameter, type: s}]},
      {tag: array_type, label: a, type: a, children: [{tag: subrange_type, count: 1}]},";
    let locals = ["p", "c", "s", "a"]
        .map(|ty| format!("{{tag: variable, name: x, type: {ty}, const_value: 1}},"));
    let dir = built(&model("C11", globals, &locals.concat()), "exec");
    for name in column(&frames(&dir, "f")[0], "type") {
        assert!(name.contains("...") && name.len() < 10_000, "{name}");
    }
}

#[test]
fn members_are_found_by_name_and_by_offset() {
    let globals = "{tag: structure_type, label: declared, name: box, declaration: true},
      {tag: union_type, label: either, byte_size: 4, children: [
        {tag: member, name: left, type: int}, {tag: member, name: right, type: int}]},
      {tag: array_type, label: tail, type: int, children: [{tag: subrange_type}]},
      {tag: structure_type, name: box, byte_size: 12, children: [
        {tag: member, name: new, type: int, data_bit_offset: 6, bit_size: 4},
        {tag: member, name: old, type: int, data_member_location: 0, byte_size: 4, bit_offset: 12, bit_size: 3},
        {tag: member, type: either, data_member_location: [plus_uconst 4]},
        {tag: member, name: rest, type: tail, data_member_location: 12}]},
      {tag: pointer_type, label: pointer, type: declared},";
    let local = "{tag: variable, name: x, type: pointer},";
    let file = built(&model("C11", globals, local), "exec").open("a.out");
    let symbolizer = Symbolizer::new(&file);
    let frames = opdwarf_variables::frames::frames(symbolizer.point_at(0x1000, 0).unwrap());
    let pointer = frames[0]
        .variable_named("x", &Default::default())
        .unwrap()
        .ty();
    assert_eq!(
        (pointer.kind(), pointer.size()),
        (TypeKind::Pointer, Some(8))
    );
    let declared = pointer.pointee().unwrap();
    assert!(declared.is_declaration() && declared.size().is_none());

    let whole: Type<'_, '_> = TypeDefinitions::new(symbolizer.units())
        .complete(declared)
        .unwrap();
    let at = |offset| {
        let members = whole.members_at(offset).into_iter();
        Vec::from_iter(members.map(|member| member.name.unwrap_or_else(|| member.ty.name())))
            .join(" ")
    };
    assert_eq!(
        [0, 1, 2, 3, 7, 8, 40].map(at),
        ["new", "new", "old", "", "union {...}", "", "rest"]
    );
    assert_eq!(whole.member("right").unwrap().offset, 4);
    assert_eq!(
        whole.member("old").unwrap().bits,
        Some(BitField {
            offset: 17,
            size: 3
        })
    );
}
