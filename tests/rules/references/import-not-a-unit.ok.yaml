version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: imported_unit, import: shared}
  - dies:
      - tag: partial_unit
        name: b.c
        label: shared
        children:
          - {tag: base_type, label: char, name: char, encoding: signed_char, byte_size: 1}
