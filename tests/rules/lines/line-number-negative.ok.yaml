# Between rows, the line may be below 0.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}]
    lines:
      opcodes: [set_address 0x1000, advance_line -50, advance_line 60, copy, set_address 0x1010, end_sequence]
