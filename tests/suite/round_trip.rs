//! What a model says is what the reader finds, and the linter has nothing to say about it.

use opdwarf_producer::{Encoding, Format};
use opdwarf_reader::{DebugFile, Symbolizer};
use proptest::prelude::*;

use crate::support::model::*;
use crate::support::{build, lint};

fn check(model: &Model, text: &str, format: Format, encoding: Encoding) {
    let file = DebugFile::from_bytes(build(text, format, encoding)).unwrap();
    let slots = match (encoding, model.target.machine.as_str()) {
        (Encoding::Legacy, "ia64") => 3,
        (Encoding::Legacy, _) => 1,
        _ => model.target.max_ops,
    };
    let mut expected = model.expected();
    if encoding == Encoding::Legacy {
        expected
            .iter_mut()
            .for_each(|bundle| bundle.chains.truncate(1));
    }
    check_chains(
        &file,
        &expected,
        slots,
        if format == Format::Rel {
            by_symbol
        } else {
            by_number
        },
    );
    let findings = lint(&file);
    assert!(findings.is_empty(), "{findings:?}");
}

#[test]
fn xxhash_in_every_format_and_encoding() {
    let (model, text) = Model::load("tests/models/xxhash.yaml");
    for format in [Format::Exec, Format::Rel] {
        for encoding in [Encoding::Portable, Encoding::Compact, Encoding::Legacy] {
            check(&model, &text, format, encoding);
        }
    }
}

#[test]
fn lz4() {
    let (model, text) = Model::load("tests/models/lz4.yaml");
    check(&model, &text, Format::Exec, Encoding::Portable);
    check(&model, &text, Format::Exec, Encoding::Compact);
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn random_models(model in random_model()) {
        let text = model.text();
        check(&model, &text, Format::Exec, Encoding::Portable);
        check(&model, &text, Format::Exec, Encoding::Compact);
        check(&model, &text, Format::Exec, Encoding::Legacy);
        check(&model, &text, Format::Rel, Encoding::Portable);
    }

    #[test]
    fn order_of_declaration_changes_no_byte(mut model in random_model()) {
        let before = build(&model.text(), Format::Exec, Encoding::Portable);
        for unit in &mut model.units {
            unit.functions.reverse();
            unit.functions.iter_mut().for_each(|function| function.inlines.reverse());
        }
        prop_assert!(before == build(&model.text(), Format::Exec, Encoding::Portable));
    }

    #[test]
    fn portable_encoding_avoids_what_readers_get_wrong(model in random_model()) {
        prop_assume!(model.target.max_ops > 1);
        check_portable(&model);
    }
}

/// Decodes with gimli, whose state machine is not ours.
fn check_portable(model: &Model) {
    use gimli::LineInstruction::{AdvancePc, ConstAddPc, FixedAddPc};
    use object::{Object, ObjectSection};
    let bytes = build(&model.text(), Format::Exec, Encoding::Portable);
    let elf = object::File::parse(&*bytes).unwrap();
    let endian = if elf.is_little_endian() {
        gimli::RunTimeEndian::Little
    } else {
        gimli::RunTimeEndian::Big
    };
    let section = |id: gimli::SectionId| {
        elf.section_by_name(id.name())
            .map_or(Ok(&[][..]), |s| s.data())
    };
    let dwarf =
        gimli::Dwarf::load(|id| section(id).map(|data| gimli::EndianSlice::new(data, endian)))
            .unwrap();
    let mut rows = Vec::new();
    for header in dwarf.units() {
        let mut program = dwarf.unit(header.unwrap()).unwrap().line_program.unwrap();
        let header = program.header().clone();
        let (mut instructions, mut row) = (header.instructions(), gimli::LineRow::new(&header));
        let mut last_resort = None;
        while let Some(instruction) = instructions.next_instruction(&header).unwrap() {
            assert!(!matches!(instruction, AdvancePc(_) | ConstAddPc));
            if let (FixedAddPc(bytes), slot @ 1..) = (&instruction, row.op_index()) {
                let bundles = u64::from(*bytes) / model.target.min_inst_length;
                last_resort = Some(bundles * u64::from(model.target.max_ops) - slot);
            }
            if row.execute(instruction, &mut program).unwrap() {
                let step = last_resort.take();
                if !row.end_sequence() {
                    assert!(step.is_none_or(|step| step > 242));
                    rows.push((
                        row.address(),
                        row.op_index(),
                        row.line().map_or(0, |line| line.get()),
                    ));
                }
                row.reset(&header);
            }
        }
    }
    rows.sort();
    let bundles = model.expected();
    let expected = bundles.iter().flat_map(|b| {
        b.chains
            .iter()
            .zip(0..)
            .map(|(chain, op)| (b.address, op, chain[0].2))
    });
    assert_eq!(rows, expected.collect::<Vec<_>>());
}

#[test]
fn deep_nesting_needs_no_stack() {
    const DEPTH: usize = 20_000;
    let (mut model, _) = Model::load("examples/bundle.yaml");
    let main = model.units[0].functions.last_mut().unwrap();
    main.inlines.extend((1..=DEPTH).map(|i| Inline {
        id: format!("n{i}"),
        function: "bar_inl".into(),
        call: "bar.h:11".into(),
        r#in: Some(if i == 1 {
            "bar".into()
        } else {
            format!("n{}", i - 1)
        }),
    }));
    main.bundles[0].ops[1].r#in = Some(format!("n{DEPTH}"));
    let file =
        DebugFile::from_bytes(build(&model.text(), Format::Exec, Encoding::Portable)).unwrap();
    let symbolizer = Symbolizer::new(&file);
    let chain = symbolizer
        .lookup(&symbolizer.address(0x1000).unwrap(), 1)
        .unwrap();
    assert_eq!(chain.frames().len(), DEPTH + 2);
    assert!(lint(&file).is_empty());
}
