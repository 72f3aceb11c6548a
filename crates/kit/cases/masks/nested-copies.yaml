# A copy owns only slots that its parent owns (rule 3). The mask of g has bit 0, which f lacks. h has no
# masks, so it owns all that g does in its range.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-3]   g[g.h:21] @ f[f.h:12] @ main[main.c:3]
# ask 0x1010[0]     f[f.h:13] @ main[main.c:3]
# ask 0x1010[1]     h[h.h:31] @ g[g.h:22] @ f[f.h:12] @ main[main.c:3]
# ask 0x1010[2-3]   main[main.c:4]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x20
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - {tag: subprogram, label: h, name: h, inline: inlined, decl_file: h.h, decl_line: 30}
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
                ranges: [offset_pair 0 0x10, offset_pair 0x10 0x20]
                VLIW_op_masks: 01 0e 03
                children:
                  - tag: inlined_subroutine
                    abstract_origin: g
                    call_file: f.h
                    call_line: 12
                    ranges: [offset_pair 0 0x10, offset_pair 0x10 0x20]
                    VLIW_op_masks: 01 0d 02
                    children:
                      - tag: inlined_subroutine
                        abstract_origin: h
                        call_file: g.h
                        call_line: 22
                        low_pc: 0x1010
                        high_pc: 16
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: g.h:21}
        - {address: 0x1010, op_index: 0, at: f.h:13}
        - {address: 0x1010, op_index: 1, at: h.h:31}
        - {address: 0x1010, op_index: 2, at: main.c:4}
        - {address: 0x1020, end_sequence: true}
