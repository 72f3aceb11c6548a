use opdwarf_tracers::Tracer;

use crate::rule::{Group, Rule};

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

pub static GROUP: Group = Group {
    name: "tracers",
    summary: "What misleads a tracer",
    walk: None,
    rules: &[
        &bpftrace_argument_unsupported::RULE,
        &bpftrace_wrong_argument::RULE,
        &btf_function_omitted::RULE,
        &inlined_into_itself::RULE,
        &param_in_lexical_block::RULE,
        &param_missing_location::RULE,
        &perf_location_unsupported::RULE,
        &perf_wrong_value::RULE,
        &systemtap_location_unsupported::RULE,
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
