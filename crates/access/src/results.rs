//! The types of what functions and a kernel's own registers yield.

use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::ScopeKind;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_machine::{Instruction, Machine};
use opdwarf_reader::Point;
use opdwarf_variables::frames::{Frame, frames};
use opdwarf_variables::scope_cache::ScopeCache;
use opdwarf_variables::variable::Role;

use crate::answer::Origin;
use crate::file::FileContext;
use crate::placement::Placement;
use crate::values::{Rank, TypeFact};

fn name(frame: &Frame<'_, '_>) -> String {
    let declaration = frame.function.declaration(frame.point.units);
    declaration.name().unwrap_or("??".to_owned())
}

/// What an untyped value points to, if the instruction that makes it ends an inlined function that
/// returns a pointer.
pub fn inlined<'u, 'a>(
    point: Point<'u, 'a>,
    instruction: &Instruction,
) -> Option<TypeFact<'u, 'a>> {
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
            Some(pointee) if pointee.kind() != TypeKind::Void => {
                let fact = TypeFact::new(pointee, Origin::Inlined(name(&frame)));
                return Some(TypeFact {
                    rank: Rank::Inferred,
                    doubt: Some(format!(
                        "the DWARF does not say where the inlined {} leaves its result",
                        name(&frame)
                    )),
                    ..fact
                });
            }
            // The function's caller may cast a result of 8 bytes.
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
pub fn is_first_step<'u, 'a>(point: Point<'u, 'a>, object: &Placement<'u, 'a>) -> bool {
    let variables = frames(point)
        .first()
        .map(|frame| frame.variables(&ScopeCache::default()))
        .unwrap_or_default();
    let mut parameters = variables
        .iter()
        .filter(|variable| variable.role == Role::Parameter)
        .peekable();
    if parameters.peek().is_none() {
        return matches!(object.fact.origin, Origin::Global(_));
    }
    let containers = &object.touched.containers;
    let is_read = |ty: Type<'u, 'a>| {
        containers
            .iter()
            .any(|(_, container)| container.name() == ty.peeled().name())
    };
    parameters
        .filter_map(|parameter| parameter.ty().pointee())
        .any(is_read)
}

pub struct Callee<'u, 'a> {
    /// Whether the callee preserves the registers that the ABI requires.
    pub keeps_abi: bool,
    pub result: Option<TypeFact<'u, 'a>>,
}

/// What is known of the function that a call to `target` reaches.
pub fn callee<'u, 'a>(file: &FileContext<'u, 'a>, target: Option<u64>) -> Callee<'u, 'a> {
    let symbol = target.and_then(|target| file.symbolizer.units().symbols().at(target));
    // Compilers move repeated instructions to these, which follow no convention.
    let is_fragment =
        |name: &str| name.starts_with("OUTLINED_FUNCTION") || name.starts_with("_restgpr");
    let keeps_abi = !file.image.is_go && !symbol.is_some_and(|symbol| is_fragment(symbol.name));
    let result = match symbol.zip(target) {
        Some((symbol, target)) if keeps_abi => call_result(file, symbol, target),
        _ => None,
    };
    Callee { keeps_abi, result }
}

/// What the result of a call to `target`, which lies in `symbol`, points to.
fn call_result<'u, 'a>(
    file: &FileContext<'u, 'a>,
    symbol: &Symbol<'a>,
    target: u64,
) -> Option<TypeFact<'u, 'a>> {
    let is_power = matches!(file.image.machine, Machine::Power { .. });
    let is_entry = target == symbol.address || (is_power && target - symbol.address == 8);
    // A clone such as `f.isra.0` may return something else, and so may code that several functions share.
    let aliases = file
        .symbolizer
        .units()
        .symbols()
        .within(symbol.address..=symbol.address);
    let is_shared = aliases
        .iter()
        .any(|alias| alias.size > 0 && alias.name != symbol.name);
    if !is_entry || is_shared || symbol.name.contains('.') {
        return None;
    }
    let frame = frames(file.symbolizer.point_at(target, 0)?).pop()?;
    Some(TypeFact::new(
        frame.return_type().pointee()?,
        Origin::Call(name(&frame)),
    ))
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
