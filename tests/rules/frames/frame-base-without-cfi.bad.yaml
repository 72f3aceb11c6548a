# warning: `g` is the CFA, but no FDE covers 0x1010
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x20}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, name: f, low_pc: 0x1000, high_pc: 0x10, frame_base: call_frame_cfa}
          - {tag: subprogram, name: g, low_pc: 0x1010, high_pc: 0x10, frame_base: call_frame_cfa}
frames:
  - {return_address_register: 16, data_alignment_factor: -8, instructions: [def_cfa 7 8]}
  - {address: 0x1000, size: 0x10}
