version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: 8}
          - {tag: subprogram, name: g, low_pc: 0x1008, high_pc: 8, LLVM_stmt_sequence: second}
    lines:
      opcodes:
        - set_address 0x1000, copy, advance_pc 8, end_sequence
        - label second, set_address 0x1008, copy, advance_pc 8, end_sequence
