version: 1
target: {machine: x86-64}
units:
  - version: 4
    dies:
      - tag: compile_unit
        name: a.c
        stmt_list: null
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int, decl_file: 0}
