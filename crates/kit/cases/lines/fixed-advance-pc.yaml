# The mistake: keeping op_index across fixed_advance_pc. Slot 3, if kept, carries line 5 to 0x1009.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0xc}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 3 1          # => 0x1000[3] line 3
        - fixed_advance_pc 8
        - special 0 1          # => 0x1008[0] line 4
        - special 1 1          # => 0x1008[1] line 5
        - special 7 1          # => 0x100a[0] line 6, as 1 + 7 = 2 * 4
        - fixed_advance_pc 2
        - end_sequence         # => 0x100c[0] end
