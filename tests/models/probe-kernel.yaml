# A kernel with a function for each reason why it takes no kprobe.
version: 1
target: {machine: x86-64, max_ops: 1, min_inst_length: 1}
sections:
  - {name: .init.text, kind: code, address: 0x3000, size: 16}
  - {name: .data..percpu, address: 0x4000, size: 8}
  - {name: __ksymtab, address: 0x5000, size: 8}
  # Every function but `untraced` and the last two.
  - name: __mcount_loc
    address: 0x5100
    bytes: 00 10 00 00 00 00 00 00 20 10 00 00 00 00 00 00 30 10 00 00 00 00 00 00 40 10 00 00 00 00 00 00 50 10 00 00 00 00 00 00
  - {name: _kprobe_blacklist, address: 0x5200, bytes: 30 10 00 00 00 00 00 00}
  # Each entry counts from itself: 0x1005 from 0x5300, and 0x100a from 0x5400.
  - {name: __jump_table, address: 0x5300, bytes: 05 bd ff ff 08 bd ff ff 00 00 00 00 00 00 00 00}
  - {name: __bug_table, address: 0x5400, bytes: 0a bc ff ff 00 00 00 00 07 00 00 00}
  - {name: .rodata, address: 0x5500, bytes: 4c 69 6e 75 78 20 76 65 72 73 69 6f 6e 20 36 2e 31 2e 30 00}
symbols:
  - {name: __noinstr_text_start, address: 0x1040}
  - {name: __noinstr_text_end, address: 0x1050}
  - {name: linux_banner, address: 0x5500, size: 20}
  - {name: runqueues, address: 0x4000, size: 8}
  - {name: start_kernel, address: 0x3000, size: 16}
units:
  - name: kernel/main.c
    types: [{name: long, base: signed, size: 8}]
    variables: [{name: runqueues, type: long, location: addr runqueues}]
    functions:
      - name: ordinary
        decl: kernel/main.c:1
        parameters: &parameters [{name: n, type: long, location: reg5}]
        address: 0x1000
        bundles:
          - ops: [{at: kernel/main.c:2, bytes: e8 00 00 00 00}]  # call __fentry__
          - ops: [{at: kernel/main.c:3, bytes: 0f 1f 44 00 00}]  # the jump label's nop
          - ops: [{at: kernel/main.c:4, bytes: 0f 0b}]           # the BUG's ud2
          - ops: [{at: kernel/main.c:5, bytes: ff 17 90 c3}]     # call *(%rdi); nop; ret
      - {name: untraced, decl: kernel/main.c:10, parameters: *parameters, address: 0x1010, bundles: [{size: 16, ops: [{at: kernel/main.c:11}]}]}
      - {name: my_spin_lock, decl: kernel/main.c:20, parameters: *parameters, address: 0x1020, bundles: [{size: 16, ops: [{at: kernel/main.c:21}]}]}
      - {name: listed, decl: kernel/main.c:30, parameters: *parameters, address: 0x1030, bundles: [{size: 16, ops: [{at: kernel/main.c:31}]}]}
      - {name: uninstrumented, decl: kernel/main.c:40, parameters: *parameters, address: 0x1040, bundles: [{size: 16, ops: [{at: kernel/main.c:41}]}]}
      - {name: set_pte_at, decl: kernel/main.c:50, parameters: *parameters, address: 0x1050, bundles: [{size: 16, ops: [{at: kernel/main.c:51}]}]}
      - {name: listed.cold, decl: kernel/main.c:60, parameters: *parameters, address: 0x1060, bundles: [{size: 16, ops: [{at: kernel/main.c:61}]}]}
      - {name: ordinary.cold, decl: kernel/main.c:70, parameters: *parameters, address: 0x1070, bundles: [{size: 16, ops: [{at: kernel/main.c:71}]}]}
