//! Finds the variable at a fixed address.

use std::collections::{BTreeMap, HashMap};

use gimli::UnitOffset;
use gimli::constants::*;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::meaning::{Die, Unit, Units};
use opdwarf_machine::Image;
use opdwarf_reader::Point;
use opdwarf_variables::cache::DieId;
use opdwarf_variables::context::EvaluationContext;
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::variable::{Role, VariableDie};

/// How many symbols on each side of a variable a biased index may lead to.
const NEIGHBOURS: usize = 16;

/// A DIE: its file's units, its unit's index there, and its offset.
type DieAddress<'u, 'a> = (&'u Units<'a>, usize, UnitOffset);

/// The global and static variables of one unit, or of the whole file.
struct GlobalIndex<T> {
    defined: BTreeMap<u64, T>,
    /// `extern` declarations, by their symbols' names.
    declared: HashMap<Vec<u8>, T>,
}

impl<T> Default for GlobalIndex<T> {
    fn default() -> Self {
        let (defined, declared) = Default::default();
        Self { defined, declared }
    }
}

pub struct Global<'u, 'a> {
    pub address: u64,
    pub name: String,
    pub ty: Type<'u, 'a>,
    is_external: bool,
}

pub struct Globals<'u, 'a> {
    units: &'u Units<'a>,
    /// Code most often names what its own unit defines or declares, and a kernel has thousands of units.
    by_unit: HashMap<DieId, GlobalIndex<UnitOffset>>,
    whole: Option<GlobalIndex<DieAddress<'u, 'a>>>,
}

impl<'u, 'a> Globals<'u, 'a> {
    pub fn new(units: &'u Units<'a>) -> Self {
        let (by_unit, whole) = Default::default();
        Self {
            units,
            by_unit,
            whole,
        }
    }

    /// The variable that covers an address. The unit of `point` is searched first.
    pub fn at(
        &mut self,
        address: u64,
        image: &Image<'a>,
        point: Option<Point<'u, 'a>>,
    ) -> Option<Global<'u, 'a>> {
        let mut symbols = self.symbols_at(address);
        symbols.splice(..0, image.relocations.undefined(address));
        let own = point.and_then(|point| self.in_unit(point, address, &symbols));
        own.or_else(|| self.in_file(address, &symbols))
    }

    /// The structures and arrays around an address that the code at the point can name.
    pub fn near(&mut self, address: u64, point: Option<Point<'u, 'a>>) -> Vec<Global<'u, 'a>> {
        let table = self.units.symbols();
        let before = table.within(0..=address).iter().rev().take(NEIGHBOURS + 1);
        let after = table
            .within(address.saturating_add(1)..=u64::MAX)
            .iter()
            .take(NEIGHBOURS);
        let data = before.chain(after).filter(|symbol| !symbol.section.is_code);
        let mut addresses: Vec<u64> = data.map(|symbol| symbol.address).collect();
        // GCC declares each variable of another unit that it uses, and Clang declares none.
        let mut declares_its_own = false;
        if let Some(point) = point {
            let index = self.unit_index(point);
            declares_its_own = !index.declared.is_empty();
            let before = index.defined.range(..address).rev().take(1);
            let defined = before.chain(index.defined.range(address..).take(2));
            addresses.extend(defined.map(|(address, _)| *address));
        }
        addresses.sort_unstable();
        addresses.dedup();
        let mut found = Vec::new();
        for address in addresses {
            let symbols = self.symbols_at(address);
            let mut global = point.and_then(|point| self.in_unit(point, address, &symbols));
            if global.is_none() && !declares_its_own {
                global = self
                    .in_file(address, &symbols)
                    .filter(|global| global.is_external);
            }
            found.extend(global.filter(|global| {
                global.address == address
                    && matches!(
                        global.ty.kind(),
                        TypeKind::Struct | TypeKind::Union | TypeKind::Array
                    )
            }));
        }
        found
    }

    /// The names and addresses of the symbols that hold an address.
    fn symbols_at(&self, address: u64) -> Vec<(&'a str, u64)> {
        let table = self.units.symbols();
        let Some(symbol) = table.at(address) else {
            return Vec::new();
        };
        let aliases = table.within(symbol.address..=symbol.address).iter().rev();
        aliases.map(|alias| (alias.name, alias.address)).collect()
    }

