# error: the unit has no DW_AT_str_offsets_base (the first of 2 such values)
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: a.c}
        str_offsets_base: null
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
