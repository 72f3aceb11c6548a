# error: the macro's text is at 0x999
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - name: .debug_macro.dwo
    data:
      - u16 4, u8 0
      - u8 5, uleb128 1, u32 0x999  # define_strp
      - u8 0
units:
  - version: 4
    type: skeleton
    dwo_id: 1
    dies: [{tag: compile_unit, GNU_dwo_name: a.out, comp_dir: ., low_pc: 0x1000, high_pc: 0x10}]
  - version: 4
    type: split_compile
    dwo_id: 1
    string_offsets: {entries: [A 1, B 2]}
    dies: [{tag: compile_unit, name: a.c, language: C99, GNU_macros: {sec_offset: 0}}]
