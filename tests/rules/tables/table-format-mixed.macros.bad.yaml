# warning: the table in .debug_macro has the 64-bit format
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_macro
    data:
      - label macros, u16 5, u8 1
      - u8 1, uleb128 0, string (A 1)  # define
      - u8 0
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11, macros: macros}]
