# error: points into .debug_str, which is missing or empty
version: 1
target: {machine: x86-64}
sections: [{name: .debug_str, place: instead}]
units:
  - dies:
      - tag: compile_unit
        name: {strp: {raw: 0}}
        children: [{tag: base_type, name: {strp: {raw: 4}}, encoding: signed, byte_size: 4}]
  - dies: [{tag: compile_unit, name: {strp: {raw: 8}}}]
