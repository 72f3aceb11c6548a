version: 1
target: {machine: x86-64}
units:
  - version: 5
    dies:
      - tag: compile_unit
        name: a.c
        language: C11
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
