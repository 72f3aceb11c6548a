# warning: leads to an empty FDE, or to none
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  # A CIE, and at 0x2014 an FDE for [0x1000, 0x1020).
  - name: .eh_frame
    address: 0x2000
    bytes: 10 00 00 00 00 00 00 00 01 7a 52 00 01 78 10 01 1b 0c 07 08 10 00 00 00 18 00 00 00 e4 ef ff ff 20 00 00 00 00 00 00 00
  # One entry, whose two addresses count from 0x3000.
  - name: .eh_frame_hdr
    address: 0x3000
    bytes: 01 1b 03 3b fc ef ff ff 01 00 00 00 00 e0 ff ff 18 f0 ff ff
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
