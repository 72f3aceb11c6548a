# error: it runs over the starts of other lists
# The two lists after it are sound, and are not blamed.
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - location_lists:
      entries:
        - label a
        - bytes 04 00 04 0d 50 00
        - label b
        - offset_pair 4 8 (reg1)
        - end_of_list
        - label c
        - offset_pair 8 12 (reg2)
        - end_of_list
    dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: variable, name: a, type: int, location: a}
              - {tag: variable, name: b, type: int, location: b}
              - {tag: variable, name: c, type: int, location: c}
