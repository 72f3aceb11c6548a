# warning: starts at 0x1008, inside
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
    lines:
      rows:
        - {address: 0x1000, at: a.c:1}
        - {address: 0x1010, end_sequence: true}
        - {address: 0x1008, at: a.c:3}
        - {address: 0x1020, end_sequence: true}
