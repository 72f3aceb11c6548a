version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {line_strp: a.c}
        children: [{tag: base_type, name: {line_strp: int}, encoding: signed, byte_size: 4}]
