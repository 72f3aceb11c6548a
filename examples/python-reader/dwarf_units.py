"""Standard DWARF units, entries and ranges. Nothing here is part of the proposal.

pyelftools' `CompileUnit` and `DIE` cannot read split DWARF: they resolve indexed forms as they
parse, from bases that a split unit lacks, and version 0.29 misreads a skeleton's header. So this
module walks the entries itself, with pyelftools' parsers for abbreviations, forms and range lists.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from elftools.dwarf.enums import DW_FORM_raw2name

from dwarf_lines import LineTable, read_line_table
from dwarf_sections import GNU_FORMS, Cursor, ReadError, Sections

# pyelftools gives an attribute's name if it knows it, and else its code. Version 0.29 lacks these.
GNU_ATTRIBUTES = {
    0x2130: "DW_AT_GNU_dwo_name",
    0x2132: "DW_AT_GNU_ranges_base",
    0x2133: "DW_AT_GNU_addr_base",
}
CONSTANT_FORMS = {
    f"DW_FORM_{name}"
    for name in ("data1", "data2", "data4", "data8", "udata", "sdata", "implicit_const")
}
UNIT_REFERENCE_FORMS = {f"DW_FORM_ref{size}" for size in ("1", "2", "4", "8", "_udata")}
DW_UT_compile, DW_UT_partial, DW_UT_skeleton, DW_UT_split_compile = 1, 3, 4, 5


class Range(NamedTuple):
    """A bounded entry of a range list, or a pair of `DW_AT_low_pc` and `DW_AT_high_pc`."""

    start: int
    end: int
    base: int | None = None
    """The base address that `start` and `end` include, if the entry is a pair of offsets."""
    base_is_units: bool = False


@dataclass(eq=False)
class Entry:
    unit: "Unit"
    tag: str | int
    attributes: dict[str | int, tuple[str, Any]]
    """The form and the undecoded value of each attribute."""
    parent: "Entry | None" = None
    children: list["Entry"] = field(default_factory=list)

    def contains(self, other: "Entry") -> bool:
        """Says whether `other` is a descendant of this entry."""
        return other.parent is not None and (other.parent is self or self.contains(other.parent))

    def constant(self, name: str | int) -> int | None:
        form, value = self.attributes.get(name, (None, 0))
        return int(value) if form in CONSTANT_FORMS else None

    def section_offset(self, *names: str) -> int | None:
        return next((self.attributes[n][1] for n in names if n in self.attributes), None)

    def string(self, *names: str) -> str | None:
        found = (self.attributes[name] for name in names if name in self.attributes)
        return next((self.unit.string(*attribute) for attribute in found), None)

    def address(self, name: str) -> int | None:
        if name not in self.attributes:
            return None
        form, value = self.attributes[name]
        return self.unit.indexed_address(value) if "addrx" in form else int(value)

    def name(self) -> str | None:
        """Returns `DW_AT_name`, from the abstract origin or the declaration if need be."""
        entry: Entry | None = self
        seen = set()
        while entry and entry not in seen:
            if "DW_AT_name" in entry.attributes:
                return entry.string("DW_AT_name")
            seen.add(entry)
            entry = entry.follow("DW_AT_abstract_origin") or entry.follow("DW_AT_specification")
        return None

    def follow(self, name: str) -> "Entry | None":
        form, value = self.attributes.get(name, (None, 0))
        if form in UNIT_REFERENCE_FORMS:
            return self.unit.entries.get(self.unit.offset + value)
        return self.unit.entries.get(value) if form == "DW_FORM_ref_addr" else None

    def ranges(self) -> list[Range] | None:
        """Returns every bounded entry in the order encoded, or None if there is no attribute."""
        if "DW_AT_ranges" in self.attributes:
            return list(self.unit.range_list(*self.attributes["DW_AT_ranges"]))
        if "DW_AT_high_pc" not in self.attributes or (low := self.address("DW_AT_low_pc")) is None:
            return None
        length = self.constant("DW_AT_high_pc")
        high = self.address("DW_AT_high_pc") if length is None else low + length
        return [Range(low, high or 0)]


class Unit:
    """A compilation unit. A split unit takes its addresses and its lines from its `skeleton`."""

    def __init__(self, sections: Sections, offset: int, entries: dict[int, Entry]) -> None:
        self.sections = sections
        self.offset = offset
        self.entries = entries
        self.skeleton = self
        cursor = Cursor(sections, ".debug_info", offset)
        self.end = cursor.initial_length()
        self.version = cursor.unsigned(2)
        if not 2 <= self.version <= 5:
            raise ReadError(f"the unit at {offset:#x} has the unknown version {self.version}")
        self.offset_size: int = cursor.structs.dwarf_format // 8
        if self.version >= 5:
            kind, self.address_size = cursor.unsigned(1), cursor.unsigned(1)
            abbreviations = cursor.unsigned(self.offset_size)
        else:
            abbreviations = cursor.unsigned(self.offset_size)
            kind, self.address_size = DW_UT_compile, cursor.unsigned(1)
        self.max_address = (1 << 8 * self.address_size) - 1
        cursor.set_sizes(8 * self.offset_size, self.address_size, self.version)
        self.structs = cursor.structs
        self.dwo_id = cursor.unsigned(8) if kind in (DW_UT_skeleton, DW_UT_split_compile) else None

        self.root = Entry(self, "", {})
        if kind in (DW_UT_compile, DW_UT_partial, DW_UT_skeleton, DW_UT_split_compile):
            self.read_entries(cursor, self.cursor(".debug_abbrev", abbreviations))
        if self.dwo_id is None:
            self.dwo_id = self.root.constant("DW_AT_GNU_dwo_id")

    def cursor(self, name: str, offset: int) -> Cursor:
        return Cursor(self.sections, name, offset, self.structs)

    def read_entries(self, cursor: Cursor, table: Cursor) -> None:
        abbreviations = {}
        while code := table.uleb():
            abbreviations[code] = table.parse(self.structs.Dwarf_abbrev_declaration)
        parents: list[Entry] = []
        while (offset := cursor.offset) < self.end:
            if code := cursor.uleb():
                if code not in abbreviations:
                    raise ReadError(f"the entry at {offset:#x} has the unknown abbreviation {code}")
                declaration = abbreviations[code]
                attributes = {
                    GNU_ATTRIBUTES.get(spec.name, spec.name): read_value(cursor, spec)
                    for spec in declaration.attr_spec
                }
                entry = self.entries[offset] = Entry(self, declaration.tag, attributes)
                if parents:
                    entry.parent = parents[-1]
                    entry.parent.children.append(entry)
                else:
                    self.root = entry
                if declaration.children_flag == "DW_CHILDREN_yes":
                    parents.append(entry)
            elif parents:
                parents.pop()
            if not parents:
                break

    def string(self, form: str, value: Any) -> str:
        if form.startswith("DW_FORM_strx"):
            # A split unit has no base attribute. Its offsets follow the header, if there is one.
            header_size = 2 * self.offset_size if self.version >= 5 else 0
            base = self.root.section_offset("DW_AT_str_offsets_base") or header_size
            table = self.cursor(".debug_str_offsets", base + value * self.offset_size)
            form, value = "DW_FORM_strp", table.unsigned(self.offset_size)
        if form in ("DW_FORM_strp", "DW_FORM_line_strp"):
            name = ".debug_str" if form == "DW_FORM_strp" else ".debug_line_str"
            value = self.cursor(name, value).form("DW_FORM_string")
        elif form != "DW_FORM_string":
            raise ReadError(f"a name has the unsupported form {form}")
        return bytes(value).decode(errors="replace")

    def indexed_address(self, index: int) -> int:
        base = self.skeleton.root.section_offset("DW_AT_addr_base", "DW_AT_GNU_addr_base") or 0
        table = self.skeleton.cursor(".debug_addr", base + index * self.address_size)
        return table.unsigned(self.address_size)

    def range_list(self, form: str, offset: int) -> Iterator[Range]:
        base, base_is_units = self.skeleton.root.address("DW_AT_low_pc") or 0, True
        for kind, first, second in self.raw_range_list(form, offset):
            if kind == "base":
                base, base_is_units = first, False
            elif kind == "offsets":
                yield Range(base + first, base + second, base, base_is_units)
            else:
                yield Range(first, second)

    def raw_range_list(self, form: str, offset: int) -> Iterator[tuple[str, int, int]]:
        if self.version < 5:
            if self.skeleton is not self:
                offset += self.skeleton.root.section_offset("DW_AT_GNU_ranges_base") or 0
            cursor, size = self.skeleton.cursor(".debug_ranges", offset), self.address_size
            while (pair := (cursor.unsigned(size), cursor.unsigned(size))) != (0, 0):
                yield ("base", pair[1], 0) if pair[0] == self.max_address else ("offsets", *pair)
            return
        if form == "DW_FORM_rnglistx":
            header_size = 12 if self.offset_size == 4 else 20
            base = self.root.section_offset("DW_AT_rnglists_base") or header_size
            table = self.cursor(".debug_rnglists", base + offset * self.offset_size)
            offset = base + table.unsigned(self.offset_size)
        indexed = self.indexed_address
        for e in self.cursor(".debug_rnglists", offset).parse(self.structs.Dwarf_rnglists_entries):
            match e.entry_type.removeprefix("DW_RLE_"):
                case "base_address":
                    yield "base", e.address, 0
                case "base_addressx":
                    yield "base", indexed(e.index), 0
                case "offset_pair":
                    yield "offsets", e.start_offset, e.end_offset
                case "start_end":
                    yield "addresses", e.start_address, e.end_address
                case "start_length":
                    yield "addresses", e.start_address, e.start_address + e.length
                case "startx_endx":
                    yield "addresses", indexed(e.start_index), indexed(e.end_index)
                case "startx_length":
                    yield "addresses", indexed(e.start_index), indexed(e.start_index) + e.length

    @cached_property
    def lines(self) -> LineTable:
        unit = self.skeleton
        offset = unit.root.section_offset("DW_AT_stmt_list")
        if offset is None:
            return LineTable()
        comp_dir = unit.root.string("DW_AT_comp_dir") or ""
        return read_line_table(unit.cursor(".debug_line", offset), comp_dir, unit.string)

    def split_unit(self) -> "Unit | None":
        """Returns the unit that this one is the skeleton of, if it is a skeleton."""
        name = self.root.string("DW_AT_dwo_name", "DW_AT_GNU_dwo_name")
        if name is None:
            return None
        beside = self.sections.path.parent
        built_in = Path(self.root.string("DW_AT_comp_dir") or "")
        for path in (beside / name, built_in / name, beside / Path(name).name):
            for unit in read_units(Sections(path, ".dwo")) if path.is_file() else []:
                if unit.dwo_id == self.dwo_id:
                    unit.skeleton = self
                    return unit
        raise ReadError(f"{name} is missing, or is from another build")


def read_value(cursor: Cursor, spec: Any) -> tuple[str, Any]:
    form = spec.form
    if form == "DW_FORM_implicit_const":
        return form, spec.value
    while form == "DW_FORM_indirect":
        code = cursor.uleb()
        form = DW_FORM_raw2name.get(code, code)
    form = GNU_FORMS.get(form, form)
    return form, cursor.form(form)


def read_units(sections: Sections) -> Iterator[Unit]:
    # The units share one map of entries, because DW_FORM_ref_addr can point into another unit.
    entries: dict[int, Entry] = {}
    offset, size = 0, len(Cursor(sections, ".debug_info", 0).data)
    while offset < size:
        unit = Unit(sections, offset, entries)
        yield unit
        offset = unit.end


class Program:
    """A linked ELF file, with each skeleton replaced by its split unit."""

    def __init__(self, path: Path) -> None:
        sections = Sections(path)
        self.machine = sections.machine
        self.lowest_code_address = min(sections.code_addresses, default=0)
        self.units = [unit.split_unit() or unit for unit in read_units(sections)]
