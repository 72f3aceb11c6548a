# error: its unit has version 4, and the skeleton 5
# companion: a.dwo dwo-4.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
