# error: refers to a DW_TAG_base_type
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: imported_unit, import: char}
  - dies:
      - tag: partial_unit
        name: b.c
        label: shared
        children:
          - {tag: base_type, label: char, name: char, encoding: signed_char, byte_size: 1}
