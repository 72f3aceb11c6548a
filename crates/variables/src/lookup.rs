//! The variables of a chain's frames, as plain values.

use std::collections::HashMap;
use std::sync::Arc;

use opdwarf_dwarf::meaning::{LineTable, Units};
use opdwarf_reader::{Chain, Symbolizer};

use crate::cache::{Cache, DieId};
use crate::cfi::Cfi;
use crate::context::EvaluationContext;
use crate::description::{LocationDescription, LocationIndex};
use crate::frame_base::FrameBase;
use crate::frames::{Frame, frames};
use crate::location::{Location, Term};
use crate::prologue::FrameSetup;
use crate::scope_cache::ScopeCache;
use crate::storage::Storage;
use crate::value::InRegister;
use crate::variable::{Role, VariableDie};

/// Finds variables in the file of one [`Symbolizer`]. Threads can share it.
pub struct VariableFinder<'s, 'a> {
    symbolizer: &'s Symbolizer<'a>,
    cfi: Cfi<'a>,
    scopes: ScopeCache<'s, 'a>,
    /// By the subprogram's DIE.
    setups: Cache<DieId, FrameSetup>,
    /// By the unit's DIE.
    lines: Cache<DieId, LineTable>,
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
    /// Whether [`Chain::is_exact`] holds. If not, these may be another function's variables, or only some.
    pub is_exact: bool,
    /// False if no DIE has the frame's code, as in assembly, or in a function that lld folded.
    pub has_die: bool,
}

/// A parameter or variable, before the instruction at the chain's address runs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// None for an unnamed parameter.
    pub name: Option<String>,
    /// Whether it is a parameter.
    pub role: Role,
    /// The type's name, as a cast in C spells it. None where the DWARF does not say.
    pub type_name: Option<String>,
    /// The location as text, such as `rdi` or `[rsp+8]`. None if it is optimised out here.
    pub location: Option<String>,
    /// The location in the form that programs read.
    pub storage: Option<Storage>,
    /// A variable of an inner block has the same name.
    pub is_shadowed: bool,
    /// Why the variable may not be at `location`, though the DWARF says so. It is for people.
    pub doubt: Option<&'static str>,
    /// The value, if [`FrameVariables::read_registers`] found it. An integer is in decimal, and the
    /// bits of anything else are in hexadecimal.
    pub value: Option<String>,
    in_register: Option<InRegister>,
}

impl FrameVariables {
    /// Gives a value to each variable that is a register, or a register plus a constant. `registers`
    /// gives their contents at the chain's address, by names such as `rdi`.
    pub fn read_registers(&mut self, registers: &dyn Fn(&str) -> Option<u64>) {
        for variable in &mut self.variables {
            variable.value = (variable.in_register.as_ref()).and_then(|it| it.value(registers));
        }
    }
}

impl<'s, 'a> VariableFinder<'s, 'a> {
    /// Reads nothing until it is asked.
    pub fn new(symbolizer: &'s Symbolizer<'a>) -> Self {
        Self {
            symbolizer,
            cfi: Cfi::new(symbolizer.units()),
            scopes: ScopeCache::default(),
            setups: Cache::default(),
            lines: Cache::default(),
        }
    }

    /// The variables of each of [`Chain::frames`], for a chain from the same symbolizer. Locations are
    /// those at the instruction, even if the chain is that of an earlier view.
    pub fn frames(&self, chain: &Chain<'a>) -> Vec<FrameVariables> {
        self.candidate(chain, 0, chain.frames().len())
    }

    /// The variables of each frame of each of [`Chain::alternatives`].
    pub fn alternatives(&self, chain: &Chain<'a>) -> Vec<Vec<FrameVariables>> {
        let numbered = chain.alternatives().zip(1..);
        Vec::from_iter(numbered.map(|(frames, number)| self.candidate(chain, number, frames.len())))
    }

    fn candidate(&self, chain: &Chain<'a>, number: usize, count: usize) -> Vec<FrameVariables> {
        let point = self.symbolizer.point(chain, number);
        let mut frames = point.map_or_else(Vec::new, frames);
        if frames.is_empty() && number == 0 {
            frames.extend(self.frame_after_nops(chain));
        }
        let context = frames
            .first()
            .map_or_else(EvaluationContext::default, |frame| {
                self.base(frame).context(frame.point.pc, &self.cfi)
            });
        let mut all = Vec::from_iter(frames.iter().map(|frame| self.frame(frame, &context)));
        // Some frames come from the line table alone.
        all.resize_with(count, FrameVariables::default);
        for frame in &mut all {
            frame.is_exact = chain.is_exact();
        }
        all
    }

    fn base(&self, frame: &Frame<'s, 'a>) -> Arc<FrameBase<'s, 'a>> {
        self.scopes.frame_base(frame.point.units, frame.subprogram)
    }

    fn setup(&self, frame: &Frame<'s, 'a>) -> Arc<FrameSetup> {
        self.setups.get(DieId::of(frame.subprogram), || {
            let (unit, scopes) = (frame.point.unit, frame.point.scopes);
            let parse = || LineTable::parse(unit.skeleton().unwrap_or(unit), scopes);
            let lines = self.lines.get(DieId::of(unit.root()), parse);
            FrameSetup::new(frame.point, &self.base(frame), &lines, &self.cfi)
        })
    }

