//! What each tracer makes of one variable at one address.

pub mod arguments;
pub mod blocklist;
pub mod btf;
mod fentry;
pub mod perf;
pub mod survey;
pub mod systemtap;

use gimli::constants::*;
use opdwarf_dwarf::Intervals;
use opdwarf_dwarf::meaning::Die;
use opdwarf_variables::internal::{
    Context, Expression, Frame, Location, Raw, Role, Term, Variable,
};

use crate::access::Access;
use crate::fetch::Fetcher;
use crate::target::Target;

/// Each scope is judged with all those around it, and each point is printed with its chain.
pub(crate) const MAX_DEPTH: usize = 1024;

/// A longer location list gets an index, since each of its entries may be judged.
const MAX_SCANNED_ENTRIES: usize = 32;

/// From the worst to the best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The tracer gives a value with no warning, and it is not the variable's.
    Wrong,
    /// It gives an error, or a placeholder.
    Refused,
    Unknown,
    Usable,
    /// It puts no probe here.
    Skipped,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Wrong => "wrong",
            Self::Refused => "refused",
            Self::Unknown => "unknown",
            Self::Usable => "usable",
            Self::Skipped => "skipped",
        }
    }

    pub fn is_failure(self) -> bool {
        self <= Self::Refused
    }
}

/// What a failure comes from, so that a lint rule can pass over what another reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The tracer's own limits.
    Tracer,
    /// The variable has no location here.
    Missing,
    /// The function has no frame base or no call frame information here.
    Frame,
    /// The parameter's slot is not filled yet.
    Prologue,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub outcome: Outcome,
    pub cause: Cause,
    /// Empty where there is nothing to say.
    pub reason: String,
    /// The fetch argument that perf writes, right or wrong.
    pub fetch: Option<String>,
    /// perf goes on without the variable here, if another point has it. Other refusals end it.
    pub(crate) is_gap: bool,
}

impl Verdict {
    pub(crate) fn new(outcome: Outcome, reason: impl Into<String>) -> Self {
        Self {
            outcome,
            cause: Cause::Tracer,
            reason: reason.into(),
            fetch: None,
            is_gap: false,
        }
    }

    pub(crate) fn usable() -> Self {
        Self::new(Outcome::Usable, "")
    }

    /// Usable, with a condition such as the release that it takes.
    pub(crate) fn usable_with(condition: impl Into<String>) -> Self {
        Self::new(Outcome::Usable, condition)
    }

    /// The worse of the two. Of equal ones it is the first that has something to say.
    pub(crate) fn or_worse(self, other: Self) -> Self {
        if other.outcome < self.outcome || (other.outcome == self.outcome && self.reason.is_empty())
        {
            let fetch = self.fetch;
            return Self { fetch, ..other };
        }
        self
    }

    pub(crate) fn wrong(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Wrong, reason)
    }

    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Refused, reason)
    }

    pub(crate) fn unknown(reason: impl Into<String>) -> Self {
        Self::new(Outcome::Unknown, reason)
    }

    pub(crate) fn missing() -> Self {
        Self::gap("it has no location here").because(Cause::Missing)
    }

    pub(crate) fn gap(reason: impl Into<String>) -> Self {
        let is_gap = true;
        Self {
            is_gap,
            ..Self::refused(reason)
        }
    }

    pub(crate) fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}

/// libdw, through which perf and SystemTap read, takes an expression in a block form only before
/// DWARF 4. Go writes one there too.
pub(crate) fn check_form(die: Die<'_, '_>, attribute: DwAt) -> Result<(), String> {
    let form = (die.entry()).and_then(|entry| Some(entry.value(attribute)?.form));
    match (form, die.unit.encoding().version) {
        (
            Some(form @ (DW_FORM_block | DW_FORM_block1 | DW_FORM_block2 | DW_FORM_block4)),
            version @ 4..,
        ) => Err(format!(
            "libdw takes no {attribute} as a {form} in DWARF {version}"
        )),
        _ => Ok(()),
    }
}

/// A variable of one copy of a function, and what is asked of it.
pub(crate) struct Subject<'s, 'u, 'a> {
    pub target: &'s Target<'s, 'a>,
    pub frame: &'s Frame<'u, 'a>,
    pub variable: Variable<'u, 'a>,
    pub raw: Result<Raw<'u, 'a>, String>,
    /// The entries of a long list, by address.
    index: Option<Intervals<usize>>,
    pub access: Access<'u, 'a>,
}

/// A subject at one address.
pub(crate) struct Moment<'m, 'u, 'a> {
    pub subject: &'m Subject<'m, 'u, 'a>,
    pub context: Context,
    pub location: Location,
}

