//! Judges what was asked for at each spot of one unit.

use std::cell::OnceCell;

use gimli::SectionId;
use opdwarf_reader::internal::{Die, Intervals, Position, ScopeId};
use opdwarf_variables::internal::{Context, Frame, Location, Raw, Role, Variable};

use super::answer::{Call, Judgement, Nearest, ProbePoint, Reading};
use super::events::Events;
use super::lookup::{Locals, PerfNames};
use super::spots::{Code, Spot};
use crate::Tracer;
use crate::access::{Access, Types};
use crate::judge::btf::Btf;
use crate::judge::{Moment, Outcome, Subject, Verdict, arguments, perf, producer_has, systemtap};
use crate::spec::{Argument, Path};
use crate::target::Kind;

/// The search for an address that works stops after this many that have a location.
const MAX_TRIED: usize = 4096;
/// A point's lists may have this many more entries than their section has bytes. Only sharing gets there.
const MAX_SHARED_ENTRIES: usize = 1 << 20;

pub struct Prober<'p, 'a> {
    pub code: &'p Code<'p, 'a>,
    pub events: &'p Events<'p, 'a>,
    pub types: Types<'p, 'p, 'a>,
    pub tracers: &'p [Tracer],
    pub btf: OnceCell<Btf<'p, 'p, 'a>>,
    pub perfs_globals: OnceCell<PerfNames<'p, 'a>>,
    pub skips_prologues: OnceCell<bool>,
}

/// What the variables of one spot share.
struct Shared<'s, 'p, 'a> {
    spot: &'s Spot,
    function: String,
    skipped: Vec<(Tracer, String)>,
    /// Where perf's probe and our definition go.
    probe_pc: u64,
    perfs_locals: OnceCell<PerfNames<'p, 'a>>,
}

impl<'p, 'a> Prober<'p, 'a> {
    pub fn point(&self, spot: &Spot) -> Result<ProbePoint, String> {
        let (code, events) = (self.code, self.events);
        let shared = Shared {
            spot,
            function: (code.declaration(spot.scope).name()).unwrap_or_else(|| "probe".to_owned()),
            skipped: (self.tracers.iter())
                .filter_map(|&tracer| Some((tracer, self.skip(tracer, spot)?)))
                .collect(),
            probe_pc: self.after_prologue(spot).unwrap_or(spot.pc),
            perfs_locals: OnceCell::new(),
        };
        let frames: Vec<_> = code.visible(spot).into_iter().map(Locals::new).collect();
        let (mut readings, mut fetches) = (Vec::new(), Vec::new());
        for argument in &events.spec.arguments {
            let mut read = |path: &Path, found| {
                let reading = self.reading(&shared, path, found);
                let label = Some(path.label().to_owned());
                fetches.extend(reading.fetch.clone().map(|fetch| (label, fetch)));
                readings.push(reading);
            };
            match (argument, frames.first()) {
                (Argument::Raw(text), _) => fetches.push((None, text.clone())),
                (Argument::Path(path), own) => {
                    let local = (frames.iter()).find_map(|it| Some((it, it.get(&path.variable)?)));
                    read(
                        path,
                        local.or_else(|| Some((own?, code.global(&path.variable)?))),
                    );
                }
                (_, None) => {}
                (_, Some(own)) => {
                    let is_asked = |it: &Variable<'_, '_>| {
                        it.role == Role::Parameter || *argument == Argument::Variables
                    };
                    let all: Vec<_> = own.frame.variables().into_iter().filter(is_asked).collect();
                    self.check_sharing(spot, &all)?;
                    let mut seen = std::collections::HashSet::new();
                    for variable in all {
                        // A part that is inlined back as a block has the parameters again.
                        if let Some(name) = variable.name().filter(|it| seen.insert(it.clone())) {
                            let meant = own.get(&name).unwrap_or(variable);
                            read(&Path::of(name), Some((own, meant)));
                        }
                    }
                }
            }
        }
        let fetches: Vec<_> =
            (fetches.iter().map(|(label, it)| (label.as_deref(), &**it))).collect();
        Ok(ProbePoint {
            place: events.site(spot.pc),
            frames: self.calls(spot),
            is_inlined: code.is_inlined(spot.scope),
            is_self_inlined: self.same_function_around(spot.scope).is_some()
                && code.is_called_at_declaration(spot.scope),
            perf_place: (shared.probe_pc != spot.pc).then(|| events.site(shared.probe_pc)),
            definition: events.definition(&shared.function, shared.probe_pc, &fetches),
            skipped: shared.skipped,
            readings,
        })
    }

