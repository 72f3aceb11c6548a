# note: is a terminator, and hides 0
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}]
    aranges: {ranges: [[0x1000, 0x10], [0x1010, 0x10], [0, 0]]}
