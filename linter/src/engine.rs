//! Runs the rules: over each unit in parallel, then over the tables that belong to no one unit.

use std::collections::HashSet;

use opdwarf_dwarf::container::Container;
use opdwarf_dwarf::meaning::Units;
use opdwarf_tracers::target::Target;
use opdwarf_vocabulary::Vocabulary;
use rayon::prelude::*;

use crate::check::{Check, UnitCheck};
use crate::code::Code;
use crate::context::Context;
use crate::file_context::{FileContext, UnitSummary};
use crate::finding::Finding;
use crate::options::Options;
use crate::proposals::taken_over;
use crate::proposals::uses::Uses;
use crate::registry::{CheckedRule, checked_rules};
use crate::report::{FileReport, Report};
use crate::rule::{Rule, Severity};
use crate::rules::relocations::{consequences, unapplied_relocation};
use crate::rules::tracers;
use crate::{cascade, gaps, parts, unit_gaps};

/// Rules side by side wait for the analyses that they share, in threads that other files could use.
const MIN_BYTES_FOR_PARALLEL_RULES: usize = 32 << 20;

/// The result of checking one file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// As from [`Linter::check`](crate::Linter::check).
    pub findings: Vec<Finding>,
    /// Each part of the file that could not be checked, with its place and the cause, for people.
    /// Levels do not affect these. A gate should pass only if there is none.
    pub gaps: Vec<String>,
}

pub fn check(units: &Units<'_>, options: &Options, proposals: Option<&Vocabulary>) -> Checked {
    let (known, target) = (Vocabulary::default(), Target::new(units));
    let code = Code::new(units);
    let check_part = |part: usize| {
        let (program, units) = (units, parts::get(units, part)?);
        let mut file = FileContext::new(units, options, &known, proposals);
        file.program = program;
        (file.target, file.code) = (Some(&target), Some(&code));
        let mut findings = check_units(&file);
        findings.iter_mut().for_each(|finding| finding.part = part);
        let has_wrong_addresses = consequences::has_cause(&file, &findings);
        Some((has_wrong_addresses, findings, file.finish()))
    };
    // Counting the parts would open each unit in one thread, unless the unit has been checked.
    let mut by_part = Vec::from_iter(check_part(0));
    let split_parts = (1..parts::count(units)).into_par_iter();
    by_part.par_extend(split_parts.filter_map(check_part));
    let (mut findings, mut gaps) = (Vec::new(), gaps::of_companions(units));
    let has_wrong_addresses = by_part.iter().any(|part| part.0);
    for (_, part_findings, part_gaps) in by_part {
        if findings.is_empty() {
            findings = part_findings;
        } else {
            findings.extend(part_findings);
        }
        gaps.extend(part_gaps);
    }
    // In every part, since split units take their addresses from the first.
    if has_wrong_addresses {
        gaps.push(
            "an address is relocated wrongly, so the rules that compare addresses do not run"
                .to_owned(),
        );
        findings.retain(|finding| !consequences::rests_on_addresses(finding.rule));
    }
    // The tracers are Linux's, and read only ELF.
    if units.file.header().container != Container::Elf {
        findings.retain(|finding| finding.rule.group().name() != tracers::GROUP.name);
    }
    findings.retain_mut(|finding| {
        let severity = options.severity(finding.rule, finding.severity);
        severity
            .map(|severity| finding.severity = severity)
            .is_some()
    });
    if !options.tracers.is_empty() {
        findings.sort_by_key(|finding| !finding.rule.finds_wrong_values());
    }
    Checked { findings, gaps }
}

