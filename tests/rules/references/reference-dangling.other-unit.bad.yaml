# error: where no DIE starts
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: variable, name: v, type: {ref_addr: char+1}}
  - dies:
      - tag: compile_unit
        name: b.c
        children:
          - {tag: base_type, label: char, name: char, encoding: signed_char, byte_size: 1}
