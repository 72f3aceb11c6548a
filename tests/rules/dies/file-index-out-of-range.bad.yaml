# error: is 7, and the line table's last file is 1 (the first of 2
version: 1
target: {machine: x86-64}
units:
  - version: 4
    dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: variable, name: u, type: int, decl_file: a.c}
          - {tag: variable, name: v, type: int, decl_file: 7}
          - {tag: variable, name: w, type: int, decl_file: 8}
