# DRAFT. These codes are not final, and the DWARF committee may change any of them.
# The source is the committee's working draft of DWARF 6 of 30 November 2024: the LaTeX text in the repository
# woodard/dwarfspec at commit 5294056. docs/dwarf-6.md says what is built in, and what a proposal file cannot hold.
version: 1
name: dwarf-6-draft
attributes:
  - {name: DW_AT_scale_multiplier, code: 0x8d, classes: [constant], tags: [base_type]}
  - {name: DW_AT_scale_divisor, code: 0x8e, classes: [constant], tags: [base_type]}
  - {name: DW_AT_str_offsets, code: 0x8f, classes: [stroffsetsptr], tags: [compile_unit, partial_unit, skeleton_unit, type_unit]}
  - {name: DW_AT_bias, code: 0x92, classes: [constant], tags: [base_type]}
  - {name: DW_AT_tensor, code: 0x93, classes: [flag], tags: [array_type]}
  - {name: DW_AT_num_lanes, code: 0x94, classes: [constant, exprloc, loclist]}
forms:
  - {name: DW_FORM_strp8, code: 0x2d, like: strp, operands: [u64]}
  - {name: DW_FORM_strp_sup8, code: 0x2e, like: strp_sup, operands: [u64]}
operations:
  - {name: DW_OP_regval_bits, code: 0xaa, operands: [uleb128], pops: 2, pushes: 1}
  - {name: DW_OP_push_lane, code: 0xab, pushes: 1}
location_list_entries:
  - {name: DW_LLE_include_loclist, code: 0x09, operands: [list]}
  - {name: DW_LLE_include_loclistx, code: 0x0a, operands: [list_index]}
range_list_entries:
  - {name: DW_RLE_include_rnglist, code: 0x08, operands: [list]}
  - {name: DW_RLE_include_rnglistx, code: 0x09, operands: [list_index]}
line_opcodes:
  - {name: DW_LNE_padding, code: 0x05, operands: [bytes]}
  - {name: DW_LNE_set_prologue_epilogue, code: 0x06}
line_content_types:
  - {name: DW_LNCT_source, code: 0x6, forms: &strings [line_strp, string, strp, strp8, strp_sup, strp_sup8, strx, strx1, strx2, strx3, strx4]}
  - {name: DW_LNCT_URL, code: 0x7, forms: *strings}
