# warning: has no build id, and aabb is asked for
# companion: common common.yaml
version: 1
target: {machine: x86-64}
sections:
  - {name: .gnu_debugaltlink, data: [string (common), bytes aa bb]}
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11}]
