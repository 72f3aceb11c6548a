# error: address size is 9
version: 1
target: {machine: x86-64}
units:
  - header: {address_size: 9}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
