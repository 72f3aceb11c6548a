# error: the longer header of the DWARF 6 draft
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - name: .debug_str
    data: [label f_name, string (f), label g_name, string (g)]
  - name: .debug_names
    data:
      - u32 (end - start), label start, u16 6, u8 0x0e, u8 0
      - u32 1, u32 0, u32 0  # compilation, local type and foreign type units
      - u32 2, u32 2  # buckets, names
      - u32 (pool - abbreviations), u32 0
      - section_offset unit
      - u32 1, u32 2  # buckets
      - u32 0x2b60c, u32 0x2b60b  # hashes
      - section_offset g_name, section_offset f_name
      - u32 (g_entries - pool), u32 (f_entries - pool)
      - label abbreviations
      - bytes 01 2e 03 13 00 00  # subprogram, with die_offset as ref4
      - u8 0, label pool
      - label g_entries, u8 1, u32 (g - unit), u8 0
      - label f_entries, u8 1, u32 (f - unit), u8 0
      - label end
units:
  - label: unit
    dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, external: true, low_pc: 0x1000, high_pc: 0x10}
          - {tag: subprogram, label: g, name: g, external: true, low_pc: 0x1010, high_pc: 0x10}
