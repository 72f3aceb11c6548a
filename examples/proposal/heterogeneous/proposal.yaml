# LLVM's DWARF extensions for heterogeneous debugging, which describe GPU code.
# The operands, stack effects, classes and tags are those of AMDGPUDwarfExtensionsForHeterogeneousDebugging.rst in
# llvm-project at commit 014f0975cc17, and the address spaces are those of AMDGPUUsage.rst. The codes are those of
# Dwarf.def in LLVM 22.1.8, since that text gives some attributes no code, and others one that LLVM uses otherwise.
# What has a code in neither is left out: DW_AT_LLVM_active_lane, DW_OP_LLVM_aspace_implicit_pointer,
# DW_OP_LLVM_push_iteration and the two overlays. So is DW_AT_LLVM_iterations, whose only code is another attribute's.
version: 1
name: heterogeneous
locations_on_stack: true
operations:
  - {name: DW_OP_LLVM_nop, code: 0xe9, sub_opcode: 0x01, pops: 0, pushes: 0}
  - {name: DW_OP_LLVM_form_aspace_address, code: 0xe9, sub_opcode: 0x02, pops: 2, pushes: 1}
  - {name: DW_OP_LLVM_push_lane, code: 0xe9, sub_opcode: 0x03, pushes: 1}
  - {name: DW_OP_LLVM_offset, code: 0xe9, sub_opcode: 0x04, pops: 2, pushes: 1}
  - {name: DW_OP_LLVM_offset_uconst, code: 0xe9, sub_opcode: 0x05, operands: [uleb128], pops: 1, pushes: 1}
  - {name: DW_OP_LLVM_bit_offset, code: 0xe9, sub_opcode: 0x06, pops: 2, pushes: 1}
  - {name: DW_OP_LLVM_call_frame_entry_reg, code: 0xe9, sub_opcode: 0x07, operands: [uleb128], pushes: 1}
  - {name: DW_OP_LLVM_undefined, code: 0xe9, sub_opcode: 0x08, pushes: 1}
  # The text makes the displacement signed, and llvm-dwarfdump 22 prints it as unsigned.
  - {name: DW_OP_LLVM_aspace_bregx, code: 0xe9, sub_opcode: 0x09, operands: [uleb128, sleb128], pops: 1, pushes: 1}
  - {name: DW_OP_LLVM_piece_end, code: 0xe9, sub_opcode: 0x0a, pops: 1, pushes: 1}
  - {name: DW_OP_LLVM_extend, code: 0xe9, sub_opcode: 0x0b, operands: [uleb128, uleb128], pops: 1, pushes: 1}
  - {name: DW_OP_LLVM_select_bit_piece, code: 0xe9, sub_opcode: 0x0c, operands: [uleb128, uleb128], pops: 3, pushes: 1}
attributes:
  - name: DW_AT_LLVM_memory_space
    code: 0x3e0f
    classes: [constant]
    enumeration: DW_MSPACE_LLVM
    tags: [pointer_type, reference_type, rvalue_reference_type, variable, formal_parameter, constant]
  - name: DW_AT_LLVM_address_space
    code: 0x3e10
    classes: [constant]
    enumeration: DW_ASPACE_LLVM
    tags: [pointer_type, reference_type, rvalue_reference_type]
  - {name: DW_AT_LLVM_lanes, code: 0x3e11, classes: [constant], tags: [subprogram, inlined_subroutine, entry_point]}
  - {name: DW_AT_LLVM_lane_pc, code: 0x3e12, classes: [exprloc, loclist], tags: [subprogram, inlined_subroutine, entry_point]}
  - {name: DW_AT_LLVM_vector_size, code: 0x3e13, classes: [constant], tags: [base_type]}
enumerations:
  - name: DW_MSPACE_LLVM
    lo_user: 0x8000
    values:
      - {name: none, code: 0}
      - {name: global, code: 1}
      - {name: constant, code: 2}
      - {name: group, code: 3}
      - {name: private, code: 4}
  # Each architecture defines its own address spaces. These are AMDGPU's, which has one for each lane from 0x20 on.
  - name: DW_ASPACE_LLVM
    lo_user: 0x20
    hi_user: 0x5f
    values:
      - {name: none, code: 0}
      - {name: AMDGPU_generic, code: 1}
      - {name: AMDGPU_region, code: 2}
      - {name: AMDGPU_local, code: 3}
      - {name: AMDGPU_private_lane, code: 5}
      - {name: AMDGPU_private_wave, code: 6}
frame_instructions:
  - {name: DW_CFA_LLVM_def_aspace_cfa, code: 0x30, like: def_cfa, operands: [uleb128, uleb128, uleb128]}
  - {name: DW_CFA_LLVM_def_aspace_cfa_sf, code: 0x31, like: def_cfa_sf, operands: [uleb128, sleb128, uleb128]}
line_content_types:
  - {name: DW_LNCT_LLVM_source, code: 0x2001, forms: [line_strp, string, strp, strp_sup, strx, strx1, strx2, strx3, strx4]}
  - {name: DW_LNCT_LLVM_is_MD5, code: 0x2002, forms: [udata]}
