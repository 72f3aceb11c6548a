# companion: a.dwo dwo-4.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x1234
    version: 4
    type: skeleton
    dies: [{tag: compile_unit, GNU_dwo_name: a.dwo}]
