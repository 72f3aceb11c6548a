# The mistake: taking maximum_operations_per_instruction to be 1. Every row is at slot 0.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x5}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 4 1          # => 0x1001[0] line 3, as 4 / 4 = 1
        - special 8 1          # => 0x1003[0] line 4, as 8 / 4 = 2
        - fixed_advance_pc 2
        - end_sequence         # => 0x1005[0] end
