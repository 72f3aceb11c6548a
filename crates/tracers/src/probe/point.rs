//! Builds the answer for each site of a probe in one unit.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use gimli::SectionId;
use opdwarf_dwarf::meaning::{Position, ScopeId};
use opdwarf_variables::cache::{Cache, DieId};
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::{Role, VariableDie};

use super::answer::{InlineFrame, ProbePoint};
use super::arguments::Arguments;
use super::candidates::Candidates;
use super::events::EventBuilder;
use super::lookup::{PerfNames, VisibleFrame};
use super::place;
use super::unit_code::{ProbeSite, UnitCode};
use crate::Tracer;
use crate::access::TypeLookup;
use crate::attributes::has;
use crate::judge::btf::Btf;
use crate::judge::perf;
use crate::kernel::{Obstacle, ObstacleKind};
use crate::spec::{Argument, ArgumentGroup, VariablePath};
use crate::target::TargetKind;
use crate::verdict::{Outcome, Verdict};

/// A point's lists may have this many more entries than their section has bytes. Only sharing gets there.
const MAX_SHARED_ENTRIES: usize = 1 << 20;

/// Judges the sites of one unit, and caches what they have in common.
pub struct Prober<'p, 'a> {
    pub code: &'p UnitCode<'p, 'a>,
    pub events: &'p EventBuilder<'p, 'a>,
    pub types: TypeLookup<'p, 'p, 'a>,
    tracers: &'p [Tracer],
    btf: OnceCell<Btf<'p, 'p, 'a>>,
    globals: OnceCell<HashMap<String, VariableDie<'p, 'a>>>,
    /// By the DIE of a scope or of the unit.
    pub perf_names: Cache<DieId, PerfNames<'p, 'a>>,
    pub cache: ScopeCache<'p, 'a>,
    /// By the tracer and the variable's DIE, and the scope whose instructions are tried.
    pub candidates: Cache<(Tracer, DieId, ScopeId), Candidates>,
    is_optimised: OnceCell<bool>,
    pub instruction_starts: RefCell<HashMap<ScopeId, Rc<[u64]>>>,
}

/// What all the variables of one site share.
pub struct PointState<'s, 'p, 'a> {
    pub site: &'s ProbeSite,
    pub function: String,
    /// Each tracer's verdict on the place.
    pub place: Vec<(Tracer, Verdict)>,
    /// Whether the kernel's objections are only to this instruction, so that a nearby one may work.
    pub is_local_obstacle: bool,
    /// The address whose locations perf and our definition use.
    pub perf_pc: u64,
    pub systemtap_pc: u64,
    /// The site's own frame, then those of the calls that are inlined at its address.
    pub frames: Vec<VisibleFrame<'p, 'a>>,
}

/// A variable, and the frame that it is read in.
pub type FoundVariable<'f, 'p, 'a> = (&'f VisibleFrame<'p, 'a>, VariableDie<'p, 'a>);

impl<'p, 'a> Prober<'p, 'a> {
    pub fn new(
        code: &'p UnitCode<'p, 'a>,
        events: &'p EventBuilder<'p, 'a>,
        types: TypeLookup<'p, 'p, 'a>,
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

    /// The answer for one site. The error says which limit it is past.
    pub fn point(&self, site: &ProbeSite) -> Result<ProbePoint, String> {
        let (code, events, target) = (self.code, self.events, self.events.target);
        let after_prologue = self.after_prologue(site).unwrap_or(site.pc);
        let is_concrete_instance = has(code.die(site.scope), gimli::DW_AT_abstract_origin);
        let perf_pc = if target.kind() == TargetKind::User && !is_concrete_instance {
            after_prologue
        } else {
            site.pc
        };
        // An explicit address or offset is kept as it is.
        let probe_pc = if site.is_address && !site.is_symbol_start {
            perf_pc
        } else {
            target.local_entry(perf_pc)
        };
        let known_start = if site.is_address {
            code.instruction_before(site)
        } else {
            probe_pc
        };
        let obstacles = place::obstacles(events, known_start, probe_pc);
        let shared = PointState {
            site,
            function: (code.declaration(site.scope).name()).unwrap_or_else(|| "probe".to_owned()),
            place: (self.tracers.iter())
                .map(|&tracer| (tracer, self.place_verdict(tracer, site, &obstacles)))
                .collect(),
            is_local_obstacle: (obstacles.iter()).all(|obstacle| {
                matches!(
                    obstacle.kind,
                    ObstacleKind::Instruction | ObstacleKind::Misaligned | ObstacleKind::Patched
                )
            }),
            perf_pc,
            systemtap_pc: after_prologue,
            frames: code
                .visible(site)
                .into_iter()
                .map(VisibleFrame::new)
                .collect(),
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
            frames: self.calls(site),
            is_inlined: code.is_inlined(site.scope),
            is_self_inlined: self.same_function_around(site.scope).is_some()
                && code.is_called_at_declaration(site.scope),
            ..arguments.into_point(
                &shared.function,
                events.code_address(site.pc),
                probe_pc,
                &obstacles,
            )
        })
    }

