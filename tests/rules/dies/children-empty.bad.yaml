# note: and has none
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: structure_type, name: s, byte_size: 0, children: []}
