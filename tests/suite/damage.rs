//! Damaged input gets an error or findings, never a panic.

use std::sync::LazyLock;

use opdwarf_linter::Linter;
use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::{DebugFile, Symbolizer};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::fixture::Fixture;
use crate::support::model::seeded;
use crate::support::rule_fixture::RuleFixture;
use crate::support::{BUNDLE, build, lint};

pub fn damaged(
    originals: Vec<Vec<u8>>,
    byte: impl Strategy<Value = u8>,
) -> impl Strategy<Value = Vec<u8>> {
    (
        select(originals),
        vec((any::<Index>(), byte, 1..9usize, any::<bool>()), 1..4),
    )
        .prop_map(|(mut bytes, edits)| {
            for (place, byte, run, is_run) in edits {
                let start = place.index(bytes.len());
                let end = bytes.len().min(start + if is_run { run } else { 1 });
                bytes[start..end].fill(byte);
            }
            bytes
        })
}

fn files() -> Vec<Vec<u8>> {
    let mut scalar = Fixture::scalar();
    crate::rules::inline_again(&mut scalar, 10);
    vec![
        build(BUNDLE, Format::Exec, Encoding::Compact),
        build(
            &BUNDLE.replace("hexagon", "riscv64"),
            Format::Rel,
            Encoding::Portable,
        ),
        Fixture::new().bytes(),
        Fixture {
            version: 3,
            ..Fixture::new()
        }
        .bytes(),
        scalar.bytes(),
        Fixture::with_views().bytes(),
        crate::views::as_gcc_writes_it().bytes(),
    ]
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn damaged_files(bytes in damaged(files(), prop_oneof![Just(0), Just(0xff), 0..16u8, any::<u8>()])) {
        let Ok(file) = DebugFile::from_bytes(bytes) else {
            return Ok(());
        };
        let symbolizer = Symbolizer::new(&file);
        for text in ["0", "1000", "1010", "1021", "1030", "main+4/12", ".text+8", "ffffffffffffffff"] {
            let Ok(address) = symbolizer.parse_address(text) else {
                continue;
            };
            for chains in [symbolizer.lookup_bundle(&address), symbolizer.lookup_views(&address)].into_iter().flatten() {
                prop_assert!(!chains.is_empty());
                prop_assert!(chains.iter().all(|chain| chain.alternatives().count() == 0 || !chain.is_exact()));
            }
        }
        for finding in lint(&file) {
            prop_assert!(!finding.message.is_empty());
            prop_assert!(Linter::new(&file).excerpt(&finding).iter().all(|line| !line.text.is_empty()));
        }
    }

    #[test]
    fn damaged_models(model in damaged(vec![BUNDLE.into()], select(&b" \n\r\t:,-[]{}#&*!|'\"0129ax\xc3\x1b"[..]))) {
        match opdwarf_producer::build(&model, &Default::default()) {
            Ok(elf) => {
                let findings = lint(&DebugFile::from_bytes(elf.bytes).unwrap());
                prop_assert!(findings.is_empty(), "{findings:?}");
            }
            Err(invalid) => {
                prop_assert!(!invalid.mistakes().is_empty());
                for mistake in invalid.mistakes() {
                    let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::none());
                    let mut text = String::new();
                    handler.render_report(&mut text, mistake).unwrap();
                    prop_assert!(!text.contains(['\x1b', '\r']), "{text:?}");
                }
            }
        }
    }
}

/// Each repaired rule fixture, with the places of the bytes of its debug sections and relocations.
fn rule_fixtures() -> Vec<(Vec<u8>, Vec<u64>)> {
    use object::{Object, ObjectSection};
    let dir = tempfile::tempdir().unwrap();
    let with_places = |fixture: RuleFixture| {
        let bytes = std::fs::read(fixture.build(dir.path()).unwrap()).unwrap();
        let elf = object::File::parse(&*bytes).ok()?;
        let wanted = elf.sections().filter(|section| {
            section
                .name()
                .is_ok_and(|name| name.contains("debug") || name.contains("frame"))
        });
        let places: Vec<u64> = wanted
            .filter_map(|section| section.file_range())
            .flat_map(|(start, size)| start..start + size)
            .collect();
        (!places.is_empty()).then(|| (bytes.clone(), places))
    };
    RuleFixture::all()
        .into_iter()
        .filter(|fixture| fixture.expected.is_none())
        .filter_map(with_places)
        .collect()
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn damaged_rule_fixtures(which in any::<Index>(), edits in vec((any::<Index>(), prop_oneof![Just(0), Just(0xff), Just(0x80), 0..16u8, any::<u8>()], select(&[1usize, 1, 4, 10][..])), 1..4)) {
        static FIXTURES: LazyLock<Vec<(Vec<u8>, Vec<u64>)>> = LazyLock::new(rule_fixtures);
        let (mut bytes, places) = which.get(&FIXTURES).clone();
        for (place, byte, run) in edits {
            places.iter().skip(place.index(places.len())).take(run).for_each(|&place| bytes[place as usize] = byte);
        }
        if let Ok(file) = DebugFile::from_bytes(bytes) {
            for finding in lint(&file) {
                prop_assert!(!finding.message.is_empty());
                prop_assert!(Linter::new(&file).excerpt(&finding).iter().all(|line| !line.text.is_empty()), "{}", finding.rule.name());
            }
        }
    }
}
