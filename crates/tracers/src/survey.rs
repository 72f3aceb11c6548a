//! Judges every variable of each copy of a function, for the lint rules of `dwlint --for`.

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, ScopeId, ScopeKind, Scopes, Unit, Units};
use opdwarf_reader::Point;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::expression::Expression;
use opdwarf_variables::frames::{Frame, frames};
use opdwarf_variables::location::Location;
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::{Role, VariableDie};

use crate::Tracer;
use crate::access::MemberAccess;
use crate::attributes::check_form;
use crate::judge::btf::Btf;
use crate::judge::{MAX_DEPTH, ProbedVariable, VariableAtPc, bpftrace, perf, systemtap};
use crate::target::{Target, TargetKind};
use crate::verdict::{Cause, Outcome, Verdict};

/// One tracer's first failure with one variable.
pub struct Failure<'u, 'a> {
    /// The tracer that fails.
    pub tracer: Tracer,
    /// The variable that it fails to read.
    pub variable: VariableDie<'u, 'a>,
    /// The variable's name.
    pub name: String,
    /// The address at which it fails.
    pub pc: u64,
    /// Where the variable is, for people.
    pub location: String,
    /// How and why it fails.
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
    /// Prepares to judge one unit. None if its scopes nest deeper than the limit.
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

    /// Why pahole leaves this subprogram out of BTF. None if it does not, or if another copy of the
    /// function is the cause.
    pub fn btf_omission(&self, id: ScopeId) -> Option<String> {
        let new = || Btf::new(self.target, self.units, self.unit, self.scopes);
        let function = self.unit.die(self.scopes.list[id].offset);
        let (copy, why) = self.btf.get_or_init(new).omission(function)?;
        (copy.offset == function.offset).then_some(why)
    }

    /// The failures of these tracers with the variables of one scope. A parameter fails if it cannot be
    /// read at its function's entry, and a local variable if it can be read nowhere. A wrong value
    /// counts at any address. Each variable's failures are adjacent, the worst first.
    pub fn failures(&self, id: ScopeId, tracers: &[Tracer]) -> Vec<Failure<'u, 'a>> {
        let mut failures = Vec::new();
        let (scopes, die) = (self.scopes, self.unit.die(self.scopes.list[id].offset));
        let is_real = scopes.list[id].kind == ScopeKind::Subprogram;
        let mut variables = VariableDie::declared_in(self.units, die);
        if !is_real && variables.is_empty() {
            return failures;
        }
        let Some(frame) = self.frame(id, die) else {
            return failures;
        };
        if is_real {
            variables.extend(
                frame
                    .variables(&ScopeCache::default())
                    .into_iter()
                    .filter(|variable| variable.is_omitted),
            );
        }
        for variable in variables
            .into_iter()
            .filter(|variable| !variable.is_declaration())
        {
            let Some(name) = variable.name() else {
                continue;
            };
            let access = MemberAccess::whole(variable.ty(), name.clone());
            // Each variable is judged once, so its location list is not kept.
            let located = (variable, Arc::new(variable.location_index()));
            let probed =
                ProbedVariable::with_locations(self.target, &self.cache, &frame, located, access);
            let first = failures.len();
            for &tracer in tracers {
                let found = match tracer {
                    Tracer::Bpftrace if is_real && variable.role == Role::Parameter => {
                        let at_pc = probed.at(frame.point.pc);
                        Some((bpftrace::bpftrace(&at_pc), at_pc))
                    }
                    Tracer::Perf => self.for_perf(&probed),
                    Tracer::Systemtap => for_systemtap(&probed),
                    _ => None,
                };
                if let Some((verdict, at_pc)) = found
                    && verdict.outcome.is_failure()
                {
                    failures.push(Failure {
                        tracer,
                        variable,
                        name: name.clone(),
                        pc: at_pc.context.pc,
                        location: at_pc.describe(),
                        verdict,
                    });
                }
            }
            failures[first..].sort_by_key(|failure| failure.verdict.outcome);
        }
        failures
    }

