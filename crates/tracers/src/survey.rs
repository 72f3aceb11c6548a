//! Every variable of one copy of a function, for the lint rules.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, ScopeId, ScopeKind, Scopes, Unit, Units};
use opdwarf_reader::Point;
use opdwarf_variables::description::Raw;
use opdwarf_variables::expression::Expression;
use opdwarf_variables::frames::{Frame, frames};
use opdwarf_variables::location::Location;
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::{Role, Variable};

use crate::Tracer;
use crate::access::Access;
use crate::attributes::check_form;
use crate::judge::btf::Btf;
use crate::judge::{MAX_DEPTH, Moment, Subject, bpftrace, perf, systemtap};
use crate::target::{Kind, Target};
use crate::verdict::{Cause, Outcome, Verdict};

/// One tracer's first failure with one variable.
pub struct Failure<'u, 'a> {
    pub tracer: Tracer,
    pub variable: Variable<'u, 'a>,
    pub name: String,
    pub pc: u64,
    /// Where the variable is, for people.
    pub location: String,
    pub verdict: Verdict,
}

/// Judges the scopes of one unit.
pub struct Survey<'s, 'u, 'a> {
    target: &'s Target<'s, 'a>,
    units: &'u Units<'a>,
    unit: &'u Unit<'a>,
    scopes: &'u Scopes<'a>,
    cache: ScopeCache<'u, 'a>,
    btf: OnceCell<Btf<'s, 'u, 'a>>,
    skips_prologues: OnceCell<bool>,
}

impl<'s, 'u, 'a> Survey<'s, 'u, 'a> {
    /// None for a unit whose scopes nest deeper than the limit.
    pub fn new(
        target: &'s Target<'s, 'a>,
        units: &'u Units<'a>,
        unit: &'u Unit<'a>,
        scopes: &'u Scopes<'a>,
    ) -> Option<Self> {
        (scopes.depth() <= MAX_DEPTH).then(|| Self {
            target,
            units,
            unit,
            scopes,
            cache: ScopeCache::default(),
            btf: OnceCell::new(),
            skips_prologues: OnceCell::new(),
        })
    }

    /// Why BTF lacks this subprogram, if it is the copy that is to blame.
    pub fn btf_omission(&self, id: ScopeId) -> Option<String> {
        let new = || Btf::new(self.target, self.units, self.unit, self.scopes);
        let function = self.unit.die(self.scopes.list[id].offset);
        let (copy, why) = self.btf.get_or_init(new).omission(function)?;
        (copy.offset == function.offset).then_some(why)
    }

    /// A parameter counts at its function's entry, and a local variable if it can be read nowhere.
    /// A wrong value counts at any address. A variable's failures are together, the worst first.
    pub fn failures(&self, id: ScopeId, tracers: &[Tracer]) -> Vec<Failure<'u, 'a>> {
        let mut failures = Vec::new();
        let (scopes, die) = (self.scopes, self.unit.die(self.scopes.list[id].offset));
        let is_real = scopes.list[id].kind == ScopeKind::Subprogram;
        let mut variables = Variable::declared_in(self.units, die);
        let Some(frame) = self
            .frame(id, die)
            .filter(|_| is_real || !variables.is_empty())
        else {
            return failures;
        };
        if is_real {
            variables.extend(
                frame
                    .variables(&ScopeCache::default())
                    .into_iter()
                    .filter(|it| it.is_omitted),
            );
        }
        for variable in variables.into_iter().filter(|it| !it.is_declaration()) {
            let Some(name) = variable.name() else {
                continue;
            };
            let access = Access::whole(variable.ty(), name.clone());
            // Each variable is judged once, so its location list is not kept.
            let located = (variable, Arc::new(variable.location_index()));
            let subject =
                Subject::with_locations(self.target, &self.cache, &frame, located, access);
            let first = failures.len();
            for &tracer in tracers {
                let found = match tracer {
                    Tracer::Bpftrace if is_real && variable.role == Role::Parameter => {
                        let moment = subject.at(frame.point.pc);
                        Some((bpftrace::bpftrace(&moment), moment))
                    }
                    Tracer::Perf => self.for_perf(&subject),
                    Tracer::Systemtap => for_systemtap(&subject),
                    _ => None,
                };
                if let Some((verdict, moment)) = found.filter(|it| it.0.outcome.is_failure()) {
                    failures.push(Failure {
                        tracer,
                        variable,
                        name: name.clone(),
                        pc: moment.context.pc,
                        location: moment.describe(),
                        verdict,
                    });
                }
            }
            failures[first..].sort_by_key(|it| it.verdict.outcome);
        }
        failures
    }

    /// At the scope's entry, or at that of its function for a block with no addresses.
    fn frame(&self, id: ScopeId, die: Die<'u, 'a>) -> Option<Frame<'u, 'a>> {
        let entry = |id: ScopeId| {
            (self.unit.die(self.scopes.list[id].offset)).entry_address(self.scopes.entries(id))
        };
        let pc = entry(id).or_else(|| entry(self.scopes.function(id)?))?;
        let point = Point {
            units: self.units,
            unit: die.unit,
            scopes: self.scopes,
            scope: id,
            pc,
        };
        frames(point).into_iter().next()
    }

