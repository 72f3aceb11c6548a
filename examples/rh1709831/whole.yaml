# The function of Red Hat bug 1709831 when it is not split: it has one entry, with both parameters.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
units:
  - name: nfs3proc.c
    types:
      - {id: pointer, pointer: void}
    functions:
      - name: nfs3_commit_done
        decl: nfs3proc.c:10:12
        parameters:
          - {name: task, type: pointer, location: reg5}
          - {name: data, type: pointer, location: reg4}
        address: 0x401000
        bundles:
          - {size: 8, ops: [{at: nfs3proc.c:12}]}
          - {size: 16, ops: [{at: nfs3proc.c:15}]}
          - {size: 8, ops: [{at: nfs3proc.c:17}]}
