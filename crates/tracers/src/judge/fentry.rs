//! Which functions take an fentry program, which is how BPF reads parameters through BTF:
//! `btf_distill_func_proto` in the kernel's `kernel/bpf/btf.c`, and each machine's
//! `arch_prepare_bpf_trampoline`.

use gimli::constants::*;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::meaning::{Die, Units};

use crate::target::Target;
use crate::verdict::Verdict;

/// `MAX_BPF_FUNC_ARGS`
const MAX_PARAMETERS: usize = 12;
const MAX_PARAMETER_SIZE: u64 = 16;

pub fn judge<'u, 'a>(
    target: &Target<'_, 'a>,
    units: &'u Units<'a>,
    function: Die<'u, 'a>,
) -> Verdict {
    // The abstract instance has the whole prototype, where a copy may lack a part of it.
    let origins = function.with_origins(units).map(|(die, _)| die);
    let prototype = origins.last().unwrap_or(function);
    let refused = |what: &str| {
        Verdict::refused(format!(
            "the kernel attaches no fentry program to a function {what}"
        ))
    };
    let mut parameters = Vec::new();
    for (tag, die) in prototype.children() {
        match tag {
            DW_TAG_formal_parameter => parameters.push(Type::of(units, die)),
            DW_TAG_unspecified_parameters => return refused("with variable arguments"),
            _ => {}
        }
    }
    let result = Type::of(units, function);
    let is_unsupported = |ty: Type<'_, '_>| {
        matches!(
            ty.kind(),
            TypeKind::Union | TypeKind::Base(DW_ATE_float | DW_ATE_complex_float)
        ) || ty.size() > Some(MAX_PARAMETER_SIZE)
    };
    if parameters.len() > MAX_PARAMETERS {
        refused(&format!("with more than {MAX_PARAMETERS} parameters"))
    } else if result.kind() == TypeKind::Struct || is_unsupported(result) {
        refused(&format!("that returns `{}`", result.name()))
    } else if let Some(ty) = parameters.iter().find(|&&ty| is_unsupported(ty)) {
        refused(&format!("that takes `{}`", ty.name()))
    } else {
        by_trampoline(target, &parameters)
    }
}

fn by_trampoline(target: &Target<'_, '_>, parameters: &[Type<'_, '_>]) -> Verdict {
    let sizes = parameters.iter().map(|ty| ty.size().unwrap_or(1));
    let words: u64 = sizes.map(|size| size.div_ceil(8)).sum();
    let has_structure = parameters.iter().any(|ty| ty.kind() == TypeKind::Struct);
    let (first_release, case) = match target.machine {
        Architecture::X86_64 if words > 6 => ((6, 6), "with more than 6 words of parameters"),
        Architecture::X86_64 if has_structure => ((6, 1), "with a structure as a parameter"),
        Architecture::X86_64 => return Verdict::usable(),
        Architecture::Aarch64 if words > 8 => ((6, 16), "with more than 8 words of parameters"),
        Architecture::Aarch64 if has_structure => ((6, 5), "with a structure as a parameter"),
        // Linux 6.1 has AArch64's trampoline, but not the direct calls from ftrace that reach it.
        Architecture::Aarch64 => ((6, 4), "on this machine"),
        Architecture::S390 => ((6, 3), "on this machine"),
        Architecture::Ppc64 => ((6, 13), "on this machine"),
        _ => return Verdict::unknown("whether this machine has fentry programs is not known here"),
    };
    let (major, minor) = first_release;
    let needs = format!("an fentry program {case} needs Linux {major}.{minor}");
    match target.kernel_release() {
        Some(release) if release < first_release => Verdict::refused(needs),
        Some(_) => Verdict::usable(),
        None => Verdict::usable_with(needs),
    }
}
