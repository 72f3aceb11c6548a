# note: the line table has version 6, but its unit has version 4
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - version: 4
    dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      version: 6
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
