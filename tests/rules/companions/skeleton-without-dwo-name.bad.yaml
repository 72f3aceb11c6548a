# error: this skeleton has no DW_AT_dwo_name
# companion: a.dwo dwo.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit}]
