# error: DW_LNE_set_address has the length 5, but takes 9
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      opcodes: [bytes 00 05 02, u32 0x1000, copy, advance_pc 0x10, end_sequence]
