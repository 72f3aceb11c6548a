# error: a table of .debug_rnglists has version 65535
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - {name: .debug_rnglists, data: [u32 12, u32 0xffffffff, u32 0xffffffff, label list, u32 0xffffffff]}
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0, ranges: {sec_offset: list}}]
