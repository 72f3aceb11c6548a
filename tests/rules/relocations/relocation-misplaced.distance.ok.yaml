version: 1
target: {machine: riscv64}
format: rel
sections:
  - {name: .text, size: 0x20}
  - name: .debug_info
    relocations:
      - {at: f+9, type: 35, to: .text+32}
      - {at: f+9, type: 39, to: .text+16}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: {data4: 0}, name: f}
