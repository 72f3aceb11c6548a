# 255 slots and masks of 32 bytes, which fit no machine word. f owns slots 32, 64, 128 and 254.
#
# ask 0x1000[0]     main[main.c:2]
# ask 0x1000[31]    main[main.c:2]
# ask 0x1000[32]    f[f.h:11] @ main[main.c:3]
# ask 0x1000[33]    main[main.c:4]
# ask 0x1000[64]    f[f.h:12] @ main[main.c:3]
# ask 0x1000[96]    main[main.c:5]
# ask 0x1000[128]   f[f.h:13] @ main[main.c:3]
# ask 0x1000[192]   main[main.c:6]
# ask 0x1000[253]   main[main.c:6]
# ask 0x1000[254]   f[f.h:14] @ main[main.c:3]
# ask 0x1010[254]   main[main.c:7]
version: 1
target: {machine: x86-64, max_ops: 255, min_inst_length: 16}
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
                VLIW_op_masks: 20 00 00 00 00 01 00 00 00 01 00 00 00 00 00 00 00 01 00 00 00 00 00 00 00 00 00 00 00 00 00 00 40
    lines:
      rows:
        - {address: 0x1000, op_index: 0, at: main.c:2}
        - {address: 0x1000, op_index: 32, at: f.h:11}
        - {address: 0x1000, op_index: 33, at: main.c:4}
        - {address: 0x1000, op_index: 64, at: f.h:12}
        - {address: 0x1000, op_index: 65, at: main.c:5}
        - {address: 0x1000, op_index: 128, at: f.h:13}
        - {address: 0x1000, op_index: 129, at: main.c:6}
        - {address: 0x1000, op_index: 254, at: f.h:14}
        - {address: 0x1010, op_index: 0, at: main.c:7}
        - {address: 0x1020, end_sequence: true}
