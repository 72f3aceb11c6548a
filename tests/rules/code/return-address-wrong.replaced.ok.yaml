# A function may replace its return address, as __builtin_eh_return does.
#   0x00  str x30, [sp, #-16]!
#   0x04  str x0, [sp]
#   0x08  ldr x30, [sp], #16
#   0x0c  ret
version: 1
target: {machine: aarch64}
sections:
  - {name: .text, address: 0x1000, bytes: fe 0f 1f f8 e0 03 00 f9 fe 07 41 f8 c0 03 5f d6}
units:
  - dies:
      - {tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x10}
frames:
  - {return_address_register: 30, code_alignment_factor: 1, data_alignment_factor: -8, instructions: [def_cfa 31 0]}
  - address: 0x1000
    size: 0x10
    instructions: [advance_loc 4, def_cfa_offset 16, offset 30 2, advance_loc 8, def_cfa_offset 0, restore 30]
