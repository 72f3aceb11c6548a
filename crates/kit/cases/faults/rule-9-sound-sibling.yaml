# The masks of f are stale, and those of its sibling g are not. The path cannot end at main in the slot that g
# claims. The mask of h, which is inside f, applies as usual (Lookup, step 2).
#
# dwlint: op-masks-stale
# ask 0x1000[0]     inexact main[main.c:2] or f[main.c:2] @ main[main.c:3]
# ask 0x1000[1]     inexact main[h.h:31] or h[h.h:31] @ f[f.h:12] @ main[main.c:3]
# ask 0x1000[2]     inexact g[g.h:21] @ main[main.c:5] or f[g.h:21] @ main[main.c:3]
# ask 0x1010[0-3]   main[main.c:6]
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
                low_pc: 0x1000
                high_pc: 16
                VLIW_op_masks: 01 02 02
                children:
                  - tag: inlined_subroutine
                    abstract_origin: h
                    call_file: f.h
                    call_line: 12
                    low_pc: 0x1000
                    high_pc: 16
                    VLIW_op_masks: 01 02
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: main.c
                call_line: 5
                low_pc: 0x1000
                high_pc: 16
                VLIW_op_masks: 01 04
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: h.h:31}
        - {address: 0x1000, op_index: 2, at: g.h:21}
        - {address: 0x1000, op_index: 3, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
