# note: the largest is `g`
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
symbols: [{name: g, address: 0x1020, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0xffffffffffffffff
        high_pc: 0x20
