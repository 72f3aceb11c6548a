# The row follows the push at once.
#   0x00  push $1
#   0x02  mov %rdi,%rax
#   0x05  call *%rax
#   0x07  pop %rcx
#   0x08  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 6a 01 48 89 f8 ff d0 59 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x9}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x9
    instructions: [advance_loc 2, def_cfa_offset 16, advance_loc 6, def_cfa_offset 8]
