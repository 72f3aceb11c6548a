version: 1
target: {machine: x86-64}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - addresses: {label: table, entries: [0x1000, 0x1010]}
    dies: [{tag: compile_unit, name: a.c, addr_base: table, low_pc: {addrx: {raw: 0}}, high_pc: 0x10}]
  - dies: [{tag: compile_unit, name: b.c, addr_base: table, low_pc: {addrx: {raw: 1}}, high_pc: 0x10}]
