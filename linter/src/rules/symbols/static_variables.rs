//! The variables that have one fixed address or thread-local offset, against the symbols and sections
//! of the file (DWARF 5 §2.5.1.1, §2.5.1.3 and §4.1).

use std::ops::Range;

use foldhash::HashMap;
use gimli::SectionId;
use gimli::constants::*;
use opdwarf_dwarf::container::{Architecture, Symbol};
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::tables::expression::{Operation, OperationIter};

use super::names::{MAX_ALIASES, is_named, symbol_name, without_prefix};
use crate::context::{Context, UnitAnalysis};
use crate::file_context::{FileAnalysis, FileContext};
use crate::first_fault::FirstFault;
use crate::indexed_tables::unit_tables::entry_count;
use crate::overlapping_ranges::OverlappingRanges;
use crate::tree::Node;

/// For each rule, a variable's DIE and the rest of a sentence about it.
#[derive(Default)]
pub struct VariableFaults {
    pub addresses: FirstFault<String, u32>,
    pub sizes: FirstFault<String, u32>,
}

/// What the file says of its storage.
struct Storage {
    sections: OverlappingRanges,
    has_data_section: bool,
    /// Whether a sanitizer may have made symbols larger than their variables.
    has_red_zones: bool,
}

impl FileAnalysis for Storage {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let (sections, symbols) = (file.program.layout().sections(), file.program.symbols());
        let is_sanitizers = |symbol: &Symbol<'_>| {
            symbol.is_function
                && symbol.is_local
                && matches!(symbol.name, "asan.module_ctor" | "hwasan.module_ctor")
        };
        Self {
            sections: OverlappingRanges::new(
                sections
                    .iter()
                    .map(|section| section.address..section.end()),
            ),
            has_data_section: sections.iter().any(|section| !section.is_code),
            has_red_zones: symbols.all().iter().any(is_sanitizers),
        }
    }
}

/// The offset and size of each thread-local symbol, by each part of its name.
struct ThreadLocals(HashMap<String, Vec<(u64, u64)>>);

impl FileAnalysis for ThreadLocals {
    fn new(file: &FileContext<'_, '_>) -> Self {
        let mut by_part = HashMap::<_, Vec<_>>::default();
        for symbol in file.program.symbols().thread_local() {
            for part in symbol.name.split(['.', '@']) {
                let places = by_part.entry(part.to_owned()).or_default();
                places.push((symbol.offset, symbol.size));
            }
        }
        Self(by_part)
    }
}

/// The number that `DW_OP_addr` pushes, or that an operation takes from `.debug_addr`.
pub fn pushed_address(context: &Context<'_, '_>, operation: &Operation) -> Option<u64> {
    let operand = operation.operands[0];
    match operation.standard_opcode() {
        DW_OP_addr => Some(operand),
        DW_OP_addrx | DW_OP_constx if operand < entry_count(context, SectionId::DebugAddr)? => {
            context.unit.indexed_address(operand).ok()
        }
        _ => None,
    }
}

/// Each kept variable or parameter whose location is one expression that does not start with a register
/// or the frame base, as most do. With its id comes the expression's place in the unit's section.
pub struct UnusualLocations(pub Vec<(u32, Range<usize>)>);

impl UnitAnalysis for UnusualLocations {
    fn new(context: &Context<'_, '_>) -> Self {
        let mut found = Vec::new();
        context.values().each_suspect(
            |name, form| {
                name == DW_AT_location
                    && matches!(form, DW_FORM_exprloc | DW_FORM_block1 | DW_FORM_block)
            },
            |column| matches!(column.tag, DW_TAG_variable | DW_TAG_formal_parameter),
            |die, value| {
                let usual = DW_OP_reg0.0..=DW_OP_bregx.0;
                if value
                    .bytes
                    .first()
                    .is_some_and(|first| !usual.contains(first))
                    && !context.is_discarded(die)
                {
                    found.push((die.id, value.offset..value.offset + value.bytes.len()));
                }
            },
        );
        Self(found)
    }
}

impl UnitAnalysis for VariableFaults {
    fn new(context: &Context<'_, '_>) -> Self {
        let (mut faults, storage) = (Self::default(), context.file.analysis::<Storage>());
        for (id, place) in &context.analysis::<UnusualLocations>().0 {
            let die = context.tree.node(*id);
            if die.tag() != DW_TAG_variable {
                continue;
            }
            let bytes = context
                .units
                .section(context.unit.home)
                .range(place.clone());
            let mut operations = OperationIter::of(bytes, context.unit.encoding());
            let Some(Ok(first)) = operations.next() else {
                continue;
            };
            let address = pushed_address(context, &first);
            match (operations.next(), operations.next()) {
                (None, _) => {
                    _ = address
                        .and_then(|address| faults.check_address(context, &storage, die, address))
                }
                (Some(Ok(second)), None) if second.standard_opcode() == DW_OP_form_tls_address => {
                    let offset = address.or_else(|| first.constant()?.try_into().ok());
                    offset.and_then(|offset| {
                        faults.check_thread_local(context, &storage, die, offset)
                    });
                }
                _ => {}
            }
        }
        faults
    }
}

