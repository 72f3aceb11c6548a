//! The conformance kit's cases: our reader and linter agree with them, and mistaken readers do not.

mod command;
mod mistaken;

use std::collections::BTreeSet;

use mistaken::Mistake;
use opdwarf_kit::{Answer, Case, Expect, Group};
use opdwarf_reader::DebugFile;

use crate::support::{Dir, lint, project, read};

const INLINE_CHAIN: &str = concat!("'", env!("CARGO_BIN_EXE_inline-chain"), "' --format json");

fn all_cases() -> Vec<Case> {
    opdwarf_kit::cases(&[""; 0]).unwrap()
}

fn case(name: &str) -> Case {
    opdwarf_kit::cases(&[name]).unwrap().remove(0)
}

/// Runs `dwgen kit ARGUMENTS --reader READER`.
fn run_kit(dir: &Dir, arguments: &str, reader: &str) -> crate::support::Ran {
    let mut command = dir.command(&format!("dwgen kit {arguments}"));
    crate::support::Ran::of(command.args(["--reader", reader]))
}

#[test]
fn inline_chain_passes_every_case() {
    let count = all_cases().len();
    // Number 0x4242 is a machine that we do not know, with 4-byte addresses.
    for machine in ["", "--machine 0x4242", "--machine ia64"] {
        let out = run_kit(&Dir::new(), machine, INLINE_CHAIN).ok();
        assert!(
            out.ends_with(&format!("\n{count} of {count} cases passed\n")),
            "{out}"
        );
    }
}

#[test]
fn dwlint_finds_just_the_stated_rule() {
    let (dir, cases) = (Dir::new(), all_cases());
    opdwarf_kit::write_folder(&dir.path("kit"), &cases).unwrap();
    for case in &cases {
        let findings = lint(&DebugFile::open(dir.path("kit").join(&case.file)).unwrap());
        let rules: BTreeSet<&str> = findings.iter().map(|finding| finding.rule.name()).collect();
        assert_eq!(
            rules,
            BTreeSet::from_iter(case.dwlint_rule),
            "{}",
            case.name
        );
        assert!(
            case.group != Group::Faults || case.dwlint_rule.is_some(),
            "{}",
            case.name
        );
    }
    // The exit code would be 2 if a split unit were not found.
    dir.run("dwlint kit/split-dwarf.elf kit/split-dwarf-4.elf")
        .ok();
}

#[test]
fn every_model_is_a_case_and_every_rule_has_one() {
    let cases = all_cases();
    let mut on_disk = BTreeSet::new();
    for group in std::fs::read_dir(project("crates/kit/cases")).unwrap() {
        for model in group.unwrap().path().read_dir().unwrap() {
            let name = model.unwrap().file_name().into_string().unwrap();
            on_disk.extend(name.split('.').next().map(str::to_owned));
        }
    }
    let names: BTreeSet<String> = cases.iter().map(|case| case.name.to_owned()).collect();
    assert_eq!((&names, names.len()), (&on_disk, cases.len()));
    for rule in 1..=9 {
        assert!(
            names
                .iter()
                .any(|name| name.starts_with(&format!("rule-{rule}-")))
        );
    }
    let page = read("docs/conformance.md");
    for case in &cases {
        assert!(
            !case.queries.is_empty() && case.summary.ends_with('.'),
            "{}",
            case.name
        );
        assert!(
            page.contains(&format!("`{}`", case.name)),
            "the manual lacks {}",
            case.name
        );
    }
}

fn passes(case: &Case, mistake: Option<Mistake>) -> bool {
    let built = case.build().unwrap();
    let answer =
        |query: &opdwarf_kit::Query| mistaken::answer(&built, query.pc, query.op_index, mistake);
    case.queries
        .iter()
        .all(|query| query.accepts(&answer(query)))
}

#[test]
fn a_lookup_on_gimli_passes_every_case() {
    let mut failed = all_cases();
    failed.retain(|case| !passes(case, None));
    assert_eq!(Vec::from_iter(failed.iter().map(|case| case.name)), [""; 0]);
}

