# note: the unit has version 6
version: 1
target: {machine: x86-64}
units:
  - version: 6
    dies:
      - tag: compile_unit
        name: a.c
        language_name: C
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
