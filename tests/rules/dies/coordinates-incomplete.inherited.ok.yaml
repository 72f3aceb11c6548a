version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: v, type: int, label: v, declaration: true, decl_file: a.c, decl_line: 1}
          - {tag: variable, specification: v, decl_line: 3}
