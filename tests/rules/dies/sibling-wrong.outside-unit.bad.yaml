# error: is 0x999
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: structure_type
            name: s
            byte_size: 4
            sibling: 0x999
            children: [{tag: member, label: m, name: m, type: int, data_member_location: 0}]
          - {tag: variable, name: v, type: int}
