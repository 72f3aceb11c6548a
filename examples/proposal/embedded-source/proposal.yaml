# Source text in the line table, as `clang -gembed-source` writes it.
# The source is section A.6.2.4.1 of AMDGPUDwarfExtensionsForHeterogeneousDebugging.rst in llvm-project at commit
# 014f0975cc17, with the code of Dwarf.def in LLVM 22.1.8. It may have any form that DW_LNCT_path may have.
version: 1
name: embedded-source
line_content_types:
  - {name: DW_LNCT_LLVM_source, code: 0x2001, forms: [line_strp, string, strp, strp_sup, strx, strx1, strx2, strx3, strx4]}
