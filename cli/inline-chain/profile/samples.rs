//! Reads samples, and adds up those that are the same.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use opdwarf_reader::internal::Image;

use super::loaded::{KERNEL, Loaded, Spot};
use super::perf::{Ip, Mmap};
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
    spots: Vec<Spot>,
    count: u64,
    /// The last frame's number, and whether it is one of perf's own inlined frames.
    last: Option<(u64, bool)>,
    is_in_kernel: bool,
}

pub struct Reader<'i, 'a> {
    image: &'i Image<'a>,
    loaded: Loaded<'i, 'a>,
    columns: Option<Columns>,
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
    let number = match text.starts_with("0x") || text.starts_with("0X") {
        true => hex(text),
        false => text.parse().ok(),
    };
    number.ok_or_else(|| format!("the count `{text:.40}` is not a whole number of 64 bits"))
}

impl<'i, 'a> Reader<'i, 'a> {
    pub fn new(image: &'i Image<'a>, loaded: Loaded<'i, 'a>, columns: Option<Columns>) -> Self {
        Self {
            image,
            loaded,
            columns,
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
        let input = queries::open(path).map_err(|error| error.to_string())?;
        let mut number = 0;
        let mut next = |line: &str| {
            number += 1;
            (self.line(number, line.trim_end()))
                .map_err(|message| format!("line {}: {message}", self.number))
        };
        queries::each_batch::<Box<dyn Error>>(input, |lines| {
            Ok(lines.lines().try_for_each(&mut next)?)
        })
        .map_err(|error| error.to_string())?;
        next("")?;
        Ok(self.samples)
    }

    fn line(&mut self, number: usize, line: &str) -> Result<(), String> {
        let held = std::mem::take(&mut self.held);
        if let Some(ip) = Ip::frame(line) {
            let graph = match self.graph.take() {
                Some(graph) => graph,
                None => self.start_graph(&held)?,
            };
            self.number = number;
            return self.frame(graph, &ip);
        }
        if let Some(graph) = self.graph.take() {
            let spots = graph.spots.into_iter().map(|it| self.index(it)).collect();
            self.add(Stack { spots, slot: None }, graph.count)?;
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
        } else if line.trim_start().starts_with('#') {
            return Ok(());
        }
        match line.split_once("PERF_RECORD_") {
            Some((_, event)) if event.starts_with("MMAP") => {
                let event = Mmap::parse(event).ok_or("this mmap event is not as perf prints it")?;
                self.loaded.map(&event)?;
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
            spots: Vec::new(),
            count: self.weight(header)?,
            last: None,
            is_in_kernel: false,
        })
    }

    /// Whether the line has all of a sample but its address.
    fn is_header(&self, line: &str) -> bool {
        match self.columns {
            Some(Columns::CountPc) => self.blanks.is_some() && count(line.trim()).is_ok(),
            _ => line.ends_with(':'),
        }
    }

    fn weight(&self, header: &str) -> Result<u64, String> {
        match self.columns {
            Some(Columns::CountPc) => count(header.trim()),
            _ => Ok(1),
        }
    }

    /// Samples that perf could not unwind at all.
    fn add_empty_graphs(&mut self, count: u64) -> Result<(), String> {
        if count == 0 {
            return Ok(());
        }
        let spots = vec![self.index(Spot::Outside(None))];
        self.add(Stack { spots, slot: None }, count)
    }

    fn frame(&mut self, mut graph: Graph, ip: &Ip<'_>) -> Result<(), String> {
        let is_repeat = graph.last == Some((ip.value, true));
        if is_repeat {
            graph.spots.pop();
        }
        let is_in_kernel = ip.dso == Some(KERNEL) || ip.value >> 63 == 1;
        // The first frame of user code is where it was interrupted. Other callers are return addresses.
        let is_exact = graph.spots.is_empty() || (graph.is_in_kernel && !is_in_kernel);
        let number = ip.value.saturating_sub((!is_exact).into());
        graph.spots.push(self.loaded.frame(number, ip.dso)?);
        graph.last = Some((ip.value, ip.is_inlined));
        if !ip.is_inlined {
            graph.is_in_kernel = is_in_kernel;
        }
        self.graph = Some(graph);
        Ok(())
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
            Some(ip) => (self.loaded.sample(ip.value, ip.dso), None, 1),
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
            (&[pc, second], _) => match self.is_slot(second)? {
                true => (pc, second, 1),
                false => (pc, "-", count(second)?),
            },
            (&[pc, slot, last], None) => (pc, slot, count(last)?),
            (_, None) => return Err(format!("`{:.60}` is not PC [SLOT] [COUNT]", line.trim())),
            _ => return Err("the line has more fields than --columns names".to_owned()),
        };
        let slot = (slot != "-").then(|| queries::op_index(slot)).transpose();
        let slot = slot.map_err(|message| format!("{message}; {COUNT_ALONE}"))?;
        let spot = hex(pc).map_or_else(
            || Spot::Written(pc.to_owned()),
            |pc| self.loaded.sample(pc, None),
        );
        Ok((spot, slot, count))
    }

    /// What the second of two fields is. The file decides, and never the number.
    fn is_slot(&mut self, field: &str) -> Result<bool, String> {
        if let Some(columns) = self.columns {
            return Ok(columns == Columns::PcSlot);
        }
        let has_bundles = *(self.has_bundles).get_or_insert_with(|| self.image.has_bundles());
        match has_bundles || count(field) != Ok(0) {
            true => Ok(has_bundles),
            false => Err("0 could be the slot or the count; \
                          say which with --columns pc,slot or --columns pc,count"
                .to_owned()),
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
