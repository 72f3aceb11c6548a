# What linkers leave for dropped code.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: subprogram, name: f0, low_pc: 0, high_pc: 0x20}
          - {tag: subprogram, name: f1, low_pc: 1, high_pc: 0x20}
          - {tag: subprogram, name: f2, low_pc: 0x30, high_pc: 0x20}
          - {tag: subprogram, name: f3, low_pc: 0xffffffffffffffff, high_pc: 0x20}
          - {tag: subprogram, name: f4, low_pc: 0xfffffffffffffffe, high_pc: 0x20}
