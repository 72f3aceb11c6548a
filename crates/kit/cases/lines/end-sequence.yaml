# The mistake: keeping op_index across end_sequence. Slot 3, if kept, carries line 9 to 0x1.
# The second sequence starts from the initial address, 0, since set_address would hide the mistake.
# The third keeps the empty row at 0x21 from sorting last, where elfutils would take it for an end.
#
# dwlint: op-index-out-of-range
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0
        high_pc: 0x40
        children: [{tag: subprogram, name: f, low_pc: 0, high_pc: 0x40}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x20
        - special 0 1          # => 0x20[0] line 2
        - special 7 1          # => 0x21[3] line 3, as 7 = 1 * 4 + 3
        - end_sequence         # => 0x21[3] end
        - special 0 7          # => 0x0[0] line 8
        - special 1 1          # => 0x0[1] line 9
        - special 7 1          # => 0x2[0] line 10, as 1 + 7 = 2 * 4
        - fixed_advance_pc 2
        - end_sequence         # => 0x4[0] end
        - set_address 0x30
        - special 0 3          # => 0x30[0] line 4
        - fixed_advance_pc 2
        - end_sequence         # => 0x32[0] end
