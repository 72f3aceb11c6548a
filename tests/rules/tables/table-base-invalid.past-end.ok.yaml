version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: a.c}
        str_offsets_base: 8
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
