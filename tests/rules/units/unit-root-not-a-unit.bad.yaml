# error: first DIE is a DW_TAG_namespace
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: namespace
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
