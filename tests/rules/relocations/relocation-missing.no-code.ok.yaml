version: 1
target: {machine: x86-64}
format: rel
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, high_pc: 0x20}]
