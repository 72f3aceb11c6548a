version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: subprogram, name: m, declaration: true, object_pointer: this, children: [{tag: formal_parameter, label: this, type: int, artificial: true}]}
