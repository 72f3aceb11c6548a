//! Judges what was asked for at each spot of one unit.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gimli::SectionId;
use opdwarf_dwarf::meaning::{Die, Position, ScopeId};
use opdwarf_variables::internal::{Context, Location, Raw, Role, Term, Variable};

use super::answer::{Call, Judgement, ProbePoint, Reading};
use super::arguments::Arguments;
use super::events::Events;
use super::lookup::{Locals, PerfNames};
use super::place;
use super::spots::{Code, Spot};
use crate::Tracer;
use crate::access::{Access, Types};
use crate::judge::btf::Btf;
use crate::judge::{Moment, Outcome, Subject, Verdict, arguments, has, perf, systemtap};
use crate::kernel::{Obstacle, ObstacleKind};
use crate::spec::{Argument, Group, Path};
use crate::target::Kind;

/// A point's lists may have this many more entries than their section has bytes. Only sharing gets there.
const MAX_SHARED_ENTRIES: usize = 1 << 20;

pub struct Prober<'p, 'a> {
    pub code: &'p Code<'p, 'a>,
    pub events: &'p Events<'p, 'a>,
    types: Types<'p, 'p, 'a>,
    tracers: &'p [Tracer],
    btf: OnceCell<Btf<'p, 'p, 'a>>,
    globals: OnceCell<HashMap<String, Variable<'p, 'a>>>,
    perfs_globals: OnceCell<PerfNames<'p, 'a>>,
    is_optimised: OnceCell<bool>,
    pub instruction_starts: RefCell<HashMap<ScopeId, Rc<[u64]>>>,
}

/// What the variables of one spot share.
pub struct Shared<'s, 'p, 'a> {
    pub spot: &'s Spot,
    pub function: String,
    /// Each tracer's verdict on the place.
    place: Vec<(Tracer, Verdict)>,
    /// Only this address is in the way, so another may work.
    is_local_obstacle: bool,
    /// The address whose locations perf and our definition use.
    perf_pc: u64,
    systemtap_pc: u64,
    /// The spot's own frame, then those of the calls that are inlined at its address.
    frames: Vec<Locals<'p, 'a>>,
    perfs_locals: OnceCell<PerfNames<'p, 'a>>,
    /// The names in scope, for a message.
    known_names: OnceCell<String>,
}

/// A variable, and the frame that it is read in.
type Found<'f, 'p, 'a> = (&'f Locals<'p, 'a>, Variable<'p, 'a>);

impl<'p, 'a> Prober<'p, 'a> {
    pub fn new(
        code: &'p Code<'p, 'a>,
        events: &'p Events<'p, 'a>,
        types: Types<'p, 'p, 'a>,
        tracers: &'p [Tracer],
    ) -> Self {
        Self {
            code,
            events,
            types,
            tracers,
            btf: OnceCell::new(),
            globals: OnceCell::new(),
            perfs_globals: OnceCell::new(),
            is_optimised: OnceCell::new(),
            instruction_starts: RefCell::default(),
        }
    }

