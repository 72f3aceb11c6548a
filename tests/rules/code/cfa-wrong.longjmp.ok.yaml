# The row describes the frame that the function goes to.
#   0x00  mov (%rdi),%rbx
#   0x03  mov 8(%rdi),%rsp
#   0x07  jmp *%rsi
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 48 8b 1f 48 8b 67 08 ff e6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x9}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x9
    instructions: [advance_loc 3, def_cfa 5 0, offset 3 0]
