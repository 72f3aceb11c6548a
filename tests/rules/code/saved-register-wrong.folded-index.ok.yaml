# The loop has an index out of bounds, which a compiler folds even where it cannot occur.
#   0x00  str x23, [sp, #-16]!
#   0x04  1: cbz x0, 2f
#   0x08  str w1, [sp]
#   0x0c  sub x0, x0, #1
#   0x10  b 1b
#   0x14  2: ldr x23, [sp], #16
#   0x18  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: f7 0f 1f f8 80 00 00 b4 e1 03 00 b9 00 04 00 d1 fd ff ff 17 f7 07 41 f8 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x1c}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x1c
    instructions: [advance_loc 4, def_cfa_offset 16, offset 23 2, advance_loc 20, def_cfa_offset 0]
