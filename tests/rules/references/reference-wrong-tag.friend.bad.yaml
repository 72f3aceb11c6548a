# error: DW_AT_friend
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, label: v, name: v, type: int, const_value: 1}
          - {tag: structure_type, name: s, byte_size: 1, children: [{tag: friend, friend: v}]}
