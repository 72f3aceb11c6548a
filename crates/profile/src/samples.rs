//! Reads samples, and adds up those that are the same.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::io::BufRead;

use opdwarf_reader::Image;
use opdwarf_text::{each_batch, parse_hex, parse_op_index};

use crate::loaded::LoadedFile;
use crate::location::SampleLocation;
use crate::names::SymbolMatcher;
use crate::perf::{self, Mmap, PerfAddress, SampleHeader};
use crate::qemu::Trace;

/// The two fields of each line of samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Columns {
    /// An address, and an op index.
    PcSlot,
    /// An address, and a number of samples.
    PcCount,
    /// A number of samples and an address, as from `uniq -c` or `perf script -F period,ip`.
    CountPc,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Stack {
    /// Indexes in `Samples::locations`, innermost first.
    pub locations: Vec<usize>,
    pub slot: Option<u8>,
}

#[derive(Default)]
pub struct Samples {
    /// The distinct addresses, each with the number of the first line that has it.
    pub locations: Vec<(SampleLocation, usize)>,
    /// The distinct stacks, each with the number of its first line and its count.
    pub stacks: HashMap<Stack, (usize, u64)>,
    pub total: u64,
}

/// A call graph that is being read.
struct CallGraph {
    /// Each frame's line, and the number of that line.
    frames: Vec<(String, usize)>,
    count: u64,
    task: Option<u32>,
}

pub struct SampleReader<'i, 'a> {
    image: &'i Image<'a>,
    loaded: &'i mut LoadedFile,
    columns: Option<Columns>,
    /// The one event to count, if that is given.
    event: Option<&'i str>,
    events: BTreeSet<String>,
    has_bundles: Option<bool>,
    samples: Samples,
    indexes: HashMap<SampleLocation, usize>,
    /// The line that is being read.
    number: usize,
    /// The previous line, which is a sample unless a call graph follows it.
    held: String,
    graph: Option<CallGraph>,
    /// How many lines have been empty since the last call graph, if there was one.
    blanks: Option<u64>,
}

fn count(text: &str) -> Result<u64, String> {
    let number = if text.starts_with("0x") || text.starts_with("0X") {
        parse_hex(text)
    } else {
        text.parse().ok()
    };
    number.ok_or_else(|| format!("the count `{text:.40}` is not a whole number of 64 bits"))
}

