# A model that uses the names of lanes.proposal.yaml.
version: 1
target: {machine: x86-64}
proposals: [lanes.proposal.yaml]
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - name: .debug_demo_costs
    tables:
      - entries: [label costs, function kernel, stall .text+8 12 (bank conflict)]
units:
  - type: DEMO_kernel
    header: {lanes: 8}
    dies:
      - tag: compile_unit
        name: kernel.c
        low_pc: .text
        high_pc: 0x10
        children:
          - {tag: base_type, label: mask, name: mask, encoding: DEMO_mask, byte_size: 1}
          - tag: subprogram
            label: kernel
            name: {DEMO_strp8: kernel}
            ranges: [DEMO_short_pair 0 0x10]
            DEMO_lanes: 8
            DEMO_order: strided
            DEMO_costs: costs
            children:
              - tag: DEMO_lane_group
                label: first
                DEMO_lanes: {DEMO_count_of: 4 mask}
                DEMO_active:
                  - offset_pair 0 8 (DEMO_lane_of 17 3, stack_value)
                  - DEMO_lane_pair 8 0x10 3 (breg0 0, DEMO_all, stack_value)
              - {tag: DEMO_lane_group, DEMO_same_as: first}
    lines:
      header: {DEMO_revision: 1}
      files: [{path: kernel.c, DEMO_dialect: simd}, {path: kernel.c, DEMO_dialect: simd}]
      rows:
        - DEMO_set_lanes 8
        - {address: .text, at: kernel.c:2}
        - DEMO_diverge 1
        - {address: .text+8, at: kernel.c:3}
        - DEMO_rejoin 1
        - {address: .text+0x10, end_sequence: true}
frames:
  - {return_address_register: 16, data_alignment_factor: -8, instructions: [DEMO_def_lane_cfa 7 8 0, offset 16 1]}
  - {address: .text, size: 0x10, instructions: [advance_loc 8, DEMO_save_mask 17]}
