# error: first DIE has the abbreviation code 99
# Both units lack the same declaration.
version: 1
target: {machine: x86-64}
units:
  - dies:
      - tag: compile_unit
        name: a.c
        code: 99
  - dies:
      - tag: compile_unit
        name: b.c
        code: 99
