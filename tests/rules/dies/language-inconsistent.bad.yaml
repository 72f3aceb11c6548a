# warning: DW_AT_language is DW_LANG_C11, but DW_AT_language_name is DW_LNAME_C_plus_plus
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        language_name: C_plus_plus
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int}