impl VariableFaults {
    fn check_address<'a>(
        &mut self,
        context: &Context<'_, 'a>,
        storage: &Storage,
        die: Node<'_, 'a>,
        address: u64,
    ) -> Option<()> {
        let (symbols, layout) = (context.file.program.symbols(), context.unit.layout());
        // An object without relocations has all its sections at 0.
        if address == 0 || (context.unit.program().is_object() && !layout.is_relocatable) {
            return None;
        }
        let name = symbol_name(context, *die)?;
        let here = symbols.within(address..=address);
        let mut aliases = here.iter().rev().take(MAX_ALIASES);
        if let Some(own) = aliases.find(|symbol| is_named(without_prefix(symbol.name, name), name))
        {
            return self.check_size(context, storage, die, own.size);
        }
        let is_in_section = storage.sections.end_from(address).is_some();
        if !is_in_section && context.unit.is_discarded(address) || here.len() > MAX_ALIASES {
            return None;
        }
        let is_variable = |symbol: &&Symbol<'_>| symbol.is_variable && symbol.size > 0;
        let holder = symbols.at(address).filter(is_variable);
        let is_external = context
            .with_origins(*die)
            .any(|entry| entry.is_flagged(DW_AT_external));
        // Static variables of other units may have the same name, so only an external variable's
        // symbol counts wherever it is. A constant may have been merged into another's bytes.
        let may_have_moved =
            holder.is_some_and(|holder| !holder.section.name.starts_with(".rodata"));
        let own = || {
            let similar = symbols
                .starting_with(name)
                .take(MAX_ALIASES)
                .filter(is_variable);
            similar
                .filter(|symbol| !symbol.is_versioned)
                .find(|symbol| {
                    if is_external {
                        symbol.name == name && !symbol.is_local
                    } else {
                        may_have_moved && is_named(symbol.name, name)
                    }
                })
        };
        let place = context.address(address);
        let cause = if !is_in_section {
            storage
                .has_data_section
                .then(|| "which is in no section".to_owned())?
        } else if let Some(own) = holder
            .filter(|holder| is_named(holder.name, name))
            .or_else(|| (is_external || may_have_moved).then(own)?)
        {
            format!(
                "and the symbol `{}` is at {}",
                own.name,
                context.address(own.address)
            )
        } else if is_external
            && holder.is_none()
            && context.file.analysis::<ThreadLocals>().0.contains_key(name)
        {
            "and its symbol is thread-local".to_owned()
        } else {
            return None;
        };
        self.addresses
            .add(die.id, format!("is at {place}, {cause}"));
        Some(())
    }

    fn check_thread_local<'a>(
        &mut self,
        context: &Context<'_, 'a>,
        storage: &Storage,
        die: Node<'_, 'a>,
        offset: u64,
    ) -> Option<()> {
        // In an object, both offsets count from the variable's section once relocations are applied. Some
        // other machines leave a bias in the field.
        let is_relocated = (context.unit.layout().is_relocatable || offset != 0)
            && matches!(
                context.units.architecture(),
                Architecture::X86_64 | Architecture::Ppc64
            );
        if context.unit.program().is_object() && !is_relocated {
            return None;
        }
        let thread_locals = context.file.analysis::<ThreadLocals>();
        let places = thread_locals.0.get(symbol_name(context, *die)?)?;
        if let Some(&(_, size)) = places
            .iter()
            .take(MAX_ALIASES)
            .find(|place| place.0 == offset)
        {
            return self.check_size(context, storage, die, size);
        }
        // A dropped variable has 0 or a tombstone, and may share its name with one that was kept.
        let is_tombstone = offset >= opdwarf_dwarf::address_mask(context.unit.address_size()) - 1;
        let is_external = context
            .with_origins(*die)
            .any(|entry| entry.is_flagged(DW_AT_external));
        if !is_tombstone && (offset != 0 || is_external) && places.len() <= MAX_ALIASES {
            let cause = format!(
                "has the thread-local offset {offset:#x}, and its symbol has {:#x}",
                places[0].0
            );
            self.addresses.add(die.id, cause);
        }
        Some(())
    }

    fn check_size<'a>(
        &mut self,
        context: &Context<'_, 'a>,
        storage: &Storage,
        die: Node<'_, 'a>,
        symbol_size: u64,
    ) -> Option<()> {
        let ty = Type::of(context.units, die.die());
        let size = ty
            .size()
            .filter(|&size| size > 0 && symbol_size > 0 && size != symbol_size)?;
        // An initializer can fill a flexible array at the end of a structure.
        // Clang gives its DIE for a virtual table the type of one pointer.
        let may_be_longer = storage.has_red_zones
            || context
                .with_origins(*die)
                .any(|entry| entry.is_flagged(DW_AT_artificial))
            || ty.size_if_unmarked_atomic() == Some(symbol_size)
            || ends_in_flexible_array(ty)
            || shares_location(context, die);
        if size > symbol_size || !may_be_longer {
            let cause = format!("has a type of {size} bytes, and its symbol has {symbol_size}");
            self.sizes.add(die.id, cause);
        }
        Some(())
    }
}

fn ends_in_flexible_array(mut ty: Type<'_, '_>) -> bool {
    const MAX_NESTING: usize = 16;
    for _ in 0..MAX_NESTING {
        match ty.members().last() {
            _ if ty.kind() == TypeKind::Union => return true,
            Some(last) => ty = last.ty,
            None => return ty.size().is_none_or(|size| size == 0),
        }
    }
    true
}

/// Whether a variable next to this one has the same location. Clang describes the members of an
/// anonymous union so, and names the union's symbol after the first.
fn shares_location(context: &Context<'_, '_>, die: Node<'_, '_>) -> bool {
    const MAX_DISTANCE: u32 = 8;
    let location = |die: Node<'_, '_>| die.value(DW_AT_location).map(|value| value.bytes.to_vec());
    let near =
        die.id.saturating_sub(MAX_DISTANCE)..(die.id + MAX_DISTANCE).min(context.tree.len() as u32);
    near.filter(|&id| id != die.id)
        .any(|id| location(context.tree.node(id)) == location(die))
}
