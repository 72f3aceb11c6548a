//! Asks the tracers about each variable of a unit once, and gives each fault to one rule.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use gimli::UnitOffset;
use opdwarf_dwarf::meaning::{ScopeId, ScopeKind};
use opdwarf_tracers::Tracer;
use opdwarf_tracers::survey::{Failure, Survey};
use opdwarf_tracers::verdict::{Cause, Outcome};

use super::*;
use crate::context::{Context, UnitAnalysis};
use crate::lists::Lists;
use crate::report::Report;
use crate::rules::locations::expressions;

/// A finding that waits for its rule to report it.
struct TracerFinding {
    rule: &'static Rule,
    scope: ScopeId,
    /// The variable, unless the copy has no DIE for it or the fault is the function's.
    die: Option<UnitOffset>,
    subject: Option<String>,
    message: String,
    label: String,
}

#[derive(Default)]
struct Failures {
    found: Vec<TracerFinding>,
    /// The parameters without a location that are reported as wrong values, by function.
    wrong_parameters: HashSet<(ScopeId, String)>,
}

fn is_on(context: &Context<'_, '_>, rule: &Rule) -> bool {
    context.options.severity(rule, rule.severity).is_some()
}

fn rule_of(failure: &Failure<'_, '_>) -> &'static Rule {
    match (failure.tracer, failure.verdict.outcome) {
        (Tracer::Perf, Outcome::Wrong) => &perf_wrong_value::RULE,
        (Tracer::Perf, _) => &perf_location_unsupported::RULE,
        (Tracer::Bpftrace, Outcome::Wrong) => &bpftrace_wrong_argument::RULE,
        (Tracer::Bpftrace, _) => &bpftrace_argument_unsupported::RULE,
        _ => &systemtap_location_unsupported::RULE,
    }
}

/// Whether no other rule that is on reports this fault.
fn is_left_to_these_rules(context: &Context<'_, '_>, failure: &Failure<'_, '_>) -> bool {
    match failure.verdict.cause {
        Cause::Tracer | Cause::Prologue => true,
        Cause::Frame => false,
        Cause::Missing => {
            failure.verdict.outcome == Outcome::Wrong
                && (context.options.tracers.contains(&failure.tracer)
                    || !is_on(context, &param_missing_location::RULE))
        }
    }
}

impl UnitAnalysis for Failures {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut all = Self::default();
        let on = OPTIONAL.iter().filter(|(rule, _)| is_on(context, rule));
        let mut tracers: Vec<Tracer> = on.map(|&(_, tracer)| tracer).collect();
        tracers.sort_unstable();
        tracers.dedup();
        if tracers.is_empty() || !context.scopes.damage.is_empty() {
            return all;
        }
        let Some(target) = context.file.target else {
            return all;
        };
        let lists = context.analysis::<Lists>();
        if lists.are_over_shared() {
            return Self::past_limit(
                context,
                "its variables share location lists more than 64 times over",
            );
        }
        let flawed = lists.lists.iter().filter(|list| list.flaw.is_some());
        let faulty = flawed
            .map(|list| list.die)
            .chain(expressions::faulty_dies(context));
        let faulty: HashSet<_> = faulty.map(|id| context.tree.node(id).offset).collect();

        let Some(survey) = Survey::new(target, context.units, context.unit, &context.scopes) else {
            return Self::past_limit(context, "its scopes nest deeper than 1,024");
        };
        for (id, scope) in context.live_scopes() {
            let outermost = context.scopes.calls(id).last();
            if outermost.is_none_or(|function| faulty.contains(&context.die(function).offset)) {
                continue;
            }
            let is_real = scope.kind == ScopeKind::Subprogram;
            let mut failures = survey.failures(id, &tracers);
            let mut has_other_finding = false;
            failures.retain(|failure| {
                let is_faulty =
                    faulty.contains(&failure.variable.die.offset) && !failure.variable.is_omitted;
                has_other_finding |= is_faulty;
                !is_faulty
                    && is_on(context, rule_of(failure))
                    && is_left_to_these_rules(context, failure)
            });
            // bpftrace's wrong register is also why pahole drops the function.
            has_other_finding |= failures.iter().any(|failure| {
                failure.tracer == Tracer::Bpftrace && failure.verdict.outcome == Outcome::Wrong
            });
            let omission =
                (is_real && tracers.contains(&Tracer::Btf)).then(|| survey.btf_omission(id));
            let omission = omission.flatten();
            for same in failures.chunk_by(|a, b| a.variable.die.key() == b.variable.die.key()) {
                all.add(context, id, same, omission.is_some());
            }
            if let Some(why) = omission
                && !has_other_finding
            {
                all.found.push(TracerFinding {
                    rule: &btf_function_omitted::RULE,
                    scope: id,
                    die: None,
                    subject: None,
                    message: format!("pahole leaves `{}` out of BTF: {why}", context.name(id)),
                    label: "this gets no BTF entry".to_owned(),
                });
            }
        }
        all
    }
}

