# error: leads back to it after 2 steps
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: variable, label: v, name: v, specification: w}
          - {tag: variable, label: w, specification: v}
