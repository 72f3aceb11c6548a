# error: no table or entry starts
# proposal: examples/proposal/lanes.proposal.yaml
version: 1
target: {machine: x86-64}
sections:
  - {name: .text, address: 0x1000, size: 0x10}
  - {name: .debug_demo_costs, tables: [{entries: [label costs, stall 0x1000 2 (cache miss)]}]}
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
            DEMO_costs: costs+1
    lines:
      rows: [{address: 0x1000, at: a.c:2}, {address: 0x1010, end_sequence: true}]
