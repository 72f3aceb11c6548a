# error: points into a supplementary file, and the file names none
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: {strp_sup: {raw: 0}}, encoding: signed, byte_size: 4}]
