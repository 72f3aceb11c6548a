# warning: type 200
version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
  - {name: .eh_frame, kind: data, data: [u32 0x99], relocations: [{at: 0, type: 200}]}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: 0x10, name: f}
