# An empty sequence ends with the file register still at 1.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      files: [a.c]
      opcodes: [set_address 0x1000, set_file 0, copy, advance_pc 0x10, end_sequence, set_address 0x1010, end_sequence]
