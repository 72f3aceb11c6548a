# error: a constant DW_AT_high_pc needs no relocation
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
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: {data8: .text+32}, name: f}
