# longjmp moves its destination to the link register, and returns there.
#   0x00  ld 0,0(3)
#   0x04  mtlr 0
#   0x08  blr
version: 1
target: {machine: powerpc64le}
sections:
  - {name: .text, address: 0x1000, bytes: 00 00 03 e8 a6 03 08 7c 20 00 80 4e}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0xc}
frames:
  - {return_address_register: 65, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 1 0]}
  - {address: 0x1000, size: 0xc, instructions: []}