    fn for_perf<'m>(
        &self,
        subject: &'m Subject<'m, 'u, 'a>,
    ) -> Option<(Verdict, Moment<'m, 'u, 'a>)> {
        let own = Some(subject.variable.die).filter(|&it| perf::is_found_by_name(it));
        let own = own.filter(|_| !subject.variable.is_omitted);
        let judge = |moment: &Moment<'_, 'u, 'a>| perf::judge(moment, own);
        let skips_prologues =
            || !self.target.kind().is_kernel() && !perf::looks_optimised(self.unit);
        let is_wrong = |(verdict, _): &(Verdict, Moment<'_, '_, '_>)| {
            verdict.outcome == Outcome::Wrong
                && !(verdict.cause == Cause::Prologue
                    && *self.skips_prologues.get_or_init(skips_prologues))
        };
        let starts_well =
            |it: Expression<'_, '_>| it.bytes.first().is_some_and(|&it| perf::takes(DwOp(it)));
        let is_register = |it: Expression<'_, '_>| matches!(it.bytes.slice(), [0x50..=0x5f]);
        let doubtful = starts(subject).filter(|&(_, it)| starts_well(it) && !is_register(it));
        let entry =
            Some(subject.frame.point.pc).filter(|_| !matches!(subject.raw(), Ok(Raw::Absent)));
        let addresses = entry.into_iter().chain(doubtful.map(|it| it.0));
        let mut verdicts = addresses
            .map(|pc| subject.at(pc))
            .map(|it| (judge(&it), it));
        verdicts.find(is_wrong).or_else(|| {
            // A uprobe can name no static variable, whatever its DWARF.
            let is_static = |it: &Moment<'_, '_, '_>| {
                self.target.kind() == Kind::User
                    && matches!(
                        it.location,
                        Location::Memory(opdwarf_variables::location::Term::Address(_))
                    )
            };
            let (verdict, moment) = refusal(subject, judge, |_| false)?;
            (verdict.outcome == Outcome::Refused && !is_static(&moment))
                .then_some((verdict, moment))
        })
    }
}

fn for_systemtap<'m, 'u, 'a>(
    subject: &'m Subject<'m, 'u, 'a>,
) -> Option<(Verdict, Moment<'m, 'u, 'a>)> {
    let is_plain = |code: DwOp| {
        systemtap::evaluates(code)
            && !matches!(
                code,
                DW_OP_bra | DW_OP_skip | DW_OP_fbreg | DW_OP_GNU_parameter_ref
            )
    };
    let is_safe = |expression: Expression<'u, 'a>| {
        let operations = expression.operations().unwrap_or_default();
        operations
            .iter()
            .all(|operation| is_plain(operation.opcode))
            && check_form(subject.variable.die, DW_AT_location).is_ok()
            && check_form(subject.frame.subprogram, DW_AT_frame_base).is_ok()
    };
    let judge = |moment: &Moment<'_, 'u, 'a>| match systemtap::judge(moment, None) {
        // It probes after the prologue wherever a compiler writes such locations.
        verdict if verdict.cause == Cause::Prologue => Verdict::usable(),
        verdict => verdict,
    };
    refusal(subject, judge, is_safe)
}

/// Where each entry of the variable's list starts.
fn starts<'u, 'a>(
    subject: &Subject<'_, 'u, 'a>,
) -> impl Iterator<Item = (u64, Expression<'u, 'a>)> {
    let entries = match subject.raw() {
        Ok(Raw::List(entries)) => &entries[..],
        _ => &[],
    };
    entries
        .iter()
        .filter_map(|it| Some((it.range.clone()?.next()?, it.expression)))
}

/// `is_safe` spares the work for an expression that the tracer is sure to take.
fn refusal<'m, 'u, 'a>(
    subject: &'m Subject<'m, 'u, 'a>,
    judge: impl Fn(&Moment<'_, 'u, 'a>) -> Verdict,
    is_safe: impl Fn(Expression<'u, 'a>) -> bool,
) -> Option<(Verdict, Moment<'m, 'u, 'a>)> {
    let (raw, entry) = (subject.raw().ok()?, subject.frame.point.pc);
    let addresses = match (raw, subject.variable.role) {
        (Raw::Absent, _) => return None,
        (Raw::List(_), Role::Variable | Role::Result) => starts(subject).map(|it| it.0).collect(),
        _ => vec![entry],
    };
    let mut first = None;
    for pc in addresses {
        if !matches!(raw, Raw::Constant(_)) && subject.expression_at(pc).is_none_or(&is_safe) {
            return None;
        }
        let moment = subject.at(pc);
        let verdict = judge(&moment);
        if !verdict.outcome.is_failure() {
            return None;
        } else if verdict.cause == Cause::Tracer {
            first.get_or_insert((verdict, moment));
        }
    }
    first
}
