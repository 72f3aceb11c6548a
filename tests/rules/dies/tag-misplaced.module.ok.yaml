# A module's initialization code makes calls.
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
          - {tag: subprogram, label: f, name: f, inline: inlined}
          - {tag: module, name: m, low_pc: 0x1000, high_pc: 0x20, children: [{tag: inlined_subroutine, abstract_origin: f, low_pc: 0x1004, high_pc: 8}, {tag: call_site, call_return_pc: 0x1014}]}
