# The mistake: dropping or merging the rows past slot 0. No advance leaves the bundle.
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children: [{tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x1}]
    lines:
      files: [a.c, a.c]
      opcodes:
        - set_address 0x1000
        - special 0 1          # => 0x1000[0] line 2
        - special 1 1          # => 0x1000[1] line 3
        - special 1 1          # => 0x1000[2] line 4
        - special 1 1          # => 0x1000[3] line 5
        - fixed_advance_pc 1
        - end_sequence         # => 0x1001[0] end
