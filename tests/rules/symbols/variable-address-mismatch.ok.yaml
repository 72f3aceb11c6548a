version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - {name: .data, address: 0x2000, size: 0x10}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int, external: true, location: [addr 0x2000]}
symbols: [{name: v, address: 0x2000, size: 4}, {name: w, address: 0x2004, size: 8}]
