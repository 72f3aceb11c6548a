version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  # The header, and then the offset and the length of one unit.
  - name: .gdb_index
    bytes: 08 00 00 00 18 00 00 00 28 00 00 00 28 00 00 00 28 00 00 00 28 00 00 00 00 00 00 00 00 00 00 00 1b 00 00 00 00 00 00 00
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
