//! Types: their kinds, names, sizes and members (§5).

mod definitions;
mod members;
mod name;
mod sizes;

use gimli::constants::*;

use crate::meaning::die::{Die, Entry};
use crate::meaning::unit::Unit;
use crate::meaning::units::Units;

pub use definitions::TypeDefinitions;
pub use members::{BitField, DataMember};
pub use sizes::{ArrayDimension, ArrayLayout};

/// Real chains of typedefs, qualifiers and dimensions are far shorter. A longer one is a loop.
const MAX_TYPE_LINKS: usize = 256;

/// What a type is, once its typedefs and qualifiers are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeKind {
    /// The absence of a type, as for a function that returns nothing (§5.2).
    Void,
    /// A base type with this encoding (§5.1).
    Base(DwAte),
    /// A pointer or a reference.
    Pointer,
    /// A structure, class or interface.
    Struct,
    /// A union.
    Union,
    /// An enumeration.
    Enum,
    /// An array.
    Array,
    /// A subroutine type (§5.10).
    Function,
    /// Any other type, such as a pointer to a member.
    Other,
    /// The DWARF does not give the type, or it cannot be read.
    Unknown,
}

#[derive(Clone, Copy)]
enum TypeNode<'u, 'a> {
    Void,
    Unknown,
    Die(Die<'u, 'a>, DwTag),
}

/// A type, which need not have a DIE of its own: it may be void, unknown, or a row of an array with
/// several dimensions.
#[derive(Clone, Copy)]
pub struct Type<'u, 'a> {
    units: &'u Units<'a>,
    node: TypeNode<'u, 'a>,
    /// How many of an array's dimensions have been indexed.
    indexed: usize,
    /// The unit that the type was reached from. A partial unit may not state its language.
    referring_unit: &'u Unit<'a>,
}

fn qualifier(tag: DwTag) -> Option<&'static str> {
    Some(match tag {
        DW_TAG_const_type => "const",
        DW_TAG_volatile_type => "volatile",
        DW_TAG_restrict_type => "restrict",
        DW_TAG_atomic_type => "_Atomic",
        DW_TAG_immutable_type => "immutable",
        DW_TAG_packed_type => "packed",
        DW_TAG_shared_type => "shared",
        _ => return None,
    })
}

/// Whether the type only renames or qualifies another.
fn is_wrapper(tag: DwTag) -> bool {
    matches!(tag, DW_TAG_typedef | DW_TAG_template_alias) || qualifier(tag).is_some()
}

impl<'u, 'a> Type<'u, 'a> {
    /// The type that a DIE has, itself or through its origins. With none it is void (§5.2).
    pub fn of(units: &'u Units<'a>, die: Die<'u, 'a>) -> Self {
        let mut node = TypeNode::Unknown;
        for (die, entry) in die.with_origins(units) {
            if let Some(value) = entry.value(DW_AT_type) {
                node = die
                    .follow(units, value)
                    .map_or(TypeNode::Unknown, |target| Self::at(units, target).node);
                break;
            }
            // An origin that cannot be read may have had one.
            if !entry.has(DW_AT_abstract_origin) && !entry.has(DW_AT_specification) {
                node = TypeNode::Void;
            }
        }
        Self::new(units, node, die.unit)
    }

    /// The type that this DIE defines.
    pub fn at(units: &'u Units<'a>, die: Die<'u, 'a>) -> Self {
        let read = || {
            let entry = die.entry()?;
            // A stub stands for the type in a type unit (§5.7.1).
            let whole = entry
                .value(DW_AT_signature)
                .and_then(|signature| die.follow(units, signature));
            Some(match whole {
                Some(whole) => TypeNode::Die(whole, whole.entry()?.tag()),
                None => TypeNode::Die(die, entry.tag()),
            })
        };
        Self::new(units, read().unwrap_or(TypeNode::Unknown), die.unit)
    }

    /// A function's return type. Without `DW_AT_type` it is void, unless the compiler was told to leave
    /// types out.
    pub fn returned_by(units: &'u Units<'a>, function: Die<'u, 'a>) -> Self {
        let ty = Self::of(units, function);
        let is_stated = || {
            // Go lists results among the parameters, and leaves a copy's unnamed ones out.
            let is_copy = function
                .entry()
                .is_some_and(|entry| entry.tag() == DW_TAG_inlined_subroutine);
            if is_copy && function.unit.language() == Some(DW_LNAME_Go) {
                return false;
            }
            let mut origins = function.with_origins(units);
            origins.any(|(die, entry)| entry.has(DW_AT_prototyped) || die.unit.has_types())
        };
        match ty.node {
            TypeNode::Void if !is_stated() => ty.with(TypeNode::Unknown),
            // An assembler's word for a type that it cannot know.
            TypeNode::Die(die, DW_TAG_unspecified_type) if die.source_name(units).is_none() => {
                ty.with(TypeNode::Unknown)
            }
            _ => ty,
        }
    }

    fn new(units: &'u Units<'a>, node: TypeNode<'u, 'a>, referring_unit: &'u Unit<'a>) -> Self {
        Self {
            units,
            node,
            indexed: 0,
            referring_unit,
        }
    }

    fn with(self, node: TypeNode<'u, 'a>) -> Self {
        Self::new(self.units, node, self.referring_unit)
    }

    /// The type as that of an object, for which a missing type means unknown and not void.
    pub fn never_void(self) -> Self {
        match self.node {
            TypeNode::Void => self.with(TypeNode::Unknown),
            _ => self,
        }
    }

    /// Whether the DWARF gives the type, though perhaps not every type that it is made of.
    pub fn is_known(self) -> bool {
        !matches!(self.node, TypeNode::Unknown)
    }

