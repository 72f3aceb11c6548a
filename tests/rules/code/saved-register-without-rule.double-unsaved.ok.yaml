# The caller of this routine saves d8, and the slot holds only a result.
#   0x00  fadd d8, d0, d1
#   0x04  str d8, [sp, #-16]!
#   0x08  fmul d8, d8, d8
#   0x0c  add sp, sp, #16
#   0x10  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: 08 28 61 1e e8 0f 1f fc 08 09 68 1e ff 43 00 91 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x14}
frames:
  - {return_address_register: 30, code_alignment_factor: 4, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x14
    instructions: [advance_loc 2, def_cfa_offset 16, advance_loc 2, def_cfa_offset 0]
