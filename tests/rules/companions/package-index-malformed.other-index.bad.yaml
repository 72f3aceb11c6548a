# error: leads to a compilation unit, which belongs in the other index
version: 1
target: {machine: x86-64}
sections:
  - {name: .debug_info.dwo, place: after, data: [label end]}
  - {name: .debug_abbrev.dwo, place: after, data: [label abbrev_end]}
  - name: .debug_tu_index
    data:
      - u16 5, u16 0, u32 2, u32 2, u32 4             # version, padding, columns, units, slots
      - u64 0, u64 1, u64 2, u64 0                    # ids
      - u32 0, u32 1, u32 2, u32 0                    # their rows
      - u32 1, u32 3                                  # DW_SECT_INFO, DW_SECT_ABBREV
      - u32 0, u32 0, u32 second, u32 0               # offsets
      - u32 second, u32 abbrev_end                    # sizes
      - u32 (end - second), u32 abbrev_end
units:
  - {type: split_compile, dwo_id: 1, dies: [{tag: compile_unit, name: {string: a.c}, language: C11}]}
  - {type: split_compile, label: second, dwo_id: 2, dies: [{tag: compile_unit, name: {string: b.c}, language: C11}]}
