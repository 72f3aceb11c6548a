# error: DW_LNE_set_address holds 0x10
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
    lines:
      opcodes: [set_address .text, copy, advance_pc 0x20, end_sequence, set_address 16, copy, advance_pc 16, end_sequence]
