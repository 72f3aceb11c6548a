//! Looks up (pc, op): finds the unit that describes the address, and asks it.

use std::sync::OnceLock;

use crate::address::{self, Address};
use crate::chain::Chain;
use crate::coverage;
use crate::demangle::demangle;
use crate::error::{Damage, Error, ErrorKind};
use crate::file::DebugFile;
use crate::intervals::Intervals;
use crate::line_header::LineHeader;
use crate::lines::Rows;
use crate::site::{Point, Site, Tables};
use crate::units::Units;
use crate::views::Views;

/// Answers lookups in one file. It parses a unit when first asked about it, and threads can share it.
pub struct Symbolizer<'a> {
    pub(crate) units: Units<'a>,
    by_aranges: Intervals<usize>,
    by_units: OnceLock<(Intervals<usize>, Option<Damage>)>,
    tables: Vec<OnceLock<Box<Tables<'a>>>>,
}

impl std::fmt::Debug for Symbolizer<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbolizer").finish_non_exhaustive()
    }
}

impl<'a> Symbolizer<'a> {
    /// Indexes the file's units.
    pub fn new(file: &'a DebugFile) -> Self {
        let units = Units::new(file);
        Self {
            by_aranges: coverage::from_aranges(&units),
            by_units: OnceLock::new(),
            tables: (0..units.count()).map(|_| OnceLock::new()).collect(),
            units,
        }
    }

