"""Models of awkward shapes. Each has `count` of its parts, and code at START."""

from collections.abc import Callable, Iterable

START = 0x1000
INT = "{tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}"


def flow(items: Iterable[str]) -> str:
    return "[" + ",\n   ".join(items) + "]"


def model(count: int, dies: list[str], keys: str = "") -> str:
    size = 4 * count
    rows = [f"{{address: {START + 4 * i}, at: 'a.c:{i + 1}'}}" for i in range(count)]
    rows.append(f"{{address: {START + size}, end_sequence: true}}")
    root = f"tag: compile_unit, name: a.c, language: C11, low_pc: {START}, high_pc: {size}"
    unit = f"{{{keys} lines: {{rows: {flow(rows)}}}, dies: [{{{root}, children: {flow([INT, *dies])}}}]}}"
    return (
        "version: 1\ntarget: {machine: x86-64}\n"
        f"sections: [{{name: .text, address: {START}, size: {size}}}]\n"
        f"units: [{unit}]\n"
    )


def function(count: int, children: Iterable[str]) -> str:
    return f"{{tag: subprogram, name: f, low_pc: {START}, high_pc: {4 * count}, children: {flow(children)}}}"


def pairs(count: int, rest: str = "") -> list[str]:
    return [f"offset_pair {4 * i} {4 * i + 2}{rest}" for i in range(count)]


def shared(table: str, entries: list[str]) -> str:
    return f"{table}: {{entries: {flow(['label list', *entries, 'end_of_list'])}}},"


def huge_unit(count: int) -> str:
    parameter = "{tag: formal_parameter, name: p, type: int, location: reg5}"
    one = "{{tag: subprogram, name: f{}, low_pc: {}, high_pc: 4, children: [{}]}}"
    return model(count, [one.format(i, START + 4 * i, parameter) for i in range(count)])


def siblings(count: int) -> str:
    one = "{{tag: inlined_subroutine, abstract_origin: g, low_pc: {}, high_pc: 4, call_file: a.c, call_line: 2}}"
    copies = [one.format(START + 4 * i) for i in range(count)]
    return model(count, ["{tag: subprogram, label: g, name: g, inline: inlined}", function(count, copies)])


def long_range_list(count: int) -> str:
    return model(count, [function(count, [f"{{tag: lexical_block, ranges: {flow(pairs(count))}}}"])])


def shared_range_list(count: int) -> str:
    blocks = ["{tag: lexical_block, ranges: list}"] * count
    return model(count, [function(count, blocks)], shared("range_lists", pairs(count)))


def long_location_list(count: int) -> str:
    # It does not hold the entry, so a probe looks for the nearest address that works.
    entries = flow(pairs(count, " (reg5)")[1:])
    return model(count, [function(count, [f"{{tag: formal_parameter, name: p, type: int, location: {entries}}}"])])


def shared_location_list(count: int) -> str:
    parameters = [f"{{tag: formal_parameter, name: p{i}, type: int, location: list}}" for i in range(count)]
    # None holds the entry, so each parameter's search goes to the end.
    return model(count, [function(count, parameters)], shared("location_lists", pairs(count, " (reg5)")[1:]))


def parameters(count: int) -> str:
    one = "{{tag: formal_parameter, name: p{}, type: int, location: reg5}}"
    return model(count, [function(count, map(one.format, range(count)))])


def tails(count: int) -> str:
    entries = [f"label t{i},\n   {pair}" for i, pair in enumerate(pairs(count))]
    blocks = [f"{{tag: lexical_block, ranges: t{i}}}" for i in range(count)]
    return model(count, [function(count, blocks)], shared("range_lists", entries))


SHAPES: dict[str, Callable[[int], str]] = {
    "Functions in one unit": huge_unit,
    "Sibling copies": siblings,
    "Parameters of one function": parameters,
    "Entries of one range list": long_range_list,
    "Entries of one location list": long_location_list,
    "Blocks that share a range list as long": shared_range_list,
    "Blocks whose range lists are tails of one": tails,
    "Parameters that share a location list as long": shared_location_list,
}


def variables(count: int) -> tuple[str, str]:
    """The same DIEs for dwgen, and for yaml2obj, whose model has to state abbreviations and offsets."""
    dies = [f"{{tag: variable, name: {{string: v{i}}}, type: int, decl_line: {{data4: {i + 1}}}}}" for i in range(count)]
    base = "{tag: base_type, label: int, name: {string: int}, encoding: signed, byte_size: 4}"
    ours = "version: 1\ntarget: {machine: x86-64}\n"
    ours += f"units: [{{dies: [{{tag: compile_unit, name: {{string: a.c}}, children: {flow([base, *dies])}}}]}}]\n"

    def abbreviation(code: int, tag: str, children: str, **forms: str) -> str:
        attributes = flow(f"{{Attribute: DW_AT_{name}, Form: DW_FORM_{form}}}" for name, form in forms.items())
        return f"{{Code: {code}, Tag: DW_TAG_{tag}, Children: DW_CHILDREN_{children}, Attributes: {attributes}}}"

    table = [
        abbreviation(1, "compile_unit", "yes", name="string"),
        abbreviation(2, "base_type", "no", name="string", encoding="data1", byte_size="data1"),
        abbreviation(3, "variable", "no", name="string", type="ref4", decl_line="data4"),
    ]
    entries = ["{AbbrCode: 1, Values: [{CStr: a.c}]}", "{AbbrCode: 2, Values: [{CStr: int}, {Value: 5}, {Value: 4}]}"]
    # The base type follows a header of 12 bytes and a root of 5.
    entries += [f"{{AbbrCode: 3, Values: [{{CStr: v{i}}}, {{Value: 17}}, {{Value: {i + 1}}}]}}" for i in range(count)]
    entries.append("{AbbrCode: 0}")
    theirs = "--- !ELF\nFileHeader: {Class: ELFCLASS64, Data: ELFDATA2LSB, Type: ET_EXEC, Machine: EM_X86_64}\n"
    theirs += f"DWARF:\n  debug_abbrev: [{{Table: {flow(table)}}}]\n"
    theirs += f"  debug_info: [{{Version: 5, UnitType: DW_UT_compile, Entries: {flow(entries)}}}]\n"
    return ours, theirs
