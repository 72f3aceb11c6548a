# A loop moves the stack pointer while the CFA counts from r11.
#   0x00  lea -0x4000(%rsp),%r11
#   0x08  1: sub $0x1000,%rsp
#   0x0f  orq $0,(%rsp)
#   0x14  cmp %r11,%rsp
#   0x17  jne 1b
#   0x19  add $0x4000,%rsp
#   0x20  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 4c 8d 9c 24 00 c0 ff ff 48 81 ec 00 10 00 00 48 83 0c 24 00 4c 39 dc 75 ef 48 81 c4 00 40 00 00 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x21}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x21
    instructions: [advance_loc 8, def_cfa 11 16392, advance_loc 17, def_cfa_register 7, advance_loc 7, def_cfa_offset 8]
