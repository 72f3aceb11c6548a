# note: units of versions 5 and 4
version: 1
target: {machine: x86-64}
units:
  - abbreviations: {table: t}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
  - version: 4
    abbreviations: {table: t}
    dies:
      - tag: compile_unit
        name: b.c
