version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x20, bytes: 50 cc}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
frames:
  - {return_address_register: 16, data_alignment_factor: -8, instructions: [def_cfa 7 8]}
  - {address: 0x1000, size: 0x10, instructions: [advance_loc 1, def_cfa_offset 16]}
