# NVIDIA's line table rows for inlined calls, as a CUDA binary has them.
# The source is elfutils, which reads them: read_srclines in libdw/dwarf_getsrclines.c, and dwarf_linecontext and
# dwarf_linefunctionname in libdw/libdw.h. The codes and operands are those that eu-readelf 0.188 decodes.
version: 1
name: inlined-rows
line_opcodes:
  # The rows that follow are inlined at an earlier row, or at none for 0, and belong to the function of this name.
  - {name: DW_LNE_NVIDIA_inlined_call, code: 0x90, operands: [row, strp_udata], string_base: debug_str_offset}
  # They belong to another function that is inlined at the same row.
  - {name: DW_LNE_NVIDIA_set_function_name, code: 0x91, operands: [strp_udata], string_base: debug_str_offset}
line_header_fields:
  # Where this table's function names start in .debug_str. It has 4 bytes in the 64-bit format too.
  - {name: debug_str_offset, kind: u32}
