# warning: the caller's d8 is at CFA-16, but that slot does not hold it
#   0x00  sub sp, sp, #16
#   0x04  str d8, [sp]
#   0x08  add sp, sp, #16
#   0x0c  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: ff 43 00 d1 e8 03 00 fd ff 43 00 91 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x10
    instructions: [advance_loc 4, def_cfa_offset 16, offset_extended 72 2, advance_loc 8, def_cfa_offset 0]
