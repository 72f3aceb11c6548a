# warning: DW_AT_encoding of
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, name: t, encoding: 0x7f, byte_size: 4}
