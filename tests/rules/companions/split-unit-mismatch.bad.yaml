# error: its unit has dwo_id 0x1234, and the skeleton 0x5678
# companion: a.dwo dwo.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x5678
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
