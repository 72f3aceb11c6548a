# error: a list entry's start holds 0x10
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
          - {tag: subprogram, label: f, ranges: [start_end 16 .text+32], name: f}
