# error: DW_AT_str_offsets_base is 0x0, where a header of .debug_str_offsets starts; it ends at 0x8
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strx1: a.c}
        str_offsets_base: 0
        children: [{tag: base_type, name: {strx1: int}, encoding: signed, byte_size: 4}]
