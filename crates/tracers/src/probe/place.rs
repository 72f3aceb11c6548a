//! What each tracer makes of a place itself, whatever is read there.

use gimli::DW_AT_name;

use super::events::EventBuilder;
use super::unit_code::{ProbeSite, UnitCode};
use crate::attributes::string;
use crate::judge::blocklist::{self, Blocklisted};
use crate::judge::bpftrace;
use crate::kernel::text::KernelText;
use crate::kernel::{Obstacle, ObstacleKind, instructions};
use crate::names::MAX_EVENT_NAME;
use crate::spec::ProbePlace;
use crate::target::{Target, TargetKind};
use crate::verdict::{Outcome, Verdict};
use crate::{Tracer, names};

/// What the kernel has against a probe at `pc`. `known` is the last address up to it that is known to
/// start an instruction.
pub fn obstacles(events: &EventBuilder<'_, '_>, known: u64, pc: u64) -> Vec<Obstacle> {
    let (target, mut found) = (events.target, Vec::new());
    let mut in_code = instructions::misalignment(target, known, pc)
        .or_else(|| instructions::unsupported(target, pc));
    if target.kind().is_kernel() {
        let text = events.kernel_text.get_or_init(|| KernelText::new(target));
        found = text.obstacles(target, pc);
        in_code = text.patches.apply(pc, in_code);
    }
    found.extend(in_code);
    found.sort_by_key(|obstacle| obstacle.kind == ObstacleKind::Unknown);
    found
}

/// Why no definition is given, if the file shows an obstacle.
pub fn refusal(obstacles: &[Obstacle]) -> Result<(), String> {
    match obstacles.first() {
        Some(obstacle) if obstacle.kind != ObstacleKind::Unknown => Err(obstacle.reason.clone()),
        _ => Ok(()),
    }
}

/// The verdict from the first obstacle that stops this tracer.
pub fn by_kernel(target: &Target<'_, '_>, tracer: Tracer, obstacles: &[Obstacle]) -> Verdict {
    use ObstacleKind::*;
    let kind = target.kind();
    let outcome = |obstacle: &Obstacle| match (obstacle.kind, tracer) {
        (Unknown | Patched, _) => Some(Outcome::Unknown),
        // These two check first, warn, and go on with the other copies.
        (NotText, Tracer::Perf | Tracer::Systemtap) => Some(Outcome::Skipped),
        (Blacklist, Tracer::Perf) if kind == TargetKind::Kernel => Some(Outcome::Skipped),
        // SystemTap registers its kprobes itself, and does so while a module is loading.
        (ModuleInit | Notrace, Tracer::Systemtap) => None,
        // An fentry program replaces ftrace's call, and needs no kprobe.
        (Blacklist | Instruction, Tracer::Btf) => None,
        // Nothing checks a uprobe's offset, so its breakpoint changes the instruction.
        (Misaligned, Tracer::Perf) if kind == TargetKind::User => Some(Outcome::Wrong),
        _ => Some(Outcome::Refused),
    };
    let stopped = (obstacles.iter())
        .find_map(|obstacle| Some(Verdict::new(outcome(obstacle)?, &obstacle.reason)));
    stopped.unwrap_or_else(Verdict::usable)
}

/// The verdict from the tracer's own rules.
pub fn by_tracer(
    events: &EventBuilder<'_, '_>,
    code: &UnitCode<'_, '_>,
    tracer: Tracer,
    site: &ProbeSite,
) -> Verdict {
    let target = events.target;
    let skipped = |why: &str| Verdict::new(Outcome::Skipped, why);
    let is_inlined = code.is_inlined(site.scope);
    let symbol = target.symbol_at(site.pc).unwrap_or_default();
    let name = || {
        let mut origins = code.die(site.scope).with_origins(code.units);
        let name = origins.find_map(|(die, _)| string(die, DW_AT_name));
        String::from_utf8_lossy(name.unwrap_or_default())
    };
    match (tracer, &site.perf) {
        (Tracer::Perf, _) if code.unit.skeleton().is_some() => {
            skipped("perf does not read split DWARF")
        }
        (Tracer::Perf, Err(why)) => skipped(why),
        (Tracer::Perf, Ok(_)) => for_perf(events, &name(), site.pc),
        (Tracer::Bpftrace | Tracer::Btf, _) if is_inlined => {
            skipped("an inlined copy has no symbol")
        }
        _ if site.is_entry && !is_inlined && symbol.contains(".part.") => {
            skipped(&format!("`{symbol}` is the middle of the function"))
        }
        (Tracer::Systemtap, _) => {
            let file = site.position.file.as_deref().unwrap_or_default();
            let listed = (target.kind().is_kernel())
                .then(|| blocklist::lookup(target.machine, &name(), file));
            match listed.flatten() {
                Some(Blocklisted::Always) => {
                    skipped("the function or its file is on SystemTap's blocklist")
                }
                _ if site.is_address && !code.starts_row(site.pc) => Verdict::refused(
                    "no row of the line table starts here, which SystemTap needs unless it has `-g`",
                ),
                Some(Blocklisted::BeforeRelease5) => Verdict::usable_with(
                    "from release 5.0; earlier ones have it on their blocklist",
                ),
                None => Verdict::usable(),
            }
        }
        (Tracer::Bpftrace, _) => bpftrace::bpftrace_at_symbol(target, site.pc),
        _ => Verdict::usable(),
    }
}

