//! The models in `tests/rules/GROUP/`. `RULE.bad.yaml` and any `RULE.CASE.bad.yaml` give one finding,
//! of that rule, and `RULE.ok.yaml` and any `RULE.CASE.ok.yaml` give none, with every rule on.
//! The rules of `--for` count only in their own fixtures.

use opdwarf_linter::Rule;

use crate::support::rule_fixture::RuleFixture;

#[test]
fn every_rule_has_a_faulty_and_a_repaired_fixture() {
    let fixtures = RuleFixture::all();
    let lacks = |rule: &Rule, is_faulty| {
        !fixtures.iter().any(|fixture| {
            fixture.rule == rule.name()
                && fixture.case.is_none()
                && fixture.expected.is_some() == is_faulty
        })
    };
    let lacking: Vec<_> = Rule::all()
        .iter()
        .filter(|rule| lacks(rule, true) || lacks(rule, false))
        .map(|rule| rule.name())
        .collect();
    assert_eq!(lacking, [""; 0]);
    for fixture in &fixtures {
        let group = Rule::named(&fixture.rule).map(|rule| rule.group().name());
        assert!(
            group.is_some_and(|group| fixture.path.parent().unwrap().ends_with(group)),
            "{:?}",
            fixture.path
        );
    }
}

/// `RULE_FIXTURES=TEXT` runs only those whose path has that text.
#[test]
fn each_fixture_gives_exactly_its_finding() {
    let filter = std::env::var("RULE_FIXTURES").unwrap_or_default();
    let mut failures = Vec::new();
    for fixture in RuleFixture::all()
        .iter()
        .filter(|fixture| fixture.path.to_string_lossy().contains(&filter))
    {
        let found = fixture.lint();
        let is_right = match (&fixture.expected, found.as_deref()) {
            (None, Ok([])) => true,
            (Some((severity, text)), Ok([finding])) => {
                finding.rule.name() == fixture.rule
                    && finding.severity.to_string() == *severity
                    && finding.message.contains(text)
            }
            _ => false,
        };
        if !is_right {
            let found = found.map(|all| {
                all.iter()
                    .map(|finding| {
                        format!(
                            "{}[{}]: {}",
                            finding.severity,
                            finding.rule.name(),
                            finding.message
                        )
                    })
                    .collect::<Vec<_>>()
            });
            failures.push(format!("{}: {found:#?}", fixture.path.display()));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
