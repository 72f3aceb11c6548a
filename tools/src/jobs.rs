//! Every job of the libraries, run on any bytes. The mutation tests and the fuzz targets call these.
//!
//! Each function returns how many answers it got, so that a test can tell that it reached them.

use std::collections::BTreeSet;

use opdwarf_access::Resolver;
use opdwarf_linter::{Linter, Tracer, statistics};
use opdwarf_producer::Format;
use opdwarf_reader::{Address, Chain, DebugFile, Image, Symbolizer};
use opdwarf_tracers::probe::{FileNames, probe};
use opdwarf_variables::VariableFinder;

/// Lookups, listings, variables, accesses and probes.
pub fn read(bytes: &[u8]) -> usize {
    let Ok(file) = DebugFile::from_bytes(bytes.to_vec()) else {
        return 0;
    };
    let (image, symbolizer) = (Image::new(&file), Symbolizer::new(&file));
    let finder = VariableFinder::new(&symbolizer);
    let mut resolver = Resolver::new(&symbolizer).ok();
    let (mut answers, mut specs) = (0, BTreeSet::new());
    for address in addresses(&symbolizer, &image) {
        _ = (address.to_string(), image.symbol_at(&address));
        let views = symbolizer.lookup_views(&address).unwrap_or_default();
        let slots = symbolizer.lookup_bundle(&address).unwrap_or_default();
        for chain in views.iter().chain(&slots) {
            assert!(chain.alternatives().count() == 0 || !chain.is_exact());
            chain
                .doubts()
                .iter()
                .for_each(|reason| _ = reason.to_string());
            answers += chain.frames().len();
        }
        if let Some(chain) = slots.first() {
            specs.extend(variables(&finder, chain));
        }
        if let Some(resolver) = &mut resolver {
            _ = resolver.access(&address);
        }
    }
    let names = FileNames {
        path: "/a.out",
        stem: "a",
    };
    let specs = specs.iter().step_by(specs.len() / 4 + 1);
    for spec in specs.filter_map(|spec| spec.parse().ok()) {
        answers += probe(&file, &names, &spec, Tracer::all()).points.len();
    }
    answers
}

/// A spread of addresses: in symbols and sections, and where their functions have rows or scopes.
fn addresses<'a>(symbolizer: &Symbolizer<'a>, image: &Image<'a>) -> Vec<Address<'a>> {
    let units = symbolizer.units();
    let symbols = units.symbols().within(0..=u64::MAX);
    let symbols = symbols
        .iter()
        .filter(|symbol| symbol.section.is_code)
        .take(8);
    let mut texts = Vec::from(["0", "1000", "ffffffffffffffff"].map(String::from));
    for symbol in symbols {
        let (name, size) = (symbol.name, symbol.size);
        _ = image.kernel_symbols(name, Some(size));
        texts.push(name.to_owned());
        texts.push(format!("{name}+{:#x}/{size:#x}", size / 2));
    }
    for section in units.layout().code_sections().take(4) {
        texts.extend([0, 8].map(|offset| format!("{}+{offset}", section.name)));
    }
    _ = (image.has_bundles(), image.at_file_offset(0x1000));

    let mut placed = BTreeSet::new();
    for address in texts.iter().flat_map(|text| image.find_function(text)) {
        if address.placed().is_some_and(|pc| placed.insert(pc)) {
            let listed = image.list(&address).unwrap_or_default();
            placed.extend(listed.iter().filter_map(|listed| listed.address.placed()));
        }
    }
    let spread = placed.iter().step_by(placed.len() / 32 + 1);
    spread.map(|&pc| symbolizer.address_at(pc)).collect()
}

/// Finds the chain's variables, and gives probes that ask for them.
fn variables<'a>(finder: &VariableFinder<'_, 'a>, chain: &Chain<'a>) -> Vec<String> {
    let found = finder.frames(chain);
    assert_eq!(found.len(), chain.frames().len());
    _ = finder.alternatives(chain);
    let mut specs = Vec::new();
    for (frame, found) in chain.frames().iter().zip(found) {
        let (function, file) = (frame.function().unwrap_or("f"), frame.file().unwrap_or("a"));
        specs.push(format!("{function} $vars"));
        specs.push(format!("{file}:{} $vars", frame.line()));
        if let Some(name) = found
            .variables
            .into_iter()
            .find_map(|variable| variable.name)
        {
            specs.push(format!("{function}+4 {name}->x {name}.x {name}[1] {name}"));
        }
    }
    specs
}

/// Every rule with its excerpts, the statistics, and their comparison.
pub fn lint(bytes: &[u8]) -> usize {
    let Ok(file) = DebugFile::from_bytes(bytes.to_vec()) else {
        return 0;
    };
    let (linter, mut options) = (Linter::new(&file), opdwarf_linter::Options::default());
    options.all = true;
    let findings = linter.check(&options);
    for finding in &findings {
        let (rule, excerpt) = (finding.rule.name(), linter.excerpt(finding));
        assert!(!finding.message.is_empty(), "{rule}");
        assert!(excerpt.iter().all(|line| !line.text.is_empty()), "{rule}");
    }
    let measured = statistics::measure(&linter, &options);
    let compared = statistics::compare(&measured, &measured, |_| true);
    assert!(
        compared
            .matched
            .iter()
            .all(|function| function.parameters.is_empty())
    );
    findings.len() + measured.functions.len()
}

/// The whole file in both styles, and its first function. Each model must build.
pub fn dump(bytes: &[u8]) -> usize {
    let function = DebugFile::from_bytes(bytes.to_vec()).ok().and_then(|file| {
        let symbolizer = Symbolizer::new(&file);
        let symbols = symbolizer.units().symbols().within(0..=u64::MAX);
        let first = symbols
            .iter()
            .find(|symbol| symbol.section.is_code && symbol.size > 0);
        first.map(|symbol| symbol.name.to_owned())
    });
    let mut dumps = 0;
    for (function, rows) in [(None, false), (None, true), (function, true)] {
        let mut options = opdwarf_dumper::Options::default();
        (options.function, options.rows) = (function, rows);
        if let Ok(dump) = opdwarf_dumper::dump(bytes, &options) {
            let built = opdwarf_producer::build(dump.model.as_bytes(), &Default::default());
            if let Err(invalid) = built {
                let first = &invalid.mistakes()[0];
                panic!("line {}: {first}\n{}", first.line(), dump.model);
            }
            dumps += 1;
        }
    }
    dumps
}

/// The text as a proposal, and as a model in each format.
pub fn build(text: &[u8]) -> usize {
    let mut options = opdwarf_producer::Options::default();
    _ = options.vocabulary.add_proposal("proposal", text);
    let mut built = 0;
    for format in [None, Some(Format::Rel), Some(Format::Asm)] {
        options.format = format;
        let Err(invalid) = opdwarf_producer::build(text, &options) else {
            built += 1;
            continue;
        };
        assert!(!invalid.mistakes().is_empty());
        let handler = miette::GraphicalReportHandler::new_themed(miette::GraphicalTheme::none());
        for mistake in invalid.mistakes().iter().take(4) {
            let mut shown = String::new();
            handler.render_report(&mut shown, mistake).unwrap();
            assert!(!shown.contains(['\x1b', '\r']), "{shown:?}");
        }
        break;
    }
    built
}