    fn unit_index(&mut self, Point { units, unit, .. }: Point<'u, 'a>) -> &GlobalIndex<UnitOffset> {
        self.by_unit
            .entry(DieId::of(unit.root()))
            .or_insert_with(|| {
                let mut index = GlobalIndex::default();
                // A damaged unit gives what comes before the damage.
                index.add(units, unit, |offset| offset);
                index
            })
    }

    fn in_unit(
        &mut self,
        point: Point<'u, 'a>,
        address: u64,
        symbols: &[(&str, u64)],
    ) -> Option<Global<'u, 'a>> {
        let open = |&offset: &UnitOffset| Some((point.units, point.unit.die(offset)));
        self.unit_index(point).find(address, symbols, open)
    }

    fn in_file(&mut self, address: u64, symbols: &[(&str, u64)]) -> Option<Global<'u, 'a>> {
        // Literals and jump tables have no symbol, and are not worth reading the whole file for.
        symbols.first()?;
        let whole = self.whole.get_or_insert_with(|| whole(self.units));
        whole.find(address, symbols, |&(units, unit, offset)| {
            Some((units, units.get(unit).ok()?.die(offset)))
        })
    }
}

fn whole<'u, 'a>(own: &'u Units<'a>) -> GlobalIndex<DieAddress<'u, 'a>> {
    let mut index = GlobalIndex::default();
    for unit in (0..own.count()).filter_map(|index| own.open(index).ok()) {
        index.add(own, &unit, |offset| (own, unit.index, offset));
    }
    for file in own.split_files() {
        for (units, unit) in file
            .skeletons
            .iter()
            .filter_map(|skeleton| file.pair(skeleton).ok())
        {
            index.add(units, &unit, |offset| (units, unit.index, offset));
        }
    }
    index
}

impl<T> GlobalIndex<T> {
    fn add<'a>(
        &mut self,
        units: &Units<'a>,
        unit: &Unit<'a>,
        die_address: impl Fn(UnitOffset) -> T,
    ) {
        for variable in unit
            .entries()
            .flatten()
            .filter(|die| die.tag() == DW_TAG_variable)
        {
            if let Some(expression) = variable
                .value(DW_AT_location)
                .and_then(|location| location.expression())
            {
                let first = expression.first().map(|&opcode| DwOp(opcode));
                if first.is_some_and(|opcode| {
                    [DW_OP_addr, DW_OP_addrx, DW_OP_GNU_addr_index].contains(&opcode)
                }) && let Ok(description) =
                    LocationDescription::of(units, variable.die(), DW_AT_location)
                    && let Location::Memory(Term::Address(address)) =
                        description.at(&EvaluationContext::default())
                {
                    self.defined
                        .entry(address)
                        .or_insert_with(|| die_address(variable.offset));
                }
            } else if variable.has(DW_AT_declaration)
                && let Some(name) = variable
                    .string(DW_AT_linkage_name)
                    .or_else(|| variable.string(DW_AT_name))
                && !self.declared.contains_key(name)
            {
                self.declared
                    .insert(name.to_vec(), die_address(variable.offset));
            }
        }
    }

    fn find<'u, 'a: 'u>(
        &self,
        address: u64,
        symbols: &[(&str, u64)],
        open: impl Fn(&T) -> Option<(&'u Units<'a>, Die<'u, 'a>)>,
    ) -> Option<Global<'u, 'a>> {
        let defined = self
            .defined
            .range(..=address)
            .next_back()
            .map(|(start, die)| (*start, die));
        let declared = symbols
            .iter()
            .filter_map(|(name, start)| Some((*start, self.declared.get(name.as_bytes())?)));
        defined
            .into_iter()
            .chain(declared)
            .find_map(|(start, die_address)| {
                let (units, die) = open(die_address)?;
                let variable = VariableDie {
                    units,
                    die,
                    role: Role::Variable,
                    is_omitted: false,
                    depth: 0,
                };
                let (ty, offset) = (variable.ty(), address.checked_sub(start)?);
                // The linker drops a variable by giving it address 0, or by leaving it where others are.
                let is_named = || symbols.iter().any(|(_, at)| *at == start);
                let is_inside = match ty.size() {
                    Some(size) if size > 0 => offset < size && (start != 0 || is_named()),
                    _ => offset == 0 && is_named(),
                };
                is_inside.then(|| Global {
                    address: start,
                    name: variable.name().unwrap_or("??".to_owned()),
                    ty,
                    is_external: variable.is_external(),
                })
            })
    }
}
