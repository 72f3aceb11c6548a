# These instructions have 8 or 9 in their lowest field, but leave d8 and d9 alone.
#   0x00  stp d8, d9, [sp, #-16]!
#   0x04  fcmp d0, #0.0
#   0x08  fccmp d0, d1, #9, eq
#   0x0c  fcvtzs x8, d0
#   0x10  mov v8.d[1], x0
#   0x14  mov v8.s[2], v0.s[0]
#   0x18  fmov v9.d[1], x0
#   0x1c  xtn2 v8.4s, v0.2d
#   0x20  sqxtn2 v8.4s, v0.2d
#   0x24  shrn2 v9.4s, v0.2d, #3
#   0x28  addhn2 v9.4s, v0.2d, v1.2d
#   0x2c  ldp d8, d9, [sp], #16
#   0x30  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: e8 27 bf 6d 08 20 60 1e 09 04 61 1e 08 00 78 9e 08 1c 18 4e 08 04 14 6e 09 00 af 9e 08 28 a1 4e 08 48 a1 4e 09 84 3d 4f 09 40 a1 4e e8 27 c1 6c c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x34}
frames:
  - {return_address_register: 30, code_alignment_factor: 4, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x34
    instructions: [advance_loc 1, def_cfa_offset 16, advance_loc 11, def_cfa_offset 0]
