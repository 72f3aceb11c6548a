//! BTF has no locations, so pahole leaves out a function whose parameters are not where the calling
//! convention has them. This follows its `dwarf_loader.c` and `btf_encoder.c` after release 1.31.

use std::cell::OnceCell;
use std::collections::HashMap;

use gimli::constants::*;
use opdwarf_dwarf::container::Architecture;
use opdwarf_dwarf::meaning::types::{Type, TypeKind};
use opdwarf_dwarf::meaning::{Die, ScopeKind, Scopes, Unit, Units};
use opdwarf_variables::cache::{Cache, DieId, ListKey};
use opdwarf_variables::description::LocationDescription;
use opdwarf_variables::expression::Expression;
use opdwarf_variables::location::Location;
use opdwarf_variables::registers::register_name;

use super::{VariableAtPc, bpftrace, fentry};
use crate::attributes::{has, producer_has};
use crate::machine;
use crate::target::Target;
use crate::verdict::{Outcome, Verdict};

const NOT_AS_DECLARED: &str =
    "pahole keeps the declared prototype, and this code is not passed it as declared";

/// The functions of one unit that have code, by name. pahole judges all of one name together.
pub struct Btf<'b, 'u, 'a> {
    target: &'b Target<'b, 'a>,
    units: &'u Units<'a>,
    by_name: HashMap<String, Namesakes<'u, 'a>>,
    /// By function, since each of its points asks.
    fentry_verdicts: Cache<DieId, Verdict>,
}

/// The out-of-line functions of one unit that share a name.
#[derive(Default)]
struct Namesakes<'u, 'a> {
    /// Each function's DIE, with its first address.
    copies: Vec<(Die<'u, 'a>, u64)>,
    omission: OnceCell<Option<(Die<'u, 'a>, String)>>,
}

/// One of a function's own parameter DIEs, as pahole decodes it.
struct Parameter<'u, 'a> {
    die: Die<'u, 'a>,
    size: u64,
    register: Option<u16>,
}

impl<'b, 'u, 'a> Btf<'b, 'u, 'a> {
    pub fn new(
        target: &'b Target<'b, 'a>,
        units: &'u Units<'a>,
        unit: &'u Unit<'a>,
        scopes: &Scopes<'a>,
    ) -> Self {
        let mut by_name = HashMap::<_, Namesakes<'_, '_>>::new();
        for (id, scope) in scopes.list.iter().enumerate() {
            let die = unit.die(scope.offset);
            if scope.kind == ScopeKind::Subprogram
                && let Some(code) = scopes.code(id).next()
                && let Some(name) = die.declaration(units).name()
            {
                by_name
                    .entry(name)
                    .or_default()
                    .copies
                    .push((die, code.start));
            }
        }
        Self {
            target,
            units,
            by_name,
            fentry_verdicts: Cache::default(),
        }
    }

    /// Why pahole gives this function no entry, with the copy that is to blame.
    pub fn omission(&self, function: Die<'u, 'a>) -> Option<(Die<'u, 'a>, String)> {
        let name = function.declaration(self.units).name()?;
        let Namesakes { copies, omission } = self.by_name.get(&name)?;
        omission
            .get_or_init(|| self.omission_of(&name, copies))
            .clone()
    }

    fn omission_of(
        &self,
        name: &str,
        copies: &[(Die<'u, 'a>, u64)],
    ) -> Option<(Die<'u, 'a>, String)> {
        let symbol = |pc: u64| self.target.symbol_at(pc).unwrap_or(name);
        // A function of which only a part is left has no symbol to attach to in any case.
        if copies.iter().all(|&(_, pc)| symbol(pc).contains(".part.")) {
            return None;
        }
        if let Some(found) = copies.iter().find_map(|&(copy, pc)| {
            let why = self.reordered(copy).or_else(|| self.misplaced(copy))?;
            Some((copy, format!("in `{}`, {why}", symbol(pc))))
        }) {
            return Some(found);
        }
        let (first, starts) = (copies[0].0, self.target.functions_named(name));
        if starts.len() > 1 {
            let count = starts.len();
            return Some((first, format!("{count} functions or clones have its name")));
        }
        let &(copy, pc) = copies.iter().find(|(_, pc)| starts.contains(pc))?;
        let count = machine::pahole_register_count(self.target.machine);
        if let Some(why) = self.unencodable(copy, count) {
            return Some((copy, why));
        }
        // pahole finds a copy's symbol by its DW_AT_low_pc. In an object or module, libdw has moved
        // that address, so there it misses a clone's suffix and judges the abstract instance.
        let is_matched = !self.target.units.layout().is_relocatable && has(copy, DW_AT_low_pc);
        let is_clone = [".isra", ".constprop"]
            .iter()
            .any(|suffix| symbol(pc).contains(suffix));
        let is_judged = is_matched || !has(copy, DW_AT_abstract_origin);
        if !(is_clone && is_matched || self.has_new_signature(copy) && is_judged) {
            return None;
        }
        let parameters = self.parameters(copy);
        let lost = (parameters
            .iter()
            .take(count)
            .find(|parameter| parameter.register.is_none()))
        .or_else(|| {
            parameters
                .iter()
                .find(|parameter| !has(parameter.die, DW_AT_location))
        })?;
        let why = format!(
            "in `{}`, `{}` is optimised out",
            symbol(pc),
            self.name(lost.die)
        );
        Some((copy, why))
    }

