# Each rule names its own slot, which stays valid after the pop.
#   0x00  push %rbx
#   0x01  push %r12
#   0x03  mov $5,%ebx
#   0x08  mov $10,%r12d
#   0x0e  pop %r12
#   0x10  pop %rbx
#   0x11  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 53 41 54 bb 05 00 00 00 41 bc 0a 00 00 00 41 5c 5b c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x12}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x12
    instructions: [advance_loc 1, def_cfa_offset 16, advance_loc 2, def_cfa_offset 24, offset 3 2, offset 12 3, advance_loc 13, def_cfa_offset 16, advance_loc 1, def_cfa_offset 8]
