# The call does not return, though a save follows it.
#   0x00  stdu 1,-48(1)
#   0x04  bctr
#   0x08  mflr 0
#   0x0c  std 0,64(1)
#   0x10  bctrl
#   0x14  nop
#   0x18  std 30,32(1)
#   0x1c  addi 1,1,48
#   0x20  blr
version: 1
target: {machine: powerpc64le}
sections:
  - {name: .text, address: 0x1000, bytes: d1 ff 21 f8 20 04 80 4e a6 02 08 7c 40 00 01 f8 21 04 80 4e 00 00 00 60 20 00 c1 fb 30 00 21 38 20 00 80 4e}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x24}
frames:
  - {return_address_register: 65, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 1 0]}
  - address: 0x1000
    size: 0x24
    instructions: [advance_loc 4, def_cfa_offset 48, advance_loc 12, offset_extended_sf 65 -2, advance_loc 12, restore_extended 65, advance_loc 4, def_cfa_offset 0]
