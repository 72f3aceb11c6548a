use opdwarf_tracers::Tracer;

use crate::check::Check::{Graded, Unit};
use crate::check::RuleGroup;
use crate::rule::Rule;

pub mod bpftrace_argument_unsupported;
pub mod bpftrace_wrong_argument;
pub mod btf_function_omitted;
mod failures;
pub mod inlined_into_itself;
pub mod param_in_lexical_block;
pub mod param_missing_location;
pub mod perf_location_unsupported;
pub mod perf_wrong_value;
pub mod systemtap_location_unsupported;

#[rustfmt::skip]
pub static GROUP: RuleGroup = RuleGroup {
    name: "tracers",
    summary: "What misleads a tracer",
    walk: None,
    rules: &[
        (&bpftrace_argument_unsupported::RULE, &[Unit(failures::report)]),
        (&bpftrace_wrong_argument::RULE, &[Unit(failures::report)]),
        (&btf_function_omitted::RULE, &[Unit(failures::report)]),
        (&inlined_into_itself::RULE, &[Unit(inlined_into_itself::check)]),
        (&param_in_lexical_block::RULE, &[Unit(param_in_lexical_block::check)]),
        (&param_missing_location::RULE, &[Graded(param_missing_location::check)]),
        (&perf_location_unsupported::RULE, &[Unit(failures::report)]),
        (&perf_wrong_value::RULE, &[Unit(failures::report)]),
        (&systemtap_location_unsupported::RULE, &[Unit(failures::report)]),
    ],
};

/// The rules that are off until their tracer is asked for.
pub static OPTIONAL: [(&Rule, Tracer); 6] = [
    (&bpftrace_argument_unsupported::RULE, Tracer::Bpftrace),
    (&bpftrace_wrong_argument::RULE, Tracer::Bpftrace),
    (&btf_function_omitted::RULE, Tracer::Btf),
    (&perf_location_unsupported::RULE, Tracer::Perf),
    (&perf_wrong_value::RULE, Tracer::Perf),
    (&systemtap_location_unsupported::RULE, Tracer::Systemtap),
];

/// The rules that report a tracer's reading a wrong value without any warning.
pub static WRONG_VALUES: [&Rule; 2] = [&bpftrace_wrong_argument::RULE, &perf_wrong_value::RULE];

/// The tracers that turn a rule on, or show its notes.
pub fn audience(rule: &Rule) -> &'static [Tracer] {
    if std::ptr::eq(rule, &param_missing_location::RULE) {
        return &[Tracer::Perf, Tracer::Systemtap];
    }
    let found = OPTIONAL
        .iter()
        .find(|&&(optional, _)| std::ptr::eq(optional, rule));
    found.map_or(&[], |(_, tracer)| std::slice::from_ref(tracer))
}
