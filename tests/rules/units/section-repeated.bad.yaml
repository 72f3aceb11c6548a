# warning: 2 sections named .debug_str
version: 1
target: {machine: x86-64}
sections: [{name: .zdebug_str, bytes: 5a 4c 49 42 00 00 00 00 00 00 00 02 78 9c ab 60 00 00 00 f2 00 79}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
