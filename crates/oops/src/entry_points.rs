//! The kernel's exception entries and trampolines, next to which an address in a stack trace is not an
//! ordinary return address.

use crate::labels::AddressKind;
use crate::patterns::patterns;

patterns! {
    /// Exception entries through which the unwinder always finds the interrupted instruction.
    ENTRY = r"^(?:asm_(?:exc_|sysvec_|common_interrupt|spurious_interrupt|fred_entrypoint_kernel).*",
        r"|el1[ht]_64_(?:sync|irq|fiq|error)|el1_(?:sync|irq|error|da|ia)",
        r"|(?:pgm_check|ext_int|io_int|mcck_int)_handler)$";
    /// Exception entries after which it depends on the release and the unwinder whether a trace has
    /// the interrupted instruction, or only that function's caller.
    UNSURE_ENTRY = r"^(?:(?:common|spurious|apic_timer|call_function(?:_single)?|reschedule|irq_work)_interrupt",
        r"|(?:async_)?page_fault|general_protection|invalid_op|divide_error|nmi|end_repeat_nmi|error_code",
        r"|ret_from_(?:intr|irq|exception)|retint_kernel|el1_(?:dbg|undef)|__(?:irq|dabt|pabt|und|fiq)_svc\w*",
        r"|handle_(?:exception|interruption|v?int|\w+_int|ade|ale|bp|ri|tlb_(?:load|store|modify|protect)\w*)",
        r"|except_vec_vi\w*|tlb_do_page_fault_\d|_new_vmalloc_restore_context_a0|intr_(?:return|check_sig)",
        r"|ia64_(?:native_)?leave_kernel)$";
    /// Code whose first instruction is in traces though no call precedes it: an unwinder starts
    /// there, or the kernel wrote it over a return address.
    UNCALLED = r"^(?:dump_backtrace|unwind_backtrace|walk_stackframe|(?:do_)?show_stack|_*save_stack_trace\w*",
        r"|ret_from_\w+|ret_fast_syscall|ret_to_user|_*sys_trace_return\w*|child_rip|kernel_thread_\w+",
        r"|return_to_handler|\w*(?:kretprobe|rethook)_trampoline)$";
}

/// If this symbol is an exception's entry, the kind of the address that follows it in a trace.
pub fn kind_after(symbol: &str) -> Option<AddressKind> {
    if ENTRY.is_match(symbol) {
        return Some(AddressKind::Exact);
    }
    UNSURE_ENTRY
        .is_match(symbol)
        .then_some(AddressKind::Unknown)
}

/// Whether this is an exception's entry in a newer kernel. Such an entry calls C functions that
/// have the names of older kernels' entries.
pub fn is_new_entry(symbol: &str) -> bool {
    symbol.starts_with("asm_") || symbol.starts_with("el1")
}

/// Whether this function's first instruction can be in a trace although no call precedes it.
pub fn is_uncalled(symbol: &str) -> bool {
    UNCALLED.is_match(symbol)
}
