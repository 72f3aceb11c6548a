# note: 6 bytes are in no unit's table
version: 1
target: {machine: x86-64}
sections: [{name: .debug_abbrev, place: after, bytes: 01 24 00 00 00 00}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
