//! DIEs that loop, nest deeply or multiply.

use super::{JOBS, survive, workplace};
use crate::support::try_build;

/// Enough to overflow the stack of a debug build that recursed.
const DEPTH: usize = 10_000;

/// The parts of a program whose function `norm` loads through its parameter `p`, of the type `t0`.
#[derive(Default)]
struct Shape {
    function: &'static str,
    /// More keys of the unit.
    tables: String,
    location: Option<String>,
    /// Without any, `t0` is `int`.
    types: Vec<String>,
    /// They follow `p`.
    children: Vec<String>,
    units: Vec<String>,
}

impl Shape {
    fn model(&self) -> String {
        let list =
            |items: &[String]| String::from_iter(items.iter().map(|item| format!("{item},\n   ")));
        let types = if self.types.is_empty() {
            "{tag: typedef, label: t0, name: t, type: int},".to_owned()
        } else {
            list(&self.types)
        };
        let (function, children, units) = (self.function, list(&self.children), list(&self.units));
        let (location, tables) = (self.location.as_deref().unwrap_or("reg5"), &self.tables);
        format!(
            "version: 1
target: {{machine: x86-64}}
sections: [{{name: .text, address: 0x401000, bytes: 8b 47 04 03 47 08 90 90 c3}}]
symbols: [{{name: norm, address: .text, size: 9}}]
units: [
  {{{tables} lines: {{rows: [{{address: norm, at: 'norm.c:5'}}, {{address: norm+9, end_sequence: true}}]}},
   dies: [{{tag: compile_unit, label: unit, name: norm.c, language: C_plus_plus, low_pc: norm, high_pc: 9, children: [
   {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}},
   {{tag: pointer_type, label: pointer, type: t0, byte_size: 8}},
   {types}
   {{tag: subprogram, label: f, name: norm, type: t0, low_pc: norm, high_pc: 9, {function} children: [
   {{tag: formal_parameter, label: p, name: p, type: pointer, location: {location}}},
   {{tag: variable, name: v, type: t0, location: reg0}},
   {children}]}}]}}]}},
   {units}]
"
        )
    }
}

/// Copies of a text with `THIS` as each number, and `NEXT` as the one after. The last leads to `end`.
fn chain(text: &str, count: usize, end: usize) -> Vec<String> {
    let link = |this: usize| {
        let next = if this + 1 == count { end } else { this + 1 };
        (text.replace("THIS", &this.to_string())).replace("NEXT", &next.to_string())
    };
    (0..count).map(link).collect()
}

/// Types that each lead to the next, some of them twice, so that their paths double at each step.
const TYPES: [&str; 9] = [
    "{tag: typedef, label: tTHIS, name: tTHIS, type: tNEXT}",
    "{tag: const_type, label: tTHIS, type: tNEXT}",
    "{tag: pointer_type, label: tTHIS, type: tNEXT}",
    "{tag: array_type, label: tTHIS, type: tNEXT, children: [{tag: subrange_type, count: 2, type: tNEXT}]}",
    "{tag: structure_type, label: tTHIS, specification: tNEXT}",
    "{tag: union_type, label: tTHIS, byte_size: 16, children: [{tag: member, type: tNEXT}, {tag: member, type: tNEXT}]}",
    "{tag: class_type, label: tTHIS, byte_size: 16, children: [{tag: inheritance, type: tNEXT}, {tag: inheritance, type: tNEXT}]}",
    "{tag: subroutine_type, label: tTHIS, type: tNEXT, children: [{tag: formal_parameter, type: tNEXT}]}",
    "{tag: ptr_to_member_type, label: tTHIS, type: tNEXT, containing_type: tNEXT}",
];

