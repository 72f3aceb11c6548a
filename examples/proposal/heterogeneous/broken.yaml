# model.yaml with faults for dwlint to report. A comment marks each.
version: 1
target: {machine: {version: 1, name: amdgcn, number: 224, address_size: 8, byte_order: little, os_abi: 64, flags: 0x2c}}
proposals: [proposal.yaml]
sections:
  - {name: .text, address: 0x1000, size: 0x40}
units:
  - dies:
      - tag: compile_unit
        name: scale.cl
        language: OpenCL
        low_pc: .text
        high_pc: 0x40
        children:
          - {tag: base_type, label: int, name: int, encoding: signed, byte_size: 4}
          # Fault: a type has no lanes.
          - {tag: base_type, label: int2, name: int2, encoding: signed, byte_size: 4, LLVM_lanes: 2}
          # Fault: AMDGPU reserves the address space 4.
          - {tag: pointer_type, label: local_int, type: int, LLVM_memory_space: group, LLVM_address_space: 4}
          - tag: subprogram
            name: scale
            low_pc: .text
            high_pc: 0x40
            LLVM_lanes: 64
            # Where the lanes have diverged, EXEC chooses between the PC and the address at which the others wait.
            LLVM_lane_pc:
              - offset_pair 0 0x10 (regx 16, LLVM_extend 64 64)
              # Fault: the mask is missing.
              - offset_pair 0x10 0x40 (addr .text+0x30, stack_value, LLVM_extend 64 64, regx 16, LLVM_extend 64 64, LLVM_select_bit_piece 64 64)
            children:
              - {tag: formal_parameter, name: tile, type: local_int, location: "LLVM_call_frame_entry_reg 36"}
              # Fault: a register location cannot be added to.
              - {tag: variable, name: id, type: int, location: "regx 2560, LLVM_push_lane, lit4, mul, plus"}
              - {tag: variable, name: shared, type: int, LLVM_memory_space: group, location: "const1u 0x80, lit3, LLVM_form_aspace_address"}
              - {tag: variable, name: spilled, type: int, LLVM_memory_space: private, location: "lit5, LLVM_aspace_bregx 65 8"}
              # Fault: no operation has this sub-opcode.
              - {tag: variable, name: packed, type: int, location: "regx 2561, lit16, LLVM_bit_offset, bytes (e9 40)"}
              # Fault: the two pieces are one entry, so the displacement is missing.
              - {tag: variable, name: pair, type: int2, location: "regx 2562, LLVM_offset_uconst 20, piece 4, LLVM_undefined, piece 4, LLVM_offset"}
              # The middle of a composite.
              - {tag: variable, name: middle, type: int, location: "regx 37, piece 4, regx 38, piece 4, LLVM_piece_end, LLVM_offset_uconst 2"}
    lines:
      files:
        - {path: scale.cl, LLVM_source: "kernel void scale(local int *tile) {}\n", MD5: 00000000000000000000000000000000, LLVM_is_MD5: 0}
        - {path: scale.cl, LLVM_source: "kernel void scale(local int *tile) {}\n", MD5: 00000000000000000000000000000000, LLVM_is_MD5: 0}
      rows:
        - {address: .text, at: scale.cl:1}
        - {address: .text+0x40, end_sequence: true}
frames:
  - {return_address_register: 16, code_alignment_factor: 4, data_alignment_factor: 4, instructions: [LLVM_def_aspace_cfa 64 0 6]}
  - address: .text
    size: 0x40
    instructions:
      - expression 16 (regx 62, piece 4, regx 63, piece 4)
      - advance_loc 2
      - LLVM_def_aspace_cfa_sf 65 -2 6
      # Fault: an unwinder has no frame base.
      - expression 67 (fbreg 0, LLVM_offset_uconst 4)
