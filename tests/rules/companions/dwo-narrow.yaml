version: 1
target: {machine: i386}
units:
  - type: split_compile
    dwo_id: 0x1234
    dies: [{tag: compile_unit, name: a.c, language: C11}]
