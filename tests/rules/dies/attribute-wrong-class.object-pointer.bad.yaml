# note: DW_AT_object_pointer
# clang gives LLDB the parameter's index.
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: subprogram, name: m, declaration: true, object_pointer: {implicit_const: 0}, children: [{tag: formal_parameter, label: this, type: int, artificial: true}]}
