# warning: has 6 bytes, and holds DW_TAG_member `b` at bytes [4, 8)
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: structure_type
            name: s
            byte_size: 6
            children:
              - {tag: member, name: a, type: int, data_member_location: 0}
              - {tag: member, name: b, type: int, data_member_location: 4}
