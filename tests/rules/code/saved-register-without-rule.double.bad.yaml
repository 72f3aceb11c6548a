# warning: the caller's d9 is in d9, but d9 has been overwritten, and it is saved at CFA-8
#   0x00  stp d8, d9, [sp, #-16]!
#   0x04  fadd d9, d0, d1
#   0x08  ldp d8, d9, [sp], #16
#   0x0c  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: e8 27 bf 6d 09 28 61 1e e8 27 c1 6c c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}
frames:
  - {return_address_register: 30, code_alignment_factor: 4, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x10
    instructions: [advance_loc 1, def_cfa_offset 16, offset_extended 72 2, advance_loc 2, def_cfa_offset 0, restore_extended 72]
