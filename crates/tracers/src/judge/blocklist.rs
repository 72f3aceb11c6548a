//! The kernel functions that SystemTap skips unless it is run with `-g`, by the patterns of
//! `build_kernel_blocklist` in its `dwflpp.cxx`.

use std::sync::LazyLock;

use opdwarf_dwarf::container::Architecture;
use wildmatch::WildMatch;

/// Locks, atomics, and what runs while a trap or a probe is handled.
const FUNCTIONS: &str = "*APIC* *IRQ* *_intr* *apic* *exception_tables* *kernel_text* *mutex_*lock* \
    *preempt_count* *raw_*_lock* *raw_*_trylock* *raw_*_unlock* *read_lock* *read_trylock* \
    *read_unlock* *setup_rt_frame* *softirq* *spin_is_locked* *spin_lock* *spin_trylock* \
    *spin_unlock* *write_lock* *write_seqlock* *write_sequnlock* *write_trylock* *write_unlock* \
    HYPERVISOR_?et_debugreg HYPERVISOR_event_channel_op __delay __die atomic64_* atomic_* \
    check_events current_* default_do_nmi die_nmi do_debug do_general_protection do_int3 \
    do_page_fault do_sparc64_fault do_trap dummy_nmi_callback flush_icache_range get_bh get_current \
    hash_64 hash_ptr ia64_bad_break ia64_do_page_fault ia64_fault inat_get_opcode_attribute \
    io_check_error mem_parity_error native_set_pte nmi_watchdog_tick notifier_call_chain oops_begin \
    oops_end preempt_schedule program_check_exception put_bh rwsem_*lock* single_step_exception \
    sync_regs system_call_after_swapgs test_ti_thread_flag* unhandled_fault unknown_nmi_error \
    xen_*_fl_direct* xen_?et_debugreg xen_adjust_exception_frame xen_iret* xen_irq_* xen_sysret64*";

const FILES: &str = "*/include/asm/bitops.h */include/asm/io-defs.h */include/asm/io.h \
    */include/asm/io_64.h */include/asm/paravirt.h arch/*/kernel/kprobes.c arch/*/kernel/paravirt.c \
    drivers/ide/ide-iops.c kernel/kprobes.c";

/// Release 5.0 took these off the list.
const OLD_FUNCTIONS: &str = "*_pte_* special_mapping_*";
const OLD_FILES: &str = "fs/seq_file.c";

fn patterns(list: &str) -> Vec<WildMatch> {
    list.split_whitespace().map(WildMatch::new).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocklisted {
    Always,
    BeforeRelease5,
}

/// Whether SystemTap's blocklist has a function, or the source file that the probe point is in.
pub fn lookup(machine: Architecture, function: &str, file: &str) -> Option<Blocklisted> {
    static LISTS: LazyLock<[Vec<WildMatch>; 4]> =
        LazyLock::new(|| [FUNCTIONS, FILES, OLD_FUNCTIONS, OLD_FILES].map(patterns));
    let [functions, files, old_functions, old_files] = &*LISTS;
    let has = |list: &[WildMatch], name| list.iter().any(|pattern| pattern.matches(name));
    let is_switch = function == "__switch_to" && machine == Architecture::X86_64;
    if is_switch || has(functions, function) || has(files, file) {
        Some(Blocklisted::Always)
    } else if has(old_functions, function) || has(old_files, file) {
        Some(Blocklisted::BeforeRelease5)
    } else {
        None
    }
}
