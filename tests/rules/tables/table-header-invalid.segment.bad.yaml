# error: a table of .debug_addr has 8 bytes of entries, which is no multiple of 10
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - addresses: {header: {segment_selector_size: 2}}
    dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x10
            children:
              - {tag: label, name: out, low_pc: {addrx: 0x1008}}
