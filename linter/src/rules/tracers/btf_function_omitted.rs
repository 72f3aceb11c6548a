use crate::rule::{Rule, Severity};

pub static RULE: Rule = Rule {
    name: "btf-function-omitted",
    severity: Severity::Note,
    summary: "pahole gives a function no BTF entry.",
    why: "BPF programs cannot attach to it with fentry or fexit. Use a kprobe on its symbol, or \
        give the function a name of its own and GCC's `noipa` attribute.",
    details: "BTF has no locations, so pahole drops a function whose parameters are not where the \
        calling convention has them: one is in another register, the DIEs are not in the \
        declared order, or a clone in a linked file has lost one. It also drops a name that \
        several functions or clones have, and a function with an unnamed parameter or a \
        packed structure on the stack. It checks registers on x86-64, Arm, AArch64 and s390, and not in a \
        function with a structure parameter.\n\n\
        This follows pahole's source after release 1.31, with its default options. Release \
        1.24 keeps all these functions. Where `bpftrace-wrong-argument` is on and reports \
        the function, its finding names BTF too.",
    reference: "DWARF 5 §3.3.4, and `btf_encoder__add_saved_funcs` in pahole's `btf_encoder.c`",
};
