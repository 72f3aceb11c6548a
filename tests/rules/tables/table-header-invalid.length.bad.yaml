# error: but the section has 0xc bytes left
version: 1
target: {machine: x86-64}
units:
  - string_offsets: {header: {unit_length: computed+4}}
    dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
