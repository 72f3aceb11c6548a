//! Reads samples, and adds up those that are the same.

use std::collections::{BTreeSet, HashMap};
use std::error::Error;
use std::path::Path;

use opdwarf_reader::Image;

use super::loaded::{Loaded, Spot};
use super::perf::{self, Header, Ip, Mmap};
use crate::queries;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Columns {
    #[value(name = "pc,slot")]
    PcSlot,
    #[value(name = "pc,count")]
    PcCount,
    /// As from `uniq -c` or `perf script -F period,ip`
    #[value(name = "count,pc")]
    CountPc,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Stack {
    /// Indexes in `Samples::spots`, innermost first.
    pub spots: Vec<usize>,
    pub slot: Option<u8>,
}

#[derive(Default)]
pub struct Samples {
    /// Each with the first line that has it.
    pub spots: Vec<(Spot, usize)>,
    /// Each with its first line, and its count.
    pub stacks: HashMap<Stack, (usize, u64)>,
    pub total: u64,
}

/// A call graph that is being read.
struct Graph {
    /// Each frame's line, and the number of that line.
    frames: Vec<(String, usize)>,
    count: u64,
    task: Option<u32>,
}

pub struct Reader<'i, 'a> {
    image: &'i Image<'a>,
    loaded: &'i mut Loaded,
    columns: Option<Columns>,
    /// The one event to count, if that is given.
    event: Option<&'i str>,
    events: BTreeSet<String>,
    has_bundles: Option<bool>,
    samples: Samples,
    indexes: HashMap<Spot, usize>,
    /// The line that is being read.
    number: usize,
    /// The line before, which is a sample unless a call graph follows it.
    held: String,
    graph: Option<Graph>,
    /// How many lines have been empty since the last call graph, if there was one.
    blanks: Option<u64>,
}

/// With or without `0x`.
pub fn hex(text: &str) -> Option<u64> {
    let digits = (text.strip_prefix("0x").or(text.strip_prefix("0X"))).unwrap_or(text);
    u64::from_str_radix(digits, 16).ok()
}

fn count(text: &str) -> Result<u64, String> {
    let number = if text.starts_with("0x") || text.starts_with("0X") {
        hex(text)
    } else {
        text.parse().ok()
    };
    number.ok_or_else(|| format!("the count `{text:.40}` is not a whole number of 64 bits"))
}

/// How many of these frames, which all have one address, stand for one real frame.
fn group_size(frames: &[(Ip<'_>, usize)]) -> usize {
    let name = |index: usize| (frames[index].0.symbol, frames[index].0.is_inlined);
    let repeats_after = |&size: &usize| {
        frames.len().is_multiple_of(size)
            && (size..frames.len()).all(|index| name(index) == name(index - size))
    };
    (1..frames.len())
        .find(repeats_after)
        .unwrap_or(frames.len())
}

impl<'i, 'a> Reader<'i, 'a> {
    pub fn new(
        image: &'i Image<'a>,
        loaded: &'i mut Loaded,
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

    pub fn read(mut self, path: &Path) -> Result<Samples, String> {
        let input = opdwarf::input::open(path).map_err(|error| error.to_string())?;
        let mut number = 0;
        let mut next = |line: &str| {
            number += 1;
            (self.line(number, line.trim_end()))
                .map_err(|message| format!("line {}: {message}", self.number))
        };
        opdwarf_text::each_batch::<Box<dyn Error>>(input, |lines| {
            Ok(lines.lines().try_for_each(&mut next)?)
        })
        .map_err(|error| error.to_string())?;
        next("")?;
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

    fn line(&mut self, number: usize, line: &str) -> Result<(), String> {
        let held = std::mem::take(&mut self.held);
        if Ip::frame(line).is_some() {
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

    fn start_graph(&mut self, header: &str) -> Result<Graph, String> {
        // With `-F ip`, each sample has an empty line before its frames and one after.
        if let Some(blanks) = self.blanks.filter(|_| header.is_empty()) {
            self.add_empty_graphs(blanks.saturating_sub(2) / 2)?;
        }
        Ok(Graph {
            frames: Vec::new(),
            count: self.weight(header)?,
            task: Header::parse(header).task,
        })
    }

    /// Whether the line has all of a sample but its address.
    fn is_header(&self, line: &str) -> bool {
        match self.columns {
            Some(Columns::CountPc) => self.blanks.is_some() && count(line.trim()).is_ok(),
            _ => line.ends_with(':'),
        }
    }

    /// What a call graph counts for, given the line before it.
    fn weight(&mut self, header: &str) -> Result<u64, String> {
        match self.columns {
            Some(Columns::CountPc) => count(header.trim()),
            _ => Ok(self.is_counted(&Header::parse(header)).into()),
        }
    }

    /// Whether a sample is of the event that was asked for.
    fn is_counted(&mut self, header: &Header<'_>) -> bool {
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
        let spots = vec![self.index(Spot::Nowhere)];
        self.add(Stack { spots, slot: None }, count)
    }

    fn add_graph(&mut self, graph: &Graph) -> Result<(), String> {
        if graph.count == 0 {
            return Ok(());
        }
        let lines = graph.frames.iter();
        let frames: Vec<(Ip<'_>, usize)> =
            (lines.filter_map(|(line, number)| Some((Ip::frame(line)?, *number)))).collect();
        let mut spots = Vec::new();
        for same_address in frames.chunk_by(|(inner, _), (outer, _)| inner.value == outer.value) {
            // perf gives a frame to each inlined call too, and recursion repeats the whole group.
            for group in same_address.chunks(group_size(same_address)) {
                let real = group.iter().rfind(|(frame, _)| !frame.is_inlined);
                let (frame, number) = real.unwrap_or(&group[group.len() - 1]);
                self.number = *number;
                let spot = self.loaded.frame(self.image, frame, graph.task)?;
                spots.push(self.index(spot));
            }
        }
        self.add(Stack { spots, slot: None }, graph.count)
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
        let (spot, slot, count) = match Ip::sample(line) {
            Some(ip) => {
                let header = Header::parse(ip.header);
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
        let spots = vec![self.index(spot)];
        self.add(Stack { spots, slot }, weight.unwrap_or(count))
    }

    /// `PC [SLOT] [COUNT]`
    fn fields(&mut self, line: &str) -> Result<(Spot, Option<u8>, u64), String> {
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
        let slot = (slot != "-").then(|| queries::op_index(slot)).transpose();
        let slot = slot.map_err(|message| format!("{message}; {COUNT_ALONE}"))?;
        let spot = hex(pc).map_or_else(
            || Spot::Written(pc.to_owned()),
            |pc| self.loaded.number(self.image, pc),
        );
        Ok((spot, slot, count))
    }

    /// What the second of two fields is. The file decides, and never the number.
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

    fn index(&mut self, spot: Spot) -> usize {
        *self.indexes.entry(spot).or_insert_with_key(|spot| {
            self.samples.spots.push((spot.clone(), self.number));
            self.samples.spots.len() - 1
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
