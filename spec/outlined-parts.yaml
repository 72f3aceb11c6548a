# The code of outlined-parts.md, for `--proposal`.
version: 1
name: outlined-parts
attributes:
  - {name: DW_AT_PART_outlined, code: 0x3c75, classes: [flag], tags: [subprogram, inlined_subroutine]}
