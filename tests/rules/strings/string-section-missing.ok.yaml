version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: {strp: a.c}
        children: [{tag: base_type, name: {strp: int}, encoding: signed, byte_size: 4}]
  - dies: [{tag: compile_unit, name: {strp: b.c}}]