    /// A number as an address. In a relocatable file it is an offset in `.text` or, where that is
    /// empty, in the one code section that is large enough.
    pub fn address(&self, value: u64) -> Result<Address<'a>, Error> {
        self.require_addresses()?;
        Address::from_number(self.units.layout(), value)
    }

    /// Reads `0x1000`, `1000`, `symbol`, `symbol+45`, `symbol+0x2d/0x5c [module]` or `.text+0x4dd`.
    pub fn parse_address(&self, text: &str) -> Result<Address<'a>, Error> {
        self.require_addresses()?;
        address::parse(text, self.units.layout(), || self.units.symbols())
    }

    #[doc(hidden)]
    pub fn address_at(&self, placed: u64) -> Address<'a> {
        Address::from_placed(self.units.layout(), placed)
    }

    fn require_addresses(&self) -> Result<(), Error> {
        let message = "a split DWARF file has no addresses; give the program that it belongs to";
        match self.units.is_split() {
            true => Err(Error::new(ErrorKind::BadAddress, message)),
            false => Ok(()),
        }
    }

    /// The chain of one operation. The address may lie anywhere in the bundle.
    pub fn lookup(&self, address: &Address<'a>, op_index: u8) -> Result<Chain<'a>, Error> {
        let Some(site) = self.site(address.placed(), Rows::Last)? else {
            return Ok(uncovered(address, op_index));
        };
        let slots = site.slots();
        if op_index >= slots {
            let limit = match site.header() {
                None => "the unit has no line table that can be read".to_owned(),
                Some(_) if site.is_ia64() => "an IA-64 bundle has 3 slots".to_owned(),
                Some(_) => {
                    format!("the line table's maximum_operations_per_instruction is {slots}")
                }
            };
            let message = format!("op index {op_index} is out of range at {address}: {limit}");
            return Err(Error::new(ErrorKind::OpIndexOutOfRange, message));
        }
        if !site.is_ia64() {
            return Ok(self.chain(&site, address, op_index));
        }
        // (pc, op) means pc + op, which must not reach the next bundle.
        let last = site.pc | (LineHeader::IA64_BUNDLE_SIZE - 1);
        Ok(
            match self.site(
                Some(last.min(site.pc.saturating_add(op_index.into()))),
                Rows::Last,
            )? {
                Some(site) => self.chain(&site, address, op_index),
                None => uncovered(address, op_index),
            },
        )
    }

    /// The chain of every slot of the bundle, in order. Ordinary machines have one slot, and so
    /// has an address that nothing covers.
    pub fn lookup_bundle(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        let Some(site) = self.site(address.placed(), Rows::Last)? else {
            return Ok(vec![uncovered(address, 0)]);
        };
        let slots = 0..site.slots();
        if site.is_ia64() {
            let bundle = address.aligned(LineHeader::IA64_BUNDLE_SIZE);
            return slots.map(|slot| self.lookup(&bundle, slot)).collect();
        }
        Ok(slots.map(|slot| self.chain(&site, address, slot)).collect())
    }

    /// The chain of one location view. An address has a view for each of its rows in the line table,
    /// or one if it has none. The last is the instruction's.
    pub fn lookup_view(&self, address: &Address<'a>, view: usize) -> Result<Chain<'a>, Error> {
        let Some(site) = self.view_site(address)? else {
            return Ok(uncovered_view(address, view));
        };
        let views = self.views(&site);
        let limit = match views.count() {
            count if view < count => return Ok(self.view_chain(&views, address, view)),
            1 => "it has only view 0".to_owned(),
            count => format!("it has views 0 to {}", count - 1),
        };
        let message = format!("view {view} is out of range at {address}: {limit}");
        Err(Error::new(ErrorKind::ViewOutOfRange, message))
    }

    /// The chain of every location view of the address, in order. There is at least one.
    pub fn lookup_views(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        let Some(site) = self.view_site(address)? else {
            return Ok(vec![uncovered_view(address, 0)]);
        };
        let views = self.views(&site);
        let chain = |view| self.view_chain(&views, address, view);
        Ok((0..views.count()).map(chain).collect())
    }

    #[doc(hidden)]
    pub fn units(&self) -> &Units<'a> {
        &self.units
    }

    /// The innermost scope of one of a chain's candidates, of which `frames` is the first.
    #[doc(hidden)]
    pub fn point(&self, chain: &Chain<'a>, candidate: usize) -> Option<Point<'_, 'a>> {
        let (pc, scope) = chain.candidates.get(candidate)?.owner?;
        self.site(Some(pc), Rows::Last).ok()??.point(scope)
    }

    /// The innermost scope at an address of the layout, if there is exactly one.
    #[doc(hidden)]
    pub fn point_at(&self, pc: u64, op_index: u8) -> Option<Point<'_, 'a>> {
        let site = self.site(Some(pc), Rows::Last).ok()??;
        match site.claims(op_index).innermost[..] {
            [scope] => site.point(scope),
            _ => None,
        }
    }

    fn views<'v, 's>(&'v self, site: &'v Site<'s, 'a>) -> Views<'v, 's, 'a> {
        // A label without a size may mark an end as well as a start.
        let has_symbol = || {
            self.units
                .symbols()
                .at(site.pc)
                .is_some_and(|it| it.size > 0)
        };
        Views::new(site.units, site, has_symbol)
    }

    fn view_site(&self, address: &Address<'a>) -> Result<Option<Site<'_, 'a>>, Error> {
        let site = self.site(address.placed(), Rows::All)?;
        if site.as_ref().is_some_and(|site| site.slots() > 1) {
            let message = format!("{address} is in a VLIW bundle, which has op indexes, not views");
            return Err(Error::new(ErrorKind::ViewOutOfRange, message));
        }
        Ok(site)
    }

    fn view_chain(
        &self,
        views: &Views<'_, '_, 'a>,
        address: &Address<'a>,
        view: usize,
    ) -> Chain<'a> {
        let (candidates, doubts) = views.candidates(view, |pc| self.symbol_at(pc));
        Chain {
            address: address.clone(),
            op_index: 0,
            view: Some((view, views.count())),
            candidates,
            doubts,
        }
    }

    pub(crate) fn symbol_at(&self, pc: u64) -> Option<String> {
        self.units
            .symbols()
            .at(pc)
            .map(|symbol| demangle(symbol.name))
    }

    /// The first unit that describes `pc`. Others hold copies that the linker dropped or folded.
    pub(crate) fn site(&self, pc: Option<u64>, rows: Rows) -> Result<Option<Site<'_, 'a>>, Damage> {
        let Some(pc) = pc else {
            return Ok(None);
        };
        let mut damage = self.units.unapplied_relocation().cloned();
        if let Some(site) = self.best_site(&self.by_aranges, pc, rows, &mut damage) {
            return Ok(Some(site));
        }
        let (index, unread) = self
            .by_units
            .get_or_init(|| coverage::from_units(&self.units));
        if let Some(site) = self.best_site(index, pc, rows, &mut damage) {
            return Ok(Some(site));
        }
        // What could not be read may have covered the address.
        damage.or(unread.clone()).map_or(Ok(None), Err)
    }

    fn best_site(
        &self,
        index: &Intervals<usize>,
        pc: u64,
        rows: Rows,
        damage: &mut Option<Damage>,
    ) -> Option<Site<'_, 'a>> {
        let mut rows_only = None;
        for index in index.at(pc) {
            let unit = match self.units.get(index) {
                Ok(unit) => unit,
                Err(error) => {
                    damage.get_or_insert(error);
                    continue;
                }
            };
            let tables =
                self.tables[index].get_or_init(|| Box::new(Tables::parse(&self.units, unit)));
            let site = Site::new(&self.units, unit, tables, pc, rows);
            if site.has_scopes() {
                return Some(site);
            } else if site.has_rows() {
                rows_only.get_or_insert(site);
            } else {
                *damage = damage.take().or(site.damage().cloned());
            }
        }
        rows_only
    }

    fn chain(&self, site: &Site<'_, 'a>, address: &Address<'a>, op_index: u8) -> Chain<'a> {
        let slot = if site.is_ia64() { 0 } else { op_index };
        let (candidates, doubts) = site.candidates(site.units, slot, |pc| self.symbol_at(pc));
        Chain {
            address: address.clone(),
            op_index,
            view: None,
            candidates,
            doubts,
        }
    }
}

fn uncovered_view<'a>(address: &Address<'a>, view: usize) -> Chain<'a> {
    let view = Some((view, 1));
    Chain {
        view,
        ..uncovered(address, 0)
    }
}

fn uncovered<'a>(address: &Address<'a>, op_index: u8) -> Chain<'a> {
    Chain {
        address: address.clone(),
        op_index,
        view: None,
        candidates: Vec::new(),
        doubts: Vec::new(),
    }
}
