# The only list is for code that was dropped, as another DIE shows.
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
          - {tag: subprogram, ranges: [start_length 0 16], name: f}
          - {tag: subprogram, low_pc: 0, high_pc: 0x10, name: g}