    pub fn point(&self, spot: &Spot) -> Result<ProbePoint, String> {
        let (code, events, target) = (self.code, self.events, self.events.target);
        let after_prologue = self.after_prologue(spot).unwrap_or(spot.pc);
        let is_concrete_instance = has(code.die(spot.scope), gimli::DW_AT_abstract_origin);
        let perf_pc = if target.kind() == Kind::User && !is_concrete_instance {
            after_prologue
        } else {
            spot.pc
        };
        // An explicit address or offset is kept as it is.
        let probe_pc = if spot.is_address && !spot.is_symbol_start {
            perf_pc
        } else {
            target.local_entry(perf_pc)
        };
        let known_start = if spot.is_address {
            code.instruction_before(spot)
        } else {
            probe_pc
        };
        let obstacles = place::obstacles(target, known_start, probe_pc);
        let shared = Shared {
            spot,
            function: (code.declaration(spot.scope).name()).unwrap_or_else(|| "probe".to_owned()),
            place: (self.tracers.iter())
                .map(|&tracer| (tracer, self.place_verdict(tracer, spot, &obstacles)))
                .collect(),
            is_local_obstacle: (obstacles.iter()).all(|obstacle| {
                matches!(
                    obstacle.kind,
                    ObstacleKind::Instruction | ObstacleKind::Misaligned | ObstacleKind::Patched
                )
            }),
            perf_pc,
            systemtap_pc: after_prologue,
            frames: code.visible(spot).into_iter().map(Locals::new).collect(),
            perfs_locals: OnceCell::new(),
            known_names: OnceCell::new(),
        };
        let mut arguments = Arguments::new(events, &shared.place);
        for argument in &events.spec.arguments {
            match argument {
                Argument::Path(path) => {
                    let found = self.find(&shared, &path.variable);
                    arguments.add_variable(path, self.reading(&shared, path, found));
                }
                Argument::Kernel(argument) => {
                    let as_variable = argument.variable.as_ref().and_then(|path| {
                        let found = self.find(&shared, &path.variable)?;
                        Some(self.reading(&shared, path, Some(found)))
                    });
                    arguments.add_kernel(argument, probe_pc, as_variable);
                }
                Argument::All(group) => self.add_group(&shared, *group, &mut arguments)?,
            }
        }
        Ok(ProbePoint {
            frames: self.calls(spot),
            is_inlined: code.is_inlined(spot.scope),
            is_self_inlined: self.same_function_around(spot.scope).is_some()
                && code.is_called_at_declaration(spot.scope),
            ..arguments.into_point(&shared.function, events.site(spot.pc), probe_pc, &obstacles)
        })
    }

    fn place_verdict(&self, tracer: Tracer, spot: &Spot, obstacles: &[Obstacle]) -> Verdict {
        let target = self.events.target;
        let mut own = place::by_tracer(self.events, self.code, tracer, spot);
        if own.outcome == Outcome::Usable {
            if tracer == Tracer::Perf && spot.is_by_symbol {
                own = own.or_worse(place::for_perf_by_symbol(self.events));
            } else if tracer == Tracer::Btf {
                own = self.btf().judge_function(self.code.die(spot.scope));
            }
        }
        place::combined(own, place::by_kernel(target, tracer, obstacles))
    }

