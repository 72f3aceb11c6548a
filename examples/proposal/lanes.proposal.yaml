# A made-up proposal for SIMD lanes, with one of each thing that a proposal can declare.
version: 1
name: lanes
tags:
  - {name: DW_TAG_DEMO_lane_group, code: 0x5d00, parents: [subprogram, lexical_block]}
attributes:
  - {name: DW_AT_DEMO_lanes, code: 0x3d00, classes: [constant], tags: [subprogram, DEMO_lane_group]}
  - {name: DW_AT_DEMO_active, code: 0x3d01, classes: [exprloc, loclist], tags: [DEMO_lane_group]}
operations:
  - {name: DW_OP_DEMO_lane_of, code: 0xea, operands: [uleb128, u8]}
line_opcodes:
  - {name: DW_LNE_DEMO_set_lanes, code: 0xa0, operands: [u16]}
  - {name: DW_LNS_DEMO_diverge, code: 13, operands: [uleb128]}
