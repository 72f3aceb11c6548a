# error: a skeleton holds a DW_TAG_base_type
# companion: a.dwo dwo.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: a.dwo, children: [{tag: base_type, name: int, encoding: signed, byte_size: 4}]}]