fn check_units(file: &FileContext<'_, '_>) -> Vec<Finding> {
    let (units, mut unapplied) = (file.units, Vec::new());
    let mut report = FileReport::new(&unapplied_relocation::RULE, file, &mut unapplied);
    for damage in units.unapplied_relocations() {
        file.gaps.add(gaps::of_damage(units, None, damage));
    }
    if let Some(damage) = units.unapplied_relocation() {
        report.damage(damage);
        return unapplied;
    }
    units
        .unapplied_relocations()
        .iter()
        .for_each(|damage| _ = report.damage(damage));

    let is_small = file.size() < MIN_BYTES_FOR_PARALLEL_RULES;
    if !is_small {
        read_early(file);
    }
    let mut unit_checks = Vec::new();
    for &CheckedRule { rule, checks, .. } in checked_rules() {
        unit_checks.extend(checks.iter().filter_map(|check| match *check {
            Check::Unit(check) if is_wanted(file.options, rule) => Some((rule, check)),
            Check::Graded(check) => Some((rule, check)),
            _ => None,
        }));
    }
    let by_unit = (0..units.count())
        .into_par_iter()
        .map(|index| check_unit(file, index, &unit_checks));
    let (by_unit, summaries): (Vec<_>, Vec<_>) = by_unit.unzip();
    file.finish_units(summaries);
    for CheckedRule { rule, checks, .. } in checked_rules() {
        for check in *checks {
            if let Check::Alone(prepare) = check
                && is_wanted(file.options, rule)
            {
                prepare(file);
            }
        }
    }
    let by_rule: Vec<_> = checked_rules()
        .par_iter()
        .with_min_len(if is_small { Rule::all().len() } else { 1 })
        .map(|rule| check_file(file, rule))
        .collect();

    // Units can share a table or a list, and so its faults.
    let mut seen = HashSet::new();
    let mut findings = Vec::with_capacity(by_unit.iter().chain(&by_rule).map(Vec::len).sum());
    by_unit
        .into_iter()
        .chain(by_rule)
        .for_each(|some| findings.extend(some));
    findings.retain(|finding: &Finding| {
        unapplied
            .iter()
            .all(|damage| damage.section != finding.section)
            && finding
                .cause
                .is_none_or(|cause| seen.insert((finding.rule.name, cause)))
    });
    findings.extend(unapplied);
    findings
}

/// Runs the wanted rules' `Check::Early` functions.
fn read_early(file: &FileContext<'_, '_>) {
    let mut readers = Vec::new();
    for CheckedRule { rule, checks, .. } in checked_rules() {
        readers.extend(checks.iter().filter_map(|check| match *check {
            Check::Early(read) if is_wanted(file.options, rule) => Some(read),
            _ => None,
        }));
    }
    readers.into_par_iter().for_each(|read| read(file));
}

fn check_unit(
    file: &FileContext<'_, '_>,
    index: usize,
    checks: &[(&'static Rule, UnitCheck)],
) -> (Vec<Finding>, Option<UnitSummary>) {
    let mut findings = Vec::new();
    // `unreadable-dwarf` reports it, once it knows whether the unit before is to blame.
    let unit = match file.units.open(index) {
        Ok(unit) => unit,
        Err(damage) => {
            file.gaps
                .add(gaps::of_damage(file.units, Some(index), &damage));
            return (findings, None);
        }
    };
    let mut context = Context::new(file, &unit);
    context.uses = file.has_proposals.then(|| Uses::new(&context));
    for &(rule, check) in checks {
        check(&context, &mut Report::new(rule, &context, &mut findings));
    }
    if file.has_proposals {
        taken_over::prune(&context, &mut findings);
    }
    unit_gaps::record(&context);
    cascade::prune(&context, &mut findings);
    let summary = context.summary();
    findings
        .iter_mut()
        .for_each(|finding| summary.sign(finding));
    findings.sort_by_key(|finding| (finding.section, finding.offset));
    file.options.advance(unit.bytes.len(), file.size());
    (findings, Some(summary))
}

/// A rule above a note may give some findings another severity, so it runs if any would be shown.
fn is_wanted(options: &Options, rule: &Rule) -> bool {
    let is_shown = |severity: Severity| options.severity(rule, severity).is_some();
    is_shown(rule.severity)
        || (rule.severity > Severity::Note
            && [Severity::Note, Severity::Warning, Severity::Error]
                .into_iter()
                .any(is_shown))
}

fn check_file(file: &FileContext<'_, '_>, checked: &CheckedRule) -> Vec<Finding> {
    let rule = checked.rule;
    let mut findings = Vec::new();
    for check in checked.checks {
        let report = &mut FileReport::new(rule, file, &mut findings);
        match check {
            Check::File(check) if is_wanted(file.options, rule) => check(file, report),
            Check::GroupWalk if is_wanted(file.options, rule) => {
                if let Some(walk) = checked.group_walk {
                    walk(rule, file, report);
                }
            }
            _ => {}
        }
    }
    findings
}