    /// Each variable reads its list anew, so sharing would make the time quadratic.
    fn check_sharing(&self, spot: &Spot, variables: &[Variable<'_, '_>]) -> Result<(), String> {
        let unit = self.code.unit;
        let sections = [SectionId::DebugLoc, SectionId::DebugLocLists];
        let bytes: usize = sections.iter().map(|&it| unit.section(it).len()).sum();
        let mut lengths = variables.iter().map(|it| match it.raw() {
            Ok(Raw::List(entries)) => entries.len(),
            _ => 0,
        });
        let left = lengths.try_fold(MAX_SHARED_ENTRIES + bytes, usize::checked_sub);
        left.map(drop).ok_or_else(|| {
            format!(
                "the variables at {} share location lists past the limit; name those to probe",
                unit.layout().display(spot.pc)
            )
        })
    }

    fn calls(&self, spot: &Spot) -> Vec<Call> {
        let mut position = spot.position.clone();
        let call = |id: ScopeId| {
            let next = self.code.die(id).call_position();
            let Position { file, line, column } = std::mem::replace(&mut position, next);
            Call {
                function: self.code.declaration(id).name(),
                file: file.map(|it| it.to_string()),
                line,
                column,
            }
        };
        self.code.scopes.calls(spot.innermost).map(call).collect()
    }

    fn skip(&self, tracer: Tracer, spot: &Spot) -> Option<String> {
        let is_inlined = self.code.is_inlined(spot.scope);
        let symbol = self.events.target.symbol_at(spot.pc).unwrap_or_default();
        match tracer {
            Tracer::Perf if self.code.unit.skeleton().is_some() => {
                Some("perf does not read split DWARF".into())
            }
            Tracer::Perf => spot.perf.clone().err(),
            Tracer::Bpftrace | Tracer::Btf if is_inlined => {
                Some("an inlined copy has no symbol".into())
            }
            Tracer::Systemtap | Tracer::Bpftrace | Tracer::Btf
                if spot.is_entry && !is_inlined && symbol.contains(".part.") =>
            {
                Some(format!("`{symbol}` is the middle of the function"))
            }
            _ => None,
        }
    }

    /// For a uprobe in a unit without location lists.
    fn after_prologue(&self, spot: &Spot) -> Option<u64> {
        let is_plain = || !perf::looks_optimised(self.code.unit);
        let skips = spot.is_entry
            && !self.code.is_inlined(spot.scope)
            && !crate::judge::has(self.code.die(spot.scope), gimli::DW_AT_abstract_origin)
            && self.events.target.kind() == Kind::User
            && *self.skips_prologues.get_or_init(is_plain);
        skips.then(|| self.code.after_prologue(spot.scope, spot.pc))?
    }

