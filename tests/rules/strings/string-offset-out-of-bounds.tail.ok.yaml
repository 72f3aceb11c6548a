# A linker made one string the tail of another.
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: print
        children: [{tag: base_type, name: {strp: {raw: 2}}, encoding: signed, byte_size: 4}]
