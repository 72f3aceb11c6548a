//! Which of a kernel's or module's addresses take a kprobe: `check_kprobe_address_safe` in
//! `kernel/kprobes.c`, each machine's `arch_populate_kprobe_blacklist`, and `within_notrace_func` in
//! `kernel/trace/trace_kprobe.c`.

use std::ops::Range;

use opdwarf_dwarf::container::Architecture;

use super::patches::Patches;
use super::tables::{self, KernelTable, between};
use super::{Obstacle, ObstacleKind};
use crate::target::{Target, TargetKind};

/// A blacklisted area: the symbols at its start and end, and what it holds.
type Area = ([&'static str; 2], &'static str);

const KPROBES: Area = (
    ["__kprobes_text_start", "__kprobes_text_end"],
    "`__kprobes` code",
);
const NOINSTR: Area = (
    ["__noinstr_text_start", "__noinstr_text_end"],
    "`noinstr` code",
);
const ENTRY: Area = (["__entry_text_start", "__entry_text_end"], "entry code");
const IRQ_ENTRY: Area = (
    ["__irqentry_text_start", "__irqentry_text_end"],
    "interrupt entry code",
);
const IDMAP: Area = (
    ["__idmap_text_start", "__idmap_text_end"],
    "identity-mapped code",
);
const HYP: Area = (["__hyp_text_start", "__hyp_text_end"], "hypervisor code");
const HYP_IDMAP: Area = (
    ["__hyp_idmap_text_start", "__hyp_idmap_text_end"],
    "hypervisor code",
);
const HEAD: Area = (["_stext", "__head_end"], "the exception vectors");

fn machine_areas(machine: Architecture) -> &'static [Area] {
    match machine {
        Architecture::I386 | Architecture::X86_64 => &[ENTRY],
        Architecture::Aarch64 => &[ENTRY, IRQ_ENTRY, IDMAP, HYP, HYP_IDMAP],
        Architecture::Arm => &[ENTRY, IRQ_ENTRY, IDMAP],
        Architecture::Ppc | Architecture::Ppc64 => &[HEAD],
        Architecture::S390 | Architecture::RiscV | Architecture::LoongArch => &[IRQ_ENTRY],
        _ => &[],
    }
}

