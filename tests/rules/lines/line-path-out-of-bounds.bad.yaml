# error: a path is the string at 0x6, but .debug_line_str ends at 0x6
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - {name: .debug_line_str, size: 6}
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      files: [a.c, a.c, b.h]
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
