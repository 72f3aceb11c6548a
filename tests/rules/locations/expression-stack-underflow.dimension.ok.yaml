# The dimension is on the stack.
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: array_type, type: int, rank: 2, children: [{tag: generic_subrange, lower_bound: [push_object_address, over, plus, deref]}]}
