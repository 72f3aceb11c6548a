# error: has a thread-local relocation
version: 1
target: {machine: x86-64}
format: rel
sections:
  - {name: .text, size: 0x20}
  - name: .debug_info
    relocations:
      - {at: f+13, type: 21, to: .debug_str}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: .text
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, low_pc: .text+16, high_pc: {data4: 0x10}, name: {strp: {raw: 0}}}
