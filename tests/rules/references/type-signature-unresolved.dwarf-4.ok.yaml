version: 1
target: {machine: x86-64}
units:
  - version: 4
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: variable, name: v, type: s}
  - type_die: s
    version: 4
    dies:
      - tag: type_unit
        children:
          - {tag: structure_type, label: s, name: s, byte_size: 0}
