# error: is the string at 0x999
version: 1
target: {machine: x86-64}
sections: [{name: .debug_str_offsets, patches: [{at: 12, bytes: 99 09}]}]
units:
  - dies:
      - tag: compile_unit
        name: {strx1: a.c}
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