    fn reading(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        path: &Path,
        found: Option<(&Locals<'p, 'a>, Variable<'p, 'a>)>,
    ) -> Reading {
        let (spot, target) = (shared.spot, self.events.target);
        let subject =
            found
                .ok_or_else(|| self.unknown_name(spot, path))
                .and_then(|(locals, it)| {
                    let access = Access::follow(&self.types, it.ty(), path)?;
                    Ok(Subject::new(target, &locals.frame, it, access))
                });
        let judge = |&tracer: &Tracer| {
            let skip = shared.skipped.iter().find(|it| it.0 == tracer);
            let verdict = match (skip, &subject, &spot.perf) {
                (Some((_, why)), ..) => Verdict::new(Outcome::Skipped, why),
                (_, Err(why), _) if found.is_none() => Verdict::gap(why),
                (_, Err(why), _) => Verdict::refused(why),
                (_, Ok(subject), &Ok(scope)) if tracer == Tracer::Perf => {
                    let die = self.found_by_perf(shared, scope, &path.variable);
                    perf::judge(&subject.at(shared.probe_pc), die)
                }
                (_, Ok(subject), _) => self.verdict(tracer, &subject.at(spot.pc)),
            };
            let failed = subject
                .as_ref()
                .ok()
                .filter(|_| verdict.outcome.is_failure());
            Judgement {
                tracer,
                nearest: (failed.zip(found)).and_then(|(subject, (locals, _))| {
                    self.nearest(shared, tracer, subject, locals)
                }),
                verdict,
            }
        };
        let (subject, judgements) = (
            subject.as_ref().ok(),
            self.tracers.iter().map(judge).collect(),
        );
        let location = found.map(|(Locals { frame, .. }, it)| {
            let context = Context::new(
                frame.point.units,
                frame.subprogram,
                shared.probe_pc,
                &target.cfi,
            );
            match (it.location(&context), subject) {
                (Location::OptimizedOut, Some(subject)) => subject.at(shared.probe_pc).location,
                (location, _) => location,
            }
        });
        Reading {
            name: path.text(path.steps.len()),
            is_path: !path.steps.is_empty(),
            ty: subject.map(|it| it.access.ty.name()),
            location: (location.filter(|it| *it != Location::OptimizedOut))
                .map(|it| it.describe(target.units)),
            fetch: subject.and_then(|it| it.at(shared.probe_pc).ready()),
            judgements,
        }
    }

    fn found_by_perf(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        scope: ScopeId,
        name: &str,
    ) -> Option<Die<'p, 'a>> {
        let locals =
            (shared.perfs_locals).get_or_init(|| self.code.perfs_locals(scope, shared.probe_pc));
        let globals = || self.perfs_globals.get_or_init(|| self.code.perfs_globals());
        let name = name.as_bytes();
        locals.get(name).or_else(|| globals().get(name)).copied()
    }

    fn unknown_name(&self, spot: &Spot, path: &Path) -> String {
        const MAX_LISTED: usize = 20;
        let frames = self.code.visible(spot);
        let variables = frames.first().map(Frame::variables).unwrap_or_default();
        let names = variables.iter().filter_map(Variable::name);
        let mut names: Vec<_> = names.take(MAX_LISTED + 1).collect();
        if let Some(extra) = names.get_mut(MAX_LISTED) {
            *extra = "...".to_owned();
        }
        let known = if names.is_empty() {
            "none".to_owned()
        } else {
            names.join(", ")
        };
        format!(
            "no `{}` is in scope; the function has {known}",
            path.variable
        )
    }

    /// As if the tracer had found the variable's own DIE.
    fn verdict(&self, tracer: Tracer, moment: &Moment<'_, 'p, 'a>) -> Verdict {
        let (code, variable) = (self.code, moment.subject.variable);
        let btf = || Btf::new(self.events.target, code.units, code.unit, &code.scopes);
        match tracer {
            Tracer::Perf => {
                perf::judge(moment, Some(variable.die).filter(|_| !variable.is_omitted))
            }
            Tracer::Systemtap => systemtap::judge(moment),
            Tracer::Bpftrace => arguments::bpftrace(moment),
            Tracer::Btf => self.btf.get_or_init(btf).judge(moment),
        }
    }

    /// The real function or copy that this one is inlined into, if both are of one function.
    fn same_function_around(&self, id: ScopeId) -> Option<ScopeId> {
        let own = self.code.declaration(id);
        (self.code.scopes.list[id].caller())
            .filter(|&it| self.code.declaration(it).is_same_function(&own))
    }

