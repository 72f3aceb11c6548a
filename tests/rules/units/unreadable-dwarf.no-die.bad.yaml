# error: the unit holds no DIE
version: 1
target: {machine: x86-64}
units:
  - dies: [{bytes: 00}]
