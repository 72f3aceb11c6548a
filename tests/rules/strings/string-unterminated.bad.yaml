# error: is the string at 0x4 of .debug_str, which has no NUL
version: 1
target: {machine: x86-64}
sections: [{name: .debug_str, size: 7}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: int, encoding: signed, byte_size: 4}]
