//! The arguments of a probe as perf hands them to the kernel: those in the kernel's own syntax, and
//! the names of all.

use std::collections::HashSet;

use opdwarf_dwarf::container::Architecture;

use super::answer::{CodeAddress, Judgement, ProbePoint, Reading};
use super::events::{self, EventBuilder};
use super::place;
use crate::kernel::Obstacle;
use crate::kernel::syntax::FetchChecker;
use crate::spec::{KernelArgument, VariablePath};
use crate::target::Target;
use crate::verdict::{Outcome, Verdict};
use crate::{Tracer, names};

/// The readings of one point, gathered with what its definition needs.
pub struct Arguments<'r, 'a> {
    events: &'r EventBuilder<'r, 'a>,
    /// Each tracer that was asked for, with its verdict on the place.
    place: &'r [(Tracer, Verdict)],
    readings: Vec<Reading>,
    fetches: Vec<events::Argument>,
    perf_labels: HashSet<String>,
}

impl<'r, 'a> Arguments<'r, 'a> {
    pub fn new(events: &'r EventBuilder<'r, 'a>, place: &'r [(Tracer, Verdict)]) -> Self {
        Self {
            events,
            place,
            readings: Vec::new(),
            fetches: Vec::new(),
            perf_labels: HashSet::new(),
        }
    }

    /// With `--for`, a tracer must take the arguments as they are spelled. Without it, a spelling
    /// that is meant for one tracer does not count against the others.
    fn is_strict(&self) -> bool {
        self.place.len() < Tracer::all().len()
    }

    pub fn add_variable(&mut self, path: &VariablePath, mut reading: Reading) {
        if path.is_systemtap && self.is_strict() {
            let why = format!(
                "perf hands `${0}` to the kernel, which has no such name; write `{0}`",
                path.variable
            );
            refuse_for_perf(&mut reading, why);
        }
        // `find_variable` in perf's `probe-finder.c` names a plain variable with its type.
        let perf_label = match (&path.label, &path.cast) {
            (None, Some(cast)) if path.steps.is_empty() => format!("{}_{cast}", path.variable),
            _ => path.label().to_owned(),
        };
        self.add(Some(path.label().to_owned()), perf_label, reading);
    }

    /// `as_variable` is the reading of a variable that has the argument's name, if one is in scope.
    pub fn add_kernel(&mut self, argument: &KernelArgument, pc: u64, as_variable: Option<Reading>) {
        let target = self.events.target;
        let is_entry = is_function_entry(target, pc);
        let verdict = FetchChecker { target, is_entry }.check_typed(&argument.fetch);
        let fetch = (!verdict.outcome.is_failure()).then(|| argument.fetch.clone());
        let mut others = as_variable.map_or_else(Vec::new, |reading| reading.judgements);
        let mut judgements = Vec::new();
        for &(tracer, _) in self.place {
            let of_variable = others
                .iter()
                .position(|judgement| judgement.tracer == tracer);
            let verdict = match of_variable {
                _ if tracer == Tracer::Perf => Verdict {
                    fetch: Some(argument.fetch.clone()),
                    ..verdict.clone()
                },
                Some(index) if tracer == Tracer::Systemtap => {
                    judgements.push(others.swap_remove(index));
                    continue;
                }
                _ => {
                    let outcome = if self.is_strict() {
                        Outcome::Refused
                    } else {
                        Outcome::Skipped
                    };
                    Verdict::new(outcome, "only perf takes the kernel's own syntax")
                }
            };
            judgements.push(Judgement {
                tracer,
                verdict,
                nearest: None,
            });
        }
        let reading = Reading {
            name: argument.fetch.clone(),
            is_path: false,
            ty: None,
            location: None,
            fetch,
            judgements,
        };
        let perf_label =
            (argument.label.clone()).unwrap_or_else(|| format!("arg{}", self.readings.len() + 1));
        self.add(argument.label.clone(), perf_label, reading);
    }

    fn add(&mut self, label: Option<String>, perf_label: String, mut reading: Reading) {
        let mut naming = names::check_label(&perf_label);
        if !self.perf_labels.insert(perf_label.clone()) {
            naming = Err(format!(
                "the kernel refuses a second argument named `{perf_label}`"
            ));
        }
        if let Err(why) = naming {
            refuse_for_perf(&mut reading, format!("{why}; put `NAME=` before it"));
        }
        for (judgement, (_, place)) in reading.judgements.iter_mut().zip(self.place) {
            judgement.verdict = place::overlay(place, judgement.verdict.clone());
        }
        self.fetches
            .extend(reading.fetch.clone().map(|fetch| (label, fetch)));
        self.readings.push(reading);
    }

    /// A point with no frames yet. `probe_pc` is where perf's probe and the definition go.
    pub fn into_point(
        self,
        function: &str,
        code_address: CodeAddress,
        probe_pc: u64,
        obstacles: &[Obstacle],
    ) -> ProbePoint {
        let events = self.events;
        let definition = events.definition(function, probe_pc, &self.fetches);
        // A line that is too large for the kernel is too large when perf writes it, too.
        let excess = match &definition {
            Err(why) if events.definition(function, probe_pc, &[]).is_ok() => Some(why),
            _ => None,
        };
        let (mut skipped, mut place_verdicts) = (Vec::new(), Vec::new());
        for (tracer, verdict) in self.place.iter().cloned() {
            match (verdict.outcome, excess) {
                (Outcome::Skipped, _) => skipped.push((tracer, verdict.reason)),
                (_, Some(why)) if tracer == Tracer::Perf => {
                    place_verdicts.push((tracer, Verdict::refused(why)))
                }
                // Each variable's verdict already has the place's condition.
                (Outcome::Usable, _) if verdict.reason.is_empty() || !self.readings.is_empty() => {}
                _ => place_verdicts.push((tracer, verdict)),
            }
        }
        let perf_place = Some(events.code_address(probe_pc))
            .filter(|perf_address| *perf_address != code_address);
        ProbePoint {
            place: code_address,
            frames: Vec::new(),
            is_inlined: false,
            is_self_inlined: false,
            skipped,
            place_verdicts,
            perf_place,
            readings: self.readings,
            definition: place::refusal(obstacles).and(definition),
        }
    }
}

/// Turns perf's verdict into a refusal, unless perf already refuses the variable.
fn refuse_for_perf(reading: &mut Reading, why: String) {
    let by_perf =
        (reading.judgements.iter_mut()).find(|judgement| judgement.tracer == Tracer::Perf);
    if let Some(Judgement { verdict, .. }) = by_perf
        && !matches!(verdict.outcome, Outcome::Refused | Outcome::Skipped)
    {
        (verdict.outcome, verdict.reason) = (Outcome::Refused, why);
    }
}

/// Whether the kernel's `arch_adjust_kprobe_addr` counts a probe here as at a function's entry.
fn is_function_entry(target: &Target<'_, '_>, pc: u64) -> bool {
    const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
    let Some(symbol) = target.units.symbols().at(pc) else {
        return false;
    };
    match (target.machine, pc - symbol.address) {
        (_, 0) | (Architecture::Ppc64, ..=16) => true,
        (Architecture::X86_64, 4) => target
            .program()
            .bytes_at(symbol.address)
            .starts_with(&ENDBR64),
        _ => false,
    }
}
