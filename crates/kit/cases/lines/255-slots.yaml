# The mistake: holding the maximum or op_index in a signed byte, or op_index plus an advance in
# a byte of either kind.
version: 1
target: {machine: x86-64, max_ops: 255, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x400}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x400
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x4}]
    lines:
      files: [a.c, a.c]
      line_base: 1
      line_range: 1
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 200 1        # => 0x1000[200] line 3
        - special 200 1        # => 0x1001[145] line 4, as 200 + 200 = 1 * 255 + 145
        - special 109 1        # => 0x1001[254] line 5
        - special 1 1          # => 0x1002[0] line 6, as 254 + 1 = 1 * 255
        - fixed_advance_pc 2
        - end_sequence         # => 0x1004[0] end