    /// What pahole cannot state of the prototype itself. `count` parameters go in registers.
    fn unencodable(&self, function: Die<'u, 'a>, count: usize) -> Option<String> {
        if parameter_dies(function).any(|die| die.declaration(self.units).name().is_none()) {
            return Some("a parameter has no name".to_owned());
        }
        let mut on_stack = parameter_dies(function).skip(count);
        let packed = on_stack.find(|&die| is_packed(Type::of(self.units, die)))?;
        Some(format!(
            "`{}` is a packed structure on the stack",
            self.name(packed)
        ))
    }

    fn name(&self, die: Die<'u, 'a>) -> String {
        let name = die.declaration(self.units).name();
        name.unwrap_or_else(|| "??".to_owned())
    }

    fn has_new_signature(&self, function: Die<'u, 'a>) -> bool {
        let nocall = u64::from(DW_CC_nocall.0);
        let mut origins = function.with_origins(self.units);
        origins.any(|(_, entry)| entry.unsigned(DW_AT_calling_convention) == Some(nocall))
    }

    /// Why pahole rejects the order of a copy's parameters, if it differs from the abstract instance's.
    fn reordered(&self, function: Die<'u, 'a>) -> Option<String> {
        let origin =
            |die: Die<'u, 'a>| die.follow(self.units, die.entry()?.value(DW_AT_abstract_origin)?);
        let mut declared = parameter_dies(origin(function)?);
        let moved = parameter_dies(function).find(|&die| {
            let expected = declared.next().map(Die::key);
            origin(die).is_some_and(|origin| Some(origin.key()) != expected)
        })?;
        Some(format!(
            "`{}` is not listed at its declared place",
            self.name(moved)
        ))
    }

    /// Why pahole rejects a parameter's register, if that is not the one of the calling convention.
    fn misplaced(&self, function: Die<'u, 'a>) -> Option<String> {
        let registers = machine::pahole_registers(self.target.machine);
        let parameters = self.parameters(function);
        let is_struct = |parameter: &Parameter<'u, 'a>| {
            Type::of(self.units, parameter.die).kind() == TypeKind::Struct
        };
        if parameters.iter().any(is_struct) {
            return None;
        }
        let word = u64::from(function.unit.address_size().max(1));
        let limit = if self.has_pairs() { 2 * word } else { word };
        let is_lenient = producer_has(function, "clang") && !self.has_new_signature(function);
        let mut next = 0;
        for parameter in &parameters {
            let slots = if parameter.size <= limit {
                parameter.size.div_ceil(word).max(1) as usize
            } else if is_lenient {
                continue;
            } else {
                1
            };
            let rest = registers.get(next..).filter(|rest| !rest.is_empty())?;
            let window = &rest[..rest.len().min(if is_lenient { slots } else { 1 })];
            if let Some(register) = parameter.register.filter(|held| !window.contains(held)) {
                let [found, expected] =
                    [register, window[0]].map(|number| register_name(self.target.machine, number));
                let name = self.name(parameter.die);
                return Some(format!("`{name}` is in {found}, not {expected}"));
            }
            next += slots;
        }
        None
    }

    /// Whether a parameter of two words takes two registers.
    fn has_pairs(&self) -> bool {
        self.target.machine != Architecture::S390
    }

    fn parameters(&self, function: Die<'u, 'a>) -> Vec<Parameter<'u, 'a>> {
        let mut by_list = HashMap::new();
        let read = |die: Die<'u, 'a>| {
            let size = Type::of(self.units, die).size().unwrap_or(0);
            let is_pair = self.has_pairs() && size > die.unit.address_size().into();
            let find = || self.first_register(die, is_pair);
            let register = match ListKey::of(die, DW_AT_location) {
                Some(key) => *by_list.entry((key, is_pair)).or_insert_with(find),
                None => find(),
            };
            Parameter {
                die,
                size,
                register,
            }
        };
        parameter_dies(function).map(read).collect()
    }

