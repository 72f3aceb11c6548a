# warning: the unit's type 0x80 is unknown
version: 1
target: {machine: x86-64}
units:
  - header: {unit_type: 0x80}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
