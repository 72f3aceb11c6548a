//! The variables of a chain's frames, as plain values.

use std::collections::HashMap;

use opdwarf_reader::internal::Units;
use opdwarf_reader::{Chain, Symbolizer};

use crate::attributes;
use crate::cfi::Cfi;
use crate::context::Context;
use crate::frames::{Frame, frames};
use crate::location::{Location, Term};
use crate::storage::Storage;
use crate::variable::Role;

const MAX_NOP_BYTES: u64 = 64;

/// Finds variables in the file of one [`Symbolizer`]. Threads can share it.
pub struct VariableFinder<'s, 'a> {
    symbolizer: &'s Symbolizer<'a>,
    cfi: Cfi<'a>,
}

impl std::fmt::Debug for VariableFinder<'_, '_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("VariableFinder").finish_non_exhaustive()
    }
}

/// What is in scope in one frame. Names come from the file unescaped.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FrameVariables {
    /// `void` for a function that returns nothing. None where the DWARF does not say.
    pub return_type: Option<String>,
    /// The parameters as they are declared, then the variables from the outermost block inwards.
    pub variables: Vec<Variable>,
    /// Why a location is not known, or is not resolved to a register, in sentences for people.
    pub warnings: Vec<String>,
}

/// A parameter or variable, before the instruction at the chain's address runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// None for an unnamed parameter.
    pub name: Option<String>,
    /// Whether it is a parameter.
    pub role: Role,
    /// As a cast in C spells it. None where the DWARF does not say.
    pub type_name: Option<String>,
    /// As text, such as `rdi` or `[rsp+8]`. None if it is optimised out here.
    pub location: Option<String>,
    /// The same, for programs.
    pub storage: Option<Storage>,
    /// A variable of an inner block has the same name.
    pub is_shadowed: bool,
}

impl<'s, 'a> VariableFinder<'s, 'a> {
    /// Reads nothing until it is asked.
    pub fn new(symbolizer: &'s Symbolizer<'a>) -> Self {
        let cfi = Cfi::new(symbolizer.units());
        Self { symbolizer, cfi }
    }

    /// One for each of [`Chain::frames`], for a chain from the same symbolizer. Locations are those
    /// at the instruction, even if the chain is that of an earlier view.
    pub fn frames(&self, chain: &Chain<'a>) -> Vec<FrameVariables> {
        self.candidate(chain, 0, chain.frames().len())
    }

    /// The same for each of [`Chain::alternatives`].
    pub fn alternatives(&self, chain: &Chain<'a>) -> Vec<Vec<FrameVariables>> {
        let numbered = chain.alternatives().zip(1..);
        Vec::from_iter(numbered.map(|(frames, number)| self.candidate(chain, number, frames.len())))
    }

    fn candidate(&self, chain: &Chain<'a>, number: usize, count: usize) -> Vec<FrameVariables> {
        let frames = (self.symbolizer.point(chain, number)).map_or_else(Vec::new, frames);
        let context = (frames.first()).map_or_else(Context::default, |it| it.context(&self.cfi));
        let mut all = Vec::from_iter(frames.iter().map(|frame| self.frame(frame, &context)));
        // Some frames come from the line table alone.
        all.resize_with(count, FrameVariables::default);
        if frames.is_empty()
            && let Some(frame) = all.first_mut()
        {
            frame.warnings.extend(self.late_start(chain));
        }
        all
    }

    /// With `-fpatchable-function-entry`, as in arm64 kernels, GCC starts a DIE after the symbol's nops.
    fn late_start(&self, chain: &Chain<'a>) -> Option<String> {
        let pc = chain.placed()?;
        let symbol = self.symbolizer.units().symbols().at(pc)?;
        let is_described = |&offset: &u64| {
            let point = self
                .symbolizer
                .point_at(symbol.address.wrapping_add(offset), 0);
            point.is_some()
        };
        let start = (0..symbol.size.min(MAX_NOP_BYTES)).find(is_described)?;
        (pc - symbol.address < start).then(|| {
            format!("the DWARF describes the function's variables only from its symbol+{start} on")
        })
    }

