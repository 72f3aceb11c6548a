# warning: a table of .debug_rnglists has the segment selector size 2
version: 1
target: {machine: i386}
sections: [{name: .text, address: 0x1000, size: 0x20}]
units:
  - dies: [{tag: compile_unit, name: a.c, low_pc: 0x1000, ranges: [offset_pair 0 8, offset_pair 0x10 0x20]}]
    range_lists: {header: {segment_selector_size: 2}}
