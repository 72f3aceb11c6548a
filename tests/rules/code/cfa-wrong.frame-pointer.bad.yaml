# warning: the CFA is x29+16, but x29 holds the caller's x29
#   0x00  stp x29, x30, [sp, #-16]!
#   0x04  mov x29, sp
#   0x08  ldp x29, x30, [sp]
#   0x0c  add sp, sp, #16
#   0x10  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: fd 7b bf a9 fd 03 00 91 fd 7b 40 a9 ff 43 00 91 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x14}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x14
    instructions: [advance_loc 4, def_cfa_offset 16, offset 29 2, offset 30 1, advance_loc 4, def_cfa_register 29, advance_loc 8, def_cfa 31 0]
