//! The sizes of types, and where an array's elements lie (§2.21, §5.5, §5.13).

use gimli::constants::*;
use opdwarf_codes::DW_AT_LLVM_vector_size;

use super::{MAX_TYPE_LINKS, Type, TypeKind, is_wrapper};
use crate::container::Architecture;
use crate::meaning::die::Entry;

/// Finds the definition of a type that its unit only declares.
type FindDefinition<'f, 'u, 'a> = &'f dyn Fn(Type<'u, 'a>) -> Option<Type<'u, 'a>>;

/// Where the elements of an array lie.
pub struct ArrayLayout<'u, 'a> {
    /// The dimensions in storage order: the index of the last one varies fastest.
    pub dimensions: Vec<ArrayDimension>,
    /// The type that is left when every dimension is indexed.
    pub element: Type<'u, 'a>,
}

/// One dimension of an array (§5.13).
#[derive(Clone, Copy)]
pub struct ArrayDimension {
    /// The dimension's position among the subscripts in the source, from 0.
    pub position: usize,
    /// The first element's index. None if it is known only at run time.
    pub lower_bound: Option<i128>,
    /// The number of elements. None if the array is flexible, or the number is known only at run time.
    pub count: Option<u64>,
    /// The distance from one element to the next.
    pub stride_bits: u64,
}

impl<'u, 'a> Type<'u, 'a> {
    /// The type's size in bytes, with any padding of an atomic type and between an array's elements.
    /// None if it is not a constant, or the type is only declared.
    pub fn size(self) -> Option<u64> {
        self.size_within(&|_| None, MAX_TYPE_LINKS)
    }

    /// `links` bounds the recursion, since damage can make an array its own element.
    pub(super) fn size_within(
        self,
        find_definition: FindDefinition<'_, 'u, 'a>,
        links: usize,
    ) -> Option<u64> {
        let links = links.checked_sub(1)?;
        let ty = self.without(|tag| is_wrapper(tag) && tag != DW_TAG_atomic_type);
        let entry = ty.entry()?;
        if ty.indexed == 0
            && let Some(size) = entry.unsigned(DW_AT_byte_size)
        {
            // In LLVM's extension for GPUs, a base type may be a vector, and then states one element's size.
            return match ty.tag() {
                Some(DW_TAG_base_type) => {
                    size.checked_mul(entry.unsigned(DW_AT_LLVM_vector_size).unwrap_or(1))
                }
                _ => Some(size),
            };
        }
        let address_size = u64::from(ty.die()?.unit.address_size());
        match ty.tag()? {
            DW_TAG_atomic_type => {
                Some(ty.atomic_size(ty.inner().size_within(find_definition, links)?))
            }
            DW_TAG_enumeration_type | DW_TAG_subrange_type => {
                ty.inner().size_within(find_definition, links)
            }
            DW_TAG_array_type => {
                let outermost = *ty
                    .layout_within(find_definition, links)?
                    .dimensions
                    .first()?;
                let bits = u128::from(outermost.count?) * u128::from(outermost.stride_bits);
                bits.div_ceil(8).try_into().ok()
            }
            // Itanium C++ ABI §2.3: a pointer to a member function also holds an adjustment of `this`.
            DW_TAG_ptr_to_member_type if ty.inner().kind() == TypeKind::Function => {
                Some(2 * address_size)
            }
            DW_TAG_ptr_to_member_type => Some(address_size),
            _ if ty.kind() == TypeKind::Pointer => Some(address_size),
            _ if ty.is_declaration() => find_definition(ty)?.size_within(&|_| None, links),
            _ => None,
        }
    }

    /// Clang pads a small atomic type to a power of two, and does not say so in the DWARF.
    /// GCC keeps the plain type's size. C17 §6.2.5p27 allows both.
    fn atomic_size(self, plain_size: u64) -> u64 {
        let largest_padded = match self.units.architecture() {
            Architecture::X86_64
            | Architecture::Aarch64
            | Architecture::Ppc64
            | Architecture::RiscV
            | Architecture::S390 => 16,
            Architecture::Ppc => 4,
            Architecture::Mips => self.referring_unit.address_size().into(),
            _ => 8,
        };
        if plain_size > largest_padded || plain_size.is_power_of_two() {
            return plain_size;
        }
        // Type units and partial units name no producer.
        let own = self.die().and_then(|die| die.unit.is_from_clang());
        if own.or_else(|| self.referring_unit.is_from_clang()) == Some(true) {
            plain_size.next_power_of_two()
        } else {
            plain_size
        }
    }

    /// The larger size that this type has if it is atomic and the DWARF cannot say so.
    /// `DW_TAG_atomic_type` is new in version 5, and before it Clang names the plain type.
    pub fn size_if_unmarked_atomic(self) -> Option<u64> {
        if self.die()?.unit.version() >= 5 {
            return None;
        }
        let size = self.size()?;
        Some(self.atomic_size(size)).filter(|&padded| padded != size)
    }

    /// Whether an object of this type is only a descriptor, which says where the data is (§2.18.1).
    pub fn is_descriptor(self) -> bool {
        let entry = self.peeled().entry();
        entry.is_some_and(|entry| entry.has(DW_AT_data_location))
    }

    pub(super) fn layout_within(
        self,
        find_definition: FindDefinition<'_, 'u, 'a>,
        links: usize,
    ) -> Option<ArrayLayout<'u, 'a>> {
        let ty = self.peeled();
        if ty.kind() != TypeKind::Array || ty.is_descriptor() {
            return None;
        }
        let (entry, element) = (ty.entry()?, ty.inner());
        let mut stride_bits = match stated_stride(&entry) {
            Some(stated) => stated,
            None => {
                (element.size_within(find_definition, links)).and_then(|size| size.checked_mul(8))
            }
        };
        let mut fastest_first: Vec<_> = ty.dimensions().take(MAX_TYPE_LINKS).enumerate().collect();
        if !ty.is_column_major(&entry) {
            fastest_first.reverse();
        }
        let mut dimensions = Vec::new();
        for (position, die) in fastest_first {
            let subrange = die.entry()?;
            let dimension = ArrayDimension {
                position,
                lower_bound: ty.lower_bound(&subrange),
                count: ty.count_of(die),
                stride_bits: stated_stride(&subrange).unwrap_or(stride_bits)?,
            };
            stride_bits =
                (dimension.count).and_then(|count| count.checked_mul(dimension.stride_bits));
            dimensions.push(dimension);
        }
        dimensions.reverse();
        (!dimensions.is_empty()).then_some(ArrayLayout {
            dimensions,
            element,
        })
    }

    /// Without `DW_AT_ordering`, the language decides (§5.5).
    fn is_column_major(self, array: &Entry<'u, 'a>) -> bool {
        if let Some(ordering) = array.unsigned(DW_AT_ordering) {
            return ordering == u64::from(DW_ORD_col_major.0);
        }
        self.language() == Some(DW_LNAME_Fortran)
    }
}

/// The stride in bits that a DIE states, if it states one. The inner None is a stride that is negative,
/// or known only at run time.
fn stated_stride(entry: &Entry<'_, '_>) -> Option<Option<u64>> {
    let (value, unit_bits) = match entry.value(DW_AT_byte_stride) {
        Some(bytes) => (bytes, 8),
        None => (entry.value(DW_AT_bit_stride)?, 1),
    };
    let stride = value
        .integer()
        .and_then(|stride| i64::try_from(stride).ok());
    Some(stride.and_then(|stride| u64::try_from(stride).ok()?.checked_mul(unit_bits)))
}