/// Each kind of reference, in a chain of this length that ends or is a cycle.
fn chains(count: usize, is_cycle: bool) -> Vec<Shape> {
    let links = |text: &str, last: &str| {
        let mut links = chain(text, count, if is_cycle { 0 } else { count });
        links.push(last.replace("THIS", &count.to_string()));
        links
    };
    let types = |text| Shape {
        types: links(text, "{tag: typedef, label: tTHIS, name: last, type: int}"),
        ..Shape::default()
    };
    let children = |text: &str| Shape {
        children: links(
            text,
            "{tag: variable, label: cTHIS, name: last, location: lit0}",
        ),
        ..Shape::default()
    };
    let mut shapes = Vec::from(TYPES.map(types));
    shapes.extend([
        children("{tag: variable, label: cTHIS, abstract_origin: cNEXT}"),
        children("{tag: lexical_block, label: cTHIS, sibling: cNEXT, children: [{tag: label}]}"),
        children("{tag: variable, label: cTHIS, name: c, location: [call4 cNEXT, call4 cNEXT]}"),
        children("{tag: imported_declaration, label: cTHIS, import: cNEXT}"),
        Shape {
            function: "abstract_origin: c0,",
            ..children("{tag: subprogram, label: cTHIS, specification: cNEXT, abstract_origin: cNEXT}")
        },
        Shape {
            children: vec!["{tag: imported_unit, import: u0}".into()],
            units: links(
                "{dies: [{tag: partial_unit, label: uTHIS, children: [{tag: imported_unit, import: uNEXT}, {tag: imported_unit, import: uNEXT}]}]}",
                "{dies: [{tag: partial_unit, label: uTHIS}]}",
            ),
            ..Shape::default()
        },
        Shape {
            types: vec!["{tag: typedef, label: t0, name: t, type: s0}".into()],
            units: links(
                "{type_die: sTHIS, dies: [{tag: type_unit, children: [{tag: structure_type, label: sTHIS, signature: sNEXT}]}]}",
                "{type_die: sTHIS, dies: [{tag: type_unit, children: [{tag: structure_type, label: sTHIS}]}]}",
            ),
            ..Shape::default()
        },
    ]);
    shapes
}

/// Each kind of scope, inside itself.
fn nests(depth: usize) -> Vec<Shape> {
    let nest = |die: &str| {
        let mut children = chain(&format!("{{has_children: true, {die}}}"), depth, 0);
        children.push("{tag: variable, name: p, type: int, location: reg0}".into());
        children.push(format!("{{bytes: '{}'}}", "00 ".repeat(depth)));
        Shape {
            children,
            ..Shape::default()
        }
    };
    let mut shapes = Vec::from(
        [
            "tag: lexical_block, low_pc: norm, high_pc: 9",
            "tag: lexical_block",
            "tag: inlined_subroutine, abstract_origin: f, low_pc: norm, high_pc: 9, call_file: norm.c, call_line: 5",
            "tag: subprogram, name: norm, low_pc: norm, high_pc: 9",
            "tag: namespace, name: n",
        ]
        .map(nest),
    );
    shapes.push(Shape {
        types: vec!["{tag: typedef, label: t0, name: t, type: s0}".into()],
        ..nest("tag: structure_type, label: sTHIS, name: s, byte_size: 16, containing_type: sNEXT")
    });
    shapes
}

fn expressions(depth: usize) -> Vec<Shape> {
    // Each DW_OP_entry_value holds the rest, with its length padded to three bytes.
    let nested = (0..depth)
        .rev()
        .map(|inner| format!("u8 0xa3, uleb128 {}:3, ", inner * 4 + 1));
    let located = |location: String| Shape {
        function: "frame_base: fbreg 0,",
        location: Some(format!("'{location}'")),
        ..Shape::default()
    };
    Vec::from(
        [
            String::from_iter(nested) + "reg5",
            "label again, skip again".into(),
            "breg5 0, label again, dup, dup, bra again".into(),
            format!("breg5 0, {}stack_value", "dup, mul, ".repeat(depth)),
            "fbreg 0".into(),
            "implicit_pointer p 0".into(),
        ]
        .map(located),
    )
}

fn every_job_survives(shapes: Vec<Shape>) {
    let dir = workplace();
    for shape in shapes {
        let model = shape.model();
        dir.write("a.out", try_build(&model).unwrap());
        let what = &model[..model.len().min(1500)];
        JOBS.iter().for_each(|job| _ = survive(&dir, job, what));
        assert!(
            dir.run("inline-chain --pc norm")
                .out
                .starts_with("norm[norm.c:5]"),
            "{what}"
        );
    }
}

