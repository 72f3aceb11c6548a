# A made-up proposal for SIMD lanes, with one of each thing that a proposal can declare.
version: 1
name: lanes
tags:
  - {name: DW_TAG_DEMO_lane_group, code: 0x5d00, parents: [subprogram, lexical_block]}
attributes:
  - {name: DW_AT_DEMO_lanes, code: 0x3d00, classes: [constant], tags: [subprogram, DEMO_lane_group]}
  - {name: DW_AT_DEMO_active, code: 0x3d01, classes: [exprloc, loclist], tags: [DEMO_lane_group]}
  - {name: DW_AT_DEMO_order, code: 0x3d02, classes: [constant], enumeration: DW_DEMO_ORDER, needs: [DEMO_lanes]}
  - {name: DW_AT_DEMO_same_as, code: 0x3d03, classes: [reference], targets: [DEMO_lane_group], excludes: [DEMO_active]}
  - {name: DW_AT_DEMO_costs, code: 0x3d04, classes: [offset], section: .debug_demo_costs}
forms:
  - {name: DW_FORM_DEMO_strp8, code: 0x3d00, like: strp, operands: [u64]}
  - {name: DW_FORM_DEMO_count_of, code: 0x3d01, class: constant, operands: [uleb128, ref4]}
enumerations:
  - {name: DW_DEMO_ORDER, lo_user: 0x80, values: [{name: packed, code: 1}, {name: strided, code: 2}]}
  - {name: DW_ATE, values: [{name: DW_ATE_DEMO_mask, code: 0xd0}]}
operations:
  - {name: DW_OP_DEMO_lane_of, code: 0xea, operands: [uleb128, u8], pushes: 1}
  - {name: DW_OP_DEMO_all, code: 0xeb, sub_opcode: 1, pops: 1, pushes: 1}
  - {name: DW_OP_DEMO_select, code: 0xeb, sub_opcode: 2, pops: 3, pushes: 1}
line_opcodes:
  - {name: DW_LNE_DEMO_set_lanes, code: 0xa0, operands: [u16]}
  - {name: DW_LNE_DEMO_rejoin, code: 0xa1, operands: [row]}
  - {name: DW_LNS_DEMO_diverge, code: 13, operands: [uleb128]}
line_content_types:
  - {name: DW_LNCT_DEMO_dialect, code: 0x3d00, forms: [line_strp, string]}
line_header_fields:
  - {name: DEMO_revision, kind: u8, value: 1}
frame_instructions:
  - {name: DW_CFA_DEMO_def_lane_cfa, code: 0x3d, like: def_cfa, operands: [uleb128, uleb128, u8]}
  - {name: DW_CFA_DEMO_save_mask, code: 0x3e, operands: [uleb128]}
range_list_entries:
  - {name: DW_RLE_DEMO_short_pair, code: 0xd0, like: offset_pair, operands: [u8, u8]}
location_list_entries:
  - {name: DW_LLE_DEMO_lane_pair, code: 0xd0, like: offset_pair, operands: [uleb128, uleb128, u8, expression]}
unit_types:
  - {name: DW_UT_DEMO_kernel, code: 0xd0, fields: [{name: revision, kind: u8, value: 1}, {name: lanes, kind: u16}]}
sections:
  - name: .debug_demo_costs
    header: [{name: version, kind: u16, value: 1}]
    entries:
      - {name: function, code: 1, operands: [ref_addr]}
      - {name: stall, code: 2, operands: [address, uleb128, strp]}
