# warning: and `f` around it does not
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
          - tag: subprogram
            name: f
            children: [{tag: lexical_block, low_pc: 0x1004, high_pc: 8, children: [{tag: lexical_block, low_pc: 0x1004, high_pc: 4}]}]
