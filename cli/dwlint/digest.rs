//! The default text: a sample of each rule's findings in the whole run, on a screen or two.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use opdwarf_gate::function_names::{elided, tail};
use opdwarf_gate::{binary_location, file_name};
use opdwarf_linter::{ExcerptLine, Finding};
use opdwarf_text::{Escaped, clip, counted};

use crate::style::{self, WIDTH};
use crate::text::{self, Rank};

/// The number of lines that the digest aims for. Each rule's first message and its count are
/// printed even beyond it.
const BUDGET: usize = 96;
/// How many findings of a rule, after the first, can have a one-line summary.
const MAX_BRIEFS: usize = 4;
/// Messages and names are cut here, since a C++ name alone can fill a screen.
const MAX_TEXT: usize = 3 * WIDTH;

/// With this many copies inlined into themselves, their common cause is stated before the findings.
const MIN_COPIES_FOR_ADVICE: usize = 10;

#[derive(Default)]
pub struct Digest {
    samples: BTreeMap<Rank, RuleSample>,
}

/// The findings that are kept of one rule. They are formatted at once, so that their files can be
/// closed.
struct RuleSample {
    /// The first finding at three levels of detail: its message alone, with the underlined DIEs,
    /// and with its whole excerpt.
    first: [String; 3],
    /// The first finding of each later file, which is more informative than another from the same
    /// file.
    of_other_files: Vec<String>,
    of_any_file: Vec<String>,
    count: usize,
    files: usize,
}

/// How much of a sample is shown.
#[derive(Clone, Copy, Default)]
struct Extent {
    /// An index of `RuleSample::first`.
    detail: usize,
    /// The number of one-line summaries.
    briefs: usize,
}

impl Digest {
    /// Adds a file's findings. One-line summaries name the file only if it is `one_of_many`.
    pub fn add(
        &mut self,
        file: &str,
        one_of_many: bool,
        findings: &[Finding],
        excerpt: impl Fn(&Finding) -> Vec<ExcerptLine>,
    ) {
        let brief = |finding: &&Finding| brief(one_of_many.then_some(file), finding);
        for group in text::ranked(findings) {
            let first = group[0];
            let sample = (self.samples.entry(text::rank(first)))
                .or_insert_with(|| RuleSample::new(file, first, &excerpt(first)));
            if (1..=MAX_BRIEFS).contains(&sample.files) {
                sample.of_other_files.push(brief(&first));
            }
            let room = MAX_BRIEFS - sample.of_any_file.len();
            (sample.of_any_file).extend(varied(&group, room).iter().map(brief));
            sample.count += group.len();
            sample.files += 1;
        }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let extents = self.extents();
        let mut advice = self.advice_on_partial_inlining();
        for ((&rank, sample), &extent) in self.samples.iter().zip(&extents) {
            if let Some(advice) = advice.take_if(|_| rank.is_about_partial_inlining()) {
                writeln!(out, "{advice}")?;
            }
            write!(out, "{}", sample.text(rank, extent))?;
        }
        let is_cut = |(sample, extent): (&RuleSample, &Extent)| {
            sample.count > 1 || sample.first[extent.detail] != sample.first[2]
        };
        if self.samples.values().zip(&extents).any(is_cut) {
            writeln!(
                out,
                "--limit 0 shows every finding in full, --function NAME those of one function, \
                and --explain RULE\nsays more about a rule."
            )?;
        }
        Ok(())
    }

    /// What to do about the findings that make up most of a kernel's.
    fn advice_on_partial_inlining(&self) -> Option<String> {
        let samples = self.samples.iter();
        let of_copies = samples.filter(|(rank, _)| rank.rule == "inlined-into-itself");
        let copies: usize = of_copies.map(|(_, sample)| sample.count).sum();
        if copies < MIN_COPIES_FOR_ADVICE {
            return None;
        }
        let bold = style::bold();
        Some(format!(
            "{bold}GCC's partial inlining left {copies} copies of functions inside themselves.{bold:#} \
            The DWARF is valid,\nbut it can mislead a tracer, above all where a copy has lost a parameter.\n  \
            To trace one function:   dwlint FILE --probe 'FUNCTION VARIABLE' says what works, and where\n  \
            To build without them:   give GCC -fno-partial-inlining (for Linux, in KCFLAGS)\n  \
            To gate on the rest:     --write-baseline FILE accepts these, and --baseline FILE shows new ones\n"
        ))
    }

