# error: an FDE's initial_location holds 0x10
version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: 0x10, name: f}
frames:
  - {return_address_register: 16, data_alignment_factor: -8, instructions: [def_cfa 7 8]}
  - {address: 16, size: 0x10}
