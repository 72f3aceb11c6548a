//! Judges what was asked for at each spot of one unit.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gimli::SectionId;
use opdwarf_dwarf::meaning::{Position, ScopeId};
use opdwarf_variables::cache::{Cache, DieId};
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::{Role, Variable};

use super::answer::{Call, ProbePoint};
use super::arguments::Arguments;
use super::candidates::Candidates;
use super::events::Events;
use super::lookup::{Locals, PerfNames};
use super::place;
use super::unit_code::{Code, Spot};
use crate::Tracer;
use crate::access::Types;
use crate::attributes::has;
use crate::judge::btf::Btf;
use crate::judge::perf;
use crate::kernel::{Obstacle, ObstacleKind};
use crate::spec::{Argument, Group, Path};
use crate::target::Kind;
use crate::verdict::{Outcome, Verdict};

/// A point's lists may have this many more entries than their section has bytes. Only sharing gets there.
const MAX_SHARED_ENTRIES: usize = 1 << 20;

pub struct Prober<'p, 'a> {
    pub code: &'p Code<'p, 'a>,
    pub events: &'p Events<'p, 'a>,
    pub types: Types<'p, 'p, 'a>,
    tracers: &'p [Tracer],
    btf: OnceCell<Btf<'p, 'p, 'a>>,
    globals: OnceCell<HashMap<String, Variable<'p, 'a>>>,
    /// By the DIE of a scope or of the unit.
    pub perf_names: Cache<DieId, PerfNames<'p, 'a>>,
    pub cache: ScopeCache<'p, 'a>,
    /// By the tracer and the variable's DIE, and the scope whose instructions are tried.
    pub candidates: Cache<(Tracer, DieId, ScopeId), Candidates>,
    is_optimised: OnceCell<bool>,
    pub instruction_starts: RefCell<HashMap<ScopeId, Rc<[u64]>>>,
}

/// What the variables of one spot share.
pub struct Shared<'s, 'p, 'a> {
    pub spot: &'s Spot,
    pub function: String,
    /// Each tracer's verdict on the place.
    pub place: Vec<(Tracer, Verdict)>,
    /// Only this address is in the way, so another may work.
    pub is_local_obstacle: bool,
    /// The address whose locations perf and our definition use.
    pub perf_pc: u64,
    pub systemtap_pc: u64,
    /// The spot's own frame, then those of the calls that are inlined at its address.
    pub frames: Vec<Locals<'p, 'a>>,
}

/// A variable, and the frame that it is read in.
pub type Found<'f, 'p, 'a> = (&'f Locals<'p, 'a>, Variable<'p, 'a>);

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
            perf_names: Cache::default(),
            cache: ScopeCache::default(),
            candidates: Cache::default(),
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
        let obstacles = place::obstacles(events, known_start, probe_pc);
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

    pub(super) fn btf(&self) -> &Btf<'p, 'p, 'a> {
        let code = self.code;
        (self.btf).get_or_init(|| Btf::new(self.events.target, code.units, code.unit, &code.scopes))
    }

    fn find<'f>(&self, shared: &'f Shared<'_, 'p, 'a>, name: &str) -> Option<Found<'f, 'p, 'a>> {
        let local = (shared.frames.iter())
            .find_map(|locals| Some((locals, locals.frame.variable_named(name, &self.cache)?)));
        local.or_else(|| Some((shared.frames.first()?, self.global(name)?)))
    }

    pub(super) fn global(&self, name: &str) -> Option<Variable<'p, 'a>> {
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
        let mut all = if group.has_locals {
            own.frame.variables(&self.cache)
        } else {
            own.frame.parameters_in_scope(&self.cache)
        };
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
            let meant = own
                .frame
                .variable_named(&name, &self.cache)
                .unwrap_or(variable);
            let path = Path {
                is_pretty: group.is_pretty,
                ..Path::of(name)
            };
            arguments.add_variable(&path, self.reading(shared, &path, Some((own, meant))));
        }
        Ok(())
    }

    /// Each variable gets its own copy of a list, so shared lists would make time and memory quadratic.
    fn check_sharing(&self, spot: &Spot, variables: &[Variable<'p, 'a>]) -> Result<(), String> {
        let unit = self.code.unit;
        let sections = [SectionId::DebugLoc, SectionId::DebugLocLists];
        let bytes: usize = sections.iter().map(|&it| unit.section(it).len()).sum();
        let mut lengths = variables
            .iter()
            .map(|variable| match &*self.cache.locations(variable) {
                Ok(index) => index.raw.entries().len(),
                Err(_) => 0,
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

    /// The real function or copy that this one is inlined into, if both are of one function.
    pub(super) fn same_function_around(&self, id: ScopeId) -> Option<ScopeId> {
        let own = self.code.declaration(id);
        (self.code.scopes.list[id].caller())
            .filter(|&it| self.code.declaration(it).is_same_function(&own))
    }
}