/// How many of these frames, which all have one address, stand for one real frame.
fn group_size(frames: &[(PerfAddress<'_>, usize)]) -> usize {
    let name = |index: usize| (frames[index].0.symbol, frames[index].0.is_inlined);
    let repeats_after = |&size: &usize| {
        frames.len().is_multiple_of(size)
            && (size..frames.len()).all(|index| name(index) == name(index - size))
    };
    (1..frames.len())
        .find(repeats_after)
        .unwrap_or(frames.len())
}

impl<'i, 'a> SampleReader<'i, 'a> {
    pub fn new(
        image: &'i Image<'a>,
        loaded: &'i mut LoadedFile,
        columns: Option<Columns>,
        event: Option<&'i str>,
    ) -> Self {
        Self {
            image,
            loaded,
            columns,
            event: event.map(perf::event_name),
            events: BTreeSet::new(),
            has_bundles: None,
            samples: Samples::default(),
            indexes: HashMap::new(),
            number: 0,
            held: String::new(),
            graph: None,
            blanks: None,
        }
    }

    pub fn read(mut self, input: impl BufRead) -> Result<Samples, String> {
        let mut number = 0;
        let mut trace = Trace::default();
        let mut next = |line: &str| {
            number += 1;
            if (trace.take(number, line)).map_err(|message| format!("line {number}: {message}"))? {
                return Ok(());
            }
            (self.line(number, line.trim_end()))
                .map_err(|message| format!("line {}: {message}", self.number))
        };
        each_batch::<Box<dyn Error>>(input, |lines| Ok(lines.lines().try_for_each(&mut next)?))
            .map_err(|error| error.to_string())?;
        (self.line(number + 1, ""))
            .map_err(|message| format!("line {}: {message}", self.number))?;
        self.add_trace(trace)?;
        let is_settled = match self.event {
            Some(event) => self.events.contains(event),
            None => self.events.len() < 2,
        };
        if !is_settled {
            let events = Vec::from_iter(self.events).join(", ");
            return Err(match self.event {
                None => format!(
                    "the samples are of several events ({events:.200}); choose one with --event"
                ),
                Some(_) if events.is_empty() => {
                    "--event needs samples that name their events".to_owned()
                }
                Some(event) => {
                    format!("no sample is of the event {event}; there are {events:.200}")
                }
            });
        }
        Ok(self.samples)
    }

    fn add_trace(&mut self, trace: Trace) -> Result<(), String> {
        let addresses = trace.finish();
        let names = SymbolMatcher::new(self.image, false);
        for executed in &addresses {
            self.number = executed.line;
            let location = self.loaded.number(self.image, executed.pc);
            if let SampleLocation::Address(address) = location {
                executed.check_symbol(&names, address)?;
            }
            let locations = vec![self.index(location)];
            self.add(
                Stack {
                    locations,
                    slot: None,
                },
                executed.count,
            )?;
        }
        Ok(())
    }

    fn line(&mut self, number: usize, line: &str) -> Result<(), String> {
        let held = std::mem::take(&mut self.held);
        if PerfAddress::frame(line).is_some() {
            let mut graph = match self.graph.take() {
                Some(graph) => graph,
                None => self.start_graph(&held)?,
            };
            graph.frames.push((line.to_owned(), number));
            self.graph = Some(graph);
            return Ok(());
        }
        if let Some(graph) = self.graph.take() {
            self.add_graph(&graph)?;
            self.blanks = Some(0);
        } else if line.is_empty() && self.is_header(&held) {
            let count = self.weight(&held)?;
            self.add_empty_graphs(count)?;
            self.blanks = Some(0);
        } else if !held.is_empty() {
            self.sample(&held)?;
        }
        self.blanks = (self.blanks).map(|blanks| blanks + u64::from(line.is_empty()));
        self.number = number;
        if line.starts_with("PERFILE2") {
            return Err("this is perf's own file; give what `perf script` prints of it".to_owned());
        } else if line.contains('\0') {
            return Err(
                "it has a NUL byte; save UTF-16 with a byte-order mark, or as UTF-8".to_owned(),
            );
        } else if let Some(comment) = line.trim_start().strip_prefix('#') {
            return self.loaded.comment(self.image, comment);
        }
        match line.split_once("PERF_RECORD_") {
            Some((_, event)) if event.starts_with("MMAP") => {
                let event = Mmap::parse(event).ok_or("this mmap event is not as perf prints it")?;
                self.loaded.map(self.image, &event)?;
            }
            Some(_) => {}
            None => line.clone_into(&mut self.held),
        }
        Ok(())
    }

    fn start_graph(&mut self, header: &str) -> Result<CallGraph, String> {
        // With `-F ip`, each sample has an empty line before its frames and one after.
        if header.is_empty()
            && let Some(blanks) = self.blanks
        {
            self.add_empty_graphs(blanks.saturating_sub(2) / 2)?;
        }
        Ok(CallGraph {
            frames: Vec::new(),
            count: self.weight(header)?,
            task: SampleHeader::parse(header).task,
        })
    }

    /// Whether the line has all of a sample but its address.
    fn is_header(&self, line: &str) -> bool {
        match self.columns {
            Some(Columns::CountPc) => self.blanks.is_some() && count(line.trim()).is_ok(),
            _ => line.ends_with(':'),
        }
    }

    /// The number of samples that a call graph stands for, given the line before it.
    fn weight(&mut self, header: &str) -> Result<u64, String> {
        match self.columns {
            Some(Columns::CountPc) => count(header.trim()),
            _ => Ok(self.is_counted(&SampleHeader::parse(header)).into()),
        }
    }

    /// Whether a sample is of the event that was asked for.
    fn is_counted(&mut self, header: &SampleHeader<'_>) -> bool {
        if let Some(event) = header.event
            && !self.events.contains(event)
        {
            self.events.insert(event.to_owned());
        }
        self.event.is_none() || self.event == header.event
    }

    /// Samples that perf could not unwind at all.
    fn add_empty_graphs(&mut self, count: u64) -> Result<(), String> {
        if count == 0 {
            return Ok(());
        }
        let locations = vec![self.index(SampleLocation::Nowhere)];
        self.add(
            Stack {
                locations,
                slot: None,
            },
            count,
        )
    }

    fn add_graph(&mut self, graph: &CallGraph) -> Result<(), String> {
        if graph.count == 0 {
            return Ok(());
        }
        let lines = graph.frames.iter();
        let frames: Vec<(PerfAddress<'_>, usize)> = (lines
            .filter_map(|(line, number)| Some((PerfAddress::frame(line)?, *number))))
        .collect();
        let mut locations = Vec::new();
        for same_address in frames.chunk_by(|(inner, _), (outer, _)| inner.value == outer.value) {
            // perf gives a frame to each inlined call too, and recursion repeats the whole group.
            for group in same_address.chunks(group_size(same_address)) {
                let real = group.iter().rfind(|(frame, _)| !frame.is_inlined);
                let (frame, number) = real.unwrap_or(&group[group.len() - 1]);
                self.number = *number;
                let location = self.loaded.frame(self.image, frame, graph.task)?;
                locations.push(self.index(location));
            }
        }
        self.add(
            Stack {
                locations,
                slot: None,
            },
            graph.count,
        )
    }

    fn sample(&mut self, line: &str) -> Result<(), String> {
        let (line, weight) = match self.columns {
            Some(Columns::CountPc) => {
                let (first, rest) = (line.trim_start().split_once(char::is_whitespace))
                    .ok_or("the line has one field, but --columns names two")?;
                (rest, Some(count(first)?))
            }
            _ => (line, None),
        };
        let (location, slot, count) = match PerfAddress::sample(line) {
            Some(ip) => {
                let header = SampleHeader::parse(ip.header);
                if !self.is_counted(&header) {
                    return Ok(());
                }
                (self.loaded.sample(self.image, &ip, header.task), None, 1)
            }
            None if weight.is_some() && line.split_whitespace().count() > 1 => {
                return Err("the line has more fields than --columns names".to_owned());
            }
            None => self.fields(line)?,
        };
        let locations = vec![self.index(location)];
        self.add(Stack { locations, slot }, weight.unwrap_or(count))
    }

    /// `PC [SLOT] [COUNT]`
    fn fields(&mut self, line: &str) -> Result<(SampleLocation, Option<u8>, u64), String> {
        let fields: Vec<&str> = line.split_whitespace().take(4).collect();
        let (pc, slot, count) = match (&fields[..], self.columns) {
            (&[pc], _) => (pc, "-", 1),
            (&[pc, "-"], None) => (pc, "-", 1),
            (&[pc, second], _) => {
                if self.is_slot(second)? {
                    (pc, second, 1)
                } else {
                    (pc, "-", count(second)?)
                }
            }
            (&[pc, slot, last], None) => (pc, slot, count(last)?),
            (_, None) => return Err(format!("`{:.60}` is not PC [SLOT] [COUNT]", line.trim())),
            _ => return Err("the line has more fields than --columns names".to_owned()),
        };
        let slot = (slot != "-").then(|| parse_op_index(slot)).transpose();
        let slot = slot.map_err(|message| format!("{message}; {COUNT_ALONE}"))?;
        let location = parse_hex(pc).map_or_else(
            || SampleLocation::Written(pc.to_owned()),
            |pc| self.loaded.number(self.image, pc),
        );
        Ok((location, slot, count))
    }

    /// Whether the second of two fields is a slot, and not a count. That depends on the file and
    /// never on the number.
    fn is_slot(&mut self, field: &str) -> Result<bool, String> {
        if let Some(columns) = self.columns {
            return Ok(columns == Columns::PcSlot);
        }
        let has_bundles = *(self.has_bundles).get_or_insert_with(|| self.image.has_bundles());
        if has_bundles || count(field) != Ok(0) {
            Ok(has_bundles)
        } else {
            Err("0 could be the slot or the count; \
                          say which with --columns pc,slot or --columns pc,count"
                .to_owned())
        }
    }

    fn index(&mut self, location: SampleLocation) -> usize {
        *self.indexes.entry(location).or_insert_with_key(|location| {
            self.samples.locations.push((location.clone(), self.number));
            self.samples.locations.len() - 1
        })
    }

    fn add(&mut self, stack: Stack, count: u64) -> Result<(), String> {
        let total = self.samples.total.checked_add(count);
        self.samples.total = total.ok_or("the counts add up to more than 64 bits")?;
        let entry = self.samples.stacks.entry(stack);
        entry.or_insert((self.number, 0)).1 += count;
        Ok(())
    }
}

pub const COUNT_ALONE: &str =
    "for a count with no slot, write `PC - COUNT` or give --columns pc,count";
