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
          - {tag: entry_point, name: e, low_pc: 0x1000, children: [{tag: lexical_block, low_pc: 0x1010, high_pc: 8, children: [{tag: call_site, call_return_pc: 0x1014}]}]}
