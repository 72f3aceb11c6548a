# DW_AT_VLIW_version may have any form of the class constant. Here it has DW_FORM_sdata,
# DW_FORM_implicit_const and DW_FORM_data4.
#
# ask 0x1000[0]     a[a.c:2]
# ask 0x1000[1]     f[f.h:11] @ a[a.c:3]
# ask 0x1010[0]     b[b.c:2]
# ask 0x1010[1]     g[g.h:21] @ b[b.c:3]
# ask 0x1020[0]     c[c.c:2]
# ask 0x1020[1]     h[h.h:31] @ c[c.c:3]
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x30}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        language: C99
        VLIW_version: {sdata: 1}
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: a
            decl_file: a.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: a.c
                call_line: 3
                low_pc: 0x1000
                high_pc: 16
                VLIW_op_masks: 01 0e
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: a.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1010, end_sequence: true}
  - dies:
      - tag: compile_unit
        name: b.c
        language: C99
        VLIW_version: {implicit_const: 1}
        low_pc: 0x1010
        high_pc: 0x10
        children:
          - {tag: subprogram, label: g, name: g, inline: inlined, decl_file: g.h, decl_line: 20}
          - tag: subprogram
            name: b
            decl_file: b.c
            decl_line: 1
            low_pc: 0x1010
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: g
                call_file: b.c
                call_line: 3
                low_pc: 0x1010
                high_pc: 16
                VLIW_op_masks: 01 0e
    lines:
      rows:
        - {address: 0x1010, op_index: 0, at: b.c:2}
        - {address: 0x1010, op_index: 1, at: g.h:21}
        - {address: 0x1020, end_sequence: true}
  - dies:
      - tag: compile_unit
        name: c.c
        language: C99
        VLIW_version: {data4: 1}
        low_pc: 0x1020
        high_pc: 0x10
        children:
          - {tag: subprogram, label: h, name: h, inline: inlined, decl_file: h.h, decl_line: 30}
          - tag: subprogram
            name: c
            decl_file: c.c
            decl_line: 1
            low_pc: 0x1020
            high_pc: 0x10
            children:
              - tag: inlined_subroutine
                abstract_origin: h
                call_file: c.c
                call_line: 3
                low_pc: 0x1020
                high_pc: 16
                VLIW_op_masks: 01 0e
    lines:
      rows:
        - {address: 0x1020, op_index: 0, at: c.c:2}
        - {address: 0x1020, op_index: 1, at: h.h:31}
        - {address: 0x1030, end_sequence: true}
