# A thread starts here, so there is no caller.
#   0x00  blr x0
#   0x04  mov x0, #0
#   0x08  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: 00 00 3f d6 00 00 80 d2 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0xc}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0xc
    instructions: [undefined 30]
