//! Code that has a symbol and no DIE: assembly, or a function that GCC merged with an equal one.

use super::answer::{Call, Judgement, ProbePoint, Reading};
use super::events::Events;
use crate::Tracer;
use crate::judge::Verdict;
use crate::spec::Argument;

pub fn undescribed(events: &Events<'_, '_>, tracers: &[Tracer], name: &str, pc: u64) -> ProbePoint {
    let refusal = |&tracer: &Tracer| Judgement {
        tracer,
        verdict: Verdict::refused("no DIE describes this code, so it has no variables"),
        nearest: None,
    };
    let (mut readings, mut fetches) = (Vec::new(), Vec::new());
    for argument in &events.spec.arguments {
        let name = match argument {
            Argument::Parameters => "$params".to_owned(),
            Argument::Variables => "$vars".to_owned(),
            Argument::Path(path) => path.text(path.steps.len()),
            Argument::Raw(text) => {
                fetches.push((None, text.as_str()));
                continue;
            }
        };
        readings.push(Reading {
            name,
            is_path: false,
            ty: None,
            location: None,
            fetch: None,
            judgements: tracers.iter().map(refusal).collect(),
        });
    }
    ProbePoint {
        place: events.site(pc),
        frames: vec![Call {
            function: Some(name.to_owned()),
            file: None,
            line: 0,
            column: 0,
        }],
        is_inlined: false,
        is_self_inlined: false,
        skipped: Vec::new(),
        perf_place: None,
        readings,
        definition: events.definition(name, pc, &fetches),
    }
}