#[test]
fn cycles_end() {
    every_job_survives(chains(2, true));
}

#[test]
fn paths_that_double_end() {
    every_job_survives(chains(60, false));
}

#[test]
fn deep_nesting_needs_no_stack() {
    every_job_survives(nests(DEPTH));
}

#[test]
fn a_probe_names_its_limit_on_nesting() {
    let dir = workplace();
    dir.write("a.out", try_build(nests(1024)[0].model()).unwrap());
    dir.run("dwlint a.out --probe norm")
        .fails(2, "nest deeper than the limit of 1024");
    dir.write("a.out", try_build(nests(1023)[0].model()).unwrap());
    assert!(
        dir.run("dwlint a.out --probe norm")
            .out
            .starts_with("a.out: 1 point")
    );
}

/// A unit's key for one location list, labelled `list`, with `count` entries in this register.
fn long_location_list(register: &str, count: usize) -> String {
    let entries = format!("offset_pair 0 9 ({register}),\n   ").repeat(count);
    format!("location_lists: {{entries: [label list, {entries} end_of_list]}},")
}

#[test]
fn the_tracer_rules_name_their_limits() {
    let sharers = |count| Shape {
        tables: long_location_list("reg5", count),
        children: chain(
            "{tag: variable, name: vTHIS, type: int, location: list}",
            count,
            0,
        ),
        ..Shape::default()
    };
    let dir = workplace();
    for (shape, why) in [
        (nests(1024).remove(0), Some("nest deeper than 1,024")),
        (nests(1023).remove(0), None),
        (sharers(200), Some("share location lists more than 64")),
        (sharers(64), None),
    ] {
        dir.write("a.out", try_build(shape.model()).unwrap());
        let out = dir.run("dwlint a.out --for perf --format json").out;
        let said = out.matches("is not checked for any tracer").count();
        assert_eq!(said, why.iter().len(), "{out}");
        assert!(out.contains(why.unwrap_or_default()), "{out}");
    }
}

/// Each unit would read the whole list anew, so the time would be the product of the two sizes.
#[test]
fn units_that_share_a_long_location_list_have_a_limit() {
    let sharers = |units| Shape {
        tables: long_location_list("reg5", 2000),
        units: chain(
            "{dies: [{tag: compile_unit, name: uTHIS.c, low_pc: norm, children: [
              {tag: variable, name: v, type: int, location: list}]}]}",
            units,
            0,
        ),
        ..Shape::default()
    };
    let dir = workplace();
    for (units, is_past) in [(65, false), (66, true)] {
        dir.write("a.out", try_build(sharers(units).model()).unwrap());
        let ran = dir.run("dwlint a.out");
        let said = ran.out + &ran.err;
        let limit = "more than 64 other units share a long location list";
        assert_eq!(said.contains(limit), is_past, "{said}");
    }
}

#[test]
fn range_lists_that_are_tails_of_one_have_a_limit() {
    let tails = |count| Shape {
        tables: format!(
            "range_lists: {{entries: [{}end_of_list]}},",
            chain("label rTHIS, offset_pair 0 9,\n   ", count, 0).concat()
        ),
        children: chain("{tag: lexical_block, ranges: rTHIS}", count, 0),
        ..Shape::default()
    };
    let dir = workplace();
    for (count, is_past) in [(1400, false), (1500, true)] {
        dir.write("a.out", try_build(tails(count).model()).unwrap());
        let ran = dir.run("inline-chain --pc norm");
        assert!(ran.out.starts_with("norm[norm.c:5]"), "{}", ran.out);
        let said = ran.out + &ran.err;
        assert_eq!(said.contains("overlap past the limit"), is_past, "{said}");
    }
}

