# warning: 4 split files are not read, of which `a.dwo` is the first
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 1
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
  - dwo_id: 2
    dies: [{tag: skeleton_unit, dwo_name: b.dwo}]
  - dwo_id: 3
    dies: [{tag: skeleton_unit, dwo_name: c.dwo}]
  - dwo_id: 4
    dies: [{tag: skeleton_unit, dwo_name: d.dwo}]
