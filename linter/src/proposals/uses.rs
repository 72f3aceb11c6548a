//! Where one unit uses what proposals declare.

use gimli::{DwAt, DwForm, DwTag, SectionId, UnitOffset};
use opdwarf_dwarf::meaning::ScopeId;
use opdwarf_vocabulary::{DeclaredAttribute, DeclaredTag, Operation, Vocabulary};

/// The DIE in which a proposal's tag, attribute or operation is used.
#[derive(Clone, Copy)]
pub struct UsingDie {
    pub offset: UnitOffset,
    pub tag: DwTag,
    /// The scope that the DIE is or lies in.
    pub scope: Option<ScopeId>,
}

pub struct TagUse<'p> {
    pub site: UsingDie,
    pub declaration: &'p DeclaredTag,
    pub parent: Option<DwTag>,
}

pub struct AttributeUse<'p> {
    pub site: UsingDie,
    pub declaration: &'p DeclaredAttribute,
    pub name: DwAt,
    /// The form as it is stored, after any `DW_FORM_indirect`.
    pub form: DwForm,
}

pub struct FaultyOperation<'p> {
    pub site: UsingDie,
    pub attribute: DwAt,
    pub section: SectionId,
    pub fault: OperationFault<'p>,
}

pub struct Uses<'p> {
    pub vocabulary: &'p Vocabulary,
    pub tags: Vec<TagUse<'p>>,
    pub attributes: Vec<AttributeUse<'p>>,
    /// Only faulty uses of operations are kept, since a unit may have millions of expressions.
    pub faulty_operations: Vec<FaultyOperation<'p>>,
}

/// What is wrong with one use of a declared operation.
pub struct OperationFault<'p> {
    /// The operation that a proposal declares.
    pub operation: &'p Operation,
    /// What a message calls it: its name, or its opcode if the sub-opcode is at fault.
    pub subject: String,
    /// The operation's offset in its section.
    pub offset: usize,
    /// What is wrong, as a predicate whose subject is the operation.
    pub cause: String,
}