    /// Decides how much of each rule's sample to show. It spends the budget of lines in rounds,
    /// from the most useful detail to the least, and in each round on the worst rules first.
    fn extents(&self) -> Vec<Extent> {
        let samples: Vec<_> = self.samples.iter().collect();
        let lines = |index: usize, extent| {
            let (&rank, sample) = samples[index];
            sample.text(rank, extent).lines().count()
        };
        let mut extents = vec![Extent::default(); samples.len()];
        let mut used: usize = (0..samples.len())
            .map(|index| lines(index, extents[index]))
            .sum();
        let advice = self.advice_on_partial_inlining();
        used += advice.map_or(0, |advice| advice.lines().count() + 1);
        for (detail, briefs) in [(1, 0), (1, 1), (1, 2), (2, 2), (1, MAX_BRIEFS)] {
            for (index, extent) in extents.iter_mut().enumerate() {
                let more = Extent {
                    detail: detail.max(extent.detail),
                    briefs,
                };
                let then = used - lines(index, *extent) + lines(index, more);
                if then <= BUDGET {
                    (*extent, used) = (more, then);
                }
            }
        }
        extents
    }
}

impl RuleSample {
    fn new(file: &str, finding: &Finding, lines: &[ExcerptLine]) -> Self {
        let (head, why) = (text::head(file, finding, MAX_TEXT), text::why(finding));
        let is_needed = |line: &&ExcerptLine| line.offset.is_some() || line.label.is_some();
        let short = text::excerpt(finding, lines.iter().filter(is_needed), WIDTH);
        let whole = text::excerpt(finding, lines, WIDTH);
        Self {
            first: [
                head.clone(),
                format!("{head}{short}{why}"),
                format!("{head}{whole}{why}"),
            ],
            of_other_files: Vec::new(),
            of_any_file: Vec::new(),
            count: 0,
            files: 0,
        }
    }

    fn text(&self, rank: Rank, extent: Extent) -> String {
        let mut text = self.first[extent.detail].clone();
        if self.count > 1 {
            let briefs = self.of_other_files.iter().chain(&self.of_any_file);
            let briefs: Vec<&String> = briefs.take(extent.briefs).collect();
            let files = match self.files {
                1 => String::new(),
                files => format!(" ({} in all)", counted(files, "file")),
            };
            let end = match briefs.len() {
                0 => "",
                shown if shown + 1 == self.count => ":",
                _ => ", such as:",
            };
            let (title, more) = (text::title(rank), self.count - 1);
            text += &format!("{title}: {more} more{files}{end}\n");
            text.extend(briefs.into_iter().map(String::as_str));
        }
        text + "\n"
    }
}

/// Up to `count` findings after the first, from as many different functions as possible.
fn varied<'f>(group: &[&'f Finding], count: usize) -> Vec<&'f Finding> {
    let mut seen = HashSet::from([&group[0].function]);
    let (mut chosen, mut repeats) = (Vec::new(), Vec::new());
    for &finding in &group[1..] {
        if chosen.len() == count {
            break;
        } else if seen.insert(&finding.function) {
            chosen.push(finding);
        } else if repeats.len() < count {
            repeats.push(finding);
        }
    }
    chosen.into_iter().chain(repeats).take(count).collect()
}

/// A finding's one-line summary: `a.c:3: message`, or with its section and offset if the source is
/// not known.
fn brief(file: Option<&str>, finding: &Finding) -> String {
    let file = file.map_or_else(String::new, |file| format!("{}: ", file_name(file)));
    let mut place = match &finding.source {
        Some(source) => format!("{}:{}", source.file, source.line),
        None => binary_location(finding),
    };
    let mut message = match finding.message.chars().nth(WIDTH) {
        Some(_) => elided(&finding.message),
        None => finding.message.clone(),
    };
    // A message that names the function has the room that the name would take.
    message = clip(message, WIDTH + WIDTH / 2);
    let is_named = |name: &str| message.contains(&format!("`{name}`"));
    if let Some(function) = &finding.function
        && !is_named(function)
        && !is_named(&elided(function))
    {
        place += &format!(", in {}", tail(function, WIDTH / 2));
        message = clip(message, WIDTH);
    }
    format!(
        "    {}\n",
        Escaped(format_args!("{file}{place}: {message}"))
    )
}
