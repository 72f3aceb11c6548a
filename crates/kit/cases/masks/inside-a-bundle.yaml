# Addresses inside a bundle, as a return address less one is, get the rows of that bundle (Lookup, step 1).
# The first bundle has 32 bytes. The second entry of f covers two bundles with one mask (rule 1).
#
# ask 0x1001[0]     main[main.c:2]
# ask 0x101f[0]     main[main.c:2]
# ask 0x1010[1]     f[f.h:11] @ main[main.c:3]
# ask 0x101f[2-3]   main[main.c:4]
# ask 0x102f[0]     f[f.h:12] @ main[main.c:3]
# ask 0x102f[1-3]   main[main.c:5]
# ask 0x1030[0]     f[f.h:13] @ main[main.c:3]
# ask 0x103f[0]     f[f.h:13] @ main[main.c:3]
# ask 0x103f[1-3]   main[main.c:6]
# ask 0x1040[0]     nothing
version: 1
target: {machine: x86-64, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x40}]
units:
  - dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0x1000
        high_pc: 0x40
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x40
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                ranges: [offset_pair 0 0x20, offset_pair 0x20 0x40]
                VLIW_op_masks: 01 02 01
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1020, op_index: 0, at: f.h:12}
        - {address: 0x1020, op_index: 1, at: main.c:5}
        - {address: 0x1030, op_index: 0, at: f.h:13}
        - {address: 0x1030, op_index: 1, at: main.c:6}
        - {address: 0x1040, end_sequence: true}
