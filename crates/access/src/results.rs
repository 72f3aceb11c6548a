//! The types of what functions and a kernel's own registers yield.

use opdwarf_dwarf::meaning::ScopeKind;
use opdwarf_dwarf::meaning::types::{Kind, Type};
use opdwarf_reader::Point;
use opdwarf_variables::frames::{Frame, frames};
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::Role;

use crate::answer::Origin;
use crate::decode::{Instruction, Machine};
use crate::file::File;
use crate::placement::Fit;
use crate::values::{Fact, Rank};

fn name(frame: &Frame<'_, '_>) -> String {
    let declaration = frame.function.declaration(frame.point.units);
    declaration.name().unwrap_or("??".to_owned())
}

/// What an untyped value points to, if the instruction that makes it ends an inlined function.
pub fn inlined<'u, 'a>(point: Point<'u, 'a>, instruction: &Instruction) -> Option<Fact<'u, 'a>> {
    let ends_here = |frame: &Frame<'u, 'a>| {
        // Ranges mostly come in order, so one that ends later is soonest found from the back.
        let entries = point.scopes.entries(frame.scope).iter().rev();
        let mut ranges = entries.filter_map(|entry| entry.code());
        point.scopes.list[frame.scope].kind == ScopeKind::Inlined
            && ranges.all(|range| range.end <= instruction.end())
    };
    for frame in frames(point).into_iter().take_while(ends_here) {
        let ty = frame.return_type();
        match ty.pointee() {
            Some(pointee) if pointee.kind() != Kind::Void => {
                let fact = Fact::new(pointee, Origin::Inlined(name(&frame)));
                return Some(Fact {
                    rank: Rank::Inferred,
                    doubt: Some(format!(
                        "the DWARF does not say where the inlined {} leaves its result",
                        name(&frame)
                    )),
                    ..fact
                });
            }
            // Its caller may cast it.
            _ if ty.size() == Some(8) => {}
            _ => break,
        }
    }
    None
}

/// Whether the function reads the object that it was given or, if it is given none, a global.
///
/// One that follows a chain of pointers may not end where its code seems to, since GCC gives the
/// last load to the statement that uses the result.
pub fn is_first_step<'u, 'a>(point: Point<'u, 'a>, object: &Fit<'u, 'a>) -> bool {
    let variables = frames(point)
        .first()
        .map(|frame| frame.variables(&ScopeCache::default()))
        .unwrap_or_default();
    let mut parameters = variables
        .iter()
        .filter(|it| it.role == Role::Parameter)
        .peekable();
    if parameters.peek().is_none() {
        return matches!(object.fact.origin, Origin::Global(_));
    }
    let containers = &object.touched.containers;
    let is_read = |ty: Type<'u, 'a>| {
        containers
            .iter()
            .any(|(_, it)| it.name() == ty.peeled().name())
    };
    parameters.filter_map(|it| it.ty().pointee()).any(is_read)
}

pub struct Callee<'u, 'a> {
    /// It preserves the registers that the ABI says.
    pub keeps_abi: bool,
    pub result: Option<Fact<'u, 'a>>,
}

pub fn callee<'u, 'a>(file: &File<'u, 'a>, target: Option<u64>) -> Callee<'u, 'a> {
    let symbol = target.and_then(|target| file.symbolizer.units().symbols().at(target));
    // Compilers move repeated instructions to these, which follow no convention.
    let is_fragment =
        |name: &str| name.starts_with("OUTLINED_FUNCTION") || name.starts_with("_restgpr");
    let keeps_abi = !file.image.is_go && !symbol.is_some_and(|it| is_fragment(it.name));
    let result = symbol
        .zip(target)
        .filter(|_| keeps_abi)
        .and_then(|(symbol, target)| {
            let local_entry = if matches!(file.image.machine, Machine::Power { .. }) {
                8
            } else {
                0
            };
            // A clone such as `f.isra.0` may return something else, and so may code that several functions share.
            let symbols = file
                .symbolizer
                .units()
                .symbols()
                .within(symbol.address..=symbol.address);
            let is_alone = symbols
                .iter()
                .all(|it| it.size == 0 || it.name == symbol.name);
            if symbol.name.contains('.')
                || !is_alone
                || ![0, local_entry].contains(&(target - symbol.address))
            {
                return None;
            }
            let frame = frames(file.symbolizer.point_at(target, 0)?).pop()?;
            Some(Fact::new(
                frame.return_type().pointee()?,
                Origin::Call(name(&frame)),
            ))
        });
    Callee { keeps_abi, result }
}

/// The unit's structure of this name.
pub fn structure<'u, 'a>(point: Point<'u, 'a>, wanted: &str) -> Option<Type<'u, 'a>> {
    let structures = point
        .unit
        .root()
        .children()
        .filter(|(tag, _)| *tag == gimli::DW_TAG_structure_type);
    let is_wanted = |die: &opdwarf_dwarf::meaning::Die<'u, 'a>| {
        die.entry()
            .and_then(|entry| entry.string(gimli::DW_AT_name))
            == Some(wanted.as_bytes())
    };
    Some(Type::at(
        point.units,
        structures.map(|(_, die)| die).find(is_wanted)?,
    ))
}
