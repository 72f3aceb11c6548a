# warning: the return address is in x30, but x30 has been overwritten
#   0x00  hint #25
#   0x04  str x30, [sp, #-16]!
#   0x08  blr x0
#   0x0c  ldr x30, [sp], #16
#   0x10  hint #29
#   0x14  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: 3f 23 03 d5 fe 0f 1f f8 00 00 3f d6 fe 07 41 f8 bf 23 03 d5 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x18}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x18
    # On AArch64, the opcode of GNU_window_save is DW_CFA_AARCH64_negate_ra_state.
    instructions: [advance_loc 4, GNU_window_save, advance_loc 4, def_cfa_offset 16, advance_loc 8, def_cfa_offset 0, advance_loc 4, GNU_window_save]
