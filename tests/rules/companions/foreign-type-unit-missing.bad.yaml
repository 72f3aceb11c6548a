# warning: no split file has the type unit 0x0000000000000088
# companion: a.dwo dwo-with-type.yaml
version: 1
target: {machine: x86-64}
sections:
  - name: .debug_names
    data:
      - u32 (end - start), label start, u16 5, u16 0
      - u32 1, u32 0, u32 1                           # compilation, local and foreign type units
      - u32 0, u32 0, u32 1, u32 0                    # buckets, names, abbreviation bytes, augmentation
      - section_offset skeleton, u64 0x88, u8 0, label end
units:
  - dwo_id: 0x1234
    label: skeleton
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
