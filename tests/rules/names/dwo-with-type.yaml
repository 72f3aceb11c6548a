version: 1
target: {machine: x86-64}
units:
  - type: split_compile
    dwo_id: 0x5678
    dies: [{tag: compile_unit, name: b.c, language: C11}]
  - type: split_type
    signature: 0x77
    type_die: f
    dies:
      - tag: type_unit
        language: C11
        children: [{tag: base_type, label: f, name: f, encoding: signed, byte_size: 4}]
