# IA-64 as GNU as writes it: a maximum of 1, and the slot added to the address in rows and ranges (Lookup). No
# slot leads past its own bundle.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2]     main[main.c:4]
# ask 0x1001[0]     f[f.h:11] @ main[main.c:3]
# ask 0x100f[2]     main[main.c:4]
# ask 0x1010[0-2]   main[main.c:6]
version: 1
target: {machine: ia64, max_ops: 1, min_inst_length: 1}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x20
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                low_pc: 0x1001
                high_pc: 1
    lines:
      rows:
        - {address: 0x1000, at: main.c:2}
        - {address: 0x1001, at: f.h:11}
        - {address: 0x1002, at: main.c:4}
        - {address: 0x1010, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
