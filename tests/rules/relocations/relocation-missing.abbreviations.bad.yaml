# error: a unit's debug_abbrev_offset holds 0x0
version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: 0x10, name: f}
    header: {debug_abbrev_offset: 0}
