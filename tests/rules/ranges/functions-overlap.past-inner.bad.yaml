# warning: `f` and `h` both cover [0x1018, 0x1020)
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
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x20}
          - {tag: subprogram, name: g, low_pc: 0x1004, high_pc: 4}
          - {tag: subprogram, name: h, low_pc: 0x1018, high_pc: 0x10}
