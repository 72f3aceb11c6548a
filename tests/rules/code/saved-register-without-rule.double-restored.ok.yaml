# A copy and a load of a structure restore the registers.
#   0x00  stp d8, d9, [sp, #-16]!
#   0x04  fmov d7, d8
#   0x08  fadd d8, d0, d1
#   0x0c  fadd d9, d0, d1
#   0x10  fmov d8, d7
#   0x14  add sp, sp, #8
#   0x18  ld1 {v9.1d}, [sp], #8
#   0x1c  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: e8 27 bf 6d 07 41 60 1e 08 28 61 1e 09 28 61 1e e8 40 60 1e ff 23 00 91 e9 7f df 0c c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}
frames:
  - {return_address_register: 30, code_alignment_factor: 4, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x20
    instructions: [advance_loc 1, def_cfa_offset 16, offset_extended 72 2, offset_extended 73 1, advance_loc 4, restore_extended 72, advance_loc 1, def_cfa_offset 8, advance_loc 1, def_cfa_offset 0, restore_extended 73]
