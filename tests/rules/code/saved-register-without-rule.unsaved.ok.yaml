# The caller of this routine saves rbx.
#   0x00  mov $5,%ebx
#   0x05  add %ebx,%eax
#   0x07  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: bb 05 00 00 00 01 d8 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x8}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x8
    instructions: []
