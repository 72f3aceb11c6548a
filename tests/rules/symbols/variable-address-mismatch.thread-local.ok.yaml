version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - {name: .tdata, address: 0x2000, size: 0x10}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: t, type: int, location: [const8u 4, form_tls_address]}
symbols: [{name: t, address: 0x2004, size: 4}]
