version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C11
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          - {tag: subprogram, label: g, name: g, inline: inlined, children: [{tag: variable, label: x, name: x, type: int}]}
          - {tag: subprogram, label: h, name: h, inline: inlined, children: [{tag: variable, label: y, name: y, type: int}]}
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - {tag: inlined_subroutine, abstract_origin: g, low_pc: 0x1004, high_pc: 4, children: [{tag: variable, abstract_origin: x, const_value: 1}]}
