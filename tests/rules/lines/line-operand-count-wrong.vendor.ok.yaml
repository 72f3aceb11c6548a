# A vendor's standard opcode, which its count lets readers skip.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      opcode_base: 14
      standard_opcode_lengths: [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 2]
      opcodes: [set_address 0x1000, bytes 0d 05 06, copy, advance_pc 0x10, end_sequence]
