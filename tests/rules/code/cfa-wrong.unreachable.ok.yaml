# Nothing follows the store, so the block after it is reached only by the branch.
#   0x00  test %edi,%edi
#   0x02  je 1f
#   0x04  push %rax
#   0x05  mov %eax,(%rsi)
#   0x07  1: ret
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, bytes: 85 ff 74 03 50 89 06 c3}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x8}
frames:
  - {return_address_register: 16, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 7 8, offset 16 1]}
  - address: 0x1000
    size: 0x8
    instructions: [advance_loc 5, def_cfa_offset 16, advance_loc 2, def_cfa_offset 8]
