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
        children:
          - {tag: enumeration_type, name: e, byte_size: 1, children: [{tag: enumerator, name: a, const_value: -128}]}
