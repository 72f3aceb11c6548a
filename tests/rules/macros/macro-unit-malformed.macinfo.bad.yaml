# error: the section ends before its last entry
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_macinfo
    data:
      - label macros
      - u8 3, uleb128 0, uleb128 1  # start_file
      - u8 1, uleb128 1, string (A 1)  # define
      - u8 0xff, uleb128 7, string (x)  # vendor_ext
      - u8 4  # end_file
units:
  - version: 4
    dies: [{tag: compile_unit, name: a.c, language: C99, macro_info: macros}]
    lines: {files: [a.c]}
