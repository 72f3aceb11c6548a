# warning: the CFA is rsp+16, but the CFA is rsp+8
#   0x00  push %rax
#   0x01  add $8,%rsp
#   0x05  test %edi,%edi
#   0x07  je 1f
#   0x09  jmp *%rsi
#   0x0b  1: ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 50 48 83 c4 08 85 ff 74 02 ff e6 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0xc}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0xc
    instructions: [advance_loc 1, def_cfa_offset 16, advance_loc 8, def_cfa_offset 8]
