# A vendor's opcode, which its length lets readers skip.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      opcodes: [set_address 0x1000, bytes 00 02 c0 01, copy, advance_pc 0x10, end_sequence]
