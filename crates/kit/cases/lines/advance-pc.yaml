# The mistake: not treating advance_pc's operand as an operation advance. Every row is at slot 0.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x7}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - advance_pc 8         # 8 = 2 * 4
        - special 0 1          # => 0x1002[0] line 3
        - advance_pc 3         # slot 3
        - advance_pc 6         # 3 + 6 = 2 * 4 + 1
        - advance_pc 3         # 1 + 3 = 1 * 4
        - special 0 1          # => 0x1005[0] line 4
        - fixed_advance_pc 2
        - end_sequence         # => 0x1007[0] end
