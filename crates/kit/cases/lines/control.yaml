# One operation an instruction, with every opcode that the other cases use. A reader that fails
# here has a fault that is not about op_index, or its output is misread.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
sections: [{name: .text, address: 0, size: 0x80}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0
        high_pc: 0x80
        children: [{tag: subprogram, name: f, low_pc: 0, high_pc: 0x80}]
    lines:
      files: [a.c, a.c]
      line_range: 14
      opcode_base: 13
      opcodes:
        - set_address 0x20
        - special 0 1          # => 0x20[0] line 2
        - special 3 1          # => 0x23[0] line 3
        - advance_pc 5
        - special 0 1          # => 0x28[0] line 4
        - const_add_pc         # (255 - 13) / 14 = 17
        - special 1 1          # => 0x3a[0] line 5
        - fixed_advance_pc 6
        - special 0 1          # => 0x40[0] line 6
        - set_address 0x50
        - special 0 1          # => 0x50[0] line 7
        - fixed_advance_pc 4
        - end_sequence         # => 0x54[0] end
        - special 0 7          # => 0x0[0] line 8
        - special 2 1          # => 0x2[0] line 9
        - fixed_advance_pc 2
        - end_sequence         # => 0x4[0] end