impl<'s, 'u, 'a> Subject<'s, 'u, 'a> {
    pub fn new(
        target: &'s Target<'s, 'a>,
        frame: &'s Frame<'u, 'a>,
        variable: Variable<'u, 'a>,
        access: Access<'u, 'a>,
    ) -> Self {
        let raw = variable.raw().map_err(|damage| damage.to_string());
        let index = match &raw {
            Ok(Raw::List(entries)) if entries.len() > MAX_SCANNED_ENTRIES => {
                let numbered = entries.iter().enumerate();
                let ranges =
                    numbered.filter_map(|(number, entry)| Some((entry.range.clone()?, number)));
                Some(Intervals::new(
                    ranges.filter(|(range, _)| !range.is_empty()),
                ))
            }
            _ => None,
        };
        Self {
            target,
            frame,
            raw,
            index,
            variable,
            access,
        }
    }

    pub fn expression_at(&self, pc: u64) -> Option<Expression<'u, 'a>> {
        let narrowed = self.narrowed(pc);
        (narrowed.as_ref().or(self.raw.as_ref().ok()))?.expression_at(pc)
    }

    /// Of a long list, only the first entry that holds `pc`.
    fn narrowed(&self, pc: u64) -> Option<Raw<'u, 'a>> {
        let Ok(Raw::List(entries)) = &self.raw else {
            return None;
        };
        let first = self.index.as_ref()?.at(pc).into_iter().min()?;
        Some(Raw::List(vec![entries[first].clone()]))
    }

    pub fn context(&self, pc: u64) -> Context {
        let (units, function) = (self.frame.point.units, self.frame.subprogram);
        Context::new(units, function, pc, &self.target.cfi)
    }

    pub fn at(&self, pc: u64) -> Moment<'_, 'u, 'a> {
        let context = self.context(pc);
        let location = match &self.raw {
            Ok(Raw::Absent) if self.variable.is_external() => {
                let (symbol, offset) = (self.access.path.variable.clone(), 0);
                Location::Memory(Term::Undefined { symbol, offset })
            }
            Ok(raw) => self.narrowed(pc).as_ref().unwrap_or(raw).at(&context),
            Err(damage) => Location::Unknown(damage.clone()),
        };
        Moment {
            subject: self,
            context,
            location,
        }
    }

    pub fn is_inlined(&self) -> bool {
        self.frame.function.offset != self.frame.subprogram.offset
    }
}

impl<'m, 'u, 'a> Moment<'m, 'u, 'a> {
    pub fn fetcher(&self) -> Fetcher<'m, 'u, 'a> {
        Fetcher {
            target: self.subject.target,
            access: &self.subject.access,
            word: self.subject.frame.point.unit.address_size().into(),
            is_entry: self.context.is_entry,
        }
    }

    pub fn describe(&self) -> String {
        self.location.describe(self.subject.target.units)
    }

    /// A fetch argument that reads the right value here, if the kernel's syntax has one.
    pub fn ready(&self) -> Option<String> {
        if self.is_unfilled() || self.per_cpu_fault().is_some() {
            return None;
        }
        self.fetcher().ready(&self.location)
    }

    /// A per-CPU variable's symbol is only an offset, to which no tracer adds the processor's base.
    pub fn per_cpu_fault(&self) -> Option<Verdict> {
        let target = self.subject.target;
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
    pub fn is_unfilled(&self) -> bool {
        let Subject { variable, raw, .. } = self.subject;
        let is_candidate = self.context.is_entry
            && variable.role == Role::Parameter
            && matches!(raw, Ok(Raw::Single(_)));
        let (true, Location::Memory(Term::Register { register, offset })) =
            (is_candidate, &self.location)
        else {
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
        let own = self.subject.expression_at(self.context.pc);
        own.is_some_and(|it| it.bytes.first() == Some(&DW_OP_call_frame_cfa.0))
            || self.has_cfa_base()
    }

    /// Whether the frame base is just `DW_OP_call_frame_cfa`.
    pub fn has_cfa_base(&self) -> bool {
        let frame = self.subject.frame;
        let base = Raw::of(frame.point.units, frame.subprogram, DW_AT_frame_base).ok();
        let base = base.and_then(|base| base.expression_at(self.context.pc));
        base.is_some_and(|it| it.bytes.slice() == [DW_OP_call_frame_cfa.0])
    }
}

/// Tracers mostly read a DIE's own attributes, and not those of its origins.
pub(crate) fn has(die: Die<'_, '_>, name: DwAt) -> bool {
    die.entry().is_some_and(|entry| entry.has(name))
}

/// One of the DIE's own strings.
pub(crate) fn string<'a>(die: Die<'_, 'a>, name: DwAt) -> Option<&'a [u8]> {
    die.entry()?.string(name)
}

/// Whether the unit's `DW_AT_producer` has this word.
pub(crate) fn producer_has(die: Die<'_, '_>, word: &str) -> bool {
    string(die.unit.root(), DW_AT_producer)
        .is_some_and(|it| String::from_utf8_lossy(it).contains(word))
}

/// A register's number as the tracers' tables have it.
fn register_number(register: u64) -> Result<u16, Verdict> {
    let unknown = |_| Verdict::unknown(format!("its location names register {register}"));
    register.try_into().map_err(unknown)
}