    fn nearest(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        tracer: Tracer,
        subject: &Subject<'_, 'p, 'a>,
        locals: &Locals<'p, 'a>,
    ) -> Option<Nearest> {
        let (code, pc) = (self.code, shared.spot.pc);
        let addresses = match tracer {
            Tracer::Perf | Tracer::Systemtap => self.instructions(subject),
            Tracer::Bpftrace | Tracer::Btf => Vec::from_iter(code.entry(subject.frame.scope)),
        };
        self.nearest_of(shared, tracer, subject, addresses)
            .or_else(|| {
                // The middle of a function is no call, so what is meant is the entry of the one around it.
                let around = locals.around.get_or_init(|| {
                    let scope = locals.frame.scope;
                    let outer = self
                        .same_function_around(scope)
                        .filter(|_| code.is_called_at_declaration(scope))?;
                    let frame = code.frames(outer, pc).into_iter().next()?;
                    Some(Box::new(Locals::new(frame)))
                });
                let around = around.as_ref()?;
                let (frame, variable) = (&around.frame, around.get(&subject.access.path.variable)?);
                let outer = Subject::new(subject.target, frame, variable, subject.access.clone());
                self.nearest_of(shared, tracer, &outer, vec![code.entry(frame.scope)?])
            })
    }

    fn nearest_of(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        tracer: Tracer,
        subject: &Subject<'_, 'p, 'a>,
        mut addresses: Vec<u64>,
    ) -> Option<Nearest> {
        let (pc, layout) = (shared.spot.pc, self.code.unit.layout());
        addresses.sort_unstable_by_key(|&it| (it.abs_diff(pc), it < pc));
        addresses.dedup();
        let mut moments = addresses
            .into_iter()
            .take(MAX_TRIED)
            .map(|it| subject.at(it));
        let found = moments.find(|it| self.verdict(tracer, it).outcome == Outcome::Usable)?;
        let (there, label) = (found.context.pc, Some(subject.access.path.label()));
        Some(Nearest {
            place: self.events.site(there),
            distance: layout
                .are_comparable(pc, there)
                .then_some(there.wrapping_sub(pc) as i64),
            location: found.describe(),
            definition: (found.ready()).and_then(|fetch| {
                self.events
                    .definition(&shared.function, there, &[(label, &fetch)])
            }),
        })
    }

    /// The addresses in the variable's scope that have a location and are known to start an instruction.
    fn instructions(&self, subject: &Subject<'_, 'p, 'a>) -> Vec<u64> {
        let (code, scope) = (self.code, subject.frame.scope);
        let (Ok(raw @ (Raw::Single(_) | Raw::List(_))), die) = (&subject.raw, subject.variable.die)
        else {
            return Vec::new();
        };
        let block = die.parent().filter(|it| it.unit.index == code.unit.index);
        let block = block.and_then(|it| {
            (code.scopes.list)
                .binary_search_by_key(&it.offset, |it| it.offset)
                .ok()
        });
        let block = block
            .filter(|&id| code.scopes.code(id).next().is_some())
            .unwrap_or(scope);
        let mut found = Vec::new();
        for range in code.scopes.code(block) {
            found.push(range.start);
            for rows in code.lines.sequences_at(range.start) {
                found.extend(rows.rows_in(range.clone()).iter().map(|row| row.address));
            }
        }
        // GCC starts an entry one byte before a call returns, in the middle of the instruction.
        if let (Raw::List(entries), false) = (raw, producer_has(die, "GNU")) {
            let starts = entries.iter().filter_map(|it| it.range.clone()?.next());
            found.extend(starts.filter(|&pc| code.covers(block, pc)));
        }
        found.extend(code.entry(scope).filter(|_| block == scope));
        // A default location holds everywhere. A long list is indexed, since there are many rows.
        if let Raw::List(entries) = raw
            && entries.iter().all(|it| it.range.is_some())
        {
            let held = Intervals::new(
                entries
                    .iter()
                    .filter_map(|it| Some((it.range.clone()?, ()))),
            );
            found.retain(|&pc| !held.at(pc).is_empty());
        }
        found
    }
}
