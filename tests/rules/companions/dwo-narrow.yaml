version: 1
target: {machine: x86-64}
units:
  - type: split_compile
    dwo_id: 0x1234
    address_size: 4
    dies: [{tag: compile_unit, name: a.c, language: C11}]
