# error: DW_AT_name is the string at 0x999, but .debug_str ends at 0x4
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: {strp: {raw: 0x999}}, encoding: signed, byte_size: 4}]
