# error: its abbreviation code 99 is not in the table
# The reference past the damage is not judged.
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: u, type: later}
          - {tag: variable, name: v, type: int, code: 99}
          - {tag: typedef, label: later, name: t, type: int}