pub struct KernelText {
    /// From `_stext` to `_etext`.
    permanent: Option<Range<u64>>,
    blacklisted_areas: Vec<(Range<u64>, &'static str)>,
    blacklisted_functions: Vec<u64>,
    /// Empty where the kernel lets a probe event go in a function that has none.
    ftrace_calls: Vec<u64>,
    /// Instructions that the kernel patches or looks up by their address, with what each kind is.
    reserved: Vec<(Vec<u64>, &'static str)>,
    pub patches: Patches,
    /// Why a table could not be read.
    unread: Option<String>,
}

impl KernelText {
    pub fn new(target: &Target<'_, '_>) -> Self {
        let machine = target.machine;
        let mut unread = None;
        let mut read = |table: &KernelTable| {
            table.read(target).unwrap_or_else(|why| {
                unread.get_or_insert(why);
                Vec::new()
            })
        };
        let mut reserved = vec![
            (read(&tables::JUMP_LABELS), "a jump label"),
            (read(&tables::STATIC_CALLS), "a static call"),
            (read(&tables::BUGS), "the trap of a BUG or WARN"),
        ];
        let mut ftrace_calls = read(&tables::FTRACE_SITES);
        if machine == Architecture::Aarch64 {
            ftrace_calls
                .iter_mut()
                .for_each(|site| *site = arm64_ftrace_call(target, *site));
            ftrace_calls.sort_unstable();
            reserved.push((read(&tables::EXCEPTIONS), "an access that may fault"));
        }
        // These machines lack HAVE_KPROBES_ON_FTRACE.
        if matches!(machine, Architecture::Aarch64 | Architecture::Arm) {
            reserved.push((ftrace_calls.clone(), "ftrace's call"));
        }
        if target.kind() == TargetKind::Kernel && allows_notrace(target) {
            ftrace_calls.clear();
        }
        let areas = [KPROBES, NOINSTR].iter().chain(machine_areas(machine));
        let mut blacklisted_areas: Vec<_> =
            (areas.filter_map(|&(bounds, what)| Some((between(target, bounds)?, what)))).collect();
        for section in target.units.layout().code_sections() {
            let what = match section.name.as_str() {
                ".kprobes.text" => KPROBES.1,
                ".noinstr.text" => NOINSTR.1,
                _ => continue,
            };
            blacklisted_areas.push((section.address..section.end(), what));
        }
        let mut blacklisted_functions = read(&tables::BLACKLIST);
        for entry in &mut blacklisted_functions {
            // Under 64-bit PowerPC's first ABI, the entry is the address of a function descriptor.
            if target.units.layout().code_at(*entry).is_none() {
                *entry = target.program().pointer_at(*entry).unwrap_or(*entry);
            }
        }
        blacklisted_functions.sort_unstable();
        let patches = Patches::read(target).unwrap_or_else(|why| {
            unread.get_or_insert(why);
            Patches::default()
        });
        Self {
            permanent: between(target, ["_stext", "_etext"]),
            blacklisted_areas,
            blacklisted_functions,
            ftrace_calls,
            reserved,
            patches,
            unread,
        }
    }

    /// All that stands in the way of a kprobe at `pc`, the most basic first.
    pub fn obstacles(&self, target: &Target<'_, '_>, pc: u64) -> Vec<Obstacle> {
        let found = [
            self.outside_text(target, pc),
            self.blacklisted(target, pc),
            self.notrace(target, pc),
            self.reserved(target, pc),
            self.unread.as_ref().map(|why| {
                ObstacleKind::Unknown.because(format!(
                    "whether the kernel allows a probe here is not known: {why}"
                ))
            }),
        ];
        found.into_iter().flatten().collect()
    }

    fn outside_text(&self, target: &Target<'_, '_>, pc: u64) -> Option<Obstacle> {
        let section = target.units.layout().code_at(pc)?.name.as_str();
        let is_init = section.starts_with(".init");
        if target.kind() == TargetKind::Module {
            return is_init.then(|| {
                ObstacleKind::ModuleInit.because(
                    "it is `__init` code, so the kernel takes a probe there only before the module is loaded",
                )
            });
        }
        let why = if is_init {
            "it is `__init` code, which the kernel frees after booting"
        } else if section.starts_with(".exit") {
            "it is `__exit` code, which a kernel never runs"
        } else if !self.permanent.as_ref()?.contains(&pc) {
            "it lies outside the kernel's text, from `_stext` to `_etext`"
        } else {
            return None;
        };
        Some(ObstacleKind::NotText.because(why))
    }

    fn blacklisted(&self, target: &Target<'_, '_>, pc: u64) -> Option<Obstacle> {
        let listed = |pc: u64| {
            let area = self
                .blacklisted_areas
                .iter()
                .find(|(area, _)| area.contains(&pc));
            area.map(|(_, what)| *what).or_else(|| {
                let start = target.units.symbols().at(pc)?.address;
                let is_listed = self.blacklisted_functions.binary_search(&start).is_ok();
                is_listed.then_some("a function marked `NOKPROBE_SYMBOL`")
            })
        };
        let what = listed(pc).or_else(|| listed(unsuffixed(target, pc)?))?;
        Some(
            ObstacleKind::Blacklist
                .because(format!("the kernel's kprobe blacklist has it, as {what}")),
        )
    }

    fn notrace(&self, target: &Target<'_, '_>, pc: u64) -> Option<Obstacle> {
        let lacks_call = |pc: u64| {
            let function = extent(target, pc)?;
            let first = self
                .ftrace_calls
                .partition_point(|&call| call < function.start);
            Some(
                !self
                    .ftrace_calls
                    .get(first)
                    .is_some_and(|call| function.contains(call)),
            )
        };
        if self.ftrace_calls.is_empty()
            || !lacks_call(pc)?
            || unsuffixed(target, pc).and_then(lacks_call) == Some(false)
        {
            return None;
        }
        let symbol = target.symbol_at(pc)?;
        Some(ObstacleKind::Notrace.because(format!(
            "`{symbol}` has no ftrace call, and the kernel refuses such a `notrace` function \
            unless it has CONFIG_KPROBE_EVENTS_ON_NOTRACE"
        )))
    }

    fn reserved(&self, target: &Target<'_, '_>, pc: u64) -> Option<Obstacle> {
        let is_preamble = |name: &str| name.starts_with("__cfi_") || name.starts_with("__pfx_");
        let what = if target.symbol_at(pc).is_some_and(is_preamble) {
            "the padding before a function"
        } else {
            let mut tables = self.reserved.iter();
            tables
                .find(|(addresses, _)| addresses.binary_search(&pc).is_ok())?
                .1
        };
        Some(ObstacleKind::Instruction.because(format!("the kernel takes no kprobe on {what}")))
    }
}

/// The addresses that kallsyms gives the symbol at `pc`.
fn extent(target: &Target<'_, '_>, pc: u64) -> Option<Range<u64>> {
    let symbols = target.units.symbols();
    let symbol = symbols.at(pc)?;
    let end = match symbol.size {
        0 => {
            let later = symbols.within(symbol.address.checked_add(1)?..=symbol.section.end());
            later
                .first()
                .map_or(symbol.section.end(), |next| next.address)
        }
        size => symbol.address.checked_add(size)?,
    };
    Some(symbol.address..end)
}

/// For an address in `f.cold` or `f.isra.0`, that of `f`, by which the kernel judges it too.
fn unsuffixed(target: &Target<'_, '_>, pc: u64) -> Option<u64> {
    let (name, _) = target.symbol_at(pc)?.split_once('.')?;
    target.addresses_of(name).first().copied()
}

/// Whether the kernel has CONFIG_KPROBE_EVENTS_ON_NOTRACE, which leaves out the check and with it
/// the warning's text. A kernel without probe events shows nothing either way.
fn allows_notrace(target: &Target<'_, '_>) -> bool {
    const WARNING: &[u8] = b"Could not probe notrace function";
    let has = |symbol| !target.addresses_of(symbol).is_empty();
    let strings = target.program().section(".rodata").unwrap_or_default();
    has("trace_kprobe_ops")
        && !has("__within_notrace_func")
        && !strings.windows(WARNING.len()).any(|text| text == WARNING)
}

/// AArch64 lists the first of a function's patchable NOPs, and ftrace's call is the last. With
/// CONFIG_DYNAMIC_FTRACE_WITH_CALL_OPS two more lie before the function (`ftrace_call_adjust`).
fn arm64_ftrace_call(target: &Target<'_, '_>, site: u64) -> u64 {
    const BTI_C: u32 = 0xd503_245f;
    let function = site.wrapping_add(8);
    let starts_there = |pc| {
        target
            .units
            .symbols()
            .at(pc)
            .is_some_and(|symbol| symbol.address == pc)
    };
    if starts_there(site) || starts_there(site.wrapping_sub(4)) || !starts_there(function) {
        return site.wrapping_add(4);
    }
    let has_landing_pad = target
        .program()
        .bytes_at(function)
        .starts_with(&BTI_C.to_le_bytes());
    function.wrapping_add(if has_landing_pad { 8 } else { 4 })
}
