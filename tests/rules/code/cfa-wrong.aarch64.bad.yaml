# warning: the CFA is sp+16, but the CFA is sp+32
#   0x00  stp x29, x30, [sp, #-32]!
#   0x04  blr x0
#   0x08  ldp x29, x30, [sp], #32
#   0x0c  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: fd 7b be a9 00 00 3f d6 fd 7b c2 a8 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x10
    instructions: [advance_loc 4, def_cfa_offset 16, offset 29 4, offset 30 3, advance_loc 8, def_cfa_offset 0]