    fn place_verdict(&self, tracer: Tracer, site: &ProbeSite, obstacles: &[Obstacle]) -> Verdict {
        let target = self.events.target;
        let mut own = place::by_tracer(self.events, self.code, tracer, site);
        if own.outcome == Outcome::Usable {
            if tracer == Tracer::Perf && site.is_by_symbol {
                own = own.or_worse(place::for_perf_by_symbol(self.events));
            } else if tracer == Tracer::Btf {
                own = self.btf().judge_function(self.code.die(site.scope));
            }
        }
        place::combined(own, place::by_kernel(target, tracer, obstacles))
    }

    pub(super) fn btf(&self) -> &Btf<'p, 'p, 'a> {
        let code = self.code;
        (self.btf).get_or_init(|| Btf::new(self.events.target, code.units, code.unit, &code.scopes))
    }

    fn find<'f>(
        &self,
        shared: &'f PointState<'_, 'p, 'a>,
        name: &str,
    ) -> Option<FoundVariable<'f, 'p, 'a>> {
        let local = (shared.frames.iter())
            .find_map(|locals| Some((locals, locals.frame.variable_named(name, &self.cache)?)));
        local.or_else(|| Some((shared.frames.first()?, self.global(name)?)))
    }

    pub(super) fn global(&self, name: &str) -> Option<VariableDie<'p, 'a>> {
        self.globals
            .get_or_init(|| self.code.globals())
            .get(name)
            .copied()
    }

    fn add_group(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        group: ArgumentGroup,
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
        self.check_sharing(shared.site, &all)?;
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
            let path = VariablePath {
                is_pretty: group.is_pretty,
                ..VariablePath::of(name)
            };
            arguments.add_variable(&path, self.reading(shared, &path, Some((own, meant))));
        }
        Ok(())
    }

    /// Each variable's list is searched anew, so shared lists would make the time quadratic.
    fn check_sharing(
        &self,
        site: &ProbeSite,
        variables: &[VariableDie<'p, 'a>],
    ) -> Result<(), String> {
        let unit = self.code.unit;
        let sections = [SectionId::DebugLoc, SectionId::DebugLocLists];
        let bytes: usize = sections.iter().map(|&id| unit.section(id).len()).sum();
        let mut lengths = variables
            .iter()
            .map(|variable| match &*self.cache.locations(variable) {
                Ok(index) => index.description.entries().len(),
                Err(_) => 0,
            });
        let left = lengths.try_fold(MAX_SHARED_ENTRIES + bytes, usize::checked_sub);
        left.map(drop).ok_or_else(|| {
            format!(
                "the variables at {} share location lists past the limit; name those to probe",
                unit.layout().display(site.pc)
            )
        })
    }

    fn calls(&self, site: &ProbeSite) -> Vec<InlineFrame> {
        let mut position = site.position.clone();
        let call = |id: ScopeId| {
            let next = self.code.die(id).call_position();
            let Position { file, line, column } = std::mem::replace(&mut position, next);
            InlineFrame {
                function: self.code.declaration(id).name(),
                file: file.map(|path| path.to_string()),
                line,
                column,
            }
        };
        self.code.scopes.calls(site.innermost).map(call).collect()
    }

    fn is_optimised(&self) -> bool {
        *self
            .is_optimised
            .get_or_init(|| perf::looks_optimised(self.code.unit))
    }

    /// The address after the prologue, if perf and SystemTap move the probe there. They do in a user
    /// program's unit that has no location lists.
    fn after_prologue(&self, site: &ProbeSite) -> Option<u64> {
        let skips = site.is_entry
            && !self.code.is_inlined(site.scope)
            && !self.events.target.kind().is_kernel()
            && !self.is_optimised();
        skips.then(|| self.code.after_prologue(site.scope, site.pc))?
    }

    /// The function or copy that this one is inlined into, if both are of the same source function.
    pub(super) fn same_function_around(&self, id: ScopeId) -> Option<ScopeId> {
        let own = self.code.declaration(id);
        (self.code.scopes.list[id].caller())
            .filter(|&caller| self.code.declaration(caller).is_same_function(&own))
    }
}
