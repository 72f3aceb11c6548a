# The codes of view-masks.md, for `--proposal`.
version: 1
name: view-masks
attributes:
  - {name: DW_AT_VIEW_masks, code: 0x3c73, classes: [block], tags: [inlined_subroutine, lexical_block], requires: VIEW_version}
  - {name: DW_AT_VIEW_version, code: 0x3c74, classes: [constant], tags: [compile_unit, partial_unit]}
