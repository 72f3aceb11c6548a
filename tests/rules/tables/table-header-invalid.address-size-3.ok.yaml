# Addresses of 3 bytes in every table that has them.
version: 1
target: {machine: 220}  # EM_Z80
sections: [{name: .text, address: 0x11000, size: 0x20}]
units:
  - address_size: 3
    dies:
      - tag: compile_unit
        name: a.c
        low_pc: {addrx: 0x11000}
        high_pc: 0x20
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 2}
          - tag: subprogram
            name: f
            ranges: [start_end 0x11000 0x11008, start_length 0x11010 0x10]
            children:
              - {tag: variable, name: x, type: int, location: [start_length 0x11000 8 (lit1, stack_value)]}
    aranges: {ranges: [[0x11000, 0x20]]}
    lines:
      rows: [{address: 0x11000, at: a.c:3}, {address: 0x11020, end_sequence: true}]
