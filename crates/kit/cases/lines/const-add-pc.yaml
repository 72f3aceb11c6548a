# The mistake: not treating const_add_pc as an operation advance, here of (255 - 13) / 14 = 17.
# Every row is at slot 0.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x80}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x80
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x13}]
    lines:
      files: [a.c, a.c]
      line_range: 14
      opcode_base: 13
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - const_add_pc         # 17 = 4 * 4 + 1
        - const_add_pc         # 1 + 17 = 4 * 4 + 2
        - const_add_pc         # 2 + 17 = 4 * 4 + 3
        - const_add_pc         # 3 + 17 = 5 * 4
        - special 0 1          # => 0x1011[0] line 3
        - fixed_advance_pc 2
        - end_sequence         # => 0x1013[0] end
