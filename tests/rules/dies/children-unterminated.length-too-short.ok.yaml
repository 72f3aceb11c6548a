version: 1
target: {machine: x86-64}
units:
  - header: {unit_length: computed}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
  - dies:
      - tag: compile_unit
        name: b.c
        children:
          - {tag: base_type, name: char, encoding: signed_char, byte_size: 1}
