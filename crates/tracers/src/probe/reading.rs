//! What each tracer reads for one variable at one point.

use opdwarf_dwarf::meaning::{Die, ScopeId};
use opdwarf_variables::cache::DieId;
use opdwarf_variables::description::Raw;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::variable::{Role, Variable};

use super::answer::{Judgement, Reading};
use super::lookup::Locals;
use super::point::{Found, Prober, Shared};
use super::unit_code::Spot;
use crate::Tracer;
use crate::access::Access;
use crate::judge::{Moment, Subject, bpftrace, perf, systemtap};
use crate::spec::Path;
use crate::verdict::{Outcome, Verdict};

impl<'p, 'a> Prober<'p, 'a> {
    /// `found` is the variable that `path` starts from, if one of that name is in scope.
    pub(super) fn reading(
        &self,
        shared: &Shared<'_, 'p, 'a>,
        path: &Path,
        found: Option<Found<'_, 'p, 'a>>,
    ) -> Reading {
        let (target, pc) = (self.events.target, shared.perf_pc);
        let subject = match found {
            None => Err(Verdict::gap(self.unknown_name(shared, path))),
            Some((locals, variable)) => match Access::follow(&self.types, variable.ty(), path) {
                Ok(access) => Ok(Subject::new(
                    target,
                    &self.cache,
                    &locals.frame,
                    variable,
                    access,
                )),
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
            let context = self
                .cache
                .frame_base(frame.point.units, frame.subprogram)
                .context(pc, &target.cfi);
            let location = match &*self.cache.locations(&variable) {
                Ok(index) => variable.typed(index.at(&context)),
                Err(why) => Location::Unknown(why.clone()),
            };
            match (location, subject) {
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
            let own = Subject::new(
                subject.target,
                &self.cache,
                frame,
                own,
                subject.access.clone(),
            );
            return Some(self.verdict(Tracer::Systemtap, &own.at(spot.pc)));
        }
        let is_outer = spot.is_address && !spot.is_symbol_start && frame.scope != spot.innermost;
        is_outer.then(|| {
            let inner = self.code.declaration(spot.innermost).name().unwrap_or_default();
            let frames = self.code.frames(spot.innermost, spot.pc);
            let is_shadowed = (frames.first()).is_some_and(|inner| inner.variable_named(name, &self.cache).is_some());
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
            && matches!(subject.raw(), Ok(Raw::Single(_)))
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

    /// perf takes the first DIE of a name that has a location, from the outside in. So an outer
    /// variable hides an inner one.
    fn found_by_perf(
        &self,
        shared: &Shared<'_, 'p, 'a>,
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

    fn unknown_name(&self, shared: &Shared<'_, 'p, 'a>, path: &Path) -> String {
        const MAX_LISTED: usize = 20;
        let variables = shared
            .frames
            .first()
            .map(|own| own.frame.first_variables(&self.cache));
        let names = variables
            .iter()
            .flat_map(|variables| variables.iter())
            .filter_map(Variable::name);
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
            Tracer::Bpftrace => bpftrace::bpftrace_by_name(moment),
            Tracer::Btf => self.btf().judge(moment),
        }
    }
}