    /// The type's DIE. None if it is void or unknown.
    pub fn die(self) -> Option<Die<'u, 'a>> {
        match self.node {
            TypeNode::Die(die, _) => Some(die),
            TypeNode::Void | TypeNode::Unknown => None,
        }
    }

    fn tag(self) -> Option<DwTag> {
        match self.node {
            TypeNode::Die(_, tag) => Some(tag),
            TypeNode::Void | TypeNode::Unknown => None,
        }
    }

    fn entry(self) -> Option<Entry<'u, 'a>> {
        self.die()?.entry()
    }

    fn language(self) -> Option<DwLname> {
        (self.die().and_then(|die| die.unit.language())).or_else(|| self.referring_unit.language())
    }

    /// The type that this one's `DW_AT_type` names.
    fn inner(self) -> Self {
        self.with(
            self.die()
                .map_or(TypeNode::Unknown, |die| Self::of(self.units, die).node),
        )
    }

    fn without(mut self, is_wrapper: impl Fn(DwTag) -> bool) -> Self {
        for _ in 0..MAX_TYPE_LINKS {
            if !self.tag().is_some_and(&is_wrapper) {
                return self;
            }
            self = self.inner();
        }
        self.with(TypeNode::Unknown)
    }

    /// The type without its typedefs and qualifiers.
    pub fn peeled(self) -> Self {
        self.without(is_wrapper)
    }

    /// The type without its qualifiers. A typedef is kept.
    pub fn unqualified(self) -> Self {
        self.without(|tag| qualifier(tag).is_some())
    }

    /// What the type is, once its typedefs and qualifiers are removed.
    pub fn kind(self) -> TypeKind {
        let ty = self.peeled();
        let tag = match ty.node {
            TypeNode::Void => return TypeKind::Void,
            TypeNode::Unknown => return TypeKind::Unknown,
            TypeNode::Die(_, tag) => tag,
        };
        match tag {
            DW_TAG_base_type => ty.encoding().map_or(TypeKind::Other, TypeKind::Base),
            DW_TAG_pointer_type | DW_TAG_reference_type | DW_TAG_rvalue_reference_type => {
                TypeKind::Pointer
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_interface_type => TypeKind::Struct,
            DW_TAG_union_type => TypeKind::Union,
            DW_TAG_enumeration_type => TypeKind::Enum,
            DW_TAG_array_type => TypeKind::Array,
            DW_TAG_subroutine_type => TypeKind::Function,
            _ => TypeKind::Other,
        }
    }

    fn encoding(self) -> Option<DwAte> {
        Some(DwAte(
            self.entry()?.unsigned(DW_AT_encoding)?.try_into().ok()?,
        ))
    }

    /// The encoding of an enumeration, or of its underlying type (§5.9).
    pub fn enum_encoding(self) -> Option<DwAte> {
        let ty = self.peeled();
        ty.encoding().or_else(|| ty.inner().peeled().encoding())
    }

    /// The type that a pointer or reference points to. None for any other type.
    pub fn pointee(self) -> Option<Self> {
        let ty = self.peeled();
        (ty.kind() == TypeKind::Pointer).then(|| ty.inner())
    }

    /// The type that one index into an array gives (§5.5). For `int [2][3]` it is `int [3]`.
    pub fn element(self) -> Option<Self> {
        let ty = Some(self.peeled()).filter(|ty| ty.tag() == Some(DW_TAG_array_type))?;
        Some(match ty.dimensions().nth(1) {
            Some(_) => Self {
                indexed: ty.indexed + 1,
                ..ty
            },
            None => ty.inner(),
        })
    }

    /// The dimensions that have not been indexed, in the source's order.
    fn dimensions(self) -> impl Iterator<Item = Die<'u, 'a>> {
        (self.die().into_iter().flat_map(Die::children))
            .filter(|(tag, _)| matches!(*tag, DW_TAG_subrange_type | DW_TAG_enumeration_type))
            .map(|(_, die)| die)
            .skip(self.indexed)
    }

    /// The length of the first dimension (§5.13). None if it is flexible, or known only at run time.
    pub fn count(self) -> Option<u64> {
        let ty = Some(self.peeled()).filter(|ty| ty.tag() == Some(DW_TAG_array_type))?;
        ty.count_of(ty.dimensions().next()?)
    }

    fn lower_bound(self, subrange: &Entry<'u, 'a>) -> Option<i128> {
        if let Some(stated) = subrange.value(DW_AT_lower_bound) {
            return stated.integer();
        }
        let default = self.language().and_then(DwLname::default_lower_bound);
        Some(default.unwrap_or(0) as i128)
    }

    fn count_of(self, dimension: Die<'u, 'a>) -> Option<u64> {
        let entry = dimension.entry()?;
        let bound = |name| entry.value(name).map(|value| value.integer());
        if let Some(count) = bound(DW_AT_count) {
            return count?.try_into().ok();
        }
        let lower = self.lower_bound(&entry)?;
        let count = bound(DW_AT_upper_bound)??
            .checked_sub(lower)?
            .checked_add(1)?;
        // GCC writes the bound of an empty array as an unsigned -1.
        let mask = crate::address_mask(dimension.unit.address_size());
        Some(count.max(0) as u64 & mask)
    }

    /// Whether the type is only declared, as by `struct inode;`. [`TypeDefinitions`] finds its
    /// definition.
    pub fn is_declaration(self) -> bool {
        let entry = self.peeled().entry();
        entry.is_some_and(|entry| entry.is_flagged(DW_AT_declaration))
    }
}
