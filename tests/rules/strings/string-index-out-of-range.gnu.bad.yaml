# error: has the index 1, but the unit's table in .debug_str_offsets has 1 entry
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dwo_id: 1
    type: skeleton
    version: 4
    dies: [{tag: compile_unit, GNU_dwo_name: a.out, comp_dir: ., low_pc: 0x1000, high_pc: 0x10}]
  - type: split_compile
    dwo_id: 1
    version: 4
    dies:
      - tag: compile_unit
        name: a.c
        children: [{tag: base_type, name: {GNU_str_index: {raw: 1}}, encoding: signed, byte_size: 4}]
