"""ELF sections and DWARF's primitive values. Nothing here is part of the proposal."""

from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Any

from elftools.construct.core import StaticField
from elftools.dwarf.structs import DWARFStructs
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

# pyelftools 0.29 names neither of GNU's forms for split DWARF 4.
GNU_FORMS = {
    0x1F01: "DW_FORM_addrx",
    0x1F02: "DW_FORM_strx",
    "DW_FORM_GNU_addr_index": "DW_FORM_addrx",
    "DW_FORM_GNU_str_index": "DW_FORM_strx",
}


class ReadError(Exception):
    """The file is damaged, or uses something that this reader lacks."""


@cache
def structs_for(little_endian: bool, dwarf_format: int, address_size: int, version: int) -> Any:
    """Returns pyelftools' parsers for these sizes, with its faulty and missing forms mended."""
    structs: Any = DWARFStructs(little_endian, dwarf_format, address_size, version)
    # pyelftools reads strx4 as 8 bytes. Version 0.29 lacks strx, and the data16 of a file's MD5.
    structs.Dwarf_dw_form.update(
        DW_FORM_strx4=structs.Dwarf_uint32(""),
        DW_FORM_strx=structs.Dwarf_uleb128(""),
        DW_FORM_data16=StaticField("", 16),
    )
    return structs


class Sections:
    """The debug sections of a file. `ELFFile.get_dwarf_info` does not find those of a `.dwo`."""

    def __init__(self, path: Path, suffix: str = "") -> None:
        self.path = path
        with path.open("rb") as stream:
            elf: Any = ELFFile(stream)
            # pyelftools applies no relocations for Hexagon or IA-64, and an object's sections all
            # start at 0, so an address would not name one operation.
            if elf["e_type"] == "ET_REL" and not suffix:
                raise ReadError("it is a relocatable object, so link it first")
            self.little_endian: bool = elf.little_endian
            self.machine: str | int = elf["e_machine"]
            sections = list(elf.iter_sections())
            self.code_addresses: list[int] = [
                s["sh_addr"] for s in sections if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
            ]
            self.data: dict[str, bytes] = {
                s.name.removesuffix(suffix): s.data()
                for s in sections
                if s.name.startswith(".debug_") and s["sh_type"] != "SHT_NOBITS"
            }


class Cursor:
    """A position in a section, with the sizes of the unit that is being read."""

    def __init__(self, sections: Sections, name: str, offset: int, structs: Any = None) -> None:
        if name not in sections.data:
            raise ReadError(f"{sections.path.name} has no {name} section")
        self.name = name
        self.data = sections.data[name]
        self.offset = offset
        self.structs: Any = structs or structs_for(sections.little_endian, 32, 4, 2)

    def set_sizes(self, dwarf_format: int, address_size: int, version: int) -> None:
        if address_size not in (4, 8):
            raise ReadError(f"addresses of {address_size} bytes are not supported")
        self.structs = structs_for(self.structs.little_endian, dwarf_format, address_size, version)

    def take(self, size: int) -> bytes:
        if self.offset + size > len(self.data):
            raise ReadError(f"{self.name} ends inside the value at {self.offset:#x}")
        self.offset += size
        return self.data[self.offset - size : self.offset]

    def unsigned(self, size: int) -> int:
        return int.from_bytes(self.take(size), "little" if self.structs.little_endian else "big")

    def uleb(self) -> int:
        value = shift = 0
        while (byte := self.unsigned(1)) & 0x80:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def initial_length(self) -> int:
        """Returns the offset at which the unit or table ends, and adopts its offset size."""
        length, dwarf_format = self.unsigned(4), 32
        if length == 0xFFFFFFFF:
            length, dwarf_format = self.unsigned(8), 64
        self.set_sizes(dwarf_format, self.structs.address_size, self.structs.dwarf_version)
        if self.offset + length > len(self.data):
            raise ReadError(f"the length before {self.offset:#x} passes the end of {self.name}")
        return self.offset + length

    def parse(self, construct: Any) -> Any:
        """Reads one of pyelftools' structures."""
        stream = BytesIO(self.data)
        stream.seek(min(self.offset, len(self.data)))
        try:
            value = construct.parse_stream(stream)
        except Exception as error:
            raise ReadError(f"{self.name} is damaged at {self.offset:#x}") from error
        self.offset = stream.tell()
        return value

    def form(self, form: str) -> Any:
        # pyelftools 0.29 has no parser for three bytes.
        if form in ("DW_FORM_strx3", "DW_FORM_addrx3"):
            return self.unsigned(3)
        if form not in self.structs.Dwarf_dw_form:
            raise ReadError(f"{self.name}+{self.offset:#x} has the unknown form {form}")
        return self.parse(self.structs.Dwarf_dw_form[form])