/// Whether perf can name the event and the place. `function` is the name in the DWARF.
pub fn for_perf(events: &EventBuilder<'_, '_>, function: &str, pc: u64) -> Verdict {
    let target = events.target;
    let base = match &events.spec.place {
        ProbePlace::Function { name, .. } if !name.contains(['*', '?', ':']) => name,
        _ => function,
    };
    // `get_new_event_name` in `probe-event.c` drops a clone's suffix and a symbol's version.
    let event = base
        .trim_start_matches('.')
        .split(['.', '@'])
        .next()
        .unwrap_or_default();
    if events.spec.event.is_none() && (event.len() > MAX_EVENT_NAME || !names::is_identifier(event))
    {
        return Verdict::refused(
            "perf names the event after the function, and that name is too long or no identifier; \
            start the probe with `NAME=`",
        );
    }
    if target.kind() == TargetKind::User {
        if !events.has_usable_path() {
            return Verdict::refused("the kernel cannot quote this file's path");
        }
        return Verdict::usable();
    }
    let Some(symbol) = target.units.symbols().at(pc) else {
        return Verdict::usable();
    };
    let (name, namesakes) = (symbol.name, target.addresses_of(symbol.name));
    if target.kind() == TargetKind::Kernel {
        if namesakes.len() > 1 {
            return Verdict::usable_with(format!(
                "on the running kernel; with `-D` and `-k`, perf writes the ambiguous `{name}`, which the kernel refuses"
            ));
        }
    } else if !names::is_symbol(name) {
        return Verdict::refused("perf writes the symbol's name, which the kernel cannot parse");
    } else if target.kind() == TargetKind::Module && namesakes.first() != Some(&symbol.address) {
        return Verdict::wrong(format!(
            "perf writes `{name}`, and the kernel takes the module's first symbol of that name"
        ));
    }
    Verdict::usable()
}

/// In a module, perf mistakes the address of a symbol that no DIE names (`get_alternative_probe_event`).
pub fn for_perf_by_symbol(events: &EventBuilder<'_, '_>) -> Verdict {
    // A place from a kernel's log is sought among the symbols even if a DIE has its name.
    if events.target.kind() != TargetKind::Module || events.spec.symbol_size.is_some() {
        return Verdict::usable();
    }
    Verdict::unknown(
        "no DIE has this name, so perf may fail, or probe another function of the module",
    )
}

/// Joins a tracer's own verdict on a place with the kernel's. A tracer that skips the place never meets
/// the kernel's objection.
pub fn combined(own: Verdict, by_kernel: Verdict) -> Verdict {
    match (own.outcome, by_kernel.outcome) {
        (Outcome::Skipped, _) => own,
        (_, Outcome::Skipped | Outcome::Refused) => by_kernel,
        _ => own.or_worse(by_kernel),
    }
}

/// A variable's verdict, once the verdict on its place is taken into account.
pub fn overlay(place: &Verdict, variable: Verdict) -> Verdict {
    match (place.outcome, variable.outcome) {
        (Outcome::Skipped, _) => place.clone(),
        // An error comes before any value.
        (Outcome::Refused, Outcome::Wrong) => Verdict {
            fetch: variable.fetch,
            ..place.clone()
        },
        (_, Outcome::Skipped) => variable,
        _ => variable.or_worse(place.clone()),
    }
}