    fn btf(&self) -> &Btf<'p, 'p, 'a> {
        let code = self.code;
        (self.btf).get_or_init(|| Btf::new(self.events.target, code.units, code.unit, &code.scopes))
    }

    fn find<'f>(&self, shared: &'f Shared<'_, 'p, 'a>, name: &str) -> Option<Found<'f, 'p, 'a>> {
        let local = (shared.frames.iter()).find_map(|locals| Some((locals, locals.get(name)?)));
        local.or_else(|| Some((shared.frames.first()?, self.global(name)?)))
    }

    fn global(&self, name: &str) -> Option<Variable<'p, 'a>> {
        self.globals
            .get_or_init(|| self.code.globals())
            .get(name)
            .copied()
    }

    fn add_group(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        group: Group,
        arguments: &mut Arguments<'_, 'a>,
    ) -> Result<(), String> {
        let Some(own) = shared.frames.first() else {
            return Ok(());
        };
        let mut all = own.frame.variables();
        all.retain(|variable| match variable.role {
            Role::Parameter => group.has_parameters,
            _ => group.has_locals,
        });
        self.check_sharing(shared.spot, &all)?;
        // A part that is inlined back as a block has the parameters again.
        let mut seen = HashSet::new();
        for variable in all {
            let Some(name) = variable.name().filter(|name| seen.insert(name.clone())) else {
                continue;
            };
            let meant = own.get(&name).unwrap_or(variable);
            let path = Path {
                is_pretty: group.is_pretty,
                ..Path::of(name)
            };
            arguments.add_variable(&path, self.reading(shared, &path, Some((own, meant))));
        }
        Ok(())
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

    fn is_optimised(&self) -> bool {
        *self
            .is_optimised
            .get_or_init(|| perf::looks_optimised(self.code.unit))
    }

    /// perf and SystemTap skip the prologue in a program's unit that has no location lists.
    fn after_prologue(&self, spot: &Spot) -> Option<u64> {
        let skips = spot.is_entry
            && !self.code.is_inlined(spot.scope)
            && !self.events.target.kind().is_kernel()
            && !self.is_optimised();
        skips.then(|| self.code.after_prologue(spot.scope, spot.pc))?
    }

    fn reading(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        path: &Path,
        found: Option<Found<'_, 'p, 'a>>,
    ) -> Reading {
        let (target, pc) = (self.events.target, shared.perf_pc);
        let subject = match found {
            None => Err(Verdict::gap(self.unknown_name(shared, path))),
            Some((locals, variable)) => match Access::follow(&self.types, variable.ty(), path) {
                Ok(access) => Ok(Subject::new(target, &locals.frame, variable, access)),
                Err(why) => Err(Verdict::refused(why)),
            },
        };
        let judge = |(tracer, place): &(Tracer, Verdict)| {
            let (verdict, nearest) = match (&subject, found) {
                _ if place.outcome == Outcome::Skipped => (place.clone(), None),
                (Ok(subject), Some((locals, _))) => {
                    let verdict = self.verdict_at_spot(shared, *tracer, subject);
                    let can_move = shared.spot.is_address || shared.is_local_obstacle;
                    let fails =
                        verdict.outcome.is_failure() || (place.outcome.is_failure() && can_move);
                    let nearest = fails
                        .then(|| self.nearest(shared, *tracer, subject, locals))
                        .flatten();
                    // What fails here for a reason of its own is not mended by the same address.
                    (
                        verdict,
                        nearest.filter(|nearest| nearest.distance != Some(0)),
                    )
                }
                (Err(verdict), _) => (verdict.clone(), None),
                (Ok(_), None) => (place.clone(), None),
            };
            Judgement {
                tracer: *tracer,
                verdict,
                nearest,
            }
        };
        let judgements = shared.place.iter().map(judge).collect();
        let subject = subject.as_ref().ok();
        let location = found.map(|(Locals { frame, .. }, variable)| {
            let context = Context::new(frame.point.units, frame.subprogram, pc, &target.cfi);
            match (variable.location(&context), subject) {
                (Location::OptimizedOut, Some(subject)) => subject.at(pc).location,
                (location, _) => location,
            }
        });
        let ready = |subject: &Subject<'_, 'p, 'a>| {
            let moment = subject.at(pc);
            if self.may_be_unfilled(&moment) {
                None
            } else {
                moment.ready()
            }
        };
        Reading {
            name: path.text(path.steps.len()),
            is_path: !path.steps.is_empty(),
            ty: subject.map(|subject| subject.access.ty.name()),
            location: (location.filter(|location| *location != Location::OptimizedOut))
                .map(|location| location.describe(target.units)),
            fetch: subject.and_then(ready),
            judgements,
        }
    }

    /// With the tracer's own search for the variable, which may find another or none.
    fn verdict_at_spot(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        tracer: Tracer,
        subject: &Subject<'_, 'p, 'a>,
    ) -> Verdict {
        let (spot, name) = (shared.spot, &subject.access.path.variable);
        match (tracer, &spot.perf) {
            (Tracer::Perf, &Ok(scope)) => {
                let moment = subject.at(shared.perf_pc);
                let verdict = perf::judge(&moment, self.found_by_perf(shared, scope, name));
                self.with_prologue(&moment, verdict)
            }
            (Tracer::Systemtap, _) => {
                let verdict = self.verdict(tracer, &subject.at(shared.systemtap_pc));
                match self.hidden_from_systemtap(spot, subject) {
                    Some(hidden) if verdict.outcome != Outcome::Refused => hidden,
                    _ => verdict,
                }
            }
            _ => self.verdict(tracer, &subject.at(spot.pc)),
        }
    }

    /// SystemTap searches outwards from one scope: a function's own for its entry, and the innermost
    /// for an address. It does not go on from an inlined copy to its caller.
    fn hidden_from_systemtap(&self, spot: &Spot, subject: &Subject<'_, 'p, 'a>) -> Option<Verdict> {
        let (variable, frame) = (subject.variable, subject.frame);
        let parent = variable.die.parent()?;
        if variable.is_omitted || parent.key() == self.code.unit.root().key() {
            return None;
        }
        let name = &subject.access.path.variable;
        if spot.is_entry && !spot.is_address && parent.key() != frame.function.key() {
            // It reads the function's own variable of that name instead, if there is one.
            let own = Variable::declared_in(self.code.units, frame.function);
            let Some(&own) = own.iter().find(|own| own.name().as_ref() == Some(name)) else {
                return Some(Verdict::refused(
                    "it is declared in a block, and a probe on a function sees only the function's own variables",
                ));
            };
            let own = Subject::new(subject.target, frame, own, subject.access.clone());
            return Some(self.verdict(Tracer::Systemtap, &own.at(spot.pc)));
        }
        let is_outer = spot.is_address && !spot.is_symbol_start && frame.scope != spot.innermost;
        is_outer.then(|| {
            let inner = self.code.declaration(spot.innermost).name().unwrap_or_default();
            let frames = self.code.frames(spot.innermost, spot.pc);
            let is_shadowed = (frames.first()).is_some_and(|inner| inner.variables_by_name().contains_key(name));
            if is_shadowed || self.global(name).is_some() {
                Verdict::wrong(format!("this address is in the inlined `{inner}`, where SystemTap finds another variable of this name"))
            } else {
                Verdict::refused(format!("this address is in the inlined `{inner}`, and SystemTap sees only its variables"))
            }
        })
    }

    /// Whether this is a parameter's one stack slot, at an address inside the prologue that fills it.
    fn may_be_unfilled(&self, moment: &Moment<'_, 'p, 'a>) -> bool {
        let (subject, pc) = (moment.subject, moment.context.pc);
        let is_slot = subject.variable.role == Role::Parameter
            && !subject.is_inlined()
            && matches!(subject.raw, Ok(Raw::Single(_)))
            && matches!(moment.location, Location::Memory(Term::Register { .. }));
        let is_in_prologue = || {
            let scope = subject.frame.scope;
            let entry = self.code.entry(scope)?;
            Some(
                entry < pc
                    && pc < self.code.after_prologue(scope, entry)?
                    && subject.at(entry).is_unfilled(),
            )
        };
        is_slot && is_in_prologue() == Some(true)
    }

    fn with_prologue(&self, moment: &Moment<'_, 'p, 'a>, verdict: Verdict) -> Verdict {
        if !self.may_be_unfilled(moment) {
            return verdict;
        }
        verdict.or_worse(Verdict::unknown(
            "this is inside the prologue, which may not have stored it in its slot yet",
        ))
    }

    fn found_by_perf(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        scope: ScopeId,
        name: &str,
    ) -> Option<Die<'p, 'a>> {
        let locals =
            (shared.perfs_locals).get_or_init(|| self.code.perfs_locals(scope, shared.perf_pc));
        let globals = || self.perfs_globals.get_or_init(|| self.code.perfs_globals());
        let name = name.as_bytes();
        locals.get(name).or_else(|| globals().get(name)).copied()
    }

    fn unknown_name(&self, shared: &Shared<'_, 'p, 'a>, path: &Path) -> String {
        const MAX_LISTED: usize = 20;
        let known = shared.known_names.get_or_init(|| {
            let variables = shared.frames.first().map(|own| own.frame.variables());
            let names = variables.iter().flatten().filter_map(Variable::name);
            let mut names: Vec<_> = names.take(MAX_LISTED + 1).collect();
            if let Some(extra) = names.get_mut(MAX_LISTED) {
                *extra = "...".to_owned();
            }
            if names.is_empty() {
                "none".to_owned()
            } else {
                names.join(", ")
            }
        });
        format!(
            "no `{}` is in scope; the function has {known}",
            path.variable
        )
    }

    /// As if the tracer had found the variable's own DIE.
    pub(super) fn verdict(&self, tracer: Tracer, moment: &Moment<'_, 'p, 'a>) -> Verdict {
        let variable = moment.subject.variable;
        match tracer {
            Tracer::Perf => {
                let die = (!variable.is_omitted).then_some(variable.die);
                self.with_prologue(moment, perf::judge(moment, die))
            }
            Tracer::Systemtap => {
                let inlined_entry = self.code.inlined_entry(moment.context.pc);
                self.with_prologue(moment, systemtap::judge(moment, inlined_entry))
            }
            Tracer::Bpftrace => arguments::bpftrace_by_name(moment),
            Tracer::Btf => self.btf().judge(moment),
        }
    }

    /// The real function or copy that this one is inlined into, if both are of one function.
    pub(super) fn same_function_around(&self, id: ScopeId) -> Option<ScopeId> {
        let own = self.code.declaration(id);
        (self.code.scopes.list[id].caller())
            .filter(|&it| self.code.declaration(it).is_same_function(&own))
    }
}
