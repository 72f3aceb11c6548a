version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - name: .debug_pubnames
    data:
      - u32 (end - start), label start, u16 2, section_offset unit, u32 (unit2 - unit)
      - u32 (f - unit), string (f)
      - u32 (g - unit), string (g)
      - u32 0, u32 0, label end
units:
  - label: unit
    version: 4
    dies:
      - tag: compile_unit
        name: a.c
        language: C99
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, external: true, low_pc: 0x1000, high_pc: 0x10}
          - {tag: subprogram, label: g, name: g, external: true, low_pc: 0x1010, high_pc: 0x10}
  - label: unit2
    version: 4
    dies:
      - tag: compile_unit
        name: b.c
        language: C99
        low_pc: 0x1020
        high_pc: 0x10
        children:
          - {tag: subprogram, label: h, name: h, external: true, low_pc: 0x1020, high_pc: 0x10}
