//! Code that has a symbol and no DIE: assembly, or a function that GCC merged with an equal one.

use super::answer::{InlineFrame, Judgement, ProbePoint, Reading};
use super::arguments::Arguments;
use super::events::EventBuilder;
use super::place;
use crate::Tracer;
use crate::judge::bpftrace::bpftrace_at_symbol;
use crate::spec::{Argument, VariablePath};
use crate::verdict::Verdict;

/// The point at `pc` in code without a DIE. `start` is the address of the symbol `name`.
/// `has_unread_dwarf` says that DWARF which could not be read may describe the code.
pub fn undescribed(
    events: &EventBuilder<'_, '_>,
    tracers: &[Tracer],
    name: &str,
    start: u64,
    pc: u64,
    has_unread_dwarf: bool,
) -> ProbePoint {
    let target = events.target;
    let probe_pc = if pc == start {
        target.local_entry(pc)
    } else {
        pc
    };
    let obstacles = place::obstacles(events, start, probe_pc);
    let at_place = |&tracer: &Tracer| {
        let own = match tracer {
            Tracer::Perf => {
                place::for_perf(events, name, pc).or_worse(place::for_perf_by_symbol(events))
            }
            Tracer::Bpftrace => bpftrace_at_symbol(target, pc),
            _ => Verdict::usable(),
        };
        (
            tracer,
            place::combined(own, place::by_kernel(target, tracer, &obstacles)),
        )
    };
    let verdicts: Vec<_> = tracers.iter().map(at_place).collect();
    let of_variable = if has_unread_dwarf {
        Verdict::unknown("the DWARF that may describe this code was not read")
    } else {
        Verdict::refused("no DIE describes this code, so it has no variables")
    };
    let judgement = |&tracer: &Tracer| Judgement {
        tracer,
        verdict: of_variable.clone(),
        nearest: None,
    };
    let mut arguments = Arguments::new(events, &verdicts);
    for argument in &events.spec.arguments {
        let path = match argument {
            // perf expands a group, so its `$` never reaches the kernel as part of a label.
            Argument::All(group) => &VariablePath {
                label: Some(group.name().replace('$', "")),
                ..VariablePath::of(group.name().to_owned())
            },
            Argument::Path(path) => path,
            Argument::Kernel(argument) => {
                arguments.add_kernel(argument, probe_pc, None);
                continue;
            }
        };
        let reading = Reading {
            name: path.text(path.steps.len()),
            is_path: false,
            ty: None,
            location: None,
            fetch: None,
            judgements: tracers.iter().map(judgement).collect(),
        };
        arguments.add_variable(path, reading);
    }
    ProbePoint {
        frames: vec![InlineFrame {
            function: Some(name.to_owned()),
            file: None,
            line: 0,
            column: 0,
        }],
        ..arguments.into_point(name, events.code_address(pc), probe_pc, &obstacles)
    }
}
