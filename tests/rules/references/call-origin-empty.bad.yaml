# warning: does not say which function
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
          - {tag: subprogram, label: callee}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: call_site, call_return_pc: 0x1008, call_origin: callee}
