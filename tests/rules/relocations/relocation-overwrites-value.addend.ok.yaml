version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
  - name: .debug_info
    relocations:
      - {at: f+1, type: 1, to: .text+16}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: 16, high_pc: 0x10, name: f}
