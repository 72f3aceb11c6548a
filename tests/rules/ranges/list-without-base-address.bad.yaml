# error: gives a base address
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        ranges: [offset_pair 0 0x40]
