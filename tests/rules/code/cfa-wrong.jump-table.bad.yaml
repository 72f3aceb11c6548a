# warning: at 0x1004, the CFI says that the CFA is rsp+16, but the CFA is rsp+8
#   0x00  push %rax
#   0x01  jmp *%rdi
#   0x03  pop %rax
#   0x04  ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 50 ff e7 58 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x5}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x5
    instructions: [advance_loc 1, def_cfa_offset 16]
