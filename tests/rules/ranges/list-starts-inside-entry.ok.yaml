version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - range_lists: {entries: [label whole, offset_pair 0 4, label tail, offset_pair 8 0xc, end_of_list]}
    dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: lexical_block, ranges: whole, children: [{tag: lexical_block, ranges: tail}]}