    /// The register of the first of a parameter's locations in which pahole finds one.
    fn first_register(&self, parameter: Die<'u, 'a>, is_pair: bool) -> Option<u16> {
        match LocationDescription::of(self.units, parameter, DW_AT_location).ok()? {
            LocationDescription::Single(expression) => register(expression, true, is_pair),
            description => (description.entries().iter().enumerate())
                .find_map(|(index, entry)| register(entry.expression, index == 0, is_pair)),
        }
    }

    /// Whether the function has an entry at all, and a kernel lets a program attach to it.
    pub(crate) fn judge_function(&self, function: Die<'u, 'a>) -> Verdict {
        match self.omission(function) {
            Some((_, why)) => Verdict::refused(format!(
                "pahole after release 1.31 leaves the function out: {why}"
            )),
            None if self.target.kind().is_kernel() => {
                let judge = || fentry::judge(self.target, self.units, function);
                Verdict::clone(&self.fentry_verdicts.get(DieId::of(function), judge))
            }
            None => Verdict::usable(),
        }
    }

    pub(crate) fn judge(&self, at_pc: &VariableAtPc<'_, 'u, 'a>) -> Verdict {
        if let Some(verdict) = bpftrace::unavailable_parameter(at_pc) {
            return verdict;
        }
        let of_function = self.judge_function(at_pc.probed.frame.subprogram);
        if of_function.outcome != Outcome::Usable {
            return of_function;
        }
        let is_checked = !machine::pahole_registers(self.target.machine).is_empty();
        let is_changed = bpftrace::has_own_convention(self.target, at_pc.probed.frame);
        match bpftrace::bpftrace(at_pc).outcome {
            Outcome::Wrong if is_changed || bpftrace::is_computed(&at_pc.location) => {
                Verdict::wrong(NOT_AS_DECLARED)
            }
            Outcome::Wrong | Outcome::Unknown if !is_checked => {
                Verdict::unknown("pahole does not check this machine's registers")
            }
            // A program that follows the prototype also follows the convention's reasons for a shift.
            Outcome::Wrong => match at_pc.probed.register_shift() {
                Ok(Some(_)) => Verdict::usable(),
                Ok(None) => Verdict::wrong(NOT_AS_DECLARED),
                Err(why) => Verdict::unknown(why),
            },
            _ => match &at_pc.location {
                Location::Unknown(why) => Verdict::unknown(why),
                _ => Verdict::usable(),
            },
        }
    }
}

/// Whether the type is itself a named structure with a member or a size that is not aligned.
fn is_packed(ty: Type<'_, '_>) -> bool {
    let is_named_structure = ty.die().is_some_and(|die| {
        has(die, DW_AT_name)
            && die
                .entry()
                .is_some_and(|entry| entry.tag() == DW_TAG_structure_type)
    });
    is_named_structure
        && ty.members().iter().any(|member| {
            let is_scalar = matches!(
                member.ty.kind(),
                TypeKind::Base(_) | TypeKind::Pointer | TypeKind::Enum
            );
            let alignment = member.ty.size().unwrap_or(1).max(1);
            is_scalar
                && member.bits.is_none()
                && (member.offset % alignment != 0
                    || !ty.size().unwrap_or(0).is_multiple_of(alignment))
        })
}

fn parameter_dies<'u, 'a>(function: Die<'u, 'a>) -> impl Iterator<Item = Die<'u, 'a>> {
    (function.children()).filter_map(|(tag, die)| (tag == DW_TAG_formal_parameter).then_some(die))
}

/// The register that pahole takes from one entry of a list, whatever its addresses.
fn register(expression: Expression<'_, '_>, is_first: bool, is_pair: bool) -> Option<u16> {
    let operations = expression.operations().ok()?;
    let plain = |code: DwOp| matches!(code.0, 0x50..=0x6f).then(|| u16::from(code.0 - 0x50));
    let opcodes = || operations.iter().map(|operation| operation.opcode);
    let is_value = opcodes().any(|code| code == DW_OP_stack_value);
    let is_short = operations.len() == 1 || (operations.len() == 2 && is_value);
    let first = operations.first()?;
    match first.standard_opcode() {
        DW_OP_entry_value if is_short => match expression.bytes[first.block()] {
            [code] => plain(DwOp(code)),
            _ => None,
        },
        _ if is_pair && !is_short => opcodes().find_map(plain),
        _ if !is_first => None,
        DwOp(code @ 0x70..=0x8f) if is_value => Some(u16::from(code - 0x70)),
        code => plain(code),
    }
}
