//! Sums sampled instructions by the type and member that they touch.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::answer::{Access, Cause, Member, Target};

/// Samples by type and member.
#[derive(Debug, Default)]
pub struct DataProfile {
    /// By the type's name and size, since two units may give one name to different types.
    types: BTreeMap<(String, u64), BTreeMap<MemberKey, MemberRow>>,
    unresolved: BTreeMap<Cause, u64>,
}

/// The offset, the paths of all the members that are or may be touched, and whether that is exact.
type MemberKey = (u64, Vec<String>, bool);

/// The samples of one type.
#[derive(Debug)]
#[non_exhaustive]
pub struct TypeRow<'p> {
    /// As in `struct inode`.
    pub name: &'p str,
    /// The type's size in bytes.
    pub size: u64,
    /// The sum of the members' samples.
    pub samples: u64,
    /// In the order of their offsets.
    pub members: Vec<&'p MemberRow>,
}

/// The samples of the instructions that touch the same members, from the same offset.
#[derive(Debug)]
#[non_exhaustive]
pub struct MemberRow {
    /// What one of those instructions touches.
    pub target: Target,
    /// False if the member has alternatives, or the type or the sampled address is in doubt.
    pub is_exact: bool,
    /// The samples of instructions that only read.
    pub loads: u64,
    /// The samples of instructions that write, whether or not they read first.
    pub stores: u64,
}

impl MemberRow {
    /// The loads and the stores.
    pub fn samples(&self) -> u64 {
        self.loads + self.stores
    }

    /// The cache line of the first byte, from 0, in an object that starts a line. None if a variable
    /// index leaves that open.
    pub fn cache_line(&self, line_size: std::num::NonZeroU64) -> Option<u64> {
        let is_indexed = |member: &Member| member.path.contains("[]");
        (!self.target.member.as_ref().is_some_and(is_indexed))
            .then(|| self.target.offset / line_size)
    }
}

impl DataProfile {
    /// Counts an instruction's samples. `is_sure` is false if they may belong to another address.
    pub fn add(&mut self, access: Result<Access<'_>, Cause>, samples: u64, is_sure: bool) {
        let found = access.and_then(|access| {
            let is_exact = is_sure && access.is_exact();
            let target = access.target.map_err(|why| why.cause())?;
            Ok((target, access.direction, is_exact))
        });
        let (target, direction, is_exact) = match found {
            Ok(found) => found,
            Err(cause) => return *self.unresolved.entry(cause).or_default() += samples,
        };
        let members = (target.member.iter().chain(&target.also)).chain(&target.alternatives);
        let paths = members.map(|member| member.path.clone()).collect();
        let rows = self
            .types
            .entry((target.type_name.clone(), target.type_size));
        let row =
            (rows.or_default().entry((target.offset, paths, is_exact))).or_insert(MemberRow {
                target,
                is_exact,
                loads: 0,
                stores: 0,
            });
        match direction {
            opdwarf_machine::Direction::Load => row.loads += samples,
            _ => row.stores += samples,
        }
    }

    /// The types, from the one with the most samples.
    pub fn types(&self) -> Vec<TypeRow<'_>> {
        let rows = self.types.iter().map(|((name, size), members)| TypeRow {
            name,
            size: *size,
            samples: members.values().map(MemberRow::samples).sum(),
            members: members.values().collect(),
        });
        let mut rows = Vec::from_iter(rows);
        rows.sort_by_key(|row| Reverse(row.samples));
        rows
    }

    /// The samples that have no type, by cause, from the most frequent.
    pub fn unresolved(&self) -> Vec<(Cause, u64)> {
        let mut rows = Vec::from_iter(self.unresolved.clone());
        rows.sort_by_key(|&(_, samples)| Reverse(samples));
        rows
    }
}