#[test]
fn each_mistake_fails_the_cases_meant_for_it() {
    use Mistake::*;
    // The mistake, the cases that catch it, and a like case that it passes.
    let table: &[(Mistake, &[&str], &str)] = &[
        (
            IgnoresMasks,
            &[
                "low-high-pair",
                "range-list",
                "masked-blocks",
                "shared-list",
                "split-dwarf",
            ],
            "whole-bundles",
        ),
        (
            IgnoresOpIndex,
            &["portable", "later-slots", "worked-example"],
            "legacy-encoding",
        ),
        (
            IgnoresVersion,
            &["without-version", "unknown-version"],
            "range-list",
        ),
        (
            IgnoresParent,
            &[
                "nested-copies",
                "masked-blocks",
                "rule-3-slot-of-grandparent",
            ],
            "range-list",
        ),
        (
            SkipsEmptyEntries,
            &["empty-entries", "empty-entries-4"],
            "range-list",
        ),
        (
            SkipsDiscardedEntries,
            &["discarded-entries", "discarded-entries-4", "discarded-base"],
            "range-list",
        ),
        (
            GivesBaseAMask,
            &[
                "range-list",
                "list-entry-kinds",
                "dwarf-4",
                "discarded-base-4",
            ],
            "low-high-pair",
        ),
        (
            KeepsDiscardedCode,
            &["discarded-base", "discarded-function"],
            "range-list",
        ),
        (
            SortsEntries,
            &["cold-part", "rule-2-descending"],
            "range-list",
        ),
        (
            ReversesBits,
            &["low-high-pair", "two-byte-masks"],
            "whole-bundles",
        ),
        (UsesTargetByteOrder, &["big-endian"], "two-byte-masks"),
        (WrapsSlotsAt64, &["widest-masks"], "two-byte-masks"),
        (ReadsPastMask, &["narrow-masks"], "two-byte-masks"),
        (ComparesAddressInBundle, &["inside-a-bundle"], "range-list"),
        (
            GuessesStaleMasks,
            &[
                "rule-9-merged-ranges",
                "rule-9-too-few-masks",
                "rule-9-stale-parent",
                "rule-9-stale-child",
                "width-zero",
                "partial-mask",
            ],
            "range-list",
        ),
        (
            TakesLastSibling,
            &[
                "rule-4-slot-owned-twice",
                "rule-4-no-masks",
                "folded-subprograms",
            ],
            "range-list",
        ),
        (
            ReadsVersionFromSkeleton,
            &["split-dwarf", "split-dwarf-4"],
            "range-list",
        ),
        (
            AcceptsAnySlot,
            &["slot-past-maximum", "ia64-every-step", "ia64-op-index"],
            "range-list",
        ),
        (
            NeedsARow,
            &["function-without-rows", "rule-7-late-sequence"],
            "rows-without-function",
        ),
        (StopsAtFirstUnit, &["folded-units"], "interleaved-units"),
        (IgnoresSpareSequences, &["folded-sequences"], "folded-units"),
        (
            RepeatsChains,
            &["folded-same-chain", "overlapping-blocks"],
            "folded-subprograms",
        ),
        (
            TakesOtherTagsForScopes,
            &["other-tags", "try-block-elsewhere", "masks-on-try-block"],
            "masked-blocks",
        ),
        (
            SkipsCopiesWithoutRanges,
            &["copy-without-ranges", "masks-without-ranges"],
            "block-without-ranges",
        ),
        (TakesLowPcForRange, &["lone-low-pc"], "copy-without-ranges"),
        (
            LooksThroughEmptyLists,
            &["empty-range-list"],
            "empty-entries",
        ),
        (
            LooksThroughEveryBlock,
            &["block-too-small", "rule-3-block-too-small"],
            "block-without-ranges",
        ),
        (
            EndsBesideSoundSibling,
            &["rule-9-sound-sibling"],
            "rule-9-stale-child",
        ),
        (TakesExprlocForBlock, &["masks-as-exprloc"], "block-forms"),
        (
            IgnoresVersionOfOtherClass,
            &["version-not-constant"],
            "version-forms",
        ),
        (TakesDataForCode, &["no-code-section"], "discarded-function"),
        (AddsSlotOnAnyIa64, &["ia64-op-index"], "ia64-slots"),
    ];
    for &(mistake, catching, like) in table {
        for name in catching {
            assert!(
                !passes(&case(name), Some(mistake)),
                "{name} misses {mistake:?}"
            );
        }
        assert!(
            passes(&case(like), Some(mistake)),
            "{like} fails with {mistake:?}"
        );
    }
}

