# model.yaml with faults for dwlint to report. A comment marks each.
version: 1
target: {machine: x86-64}
proposals: [../../../spec/dwarf-6-draft.yaml]
sections:
  - {name: .text, address: 0x1000, size: 0x40}
  - {name: .debug_sup, data: [u16 5, u8 0, string (common), uleb128 1, u8 6]}
units:
  - version: 6
    string_offsets: {label: strings}
    range_lists:
      offsets: [tail]
      entries: [label head, offset_pair 0 8, end_of_list, label tail, offset_pair 0x20 0x28, end_of_list]
    location_lists:
      offsets: [late]
      entries: [label early, offset_pair 0 8 (reg5), end_of_list, label late, offset_pair 0x20 0x28 (reg3), end_of_list]
    dies:
      - tag: compile_unit
        name: {strx1: mix.adb}
        str_offsets: strings
        language_name: Ada
        low_pc: .text
        high_pc: 0x40
        children:
          - {tag: base_type, label: third, name: {strp8: third}, encoding: signed_fixed, byte_size: 4, scale_multiplier: 1, scale_divisor: 3}
          # Fault: only an array is a tensor.
          - {tag: base_type, label: year, name: {strp_sup8: {raw: 0}}, encoding: unsigned, byte_size: 1, tensor: true}
          - {tag: array_type, label: vector, type: third, tensor: true, children: [{tag: subrange_type, count: 4}]}
          - tag: subprogram
            name: mix
            low_pc: .text
            high_pc: 0x40
            num_lanes: [offset_pair 0 0x20 (lit4), offset_pair 0x20 0x40 (lit1)]
            children:
              # Fault: the register's number is missing.
              - {tag: variable, name: sample, type: third, location: "push_lane, const1u 32, mul, regval_bits 32, stack_value"}
              - tag: lexical_block
                # Fault: the table has one offset.
                ranges: [include_rnglist head, offset_pair 0x10 0x18, include_rnglistx 1]
                children:
                  # Fault: the offset is past the section.
                  - {tag: variable, name: since, type: year, location: [include_loclist early+0x400, include_loclistx 0]}
    lines:
      files:
        - &mix {path: mix.adb, source: "procedure Mix is begin null; end;\n", URL: "https://example.org/mix.adb"}
        - *mix
      rows:
        - set_prologue_epilogue
        - {address: .text, at: mix.adb:1}
        # Fault: DW_LNE_set_prologue_epilogue has no operand.
        - bytes (00 02 06 01)
        - {address: .text+0x40, end_sequence: true}
