# error: a table of .debug_rnglists has the length 0, and the section holds only zeros
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - {name: .debug_rnglists, data: [u32 0, u32 0, u32 0, label list, u32 0]}
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0, ranges: {sec_offset: list}}]
    aranges: {ranges: [[0x1000, 0x10]]}