    fn frame(&self, frame: &Frame<'_, 'a>, context: &Context) -> FrameVariables {
        let units: &Units<'a> = self.symbolizer.units();
        let found = frame.variables();
        let names = Vec::from_iter(found.iter().map(|variable| variable.name()));
        let mut deepest = HashMap::new();
        for (variable, name) in found.iter().zip(&names) {
            let depth = deepest.entry(name).or_insert(0);
            *depth = variable.depth.max(*depth);
        }
        let (mut variables, mut warnings) = (Vec::new(), Vec::new());
        for (variable, name) in found.iter().zip(&names) {
            let (ty, location) = (variable.ty(), variable.location(context));
            self.explain(&location, context, &mut warnings);
            if may_be_value(variable, &location, context.pc) {
                let why = "Clang writes no DW_OP_stack_value before DWARF 4";
                warnings.push(format!(
                    "an address in brackets may be the value itself: {why}"
                ));
            }
            let storage = Storage::of(&location, units);
            variables.push(Variable {
                name: name.clone(),
                role: variable.role,
                type_name: ty.is_known().then(|| ty.name()),
                location: storage.as_ref().map(|_| location.describe(units)),
                storage,
                is_shadowed: name.is_some() && variable.depth < deepest[name],
            });
        }
        warnings.dedup();
        FrameVariables {
            return_type: return_type(frame, &variables),
            variables,
            warnings,
        }
    }

    fn explain(&self, location: &Location, context: &Context, warnings: &mut Vec<String>) {
        match location {
            Location::Unknown(why) => warnings.push(format!("a location is not known: {why}")),
            Location::Uninitialized(inner) => self.explain(inner, context, warnings),
            Location::Pieces(pieces) => {
                for piece in pieces {
                    self.explain(&piece.location, context, warnings);
                }
            }
            Location::Memory(term) | Location::Value(term) => {
                if term.any(&|it| matches!(it, Term::Cfa { .. }))
                    && let Err(why) = self.cfi.cfa(context.pc)
                {
                    warnings.push(format!("`cfa` is not resolved to a register: {why}"));
                }
                if context.frame_base.is_none()
                    && term.any(&|it| matches!(it, Term::FrameBase { .. }))
                {
                    let why = "the function has no DW_AT_frame_base that can be read there";
                    warnings.push(format!("`frame_base` is not resolved to a register: {why}"));
                }
            }
            _ => {}
        }
    }
}

fn may_be_value(
    variable: &crate::variable::Variable<'_, '_>,
    location: &Location,
    pc: u64,
) -> bool {
    let unit = variable.die.unit;
    let is_clangs = || {
        let producer = attributes::inherited(variable.units, unit.root(), gimli::DW_AT_producer);
        let producer = producer.and_then(|(die, value)| attributes::text(die, value));
        producer.is_some_and(|it| it.contains("clang"))
    };
    let is_plain = || {
        let first = *variable.raw().ok()?.expression_at(pc)?.bytes.first()?;
        Some(matches!(
            gimli::DwOp(first),
            gimli::DW_OP_fbreg | gimli::DW_OP_addr
        ))
    };
    unit.raw.version() < 4
        && matches!(location, Location::Memory(_) | Location::Pieces(_))
        && is_plain() == Some(false)
        && is_clangs()
}

/// Go gives a function no type, and lists its results among its parameters.
fn return_type(frame: &Frame<'_, '_>, variables: &[Variable]) -> Option<String> {
    let results = variables.iter().filter(|it| it.role == Role::Result);
    let types = Vec::from_iter(results.map(|it| it.type_name.as_deref().unwrap_or("??")));
    match types[..] {
        [] => Some(frame.return_type())
            .filter(|ty| ty.is_known())
            .map(|ty| ty.name()),
        [only] => Some(only.to_owned()),
        _ => Some(format!("({})", types.join(", "))),
    }
}
