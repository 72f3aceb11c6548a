"""Standard DWARF line tables, with `op_index`. Nothing here is part of the proposal.

pyelftools parses the header, but its `LineProgram` gives wrong addresses for a VLIW: `advance_pc`
and `const_add_pc` ignore `maximum_operations_per_instruction`, and `fixed_advance_pc` and
`set_address` keep `op_index`. So this module runs the state machine of DWARF 5 §6.2.5 itself.
"""

import posixpath
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dwarf_sections import Cursor, ReadError

DW_LNS_copy, DW_LNS_advance_pc, DW_LNS_advance_line, DW_LNS_set_file = 1, 2, 3, 4
DW_LNS_const_add_pc, DW_LNS_fixed_advance_pc = 8, 9
DW_LNE_end_sequence, DW_LNE_set_address = 1, 2


class Row(NamedTuple):
    address: int
    op_index: int
    file: int
    line: int


@dataclass
class Sequence:
    start: int
    end: int
    rows: list[Row]

    def last_row_up_to(self, address: int, op_index: int) -> Row | None:
        count = bisect_right(self.rows, (address, op_index), key=lambda row: row[:2])
        return self.rows[count - 1] if count else None


@dataclass
class LineTable:
    max_ops: int = 1
    files: dict[int, str] = field(default_factory=dict)
    sequences: list[Sequence] = field(default_factory=list)

    def file_name(self, index: int | None) -> str | None:
        return None if index is None else self.files.get(index)


def read_line_table(cursor: Cursor, comp_dir: str, string: Callable[[str, Any], str]) -> LineTable:
    """Reads the table at `cursor`. `string` gives the text of a form and its value."""
    start = cursor.offset
    end = cursor.initial_length()
    cursor.offset = start
    header = cursor.parse(cursor.structs.Dwarf_lineprog_header)
    if not header.maximum_operations_per_instruction or not header.line_range:
        raise ReadError(f"the line table at {start:#x} has 0 operations or a line_range of 0")

    # The program starts where header_length says, which may be past the fields that are known.
    cursor.offset = start
    cursor.initial_length()
    cursor.offset += 4 if header.version >= 5 else 2
    header_length = cursor.form("DW_FORM_sec_offset")
    cursor.offset += header_length
    return LineTable(
        header.maximum_operations_per_instruction,
        read_files(header, comp_dir, string),
        list(run(cursor, end, header)),
    )


def read_files(header: Any, comp_dir: str, string: Callable[[str, Any], str]) -> dict[int, str]:
    def paths(formats: Any, entries: Any) -> list[str]:
        forms = {item.content_type: item.form for item in formats}
        return [string(forms["DW_LNCT_path"], entry.DW_LNCT_path) for entry in entries]

    if header.version >= 5:
        directories = paths(header.directory_entry_format, header.directories)
        names = paths(header.file_name_entry_format, header.file_names)
        indexes = [entry.get("DW_LNCT_directory_index", 0) for entry in header.file_names]
    else:
        directories = ["", *(string("DW_FORM_string", name) for name in header.include_directory)]
        names = [string("DW_FORM_string", entry.name) for entry in header.file_entry]
        indexes = [entry.dir_index for entry in header.file_entry]
    if header.version >= 5 and directories:
        comp_dir, directories[0] = directories[0], ""
    return {
        number: posixpath.join(comp_dir, *directories[index : index + 1], name)
        for number, (name, index) in enumerate(zip(names, indexes), 0 if header.version >= 5 else 1)
    }


def run(cursor: Cursor, end: int, header: Any) -> Iterator[Sequence]:
    address, op_index, file, line = 0, 0, 1, 1
    rows: list[Row] = []

    def advance(operations: int) -> None:
        nonlocal address, op_index
        bundles, op_index = divmod(op_index + operations, header.maximum_operations_per_instruction)
        address += bundles * header.minimum_instruction_length

    while cursor.offset < end:
        opcode = cursor.unsigned(1)
        if opcode >= header.opcode_base:
            operations, lines = divmod(opcode - header.opcode_base, header.line_range)
            advance(operations)
            line += header.line_base + lines
            rows.append(Row(address, op_index, file, line))
        elif opcode == 0:
            size = cursor.uleb()
            after = cursor.offset + size
            extended = cursor.unsigned(1) if size else None
            if extended == DW_LNE_set_address:
                address, op_index = cursor.unsigned(size - 1), 0
            elif extended == DW_LNE_end_sequence:
                if rows:
                    yield Sequence(rows[0].address, address, rows)
                address, op_index, file, line = 0, 0, 1, 1
                rows = []
            cursor.offset = after
        elif opcode == DW_LNS_copy:
            rows.append(Row(address, op_index, file, line))
        elif opcode == DW_LNS_advance_pc:
            advance(cursor.uleb())
        elif opcode == DW_LNS_const_add_pc:
            advance((255 - header.opcode_base) // header.line_range)
        elif opcode == DW_LNS_fixed_advance_pc:
            address, op_index = address + cursor.unsigned(2), 0
        elif opcode == DW_LNS_advance_line:
            line += cursor.form("DW_FORM_sdata")
        elif opcode == DW_LNS_set_file:
            file = cursor.uleb()
        else:
            for _ in range(header.standard_opcode_lengths[opcode - 1]):
                cursor.uleb()
