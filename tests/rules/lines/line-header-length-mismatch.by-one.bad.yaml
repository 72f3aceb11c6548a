# error: but the header's fields take
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
    lines:
      padding: [0]
      files: [a.c, a.c]
      opcodes: [bytes 09 02, u64 0x1000, copy, advance_pc 0x40, end_sequence]
