# warning: inside the location list
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - location_lists:
      entries: [views 0 1, views 1 0, label list, offset_pair 0 4 (reg0), label pairs, offset_pair 4 8 (reg1), end_of_list]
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
              - {tag: variable, name: v, type: int, location: list, GNU_locviews: pairs}