/// An index of each block's entries would take 20 GB.
#[test]
fn blocks_that_share_a_long_range_list_are_indexed_once() {
    const COUNT: usize = 20_000;
    let shape = Shape {
        tables: format!(
            "range_lists: {{entries: [label list, offset_pair 0 3, {} end_of_list]}},",
            "offset_pair 6 9,\n   ".repeat(COUNT)
        ),
        children: chain(
            "{tag: lexical_block, ranges: list}, {tag: try_block, ranges: list}",
            COUNT / 2,
            0,
        ),
        ..Shape::default()
    };
    let dir = workplace();
    dir.write("a.out", try_build(shape.model()).unwrap());
    for (command, expected) in [
        ("inline-chain --pc norm --vars", "rdi"),
        ("inline-chain --pc norm --access", "load"),
        ("dwlint a.out --probe norm␣p --for perf", "a.out: 1 point"),
    ] {
        let out = dir.run(command).out;
        assert!(out.contains(expected), "{command}: {out:.2000}");
    }
    assert_eq!(dir.run("dwlint a.out --for perf --format json").ok(), "");
}

/// A copy of the list for each parameter would take 20 GB.
#[test]
fn variables_that_share_a_long_location_list_read_it_once() {
    const COUNT: usize = 20_000;
    let shape = Shape {
        tables: long_location_list("reg3", COUNT),
        children: chain(
            "{tag: formal_parameter, name: vTHIS, type: int, location: list}",
            COUNT,
            0,
        ),
        ..Shape::default()
    };
    let dir = workplace();
    dir.write("a.out", try_build(shape.model()).unwrap());
    let out = dir.run("inline-chain --pc norm --vars").ok();
    assert_eq!(out.matches("rbx").count(), COUNT);
    dir.run("dwlint a.out --probe norm")
        .fails(2, "share location lists past the limit");
}

#[test]
fn expressions_that_nest_or_loop_end() {
    every_job_survives(expressions(DEPTH));
}

/// Each point asks for one variable, one range and one list entry. Reading all of them at every
/// point would take minutes.
#[test]
fn a_probe_of_many_points_in_one_function_is_not_quadratic() {
    const COUNT: usize = 6000;
    let each = |item: &dyn Fn(usize) -> String| String::from_iter((0..COUNT).map(item));
    let ranges = each(&|index| format!("offset_pair {} {},\n", 2 * index, 2 * index + 1));
    // perf takes only the entries in a register, so every other point looks for the nearest of those.
    let locations = each(&|index| {
        let location = ["reg5", "lit1, stack_value"][index % 2];
        format!(
            "offset_pair {} {} ({location}),\n",
            2 * index,
            2 * index + 1
        )
    });
    let rows = each(&|index| format!("{{address: norm+{}, at: 'norm.c:5'}},\n", 2 * index));
    let variables =
        each(&|index| format!("{{tag: variable, name: v{index}, type: int, location: reg0}},\n"));
    let (size, code) = (2 * COUNT, "90 90 ".repeat(COUNT));
    let model = format!(
        "{{version: 1, target: {{machine: x86-64}},
sections: [{{name: .text, address: 0x401000, bytes: {code}}}],
symbols: [{{name: norm, address: .text, size: {size}}}],
units: [{{
  range_lists: {{entries: [label code, {ranges} end_of_list]}},
  location_lists: {{entries: [label list, {} end_of_list]}},
  lines: {{rows: [{rows} {{address: norm+{size}, end_sequence: true}}]}},
  dies: [{{tag: compile_unit, name: norm.c, low_pc: norm, high_pc: {size}, children: [
    {{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}},
    {{tag: subprogram, name: norm, ranges: code, children: [
      {{tag: formal_parameter, name: p, type: int, location: list}}, {variables}]}}]}}]}}]}}",
        locations
            .replace("offset_pair", "'offset_pair")
            .replace("),", ")',")
    );
    let dir = workplace();
    dir.write("a.out", try_build(model).unwrap());
    let out = dir
        .run("dwlint a.out --probe norm.c:5␣$params␣v7␣absent --for perf")
        .out;
    assert!(out.starts_with("a.out: 6000 points"), "{out:.500}");
    assert_eq!(out.matches("works at").count(), COUNT / 2, "{out:.2000}");
}
