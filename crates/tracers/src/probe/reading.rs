//! What each tracer reads for one variable at one point.

use opdwarf_dwarf::meaning::{Die, ScopeId};
use opdwarf_variables::cache::DieId;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::variable::{Role, VariableDie};

use super::answer::{Judgement, Reading};
use super::lookup::VisibleFrame;
use super::point::{FoundVariable, PointState, Prober};
use super::unit_code::ProbeSite;
use crate::Tracer;
use crate::access::MemberAccess;
use crate::judge::{ProbedVariable, VariableAtPc, bpftrace, perf, systemtap};
use crate::spec::VariablePath;
use crate::verdict::{Outcome, Verdict};

impl<'p, 'a> Prober<'p, 'a> {
    /// `found` is the variable that `path` starts from, if one of that name is in scope.
    pub(super) fn reading(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        path: &VariablePath,
        found: Option<FoundVariable<'_, 'p, 'a>>,
    ) -> Reading {
        let (target, pc) = (self.events.target, shared.perf_pc);
        let probed = match found {
            None => Err(Verdict::gap(self.unknown_name(shared, path))),
            Some((locals, variable)) => {
                match MemberAccess::follow(&self.types, variable.ty(), path) {
                    Ok(access) => Ok(ProbedVariable::new(
                        target,
                        &self.cache,
                        &locals.frame,
                        variable,
                        access,
                    )),
                    Err(why) => Err(Verdict::refused(why)),
                }
            }
        };
        let judge = |(tracer, place): &(Tracer, Verdict)| {
            let (verdict, nearest) = match (&probed, found) {
                _ if place.outcome == Outcome::Skipped => (place.clone(), None),
                (Ok(probed), Some((locals, _))) => {
                    let verdict = self.verdict_at_site(shared, *tracer, probed);
                    let can_move = shared.site.is_address || shared.is_local_obstacle;
                    let fails =
                        verdict.outcome.is_failure() || (place.outcome.is_failure() && can_move);
                    let nearest = fails
                        .then(|| self.nearest(shared, *tracer, probed, locals))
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
        let probed = probed.as_ref().ok();
        let location = found.map(|(VisibleFrame { frame, .. }, variable)| {
            let context = self
                .cache
                .frame_base(frame.point.units, frame.subprogram)
                .context(pc, &target.cfi);
            let location = match &*self.cache.locations(&variable) {
                Ok(index) => variable.typed(index.at(&context)),
                Err(why) => Location::Unknown(why.clone()),
            };
            match (location, probed) {
                (Location::OptimizedOut, Some(probed)) => probed.at(pc).location,
                (location, _) => location,
            }
        });
        let correct_fetch = |probed: &ProbedVariable<'_, 'p, 'a>| {
            let at_pc = probed.at(pc);
            if self.may_not_be_stored_yet(&at_pc) {
                None
            } else {
                at_pc.correct_fetch()
            }
        };
        Reading {
            name: path.text(path.steps.len()),
            is_path: !path.steps.is_empty(),
            ty: probed.map(|probed| probed.access.ty.name()),
            location: (location.filter(|location| *location != Location::OptimizedOut))
                .map(|location| location.describe(target.units)),
            fetch: probed.and_then(correct_fetch),
            judgements,
        }
    }

    /// A tracer's verdict, allowing for its own search by name, which may find another variable or
    /// none.
    fn verdict_at_site(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        tracer: Tracer,
        probed: &ProbedVariable<'_, 'p, 'a>,
    ) -> Verdict {
        let (site, name) = (shared.site, &probed.access.path.variable);
        match (tracer, &site.perf) {
            (Tracer::Perf, &Ok(scope)) => {
                let at_pc = probed.at(shared.perf_pc);
                let verdict = perf::judge(&at_pc, self.found_by_perf(shared, scope, name));
                self.with_prologue(&at_pc, verdict)
            }
            (Tracer::Systemtap, _) => {
                let verdict = self.verdict(tracer, &probed.at(shared.systemtap_pc));
                match self.hidden_from_systemtap(site, probed) {
                    Some(hidden) if verdict.outcome != Outcome::Refused => hidden,
                    _ => verdict,
                }
            }
            _ => self.verdict(tracer, &probed.at(site.pc)),
        }
    }

    /// SystemTap searches outwards from one scope: a function's own for its entry, and the innermost
    /// for an address. It does not go on from an inlined copy to its caller.
    fn hidden_from_systemtap(
        &self,
        site: &ProbeSite,
        probed: &ProbedVariable<'_, 'p, 'a>,
    ) -> Option<Verdict> {
        let (variable, frame) = (probed.variable, probed.frame);
        let parent = variable.die.parent()?;
        if variable.is_omitted || parent.key() == self.code.unit.root().key() {
            return None;
        }
        let name = &probed.access.path.variable;
        if site.is_entry && !site.is_address && parent.key() != frame.function.key() {
            // SystemTap reads the function's own variable of that name instead, if there is one.
            let own = VariableDie::declared_in(self.code.units, frame.function);
            let Some(&own) = own.iter().find(|own| own.name().as_ref() == Some(name)) else {
                return Some(Verdict::refused(
                    "it is declared in a block, and a probe on a function sees only the function's own variables",
                ));
            };
            let own = ProbedVariable::new(
                probed.target,
                &self.cache,
                frame,
                own,
                probed.access.clone(),
            );
            return Some(self.verdict(Tracer::Systemtap, &own.at(site.pc)));
        }
        let is_outer = site.is_address && !site.is_symbol_start && frame.scope != site.innermost;
        is_outer.then(|| {
            let inner = self.code.declaration(site.innermost).name().unwrap_or_default();
            let frames = self.code.frames(site.innermost, site.pc);
            let is_shadowed = (frames.first()).is_some_and(|inner| inner.variable_named(name, &self.cache).is_some());
            if is_shadowed || self.global(name).is_some() {
                Verdict::wrong(format!("this address is in the inlined `{inner}`, where SystemTap finds another variable of this name"))
            } else {
                Verdict::refused(format!("this address is in the inlined `{inner}`, and SystemTap sees only its variables"))
            }
        })
    }

    /// Whether this is a parameter's one stack slot, at an address inside the prologue that fills it.
    fn may_not_be_stored_yet(&self, at_pc: &VariableAtPc<'_, 'p, 'a>) -> bool {
        let (probed, pc) = (at_pc.probed, at_pc.context.pc);
        let is_slot = probed.variable.role == Role::Parameter
            && !probed.is_inlined()
            && matches!(probed.description(), Ok(LocationDescription::Single(_)))
            && matches!(at_pc.location, Location::Memory(Term::Register { .. }));
        let is_in_prologue = || {
            let scope = probed.frame.scope;
            let entry = self.code.entry(scope)?;
            Some(
                entry < pc
                    && pc < self.code.after_prologue(scope, entry)?
                    && probed.at(entry).is_not_yet_stored(),
            )
        };
        is_slot && is_in_prologue() == Some(true)
    }

    fn with_prologue(&self, at_pc: &VariableAtPc<'_, 'p, 'a>, verdict: Verdict) -> Verdict {
        if !self.may_not_be_stored_yet(at_pc) {
            return verdict;
        }
        verdict.or_worse(Verdict::unknown(
            "this is inside the prologue, which may not have stored it in its slot yet",
        ))
    }

    /// perf takes the first DIE of a name that has a location, from the outside in. So an outer
    /// variable hides an inner one.
    fn found_by_perf(
        &self,
        shared: &PointState<'_, 'p, 'a>,
        scope: ScopeId,
        name: &str,
    ) -> Option<Die<'p, 'a>> {
        let child_of = |parent: Die<'p, 'a>| {
            let names = self
                .perf_names
                .get(DieId::of(parent), || self.code.perf_names(parent));
            names.get(name.as_bytes()).copied()
        };
        let locals = self
            .code
            .perf_scopes(scope, shared.perf_pc)
            .into_iter()
            .filter_map(child_of);
        locals
            .min_by_key(|die| die.offset)
            .or_else(|| child_of(self.code.unit.root()))
    }

    fn unknown_name(&self, shared: &PointState<'_, 'p, 'a>, path: &VariablePath) -> String {
        const MAX_LISTED: usize = 20;
        let variables = shared
            .frames
            .first()
            .map(|own| own.frame.first_variables(&self.cache));
        let names = variables
            .iter()
            .flat_map(|variables| variables.iter())
            .filter_map(VariableDie::name);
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

    /// A tracer's verdict, assuming that it finds the variable's own DIE.
    pub(super) fn verdict(&self, tracer: Tracer, at_pc: &VariableAtPc<'_, 'p, 'a>) -> Verdict {
        let variable = at_pc.probed.variable;
        match tracer {
            Tracer::Perf => {
                let die = (!variable.is_omitted).then_some(variable.die);
                self.with_prologue(at_pc, perf::judge(at_pc, die))
            }
            Tracer::Systemtap => {
                let inlined_entry = self.code.inlined_entry(at_pc.context.pc);
                self.with_prologue(at_pc, systemtap::judge(at_pc, inlined_entry))
            }
            Tracer::Bpftrace => bpftrace::bpftrace_by_name(at_pc),
            Tracer::Btf => self.btf().judge(at_pc),
        }
    }
}
