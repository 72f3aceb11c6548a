# error: its code 7 is already defined
version: 1
target: {machine: x86-64}
units:
  - abbreviations: {duplicates: true}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, abbrev: 7, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, abbrev: 7, name: v, type: int}
