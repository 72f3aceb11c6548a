version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
  - dies:
      - tag: compile_unit
        name: b.c
