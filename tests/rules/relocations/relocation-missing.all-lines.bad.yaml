# error: no address in .debug_line has a relocation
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
      opcodes: [set_address 0, copy, advance_pc 0x20, end_sequence]