    /// The scope's frame at its entry address, or at its function's entry for a block with no
    /// addresses.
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
        probed: &'m ProbedVariable<'m, 'u, 'a>,
    ) -> Option<(Verdict, VariableAtPc<'m, 'u, 'a>)> {
        let VariableDie {
            die, is_omitted, ..
        } = probed.variable;
        let own = (!is_omitted && perf::is_found_by_name(die)).then_some(die);
        let judge = |at_pc: &VariableAtPc<'_, 'u, 'a>| perf::judge(at_pc, own);
        let skips_prologues =
            || !self.target.kind().is_kernel() && !perf::looks_optimised(self.unit);
        let is_wrong = |(verdict, _): &(Verdict, VariableAtPc<'_, '_, '_>)| {
            verdict.outcome == Outcome::Wrong
                && !(verdict.cause == Cause::Prologue
                    && *self.skips_prologues.get_or_init(skips_prologues))
        };
        let starts_well = |expression: Expression<'_, '_>| {
            expression
                .bytes
                .first()
                .is_some_and(|&opcode| perf::takes(DwOp(opcode)))
        };
        let is_register =
            |expression: Expression<'_, '_>| matches!(expression.bytes.slice(), [0x50..=0x5f]);
        let doubtful = starts(probed)
            .filter(|&(_, expression)| starts_well(expression) && !is_register(expression));
        let entry = (!matches!(probed.description(), Ok(LocationDescription::Absent)))
            .then_some(probed.frame.point.pc);
        let addresses = entry.into_iter().chain(doubtful.map(|(pc, _)| pc));
        let mut verdicts = addresses
            .map(|pc| probed.at(pc))
            .map(|at_pc| (judge(&at_pc), at_pc));
        verdicts.find(is_wrong).or_else(|| {
            // A uprobe can name no static variable, whatever its DWARF.
            let is_static = |at_pc: &VariableAtPc<'_, '_, '_>| {
                self.target.kind() == TargetKind::User
                    && matches!(
                        at_pc.location,
                        Location::Memory(opdwarf_variables::location::Term::Address(_))
                    )
            };
            let (verdict, at_pc) = refusal(probed, judge, |_| false)?;
            (verdict.outcome == Outcome::Refused && !is_static(&at_pc)).then_some((verdict, at_pc))
        })
    }
}

fn for_systemtap<'m, 'u, 'a>(
    probed: &'m ProbedVariable<'m, 'u, 'a>,
) -> Option<(Verdict, VariableAtPc<'m, 'u, 'a>)> {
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
            && check_form(probed.variable.die, DW_AT_location).is_ok()
            && check_form(probed.frame.subprogram, DW_AT_frame_base).is_ok()
    };
    let judge = |at_pc: &VariableAtPc<'_, 'u, 'a>| match systemtap::judge(at_pc, None) {
        // SystemTap probes after the prologue wherever a compiler writes such locations.
        verdict if verdict.cause == Cause::Prologue => Verdict::usable(),
        verdict => verdict,
    };
    refusal(probed, judge, is_safe)
}

/// Where each entry of the variable's list starts.
fn starts<'u, 'a>(
    probed: &ProbedVariable<'_, 'u, 'a>,
) -> impl Iterator<Item = (u64, Expression<'u, 'a>)> {
    let entries = match probed.description() {
        Ok(LocationDescription::List(entries)) => &entries[..],
        _ => &[],
    };
    entries
        .iter()
        .filter_map(|entry| Some((entry.range.clone()?.next()?, entry.expression)))
}

/// The tracer's first failure that is its own fault, if it fails at every address that is tried.
/// `is_safe` spares the work for an expression that the tracer is sure to take.
fn refusal<'m, 'u, 'a>(
    probed: &'m ProbedVariable<'m, 'u, 'a>,
    judge: impl Fn(&VariableAtPc<'_, 'u, 'a>) -> Verdict,
    is_safe: impl Fn(Expression<'u, 'a>) -> bool,
) -> Option<(Verdict, VariableAtPc<'m, 'u, 'a>)> {
    let (description, entry) = (probed.description().ok()?, probed.frame.point.pc);
    let addresses = match (description, probed.variable.role) {
        (LocationDescription::Absent, _) => return None,
        (LocationDescription::List(_), Role::Variable | Role::Result) => {
            starts(probed).map(|(pc, _)| pc).collect()
        }
        _ => vec![entry],
    };
    let mut first = None;
    for pc in addresses {
        if !matches!(description, LocationDescription::Constant(_))
            && probed.expression_at(pc).is_none_or(&is_safe)
        {
            return None;
        }
        let at_pc = probed.at(pc);
        let verdict = judge(&at_pc);
        if !verdict.outcome.is_failure() {
            return None;
        } else if verdict.cause == Cause::Tracer {
            first.get_or_insert((verdict, at_pc));
        }
    }
    first
}
