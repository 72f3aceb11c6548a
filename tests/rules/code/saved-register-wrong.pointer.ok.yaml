# rbp is no frame pointer here, and a store through it may be on a path that is never taken.
#   0x00  push %rbp
#   0x01  lea -8(%rsp),%rbp
#   0x06  movq $0,8(%rbp)
#   0x0e  pop %rbp
#   0x0f  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 55 48 8d 6c 24 f8 48 c7 45 08 00 00 00 00 5d c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x10
    instructions: [advance_loc 1, def_cfa_offset 16, offset 6 2, advance_loc 14, def_cfa_offset 8]
