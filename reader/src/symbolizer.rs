//! Looks up (pc, op): finds the unit that describes the address, and asks it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use opdwarf_demangle::demangle_or_keep;
use opdwarf_dwarf::container::{DebugFile, Error, ErrorKind};
use opdwarf_dwarf::meaning::{IA64_BUNDLE_SIZE, RowsKept, Unit, Units};
use opdwarf_dwarf::{Damage, Intervals};

use crate::address::{self, Address};
use crate::chain::{Chain, Doubt, Owner};
use crate::coverage::{self, Coverage};
use crate::folded::{Definitions, Folding};
use crate::function_symbols::FunctionSymbols;
use crate::functions::Functions;
use crate::site::{Point, Site, Tables};
use crate::views::Views;

/// Answers lookups in one file. It parses a unit when first asked about it, and threads can share it.
pub struct Symbolizer<'a> {
    pub(crate) units: Units<'a>,
    by_aranges: Coverage,
    /// The units that `.debug_aranges` leaves out, and what their first DIEs say.
    unlisted: Vec<usize>,
    by_roots: OnceLock<Coverage>,
    by_units: OnceLock<(Intervals<usize>, Option<Damage>)>,
    tables: Vec<OnceLock<Box<Tables<'a>>>>,
    pub(crate) function_symbols: FunctionSymbols,
    pub(crate) folding: Folding,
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
        let (by_aranges, unlisted) = coverage::from_aranges(&units);
        Self {
            by_aranges,
            unlisted,
            by_roots: OnceLock::new(),
            function_symbols: FunctionSymbols::default(),
            folding: Folding::default(),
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
    ///
    /// An address that is given by a symbol means that symbol's function, where several share the code.
    /// A module or a build id that is not the file's is an error of the kind [`ErrorKind::OtherBuild`].
    pub fn parse_address(&self, text: &str) -> Result<Address<'a>, Error> {
        self.require_addresses()?;
        address::parse(text, self.units.file, || self.units.symbols())
    }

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
        let Some(functions) = self.functions_at(address, RowsKept::Last)? else {
            return Ok(self.uncovered(address, op_index));
        };
        let site = functions.site();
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
            return Ok(self.chain(&functions, address, op_index));
        }
        // (pc, op) means pc + op, which must not reach the next bundle.
        let last = site.pc | (IA64_BUNDLE_SIZE - 1);
        let pc = last.min(site.pc.saturating_add(op_index.into()));
        Ok(
            match self.functions(Some(pc), address.symbol(), RowsKept::Last)? {
                Some(functions) => self.chain(&functions, address, op_index),
                None => self.uncovered(address, op_index),
            },
        )
    }

    /// The chain of every slot of the bundle, in order. Ordinary machines have one slot, and so
    /// has an address that nothing covers.
    pub fn lookup_bundle(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        let Some(functions) = self.functions_at(address, RowsKept::Last)? else {
            return Ok(vec![self.uncovered(address, 0)]);
        };
        let slots = 0..functions.site().slots();
        if functions.site().is_ia64() {
            let bundle = address.aligned(IA64_BUNDLE_SIZE);
            return slots.map(|slot| self.lookup(&bundle, slot)).collect();
        }
        Ok(slots
            .map(|slot| self.chain(&functions, address, slot))
            .collect())
    }

    /// The chain of one location view. An address has a view for each of its rows in the line table,
    /// or one if it has none. The last is the instruction's.
    pub fn lookup_view(&self, address: &Address<'a>, view: usize) -> Result<Chain<'a>, Error> {
        let Some(functions) = self.functions_with_views(address)? else {
            return Ok(self.uncovered_view(address, view));
        };
        let views = self.views(&functions);
        let limit = match views[0].count() {
            count if view < count => return Ok(self.view_chain(&functions, &views, address, view)),
            1 => "it has only view 0".to_owned(),
            count => format!("it has views 0 to {}", count - 1),
        };
        let message = format!("view {view} is out of range at {address}: {limit}");
        Err(Error::new(ErrorKind::ViewOutOfRange, message))
    }

    /// The chain of every location view of the address, in order. There is at least one.
    pub fn lookup_views(&self, address: &Address<'a>) -> Result<Vec<Chain<'a>>, Error> {
        let Some(functions) = self.functions_with_views(address)? else {
            return Ok(vec![self.uncovered_view(address, 0)]);
        };
        let views = self.views(&functions);
        let chain = |view| self.view_chain(&functions, &views, address, view);
        Ok((0..views[0].count()).map(chain).collect())
    }

    pub fn units(&self) -> &Units<'a> {
        &self.units
    }

    /// The innermost scope of one of a chain's candidates, of which `frames` is the first.
    pub fn point(&self, chain: &Chain<'a>, candidate: usize) -> Option<Point<'_, 'a>> {
        let Owner { unit, pc, scope } = chain.candidates.get(candidate)?.owner?;
        self.site_in(unit, pc, RowsKept::Last).ok()?.point(scope)
    }

    /// The innermost scope at an address of the layout, if there is exactly one.
    pub fn point_at(&self, pc: u64, op_index: u8) -> Option<Point<'_, 'a>> {
        let functions = self.functions(Some(pc), None, RowsKept::Last).ok()??;
        let site = functions.only_site().filter(|site| !site.is_restored)?;
        match site.claims(op_index).innermost[..] {
            [scope] => site.point(scope),
            _ => None,
        }
    }

    pub(crate) fn functions_at(
        &self,
        address: &Address<'a>,
        rows: RowsKept,
    ) -> Result<Option<Functions<'_, 'a>>, Damage> {
        self.functions(address.placed(), address.symbol(), rows)
    }

    /// For each of the functions' sites.
    fn views<'v, 's>(&'v self, functions: &'v Functions<'s, 'a>) -> Vec<Views<'v, 's, 'a>> {
        // A label without a size may mark an end as well as a start.
        let has_symbol = || {
            let symbol = self.units.symbols().at(functions.site().pc);
            symbol.is_some_and(|symbol| symbol.size > 0)
        };
        let sites = functions.sites();
        Vec::from_iter(sites.map(|site| Views::new(site.units, site, has_symbol)))
    }

    fn functions_with_views(
        &self,
        address: &Address<'a>,
    ) -> Result<Option<Functions<'_, 'a>>, Error> {
        let functions = self.functions_at(address, RowsKept::All)?;
        if (functions.as_ref()).is_some_and(|found| found.site().slots() > 1) {
            let message = format!("{address} is in a VLIW bundle, which has op indexes, not views");
            return Err(Error::new(ErrorKind::ViewOutOfRange, message));
        }
        Ok(functions)
    }

    /// The views are counted in the first function. Another may have fewer or more.
    fn view_chain(
        &self,
        functions: &Functions<'_, 'a>,
        views: &[Views<'_, '_, 'a>],
        address: &Address<'a>,
        view: usize,
    ) -> Chain<'a> {
        let count = views[0].count();
        let found = functions.candidates(|index, _| {
            let last = views[index].count() - 1;
            let own = if view + 1 == count {
                last
            } else {
                view.min(last)
            };
            views[index].candidates(own, |pc| self.symbol_at(pc))
        });
        Chain {
            view: Some((view, count)),
            ..Chain::new(address, 0, found)
        }
    }

    pub(crate) fn symbol_at(&self, pc: u64) -> Option<String> {
        self.units
            .symbols()
            .at(pc)
            .map(|symbol| demangle_or_keep(symbol.name))
    }

    /// The first unit that describes `pc`. `functions` also finds what was folded into that code.
    pub(crate) fn site(
        &self,
        pc: Option<u64>,
        rows: RowsKept,
    ) -> Result<Option<Site<'_, 'a>>, Damage> {
        let Some(pc) = pc else {
            return Ok(None);
        };
        let mut damage = self.units.unapplied_relocation().cloned();
        if let Some(site) = self.best_site(&self.by_aranges.kept, pc, rows, &mut damage) {
            return Ok(Some(site));
        }
        // RowsKept alone may be outranked by the scopes of a unit that states no ranges.
        let site = self.best_site(&self.by_roots().kept, pc, rows, &mut None);
        if let Some(site) = site.filter(Site::has_scopes) {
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

    fn by_roots(&self) -> &Coverage {
        let read = || coverage::from_roots(&self.units, &self.unlisted);
        self.by_roots.get_or_init(read)
    }

    /// The units that say that they have code at `pc`.
    pub(crate) fn units_at(&self, pc: u64) -> Vec<usize> {
        let mut units = self.by_aranges.kept.at(pc);
        units.extend(self.by_roots().kept.at(pc));
        units
    }

    /// The units from which the linker dropped a range that may have had one of these sizes.
    pub(crate) fn units_with_dropped_code(&self, sizes: &[u64]) -> BTreeSet<usize> {
        let mut units = BTreeSet::new();
        for coverage in [&self.by_aranges, self.by_roots()] {
            for &size in sizes.iter().chain(&[0]) {
                units.extend(coverage.dropped_of_size(size));
            }
        }
        units
    }

    pub(crate) fn has_dropped_code(&self) -> bool {
        !(self.by_aranges.dropped.is_empty() && self.by_roots().dropped.is_empty())
    }

    fn tables(&self, index: usize) -> Result<(&Unit<'a>, &Tables<'a>), Damage> {
        let unit = self.units.get(index)?;
        let parse = || Box::new(Tables::parse(&self.units, unit));
        Ok((unit, self.tables[index].get_or_init(parse)))
    }

    pub(crate) fn site_in(
        &self,
        index: usize,
        pc: u64,
        rows: RowsKept,
    ) -> Result<Site<'_, 'a>, Damage> {
        let (unit, tables) = self.tables(index)?;
        Ok(Site::new(&self.units, unit, tables, pc, rows))
    }

    /// None for a skeleton.
    pub(crate) fn definitions_in(&self, index: usize) -> Option<&Definitions> {
        let (unit, tables) = self.tables(index).ok()?;
        (unit.dwo_name.is_none()).then(|| tables.definitions(&self.units, unit))
    }

    fn best_site(
        &self,
        index: &Intervals<usize>,
        pc: u64,
        rows: RowsKept,
        damage: &mut Option<Damage>,
    ) -> Option<Site<'_, 'a>> {
        let mut rows_only = None;
        for index in index.at(pc) {
            let site = match self.site_in(index, pc, rows) {
                Ok(site) => site,
                Err(error) => {
                    damage.get_or_insert(error);
                    continue;
                }
            };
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

    fn chain(
        &self,
        functions: &Functions<'_, 'a>,
        address: &Address<'a>,
        op_index: u8,
    ) -> Chain<'a> {
        let found = functions.candidates(|_, site| {
            let slot = if site.is_ia64() { 0 } else { op_index };
            site.candidates(site.units, slot, |pc| self.symbol_at(pc))
        });
        Chain::new(address, op_index, found)
    }

    fn uncovered_view(&self, address: &Address<'a>, view: usize) -> Chain<'a> {
        Chain {
            view: Some((view, 1)),
            ..self.uncovered(address, 0)
        }
    }

    fn uncovered(&self, address: &Address<'a>, op_index: u8) -> Chain<'a> {
        let missing = self.units.file.missing_dwarf();
        let doubt = missing.map(|error| Doubt::Unread {
            cause: error.to_string(),
        });
        Chain::new(address, op_index, (Vec::new(), Vec::from_iter(doubt)))
    }
}
