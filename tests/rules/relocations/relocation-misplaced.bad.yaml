# error: a constant DW_AT_high_pc needs no relocation
version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
  - name: .debug_info
    relocations:
      - {at: f+9, type: 10, to: .debug_abbrev+16}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: {data4: 0x10}, name: f}
