# error: bytes are all zero
version: 1
target: {machine: x86-64}
sections: [{name: .debug_info, place: instead, size: 32}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
