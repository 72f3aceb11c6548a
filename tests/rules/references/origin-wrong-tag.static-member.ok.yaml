version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: structure_type, name: s, byte_size: 1, children: [{tag: member, label: m, name: m, type: int, declaration: true}]}
          - {tag: variable, specification: m}
