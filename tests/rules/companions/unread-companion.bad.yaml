# warning: this unit's DIEs are in `a.dwo`, which is not read: there is no 
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 0x1234
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
