# warning: has no DW_AT_abstract_origin
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: inlined_subroutine, low_pc: 0x1000, high_pc: 4, call_file: a.c, call_line: 2}
