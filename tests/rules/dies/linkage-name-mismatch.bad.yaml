# note: the symbol at 0x1000 is `_Z1fv`
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
symbols: [{name: _Z1fv, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            linkage_name: _Z1gv
