# The codes of op-masks.md, for `--proposal`.
version: 1
name: op-masks
attributes:
  - {name: DW_AT_VLIW_op_masks, code: 0x3c70, classes: [block], tags: [inlined_subroutine, lexical_block], requires: VLIW_version}
  - {name: DW_AT_VLIW_version, code: 0x3c71, classes: [constant], tags: [compile_unit, partial_unit]}
  - {name: DW_AT_VLIW_entry_op, code: 0x3c72, classes: [constant], tags: [inlined_subroutine], requires: VLIW_version}
