version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: variable, name: v, type: s}
  - type_die: s
    dies:
      - tag: type_unit
        children:
          - {tag: structure_type, label: s, name: s, byte_size: 0}
