version: 1
target: {machine: x86-64}
units:
  - type: split_compile
    dwo_id: 0x1234
    dies: [{tag: compile_unit, name: a.c, language: C11}]
  - type: split_type
    signature: 0x77
    type_die: s
    dies:
      - {tag: type_unit, language: C11, children: [{tag: structure_type, label: s, byte_size: 0}]}
