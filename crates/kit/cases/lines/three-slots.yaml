# The mistake: shifting and masking, which works only if the maximum is a power of two.
version: 1
target: {machine: x86-64, max_ops: 3, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x8}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 3 1          # => 0x1001[0] line 3, as 3 = 1 * 3
        - special 5 1          # => 0x1002[2] line 4, as 5 = 1 * 3 + 2
        - special 10 1         # => 0x1006[0] line 5, as 2 + 10 = 4 * 3
        - fixed_advance_pc 2
        - end_sequence         # => 0x1008[0] end
