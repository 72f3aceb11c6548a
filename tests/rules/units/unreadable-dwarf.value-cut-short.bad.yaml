# error: the value of DW_AT_location runs past the end
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int, location: {exprloc: addr 0x2000, length: 90}}
