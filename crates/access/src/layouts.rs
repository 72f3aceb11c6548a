//! The layouts of structures, each read once, so that an access does not read all of a huge one.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use opdwarf_dwarf::meaning::Units;
use opdwarf_dwarf::meaning::types::{ArrayDimension, DataMember, Type, TypeDefinitions, TypeKind};
use opdwarf_variables::cache::{Cache, DieId};

use crate::path::MemberPath;

/// Bounds a walk over all of a type, which may contain itself or repeat another exponentially.
pub const MAX_MEMBERS: usize = 1 << 20;

/// A type's arrays, by the distance in bytes between their elements. None past `MAX_MEMBERS`.
pub type Arrays<'u, 'a> = Option<BTreeMap<u64, Vec<ArraySite<'u, 'a>>>>;

/// One dimension of an array in an object. One inside another array is that of the first element.
pub struct ArraySite<'u, 'a> {
    pub offset: u64,
    /// The byte after it, in the last element of any arrays around it.
    pub end: u64,
    pub dimension: ArrayDimension,
    pub path: MemberPath,
    pub element: Type<'u, 'a>,
}

/// Caches the members and arrays of each type.
pub struct Layouts<'u, 'a> {
    pub definitions: TypeDefinitions<'u, 'a>,
    records: Cache<DieId, Record<'u, 'a>>,
    pub arrays: Cache<DieId, Arrays<'u, 'a>>,
}

/// A structure, class or union.
pub struct Record<'u, 'a> {
    pub ty: Type<'u, 'a>,
    /// Sorted by offset. Those of a union are in the order of their declarations.
    pub members: Vec<DataMember<'u, 'a>>,
    pub has_bases: bool,
    /// For each member, the byte after it. A flexible array has no end.
    ends: Vec<u64>,
    /// For each member, the highest end of it and those before it.
    highest_ends: Vec<u64>,
    /// How many members have each name, with those of base classes and anonymous members.
    name_counts: OnceLock<HashMap<String, usize>>,
}

pub fn is_aggregate(ty: Type<'_, '_>) -> bool {
    matches!(ty.kind(), TypeKind::Struct | TypeKind::Union)
}

impl<'u, 'a> Layouts<'u, 'a> {
    pub fn new(units: &'u Units<'a>) -> Self {
        Self {
            definitions: TypeDefinitions::new(units),
            records: Cache::default(),
            arrays: Cache::default(),
        }
    }

    /// A type's size in bytes. None for a type that has no layout, such as void.
    pub fn size(&self, ty: Type<'u, 'a>) -> Option<u64> {
        match ty.kind() {
            TypeKind::Void | TypeKind::Function | TypeKind::Unknown => None,
            _ => self.definitions.size(ty),
        }
    }

    /// The members of a structure, class or union. None if the file does not define the type.
    pub fn record(&self, ty: Type<'u, 'a>) -> Option<Arc<Record<'u, 'a>>> {
        let ty = self.definitions.complete(ty)?;
        Some((self.records).get(DieId::of(ty.die()?), || self.read_record(ty)))
    }

    fn read_record(&self, ty: Type<'u, 'a>) -> Record<'u, 'a> {
        let mut members = ty.members();
        members.sort_by_key(|member| member.offset);
        let last_offset = members.last().map(|member| member.offset);
        let record_size = ty.size().unwrap_or(0);
        let end_of = |member: &DataMember<'u, 'a>| {
            if let Some(bits) = member.bits {
                return bits.offset.saturating_add(bits.size).div_ceil(8);
            }
            let size = self.size(member.ty).unwrap_or(0);
            let end = member.offset.saturating_add(size);
            // What comes last may end in a flexible array. An empty one elsewhere is only a mark.
            let is_open = Some(member.offset) == last_offset && (size == 0 || end >= record_size);
            if is_open { u64::MAX } else { end }
        };
        let ends: Vec<u64> = members.iter().map(end_of).collect();
        let highest_ends = ends.iter().scan(0, |highest, &end| {
            *highest = end.max(*highest);
            Some(*highest)
        });
        Record {
            ty,
            highest_ends: highest_ends.collect(),
            has_bases: members.iter().any(|member| member.is_base_class),
            members,
            ends,
            name_counts: OnceLock::new(),
        }
    }

    /// Whether several members of a class and its bases have this name.
    pub fn is_ambiguous(&self, class: &Record<'u, 'a>, name: &str) -> bool {
        let counts = class.name_counts.get_or_init(|| {
            let mut counts = HashMap::new();
            let mut pending = class.members.clone();
            let mut seen = pending.len();
            while let Some(member) = pending.pop() {
                if let Some(name) = member.name {
                    *counts.entry(name).or_default() += 1;
                } else if seen < MAX_MEMBERS
                    && let Some(inner) = self.record(member.ty)
                {
                    seen += inner.members.len();
                    pending.extend_from_slice(&inner.members);
                }
            }
            counts
        });
        counts.get(name).is_some_and(|&count| count > 1)
    }
}

impl<'u, 'a> Record<'u, 'a> {
    /// The members that may hold a byte from `start` up to `end`.
    pub fn members_in(&self, start: u64, end: u64) -> impl Iterator<Item = &DataMember<'u, 'a>> {
        let first = self.highest_ends.partition_point(|&end| end <= start);
        (self.members.iter().zip(&self.ends))
            .skip(first)
            .take_while(move |(member, _)| member.offset < end)
            .filter_map(move |(member, &member_end)| (start < member_end).then_some(member))
    }

    /// Whether the member has bytes of its own, or is a flexible array at the end.
    pub fn has_storage(&self, index: usize) -> bool {
        self.members[index].offset < self.ends[index]
    }
}
