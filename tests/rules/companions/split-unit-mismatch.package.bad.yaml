# error: and 1 more: none of its 2 units has the skeleton's dwo_id, 0x5
# companion: a.out.dwp package-index-malformed.ok.yaml
version: 1
target: {machine: x86-64}
units:
  - dwo_id: 5
    dies: [{tag: skeleton_unit, dwo_name: a.dwo}]
  - dwo_id: 6
    dies: [{tag: skeleton_unit, dwo_name: b.dwo}]
