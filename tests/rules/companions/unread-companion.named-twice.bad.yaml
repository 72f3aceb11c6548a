# warning: this unit's DIEs are in `a.dwo`
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 1
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
  - dwo_id: 2
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
