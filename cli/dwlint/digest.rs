//! The default text: a sample of each rule's findings in the whole run, on a screen or two.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Write};

use opdwarf_linter::{ExcerptLine, Finding};

use crate::key::file_name;
use crate::names::{elided, tail};
use crate::style::{self, WIDTH, clip, counted};
use crate::terminal::Escaped;
use crate::text::{self, Rank};

/// The lines to fill. Each rule has its first message and its count even beyond them.
const BUDGET: usize = 96;
/// How many findings of a rule, after the first, can have a line each.
const MAX_BRIEFS: usize = 4;
/// Messages and names are cut here, since a C++ name alone can fill a screen.
const MAX_TEXT: usize = 3 * WIDTH;

/// With this many copies inlined into themselves, their common cause is stated before the findings.
const MIN_COPIES_FOR_ADVICE: usize = 10;

#[derive(Default)]
pub struct Digest {
    samples: BTreeMap<Rank, Sample>,
}

/// What is kept of one rule's findings. It is text, so that their files can be closed.
struct Sample {
    /// The first finding: bare, with what it underlines, and whole.
    first: [String; 3],
    /// The first finding of each later file, which tells more than another from the same file.
    of_other_files: Vec<String>,
    of_any_file: Vec<String>,
    count: usize,
    files: usize,
}

/// How much of a sample is shown.
#[derive(Clone, Copy, Default)]
struct Share {
    detail: usize,
    briefs: usize,
}

impl Digest {
    /// The file's name is left out of one-line findings unless it is `one_of_many`.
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
                .or_insert_with(|| Sample::new(file, first, &excerpt(first)));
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
        let shares = self.shares();
        let mut advice = self.advice_on_partial_inlining();
        for ((&rank, sample), &share) in self.samples.iter().zip(&shares) {
            if let Some(advice) = advice.take_if(|_| rank.is_about_partial_inlining()) {
                writeln!(out, "{advice}")?;
            }
            write!(out, "{}", sample.text(rank, share))?;
        }
        let is_cut = |(sample, share): (&Sample, &Share)| {
            sample.count > 1 || sample.first[share.detail] != sample.first[2]
        };
        if self.samples.values().zip(&shares).any(is_cut) {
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

    /// Spends the budget on what tells most first, and each time on the worst rules first.
    fn shares(&self) -> Vec<Share> {
        let samples: Vec<_> = self.samples.iter().collect();
        let lines = |index: usize, share| {
            let (&rank, sample) = samples[index];
            sample.text(rank, share).lines().count()
        };
        let mut shares = vec![Share::default(); samples.len()];
        let mut used: usize = (0..samples.len()).map(|it| lines(it, shares[it])).sum();
        let advice = self.advice_on_partial_inlining();
        used += advice.map_or(0, |advice| advice.lines().count() + 1);
        for (detail, briefs) in [(1, 0), (1, 1), (1, 2), (2, 2), (1, MAX_BRIEFS)] {
            for (index, share) in shares.iter_mut().enumerate() {
                let more = Share {
                    detail: detail.max(share.detail),
                    briefs,
                };
                let then = used - lines(index, *share) + lines(index, more);
                if then <= BUDGET {
                    (*share, used) = (more, then);
                }
            }
        }
        shares
    }
}

impl Sample {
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

    fn text(&self, rank: Rank, share: Share) -> String {
        let mut text = self.first[share.detail].clone();
        if self.count > 1 {
            let briefs = self.of_other_files.iter().chain(&self.of_any_file);
            let briefs: Vec<&String> = briefs.take(share.briefs).collect();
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

/// Some findings after the first, from as many functions as there are.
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

/// `a.c:3: message`, or with the place in the file where the source is not known.
fn brief(file: Option<&str>, finding: &Finding) -> String {
    let file = file.map_or_else(String::new, |file| format!("{}: ", file_name(file)));
    let mut place = match &finding.source {
        Some(source) => format!("{}:{}", source.file, source.line),
        None => text::in_file(finding),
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
