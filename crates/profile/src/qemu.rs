//! Reads the log of `qemu -one-insn-per-tb -d exec`, which has a line for each executed instruction
//! or bundle.

use std::collections::HashMap;

use crate::names::{SymbolMatcher, Verdict};

/// The bits of a translation block's `cflags` that limit its number of instructions: QEMU's `CF_COUNT_MASK`.
const INSTRUCTION_LIMIT: u64 = 0x1ff;

/// An address that QEMU executed.
pub struct Executed {
    pub pc: u64,
    pub count: u64,
    /// The number of the first line that has the address.
    pub line: usize,
    /// QEMU's name for the function, or empty.
    symbol: String,
}

/// The counts of a trace, whose memory grows only with the number of distinct addresses.
#[derive(Default)]
pub struct Trace(HashMap<u64, Executed>);

/// The fields in brackets and the symbol of `Trace CPU: HOST [CS_BASE/PC/FLAGS/CFLAGS] SYMBOL`. The
/// program's own output may come before it on the line.
fn block(line: &str) -> Option<(&str, &str)> {
    let (_, rest) = line.rsplit_once("Trace ")?;
    let (cpu, rest) = rest.split_once(": 0x")?;
    cpu.parse::<u32>().ok()?;
    bracketed(rest)
}

fn bracketed(text: &str) -> Option<(&str, &str)> {
    let (fields, symbol) = text.split_once('[')?.1.split_once(']')?;
    Some((fields, symbol.trim()))
}

fn hex(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

impl Trace {
    /// Counts a line, and returns whether it is part of a trace. That is so for every line from the
    /// first block on, since QEMU's log shares standard error with the program and other `-d` items.
    pub fn take(&mut self, number: usize, line: &str) -> Result<bool, String> {
        if let Some((fields, symbol)) = block(line) {
            let mut fields = fields.split('/');
            let (Some(pc), Some(cflags)) =
                (fields.nth(1).and_then(hex), fields.nth(1).and_then(hex))
            else {
                return Err(
                    "this is not `[CS_BASE/PC/FLAGS/CFLAGS]`, as QEMU prints it since version 6.1"
                        .to_owned(),
                );
            };
            if cflags & INSTRUCTION_LIMIT != 1 {
                return Err("QEMU logged whole blocks and not each instruction; \
                            run it with -one-insn-per-tb, or before version 8.1 with -singlestep"
                    .to_owned());
            }
            let first = || Executed {
                pc,
                count: 0,
                line: number,
                symbol: symbol.to_owned(),
            };
            self.0.entry(pc).or_insert_with(first).count += 1;
        } else if let Some((_, rest)) = line.split_once("Stopped execution of TB chain before ")
            && let Some(executed) = bracketed(rest).and_then(|(pc, _)| self.0.get_mut(&hex(pc)?))
        {
            // An interrupt or a signal came after QEMU logged the block and before it ran it.
            executed.count = executed.count.saturating_sub(1);
        }
        Ok(!self.0.is_empty())
    }

    /// The addresses in the order of their first lines.
    pub fn finish(self) -> Vec<Executed> {
        let mut all = Vec::from_iter(self.0.into_values());
        all.sort_unstable_by_key(|executed| executed.line);
        all
    }
}

impl Executed {
    /// Fails if QEMU names another function than the file has at `address`.
    pub fn check_symbol<'p>(
        &'p self,
        names: &SymbolMatcher<'p, '_>,
        address: u64,
    ) -> Result<(), String> {
        if self.symbol.is_empty() || names.verdict(address, &self.symbol, None) != Verdict::Differs
        {
            return Ok(());
        }
        Err(format!(
            "line {}: QEMU has {:.200} at {:#x}, but this file has {} there: \
             it is another build than the one that was traced, or the load bias is wrong",
            self.line,
            self.symbol,
            self.pc,
            names.describe(address)
        ))
    }
}