    /// With `-fpatchable-function-entry`, as in arm64 kernels, GCC starts a DIE after the symbol's nops.
    /// They change nothing, so each variable is already where it is after them.
    fn frame_after_nops(&self, chain: &Chain<'a>) -> Option<Frame<'s, 'a>> {
        let entry = self.symbolizer.entry_after_nops(chain.placed()?)?;
        frames(self.symbolizer.point_at(entry, 0)?).pop()
    }

    fn frame(&self, frame: &Frame<'s, 'a>, context: &EvaluationContext) -> FrameVariables {
        let units: &Units<'a> = self.symbolizer.units();
        let found = frame.variables(&self.scopes);
        let names = Vec::from_iter(found.iter().map(|variable| variable.name()));
        let mut deepest = HashMap::new();
        for (variable, name) in found.iter().zip(&names) {
            let depth = deepest.entry(name).or_insert(0);
            *depth = variable.depth.max(*depth);
        }
        let (mut variables, mut warnings) = (Vec::new(), Vec::new());
        for (variable, name) in found.iter().zip(&names) {
            let (location, doubt) = match &*self.scopes.locations(variable) {
                Ok(index) => {
                    let location = variable.typed(index.at(context));
                    let doubt = self.doubt(frame, variable, index, &location, context);
                    (location, doubt)
                }
                Err(why) => (Location::Unknown(why.clone()), None),
            };
            self.explain(&location, context, &mut warnings);
            let ty = variable.ty();
            let storage = Storage::of(&location, units);
            variables.push(Variable {
                value: None,
                in_register: InRegister::of(&location, variable.ty(), units),
                name: name.clone(),
                role: variable.role,
                type_name: ty.is_known().then(|| ty.name()),
                location: storage.as_ref().map(|_| location.describe(units)),
                storage,
                is_shadowed: name.is_some() && variable.depth < deepest[name],
                doubt,
            });
        }
        warnings.dedup();
        FrameVariables {
            return_type: return_type(frame, &variables),
            variables,
            warnings,
            is_exact: false,
            has_die: true,
        }
    }

    /// Why the variable may not be where the DWARF says.
    fn doubt(
        &self,
        frame: &Frame<'s, 'a>,
        variable: &VariableDie<'s, 'a>,
        index: &LocationIndex<'s, 'a>,
        location: &Location,
        context: &EvaluationContext,
    ) -> Option<&'static str> {
        if *location == Location::OptimizedOut {
            return None;
        }
        if variable.ty().is_descriptor() {
            return Some("this is a descriptor, and the data lies elsewhere");
        }
        if may_be_value(variable, index, location, context.pc) {
            return Some("the address may be the value itself, from Clang before DWARF 4");
        }
        if !location.any_term(&|term| matches!(term, Term::Register { .. })) {
            return None;
        }
        let setup = self.setup(frame);
        if setup.is_off_base(location, context) {
            return Some("the frame's register points elsewhere at this instruction");
        }
        let has_single_location = variable.role == Role::Parameter
            && matches!(index.description, LocationDescription::Single(_));
        (has_single_location && setup.may_be_unstored(location, context))
            .then_some("the prologue may not have stored it yet")
    }

    /// Adds a warning for each part of a location that is unknown, or not resolved to a register.
    fn explain(
        &self,
        location: &Location,
        context: &EvaluationContext,
        warnings: &mut Vec<String>,
    ) {
        match location {
            Location::Unknown(why) => warnings.push(format!("a location is not known: {why}")),
            Location::Uninitialized(inner) => self.explain(inner, context, warnings),
            Location::Pieces(pieces) => {
                for piece in pieces {
                    self.explain(&piece.location, context, warnings);
                }
            }
            Location::Memory(term) | Location::Value(term) => {
                if term.any(&|part| matches!(part, Term::Cfa { .. }))
                    && let Err(why) = self.cfi.cfa(context.pc)
                {
                    warnings.push(format!("`cfa` is not resolved to a register: {why}"));
                }
                if context.frame_base.is_none()
                    && term.any(&|part| matches!(part, Term::FrameBase { .. }))
                {
                    let why = "the function has no DW_AT_frame_base that can be read there";
                    warnings.push(format!("`frame_base` is not resolved to a register: {why}"));
                }
            }
            _ => {}
        }
    }
}

/// Whether a memory location may really be the variable's value. `DW_OP_stack_value` is new in DWARF 4,
/// and before that version Clang leaves the operation out.
fn may_be_value(
    variable: &VariableDie<'_, '_>,
    index: &LocationIndex<'_, '_>,
    location: &Location,
    pc: u64,
) -> bool {
    let unit = variable.die.unit;
    let is_plain = || {
        let first = *index.expression_at(pc)?.bytes.first()?;
        Some(matches!(
            gimli::DwOp(first),
            gimli::DW_OP_fbreg | gimli::DW_OP_addr
        ))
    };
    unit.version() < 4
        && matches!(location, Location::Memory(_) | Location::Pieces(_))
        && is_plain() == Some(false)
        && unit.is_from_clang() == Some(true)
}

/// The name of the frame's return type. Go gives a function no type, and lists its results among its
/// parameters.
fn return_type(frame: &Frame<'_, '_>, variables: &[Variable]) -> Option<String> {
    let results = variables
        .iter()
        .filter(|variable| variable.role == Role::Result);
    let types =
        Vec::from_iter(results.map(|variable| variable.type_name.as_deref().unwrap_or("??")));
    match types[..] {
        [] => Some(frame.return_type())
            .filter(|ty| ty.is_known())
            .map(|ty| ty.name()),
        [only] => Some(only.to_owned()),
        _ => Some(format!("({})", types.join(", "))),
    }
}
