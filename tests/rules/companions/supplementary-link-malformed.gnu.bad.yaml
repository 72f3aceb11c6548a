# error: no build id follows the file name
# companion: common common.yaml
version: 1
target: {machine: x86-64}
sections:
  - {name: .gnu_debugaltlink, data: [string (common)]}
units:
  - dies: [{tag: compile_unit, name: a.c, language: C11}]
