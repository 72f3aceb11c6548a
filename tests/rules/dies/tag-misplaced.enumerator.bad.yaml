# error: is a child of DW_TAG_structure_type
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: structure_type, name: e, byte_size: 4, children: [{tag: enumerator, name: a, const_value: 0}, {tag: enumerator, name: b, const_value: 1}]}
