//! The variable that a tracer is asked for, and its location at one address.

use std::sync::Arc;

use gimli::constants::*;
use opdwarf_dwarf::meaning::Die;
use opdwarf_variables::context::EvaluationContext;
use opdwarf_variables::description::{LocationDescription, LocationIndex};
use opdwarf_variables::expression::Expression;
use opdwarf_variables::frame_base::FrameBase;
use opdwarf_variables::frames::Frame;
use opdwarf_variables::location::{Location, Term};
use opdwarf_variables::scope_cache::{Parameters, ScopeCache};
use opdwarf_variables::variable::{Role, VariableDie};

use crate::abi::{self, RegisterShift};
use crate::access::MemberAccess;
use crate::fetch::Fetcher;
use crate::target::Target;
use crate::verdict::Verdict;

/// A variable of one copy of a function, and the member or element that is asked for.
pub(crate) struct ProbedVariable<'s, 'u, 'a> {
    pub target: &'s Target<'s, 'a>,
    pub frame: &'s Frame<'u, 'a>,
    pub variable: VariableDie<'u, 'a>,
    locations: Arc<Result<LocationIndex<'u, 'a>, String>>,
    frame_base: Arc<FrameBase<'u, 'a>>,
    cache: &'s ScopeCache<'u, 'a>,
    pub access: MemberAccess<'u, 'a>,
}

/// A probed variable at one address, with its location there.
pub(crate) struct VariableAtPc<'m, 'u, 'a> {
    pub probed: &'m ProbedVariable<'m, 'u, 'a>,
    pub context: EvaluationContext,
    pub location: Location,
}

impl<'s, 'u, 'a> ProbedVariable<'s, 'u, 'a> {
    /// For a variable that is judged at many points, whose location list is kept in `cache`.
    pub fn new(
        target: &'s Target<'s, 'a>,
        cache: &'s ScopeCache<'u, 'a>,
        frame: &'s Frame<'u, 'a>,
        variable: VariableDie<'u, 'a>,
        access: MemberAccess<'u, 'a>,
    ) -> Self {
        Self::with_locations(
            target,
            cache,
            frame,
            (variable, cache.locations(&variable)),
            access,
        )
    }

    /// For a variable whose location description the caller has read.
    pub fn with_locations(
        target: &'s Target<'s, 'a>,
        cache: &'s ScopeCache<'u, 'a>,
        frame: &'s Frame<'u, 'a>,
        (variable, locations): (
            VariableDie<'u, 'a>,
            Arc<Result<LocationIndex<'u, 'a>, String>>,
        ),
        access: MemberAccess<'u, 'a>,
    ) -> Self {
        let frame_base = cache.frame_base(frame.point.units, frame.subprogram);
        Self {
            target,
            frame,
            variable,
            locations,
            frame_base,
            cache,
            access,
        }
    }

    /// The variable's location description, or why it cannot be read.
    pub fn description(&self) -> Result<&LocationDescription<'u, 'a>, &String> {
        (*self.locations).as_ref().map(|index| &index.description)
    }

    /// Whether `DW_AT_start_scope` says that the variable's location or constant does not hold here.
    pub fn is_out_of_scope(&self, pc: u64) -> bool {
        (*self.locations)
            .as_ref()
            .is_ok_and(|index| !index.holds_at(pc))
    }

