# In .debug_ranges, the pair -1, -1 is a base address entry, and takes no mask. The entry after it is
# discarded and takes one. A base of 0 discards nothing there (rule 2).
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[1]     f[f.h:11] @ main[main.c:3]
# ask 0x1000[2-3]   main[main.c:4]
# ask 0x1010[0-3]   main[main.c:6]
# ask 0x1020[0-1]   main[main.c:7]
# ask 0x1020[2-3]   f[f.h:12] @ main[main.c:3]
version: 1
target: {machine: i386, max_ops: 4, min_inst_length: 16}
sections: [{name: .text, address: 0x1000, size: 0x30}]
units:
  - version: 4
    dies:
      - tag: compile_unit
        name: main.c
        language: C99
        VLIW_version: 1
        low_pc: 0
        ranges: [offset_pair 0x1000 0x1030]
        children:
          - {tag: subprogram, label: f, name: f, inline: inlined, decl_file: f.h, decl_line: 10}
          - tag: subprogram
            name: main
            decl_file: main.c
            decl_line: 1
            low_pc: 0x1000
            high_pc: 0x30
            children:
              - tag: inlined_subroutine
                abstract_origin: f
                call_file: main.c
                call_line: 3
                ranges:
                  - offset_pair 0x1000 0x1010
                  - base_address 0xffffffff     # the pair -1, -1
                  - offset_pair 0x1011 0x1021   # discarded, though the sum wraps to 0x1010
                  - base_address 0
                  - offset_pair 0x1020 0x1030
                VLIW_op_masks: 01 02 0f 0c
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 1, at: f.h:11}
        - {address: 0x1000, op_index: 2, at: main.c:4}
        - {address: 0x1010, op_index: 0, at: main.c:6}
        - {address: 0x1020, op_index: 0, at: main.c:7}
        - {address: 0x1020, op_index: 2, at: f.h:12}
        - {address: 0x1030, end_sequence: true}
