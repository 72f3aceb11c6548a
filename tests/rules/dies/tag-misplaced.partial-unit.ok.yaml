# The children of a partial unit belong to the DIE that imports it.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - type: partial
    dies:
      - tag: partial_unit
        name: a.c
        language: C99
        children:
          - {tag: enumerator, name: a, const_value: 1}
