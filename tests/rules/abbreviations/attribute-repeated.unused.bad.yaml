# error: abbreviation 9, which no DIE uses
version: 1
target: {machine: x86-64}
sections: [{name: .debug_abbrev, place: after, bytes: 09 24 00 03 08 03 08 00 00 00}]
units:
  - abbreviations: {terminator: false}
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
