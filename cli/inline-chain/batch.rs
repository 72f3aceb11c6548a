//! Looks up the queries that have arrived together, on every core and in the order of their addresses.
//!
//! Neighbouring addresses share a unit, so each thread works in units of its own while they are in its
//! caches. The answers are then handed over in the order of the queries.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use opdwarf_reader::{Chain, Symbolizer};
use rayon::prelude::*;

use crate::print::{Answer, Printer};
use crate::queries::{Found, Query, Wanted};
use crate::settings::Settings;

/// One thread looks up this many neighbouring queries at a time.
const BLOCK_QUERIES: usize = 64;

/// The number of queries in the first batch, and the least in a later one.
const MIN_BATCH_QUERIES: usize = 1024;

/// A batch is sized for its answers to take about this much memory. Past twice as much, its remaining
/// queries are looked up only as they are printed.
const BATCH_BYTES: usize = 8 << 20;

/// The result of one query.
pub enum Outcome<'t, 'a> {
    /// The text of an exact answer, which needs no warning and leaves the exit code as it is.
    Printed(&'t [u8]),
    Found(Found<'a>),
}

/// The result of one query while it waits for its turn.
enum Waiting<'a> {
    /// A part of its block's text.
    Printed(Range<usize>),
    Found(Found<'a>),
    NotLookedUp,
}

/// The results of up to `BLOCK_QUERIES` queries.
struct Block<'a> {
    text: Vec<u8>,
    results: Vec<Waiting<'a>>,
}

pub struct Batcher<'s, 'a> {
    symbolizer: &'s Symbolizer<'a>,
    wanted: Wanted,
    settings: &'s Settings,
    /// Whether chains are all that is printed, so that the thread which finds them can format them.
    can_print_early: bool,
    batch_queries: usize,
}

impl<'s, 'a> Batcher<'s, 'a> {
    pub fn new(
        symbolizer: &'s Symbolizer<'a>,
        wanted: Wanted,
        settings: &'s Settings,
        can_print_early: bool,
    ) -> Self {
        Self {
            symbolizer,
            wanted,
            settings,
            can_print_early,
            batch_queries: MIN_BATCH_QUERIES,
        }
    }

    /// Gives `answer` the index and the result of each line, in order.
    pub fn look_up(
        &mut self,
        lines: &[&str],
        mut answer: impl FnMut(usize, Outcome<'_, 'a>) -> io::Result<()>,
    ) -> io::Result<()> {
        // A caller that waits for each answer should not pay for starting or waking threads.
        if let [line] = lines {
            return answer(0, Outcome::Found(self.find(line)));
        }
        let mut start = 0;
        while start < lines.len() {
            let batch = &lines[start..lines.len().min(start + self.batch_queries)];
            let order = self.order_by_address(batch);
            let bytes = AtomicUsize::new(0);
            let blocks = order.par_chunks(BLOCK_QUERIES).with_max_len(1);
            let blocks = blocks.map(|indexes| self.look_up_block(batch, indexes, &bytes));
            let mut blocks: Vec<Block<'a>> = blocks.collect::<io::Result<_>>()?;
            let mut ranks = vec![0; batch.len()];
            for (rank, &index) in order.iter().enumerate() {
                ranks[index] = rank;
            }
            for (index, rank) in ranks.into_iter().enumerate() {
                let Block { text, results } = &mut blocks[rank / BLOCK_QUERIES];
                let outcome = match std::mem::replace(
                    &mut results[rank % BLOCK_QUERIES],
                    Waiting::NotLookedUp,
                ) {
                    Waiting::Printed(part) => Outcome::Printed(&text[part]),
                    Waiting::Found(found) => Outcome::Found(found),
                    Waiting::NotLookedUp => Outcome::Found(self.find(batch[index])),
                };
                answer(start + index, outcome)?;
            }
            let bytes_per_query = bytes.into_inner().div_ceil(batch.len()).max(1);
            self.batch_queries = MIN_BATCH_QUERIES.max(BATCH_BYTES / bytes_per_query);
            start += batch.len();
        }
        Ok(())
    }

    fn find(&self, line: &str) -> Found<'a> {
        Query::parse(line, self.wanted)?.look_up(self.symbolizer)
    }

    /// The indexes of the lines, sorted by address.
    fn order_by_address(&self, lines: &[&str]) -> Vec<usize> {
        let address = |line: &&str| {
            let query = Query::parse(line, self.wanted).ok()?;
            self.symbolizer.parse_address(query.address).ok()?.placed()
        };
        let addresses = lines.par_iter().map(|line| address(line).unwrap_or(0));
        let mut keys: Vec<(usize, u64)> = addresses.enumerate().collect();
        keys.par_sort_unstable_by_key(|&(_, address)| address);
        keys.into_iter().map(|(index, _)| index).collect()
    }

    /// Looks up the lines with these indexes. `bytes` counts the memory that the batch's answers take.
    fn look_up_block(
        &self,
        lines: &[&str],
        indexes: &[usize],
        bytes: &AtomicUsize,
    ) -> io::Result<Block<'a>> {
        let mut printer = Printer {
            out: Vec::new(),
            format: self.settings.format,
            no_inlines: self.settings.no_inlines,
            is_stream: true,
        };
        let mut results = Vec::with_capacity(indexes.len());
        if bytes.load(Ordering::Relaxed) > 2 * BATCH_BYTES {
            results.resize_with(indexes.len(), || Waiting::NotLookedUp);
            return Ok(Block {
                text: Vec::new(),
                results,
            });
        }
        let mut chain_bytes = 0;
        let is_plain = |chain: &Chain<'_>| chain.is_exact() && !chain.frames().is_empty();
        for &index in indexes {
            results.push(match self.find(lines[index]) {
                Ok(chains) if self.can_print_early && chains.iter().all(is_plain) => {
                    let start = printer.out.len();
                    printer.answer(&Vec::from_iter(chains.into_iter().map(Answer::new)))?;
                    Waiting::Printed(start..printer.out.len())
                }
                found => {
                    chain_bytes += found.iter().flatten().map(memory_of).sum::<usize>();
                    Waiting::Found(found)
                }
            });
        }
        bytes.fetch_add(printer.out.len() + chain_bytes, Ordering::Relaxed);
        Ok(Block {
            text: printer.out,
            results,
        })
    }
}

/// About how many bytes a chain takes. Its long names and its paths are shared with other chains.
fn memory_of(chain: &Chain<'_>) -> usize {
    let frames = chain.alternatives().chain([chain.frames()]);
    size_of_val(chain) + frames.map(size_of_val).sum::<usize>()
}
