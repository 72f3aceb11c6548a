# warning: the return address is at CFA+8, but that slot does not hold it, and it is saved at CFA+16
#   0x00  mflr 0
#   0x04  std 0,16(1)
#   0x08  stdu 1,-32(1)
#   0x0c  bctrl
#   0x10  addi 1,1,32
#   0x14  ld 0,16(1)
#   0x18  mtlr 0
#   0x1c  blr
version: 1
target: {machine: powerpc64le}
sections:
  - {name: .text, address: 0x1000, bytes: a6 02 08 7c 10 00 01 f8 e1 ff 21 f8 21 04 80 4e 20 00 21 38 10 00 01 e8 a6 03 08 7c 20 00 80 4e}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}
frames:
  - {return_address_register: 65, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 1 0]}
  - address: 0x1000
    size: 0x20
    instructions: [advance_loc 12, def_cfa_offset 32, offset_extended_sf 65 -1, advance_loc 8, def_cfa_offset 0]
