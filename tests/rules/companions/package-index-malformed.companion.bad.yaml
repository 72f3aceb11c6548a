# error: the index cannot be read
# companion: a.out.dwp package-index-malformed.bad.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 1
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
  - dwo_id: 2
    dies: [{tag: skeleton_unit, dwo_name: b.dwo}]
