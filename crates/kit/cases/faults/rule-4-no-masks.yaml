# The siblings f and g cover the same bundle without masks, so both claim every slot (Lookup, step 2).
#
# dwlint: shared-bundle-without-masks
# ask 0x1000[0]     ambiguous f[f.h:11] @ main[main.c:3] or g[f.h:11] @ main[main.c:5]
# ask 0x1000[1-3]   ambiguous f[g.h:21] @ main[main.c:3] or g[g.h:21] @ main[main.c:5]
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
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: main.c
                call_line: 5
                low_pc: 0x1000
                high_pc: 16
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: f.h:11}
        - {address: 0x1000, op_index: 1, at: g.h:21}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, end_sequence: true}