    /// The expression of the variable's location at an address.
    pub fn expression_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        (*self.locations).as_ref().ok()?.expression_at(pc)
    }

    /// The expression of the function's frame base at an address.
    pub fn frame_base_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        self.frame_base.expression_at(pc)
    }

    /// The location description of another DIE, which a tracer may find in place of the variable's.
    pub fn locations_of(&self, die: Die<'u, 'a>) -> Arc<Result<LocationIndex<'u, 'a>, String>> {
        if die.key() == self.variable.die.key() {
            return Arc::clone(&self.locations);
        }
        self.cache.locations(&VariableDie {
            die,
            is_omitted: false,
            ..self.variable
        })
    }

    /// The parameters of the function or inlined copy.
    pub fn parameters(&self) -> Arc<Parameters<'u, 'a>> {
        self.frame.parameters(self.cache)
    }

    /// How many of the function's parameters come before the variable.
    pub fn earlier_parameters(&self) -> usize {
        self.parameters().count_before(&self.variable)
    }

    /// Why the calling convention does not pass parameter N, the variable, in argument register N.
    /// The error says what is not known of the convention.
    pub fn register_shift(&self) -> Result<Option<RegisterShift>, String> {
        abi::shift(
            self.target,
            self.frame,
            &self.parameters().list[..self.earlier_parameters()],
        )
    }

    pub fn context(&self, pc: u64) -> EvaluationContext {
        self.frame_base.context(pc, &self.target.cfi)
    }

    pub fn at(&self, pc: u64) -> VariableAtPc<'_, 'u, 'a> {
        let context = self.context(pc);
        let location = match &*self.locations {
            Ok(index)
                if matches!(index.description, LocationDescription::Absent)
                    && self.variable.is_external() =>
            {
                let (symbol, offset) = (self.access.path.variable.clone(), 0);
                Location::Memory(Term::Undefined { symbol, offset })
            }
            Ok(index) => index.at(&context),
            Err(damage) => Location::Unknown(damage.clone()),
        };
        VariableAtPc {
            probed: self,
            context,
            location,
        }
    }

    pub fn is_inlined(&self) -> bool {
        self.frame.function.offset != self.frame.subprogram.offset
    }
}

impl<'m, 'u, 'a> VariableAtPc<'m, 'u, 'a> {
    pub fn fetcher(&self) -> Fetcher<'m, 'u, 'a> {
        Fetcher {
            target: self.probed.target,
            access: &self.probed.access,
            word: self.probed.frame.point.unit.address_size().into(),
            is_entry: self.context.is_entry,
        }
    }

    pub fn describe(&self) -> String {
        self.location.describe(self.probed.target.units)
    }

    /// A fetch argument that reads the right value here, if the kernel's syntax has one.
    pub fn correct_fetch(&self) -> Option<String> {
        if self.is_not_yet_stored() || self.per_cpu_fault().is_some() {
            return None;
        }
        self.fetcher().correct_fetch(&self.location)
    }

    /// The verdict on a per-CPU variable, if this is one. Its symbol is only an offset, to which no
    /// tracer adds the processor's base.
    pub fn per_cpu_fault(&self) -> Option<Verdict> {
        let target = self.probed.target;
        if !target.kind().is_kernel() {
            return None;
        }
        let address = match &self.location {
            Location::Memory(Term::Address(address)) => *address,
            Location::Memory(Term::Undefined { symbol, .. }) => {
                *target.addresses_of(symbol).first()?
            }
            _ => return None,
        };
        let mut sections = target.units.layout().sections().iter();
        let section = sections.find(|section| section.name == ".data..percpu")?;
        (section.address..section.end()).contains(&address).then(|| {
            Verdict::wrong("it is a per-CPU variable, and its symbol is not the address of any processor's copy")
        })
    }

    /// Whether this is a parameter at the entry, with one location for the whole function that
    /// holds only once the prologue has made the frame and stored it there.
    pub fn is_not_yet_stored(&self) -> bool {
        let (variable, description) = (self.probed.variable, self.probed.description());
        let is_candidate = self.context.is_entry
            && variable.role == Role::Parameter
            && matches!(description, Ok(LocationDescription::Single(_)));
        if !is_candidate {
            return false;
        }
        let Location::Memory(Term::Register { register, offset }) = &self.location else {
            return false;
        };
        match &self.context.cfa {
            Some(Term::Register {
                register: sp,
                offset: cfa,
            }) if sp == register => *offset < 0 || !self.is_from_cfa() && offset != cfa,
            // The frame pointer is still the caller's.
            Some(_) => matches!(
                self.context.frame_base,
                Some(Term::Register { register: base, .. }) if base == *register
            ),
            None => false,
        }
    }

    /// Whether the location counts from the CFA, which is right even before the prologue.
    fn is_from_cfa(&self) -> bool {
        let own = self.probed.expression_at(self.context.pc);
        own.is_some_and(|expression| expression.bytes.first() == Some(&DW_OP_call_frame_cfa.0))
            || self.has_cfa_base()
    }

    /// Whether the frame base is just `DW_OP_call_frame_cfa`.
    pub fn has_cfa_base(&self) -> bool {
        let base = self.probed.frame_base_at(self.context.pc);
        base.is_some_and(|expression| expression.bytes.slice() == [DW_OP_call_frame_cfa.0])
    }
}
