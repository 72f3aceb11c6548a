# error: has version 6, but its compilation unit has version 5
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_str
    data: [label text, string (B 2)]
  - name: .debug_macro
    data:
      - label macros, u16 5, u8 2, section_offset lines
      - u8 3, uleb128 0, uleb128 0  # start_file
      - u8 1, uleb128 1, string (A 1)  # define
      - u8 7, section_offset shared  # import
      - u8 2, uleb128 3, string (A)  # undef
      - u8 4  # end_file
      - u8 0
      - label shared, u16 6, u8 0
      - u8 5, uleb128 2, section_offset text  # define_strp
      - u8 0
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11, macros: macros}]
    lines: {label: lines}
