# error: has version 6, which no unit has
version: 1
target: {machine: x86-64}
units:
  - string_offsets: {header: {version: 6}}
    dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
