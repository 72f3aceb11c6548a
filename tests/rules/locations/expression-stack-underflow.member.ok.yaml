# The object's address is on the stack.
version: 1
target: {machine: x86-64}
units:
  - version: 2
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: structure_type, name: s, byte_size: 8, children: [{tag: member, name: m, type: int, data_member_location: [plus_uconst 4]}]}
