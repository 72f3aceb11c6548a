version: 1
target: {machine: x86-64}
sections: [{name: .debug_str, size: 8}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: int, encoding: signed, byte_size: 4}]
