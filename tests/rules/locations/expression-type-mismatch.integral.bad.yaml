# warning: DW_OP_and needs an integral type
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: base_type, label: long, name: long, encoding: signed, byte_size: 8}
          - {tag: base_type, label: float, name: float, encoding: float, byte_size: 4}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: variable, name: v, type: int, location: [regval_type 17 float, dup, and, convert int, stack_value]}