impl Failures {
    /// Says once, under the first rule that is on, that the unit is not checked.
    fn past_limit(context: &Context<'_, '_>, why: &str) -> Self {
        context.past_limit(why);
        let rule = OPTIONAL.iter().find(|(rule, _)| is_on(context, rule));
        let found = rule
            .zip(context.live_scopes().next())
            .map(|(rule, (scope, _))| TracerFinding {
                rule: rule.0,
                scope,
                die: None,
                subject: Some("limit".to_owned()),
                message: format!(
                    "this unit is not checked for any tracer: {why}, which is dwlint's limit"
                ),
                label: "the unit's first function".to_owned(),
            });
        Self {
            found: found.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Adds one finding for a variable. `same` has its failures with each tracer, the worst first.
    fn add(
        &mut self,
        context: &Context<'_, '_>,
        scope: ScopeId,
        same: &[Failure<'_, '_>],
        lacks_btf: bool,
    ) {
        let Failure {
            tracer,
            variable,
            name,
            pc,
            location,
            verdict,
        } = &same[0];
        let function = context.scopes.function(scope).unwrap_or(scope);
        let (address, chain) = (
            context.address(*pc),
            param_missing_location::chain(context, function),
        );
        let mut message = match (verdict.outcome, &verdict.fetch) {
            (Outcome::Wrong, Some(fetch)) => {
                format!("{tracer} reads `{name}` wrongly, as `{fetch}`,")
            }
            (Outcome::Wrong, None) => format!("{tracer} reads `{name}` wrongly"),
            _ => format!("{tracer} cannot read `{name}`"),
        };
        message += &format!(" at {address} in {chain}: {}", verdict.reason);
        let has_bpftrace = same
            .iter()
            .any(|failure| failure.tracer == Tracer::Bpftrace);
        let others = same[1..].iter().map(|failure| failure.tracer);
        let others = others.chain((lacks_btf && has_bpftrace).then_some(Tracer::Btf));
        let others: Vec<_> = others.map(|other| other.to_string()).collect();
        if !others.is_empty() {
            message += &format!(" (it also fails with {})", others.join(" and "));
        }
        if same
            .iter()
            .any(|failure| failure.verdict.cause == Cause::Missing)
        {
            self.wrong_parameters.insert((scope, name.clone()));
        }
        self.found.push(TracerFinding {
            rule: rule_of(&same[0]),
            scope,
            die: (!variable.is_omitted).then_some(variable.die.offset),
            subject: Some(name.clone()),
            message,
            label: format!("`{name}` at {address}: {location}"),
        });
    }
}

/// Whether a parameter that has no location is reported here, as a wrong value.
pub fn is_reported(context: &Context<'_, '_>, scope: ScopeId, name: &str) -> bool {
    let asks = !context.options.tracers.is_empty();
    asks && (context.analysis::<Failures>().wrong_parameters).contains(&(scope, name.to_owned()))
}

/// The check of every optional rule.
pub fn report(context: &Context<'_, '_>, report: &mut Report<'_, '_>) {
    let (failures, rule) = (context.analysis::<Failures>(), report.rule());
    for found in failures
        .found
        .iter()
        .filter(|finding| std::ptr::eq(finding.rule, rule))
    {
        let scope = context.die(found.scope);
        let die = found.die.map_or(scope, |offset| context.unit.die(offset));
        let finding = report.die(die.offset, Some(found.scope), found.message.clone());
        if found.die.is_some() {
            finding.mention(scope);
        }
        if found.subject.is_none() {
            // Each unit with a function of a shared name has the same to say.
            let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(&found.message);
            finding.caused_by(gimli::SectionId::DebugStr, 0, name);
        }
        finding.subject.clone_from(&found.subject);
        let places = &[gimli::DW_AT_location, gimli::DW_AT_const_value];
        finding.underline(die, places, found.label.clone());
    }
}
