# A table that only lists files has no use for line_range.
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
      files: [a.c]
      opcodes: []
      header: {line_range: 0}