#[test]
fn each_kind_of_query_accepts_just_what_the_manual_says() {
    let mut query = case("rule-4-slot-owned-twice").queries.remove(1);
    let (f, g) = (query.chains[0].clone(), query.chains[1].clone());
    let mut other = f.clone();
    other.0[1].line = Some(99);
    let none = opdwarf_kit::Chain::default();
    // The chains given, `exact`, and whether exact, tolerant, ambiguous and inexact accept them.
    let table = [
        (vec![&f], None, [true, true, false, false]),
        (vec![&f], Some(false), [false, true, false, true]),
        (vec![&g, &f], None, [false, true, true, true]),
        (vec![&f, &g, &other], None, [false, true, false, false]),
        (vec![&other], Some(false), [false; 4]),
        (vec![&none], None, [false; 4]),
        (vec![&none], Some(false), [false, false, false, true]),
    ];
    for (chains, exact, expected) in table {
        let answer = Answer {
            frames: chains[0].clone(),
            exact,
            alternatives: Some(chains[1..].iter().copied().cloned().collect()),
            error: None,
        };
        let kinds = [
            (Expect::Exact, 1),
            (Expect::Tolerant, 1),
            (Expect::Ambiguous, 2),
            (Expect::Inexact, 2),
        ];
        let accepted = kinds.map(|(expect, count)| {
            (query.expect, query.chains) = (expect, [f.clone(), g.clone()][..count].to_vec());
            query.accepts(&answer)
        });
        assert_eq!(accepted, expected, "{answer:?}");
    }
}

#[test]
fn an_open_choice_and_an_error_accept_just_what_the_manual_says() {
    let queries = |name| case(name).queries.into_iter();
    let any = queries("rows-without-function")
        .find(|query| query.expect == Expect::Any)
        .unwrap();
    let error = queries("slot-past-maximum")
        .find(|query| query.expect == Expect::Error)
        .unwrap();
    let unknown = queries("rule-7-late-sequence").next().unwrap();
    // An answer, and whether each of the three queries accepts it.
    for (json, expected) in [
        (r#"{"frames": []}"#, [true, false, false]),
        (r#"{"frames": [], "error": "no slot"}"#, [true, true, false]),
        (
            r#"{"frames": [{"file": "main.c", "line": 6}], "error": "x"}"#,
            [true, false, false],
        ),
        (r#"{"frames": [{"file": "main.c", "line": 7}]}"#, [false; 3]),
        (
            r#"{"frames": [], "alternatives": [[{"function": "f"}]], "error": "x"}"#,
            [false; 3],
        ),
        (
            r#"{"frames": [{"function": "main"}]}"#,
            [false, false, true],
        ),
        (
            r#"{"frames": [{"function": "main", "line": 0}]}"#,
            [false, false, true],
        ),
        (
            r#"{"frames": [{"function": "main", "line": 1}]}"#,
            [false; 3],
        ),
    ] {
        let answer: Answer = serde_json::from_str(json).unwrap();
        let accepted = [&any, &error, &unknown].map(|query| query.accepts(&answer));
        assert_eq!(accepted, expected, "{json}");
    }
}
