# error: has 7 bytes of entries, which is no multiple of 4
version: 1
target: {machine: x86-64}
units:
  - string_offsets: {header: {unit_length: computed-1}}
    dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
