version: 1
target: {machine: x86-64}
sections: [{name: .ov1, kind: code, address: 0x1000, size: 0x40}, {name: .ov2, kind: code, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0
        ranges: [start_length 0x1000 0x40, start_length 0x1000 0x20]
