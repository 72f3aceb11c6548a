# warning: the CFA is r1+48, but the CFA is r1+32
#   0x00  mflr 0
#   0x04  std 0,16(1)
#   0x08  stdu 1,-32(1)
#   0x0c  bctrl
#   0x10  addi 1,1,32
#   0x14  ld 0,16(1)
#   0x18  mtlr 0
#   0x1c  blr
version: 1
target: {machine: ppc64}
sections:
  - {name: .text, address: 0x1000, bytes: 7c 08 02 a6 f8 01 00 10 f8 21 ff e1 4e 80 04 21 38 21 00 20 e8 01 00 10 7c 08 03 a6 4e 80 00 20}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}
frames:
  - {return_address_register: 65, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 1 0]}
  - address: 0x1000
    size: 0x20
    instructions: [advance_loc 12, def_cfa_offset 48, offset_extended_sf 65 -2, advance_loc 8, def_cfa_offset 0]
