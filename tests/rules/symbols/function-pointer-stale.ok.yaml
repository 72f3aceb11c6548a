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
          - {tag: subroutine_type, label: step}
          - {tag: pointer_type, label: pointer, type: step}
          - {tag: variable, name: p, type: pointer, location: [addr 0x1000, stack_value]}
symbols: [{name: f, address: 0x1000, size: 0x20, binding: local}]
