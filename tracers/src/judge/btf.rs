//! BTF has no locations, so pahole leaves out a function whose parameters are not where the calling
//! convention has them. This follows its `dwarf_loader.c` and `btf_encoder.c` after release 1.31.

use std::cell::OnceCell;
use std::collections::HashMap;

use gimli::Operation;
use gimli::constants::*;
use object::elf;
use opdwarf_reader::internal::{Die, ScopeKind, Scopes, Unit, Units};
use opdwarf_variables::internal::{Expression, Kind, Raw, Type};

use super::{Moment, Outcome, Verdict, arguments, has, producer_has};
use crate::machine;
use crate::target::Target;

/// The functions of one unit that have code, by name. pahole judges all of one name together.
pub struct Btf<'b, 'u, 'a> {
    target: &'b Target<'b, 'a>,
    units: &'u Units<'a>,
    by_name: HashMap<String, Namesakes<'u, 'a>>,
}

#[derive(Default)]
struct Namesakes<'u, 'a> {
    /// Each with its first address.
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
        if copies.iter().all(|it| symbol(it.1).contains(".part.")) {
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
        let is_clone = [".isra", ".constprop"]
            .iter()
            .any(|it| symbol(pc).contains(it));
        let is_lost = |it: &&Parameter<'_, '_>| it.register.is_none();
        let parameters = self.parameters(copy);
        let count = machine::pahole_registers(self.target.machine).len();
        let lost = (parameters.iter().take(count).find(is_lost))
            .or_else(|| parameters.iter().find(|it| !has(it.die, DW_AT_location)));
        let lost = lost.filter(|_| is_clone || self.has_new_signature(copy))?;
        let why = format!(
            "in `{}`, `{}` is optimised out",
            symbol(pc),
            self.name(lost.die)
        );
        Some((copy, why))
    }

    fn name(&self, die: Die<'u, 'a>) -> String {
        let name = die.declaration(self.units).name();
        name.unwrap_or_else(|| "??".to_owned())
    }

    fn has_new_signature(&self, function: Die<'u, 'a>) -> bool {
        let nocall = gimli::AttributeValue::CallingConvention(DW_CC_nocall);
        let mut origins = function.with_origins(self.units);
        origins.any(|(_, it)| it.attr_value(DW_AT_calling_convention) == Some(nocall))
    }

    fn reordered(&self, function: Die<'u, 'a>) -> Option<String> {
        let origin = |die: Die<'u, 'a>| {
            die.follow(
                self.units,
                die.entry().ok()?.attr_value(DW_AT_abstract_origin)?,
            )
        };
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

    fn misplaced(&self, function: Die<'u, 'a>) -> Option<String> {
        let registers = machine::pahole_registers(self.target.machine);
        let parameters = self.parameters(function);
        let is_struct =
            |it: &Parameter<'u, 'a>| Type::of(self.units, it.die).kind() == Kind::Struct;
        if parameters.iter().any(is_struct) {
            return None;
        }
        let word = u64::from(function.unit.raw.address_size().max(1));
        let limit = if self.has_pairs() { 2 * word } else { word };
        let is_lenient = producer_has(function, "clang") && !self.has_new_signature(function);
        let mut next = 0;
        for parameter in &parameters {
            let slots = match parameter.size > limit {
                true if is_lenient => continue,
                true => 1,
                false => parameter.size.div_ceil(word).max(1) as usize,
            };
            let rest = registers.get(next..).filter(|it| !it.is_empty())?;
            let window = &rest[..rest.len().min(if is_lenient { slots } else { 1 })];
            if let Some(register) = parameter.register.filter(|it| !window.contains(it)) {
                let [found, expected] = [register, window[0]]
                    .map(|it| opdwarf_variables::internal::register_name(self.target.machine, it));
                let name = self.name(parameter.die);
                return Some(format!("`{name}` is in {found}, not {expected}"));
            }
            next += slots;
        }
        None
    }

    /// Whether a parameter of two words takes two registers.
    fn has_pairs(&self) -> bool {
        elf::Machine(self.target.machine) != elf::EM_S390
    }

    fn parameters(&self, function: Die<'u, 'a>) -> Vec<Parameter<'u, 'a>> {
        let read = |die: Die<'u, 'a>| {
            let size = Type::of(self.units, die).size().unwrap_or(0);
            let is_pair = self.has_pairs() && size > die.unit.raw.address_size().into();
            let expressions = match Raw::of(self.units, die, DW_AT_location) {
                Ok(Raw::Single(expression)) => vec![expression],
                Ok(Raw::List(entries)) => entries.iter().map(|it| it.expression).collect(),
                _ => Vec::new(),
            };
            let mut expressions = expressions.into_iter().enumerate();
            let register = expressions.find_map(|(index, it)| register(it, index == 0, is_pair));
            Parameter {
                die,
                size,
                register,
            }
        };
        parameter_dies(function).map(read).collect()
    }

    pub(crate) fn judge(&self, moment: &Moment<'_, 'u, 'a>) -> Verdict {
        if let Some(verdict) = arguments::out_of_reach(moment) {
            return verdict;
        } else if let Some((_, why)) = self.omission(moment.subject.frame.subprogram) {
            return Verdict::refused(format!("pahole leaves the function out: {why}"));
        }
        let is_checked = !machine::pahole_registers(self.target.machine).is_empty();
        let is_changed = arguments::has_own_convention(self.target, moment.subject.frame);
        match arguments::bpftrace(moment).outcome {
            Outcome::Wrong if is_changed || arguments::is_computed(&moment.location) => {
                Verdict::wrong(
                    "pahole keeps the declared prototype, and this code is not passed it as declared",
                )
            }
            Outcome::Wrong | Outcome::Unknown if !is_checked => {
                Verdict::unknown("pahole does not check this machine's registers")
            }
            _ => Verdict::usable(),
        }
    }
}

fn parameter_dies<'u, 'a>(function: Die<'u, 'a>) -> impl Iterator<Item = Die<'u, 'a>> {
    (function.children()).filter_map(|(tag, die)| (tag == DW_TAG_formal_parameter).then_some(die))
}

/// The register that pahole takes from one entry of a list, whatever its addresses.
fn register(expression: Expression<'_, '_>, is_first: bool, is_pair: bool) -> Option<u16> {
    let operations = expression.operations().ok()?;
    let plain = |code: DwOp| matches!(code.0, 0x50..=0x6f).then(|| u16::from(code.0 - 0x50));
    let is_value = operations.iter().any(|it| it.0 == DW_OP_stack_value);
    let is_short = operations.len() == 1 || (operations.len() == 2 && is_value);
    match operations.first()? {
        (_, Operation::EntryValue { expression }) if is_short => match *expression.slice() {
            [code] => plain(DwOp(code)),
            _ => None,
        },
        _ if is_pair && !is_short => operations.iter().find_map(|it| plain(it.0)),
        _ if !is_first => None,
        (DwOp(code @ 0x70..=0x8f), _) if is_value => Some(u16::from(code - 0x70)),
        (code, _) => plain(*code),
    }
}
