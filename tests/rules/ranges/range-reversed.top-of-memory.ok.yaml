# A reset vector ends with the address space, so its end wraps round to 0.
version: 1
target: {machine: i386}
sections: [{name: .text, address: 0xfffffff0, size: 0x10}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0xfffffff0
        high_pc: 0x10
        children:
          - {tag: subprogram, name: f, low_pc: 0xfffffff0, high_pc: 0x10, children: [{tag: lexical_block, ranges: [offset_pair 0 4, offset_pair 8 0x10]}]}
    lines:
      opcodes: [set_address 0xfffffff0, copy, advance_pc 0x10, end_sequence]
      files: [a.c, a.c]
