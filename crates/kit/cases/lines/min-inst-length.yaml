# The mistake: scaling by minimum_instruction_length before dividing, or not at all, or in
# fixed_advance_pc too.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x100}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x100
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x40}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 4 1          # => 0x1010[0] line 3, as 16 * (4 / 4) = 16
        - special 6 1          # => 0x1020[2] line 4, as 16 * (6 / 4) = 16
        - special 2 1          # => 0x1030[0] line 5, as 16 * ((2 + 2) / 4) = 16
        - fixed_advance_pc 16
        - end_sequence         # => 0x1040[0] end
