# proposal: examples/proposal/lanes.proposal.yaml
version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x10}]
units:
  - dies:
      - tag: compile_unit
        name: a.c
        low_pc: 0x1000
        high_pc: 0x10
        children:
          - tag: subprogram
            name: f
            low_pc: 0x1000
            high_pc: 0x10
            children: [{tag: DEMO_lane_group, label: first}, {tag: DEMO_lane_group, DEMO_same_as: first}]
    lines:
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
