# A model that uses the names of lanes.proposal.yaml.
version: 1
target: {machine: x86-64}
proposals: [lanes.proposal.yaml]
sections:
  - {name: .text, address: 0x1000, size: 0x10}
units:
  - dies:
      - tag: compile_unit
        name: kernel.c
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - tag: subprogram
            name: kernel
            low_pc: 0x1000
            high_pc: 0x10
            DEMO_lanes: 8
            children:
              - tag: DEMO_lane_group
                DEMO_active: [offset_pair 0 8 (DEMO_lane_of 17 3, stack_value)]
    lines:
      rows:
        - DEMO_set_lanes 8
        - {address: 0x1000, at: kernel.c:2}
        - DEMO_diverge 1
        - {address: 0x1008, at: kernel.c:3}
        - {address: 0x1010, end_sequence: true}
