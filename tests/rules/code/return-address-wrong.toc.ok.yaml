# The call does not return, and a linker has put a load in its `nop`.
#   0x00  beq 1f
#   0x04  mflr 0
#   0x08  std 0,16(1)
#   0x0c  stdu 1,-32(1)
#   0x10  bctrl
#   0x14  ld 2,24(1)
#   0x18  1: li 3,0
#   0x1c  b 2f
#   0x20  2: blr
version: 1
target: {machine: powerpc64le}
sections:
  - {name: .text, address: 0x1000, bytes: 18 00 82 41 a6 02 08 7c 10 00 01 f8 e1 ff 21 f8 21 04 80 4e 18 00 41 e8 00 00 60 38 04 00 00 48 20 00 80 4e}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x24}
frames:
  - {return_address_register: 65, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 1 0]}
  - address: 0x1000
    size: 0x24
    instructions: [advance_loc 16, def_cfa_offset 32, offset_extended_sf 65 -2, advance_loc 8, def_cfa_offset 0, restore_extended 65]
