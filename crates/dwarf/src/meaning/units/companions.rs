//! How one set of units is tied to split files, packages and a supplementary file.

use std::collections::HashMap;
use std::sync::Arc;

use gimli::SectionId;

use super::{SplitFile, SplitFiles, Units, Unpaired};
use crate::container::{BadLink, SupplementaryLink, Unread};
use crate::damage::Damage;
use crate::meaning::source::{Role, Source};
use crate::meaning::unit::Unit;
use crate::tables::package_index::PackageRow;

impl<'a> Units<'a> {
    /// A unit's contribution to one of a package's sections (§7.3.5.1). None if the whole section is its own.
    pub fn contribution(&self, index: usize, id: SectionId) -> Option<std::ops::Range<usize>> {
        self.row(index)?.contribution(id)
    }

    /// The first fault of a package's indexes. A package that has one has no units and no sections.
    pub fn package_damage(&self) -> Option<&Damage> {
        self.rows.as_ref().err()
    }

    fn row(&self, index: usize) -> Option<&Arc<PackageRow>> {
        self.rows.as_ref().ok()?.get(index)
    }

    pub(crate) fn source_of(&self, index: usize) -> Source<'a> {
        let row = self.row(index).cloned();
        Source {
            row,
            ..self.source.clone()
        }
    }

    /// The files that hold the split units of these units' skeletons.
    pub fn split_files(&self) -> &[SplitFile<'a>] {
        &self.all_split_files().list
    }

    pub(super) fn all_split_files(&self) -> &SplitFiles<'a> {
        self.split_files.get_or_init(|| match self.source.role {
            Role::Ordinary => SplitFiles::new(self),
            Role::Split | Role::Supplementary => SplitFiles::default(),
        })
    }

    /// The skeleton of the split unit that has this index and this `dwo_id`.
    pub(crate) fn skeleton_of(&self, index: usize, id: Option<u64>) -> Option<&Arc<Unit<'a>>> {
        // A type unit names no skeleton, but in one compilation's file it can have only one.
        if self.skeletons.len() == 1 && self.row(index).is_none() && self.is_type_unit(index) {
            let mut only = self.skeletons.values();
            return only.find(|skeleton| skeleton.dwo_id.is_some_and(|id| self.holds(id)));
        }
        self.skeletons.get(&Some(id?))
    }

    /// The index of the split unit with a skeleton's id.
    pub(super) fn split_unit_of(&self, skeleton: &Unit<'_>) -> Result<usize, Unpaired<'a>> {
        let Some(id) = skeleton.dwo_id else {
            let how = "the skeleton has no dwo_id to find its unit by";
            return Err(Unpaired::Mismatch(how.to_owned()));
        };
        let (by_id, damage) = self.by_dwo_id();
        by_id.get(&id).copied().ok_or_else(|| {
            let how = match (by_id.len(), by_id.keys().next()) {
                (_, None) => "it holds no split compilation unit".to_owned(),
                (1, Some(its)) => format!("its unit has dwo_id {its:#x}, and the skeleton {id:#x}"),
                (count, _) => {
                    format!("none of its {count} units has the skeleton's dwo_id, {id:#x}")
                }
            };
            (damage.clone()).map_or(Unpaired::Mismatch(how), Unpaired::Damaged)
        })
    }

    /// Whether a skeleton's split unit is among these, or may be hidden by damage.
    pub(super) fn may_hold(&self, skeleton: &Unit<'_>) -> bool {
        !matches!(self.split_unit_of(skeleton), Err(Unpaired::Mismatch(_)))
    }

    fn holds(&self, id: u64) -> bool {
        self.by_dwo_id().0.contains_key(&id)
    }

    /// The index of the split compilation unit with each `dwo_id`, and the first damage that may hide one.
    pub(crate) fn by_dwo_id(&self) -> &(HashMap<u64, usize>, Option<Damage>) {
        self.by_dwo_id.get_or_init(|| {
            let (mut by_id, mut damage) = (HashMap::new(), self.package_damage().cloned());
            for index in (0..self.in_info)
                .rev()
                .filter(|&index| !self.is_type_unit(index))
            {
                let id = match self.row(index) {
                    Some(row) => Ok(Some(row.id)),
                    None => self.open(index).map(|unit| unit.dwo_id),
                };
                match id {
                    Ok(id) => by_id.extend(id.map(|id| (id, index))),
                    Err(error) => damage = Some(error),
                }
            }
            (by_id, damage)
        })
    }

    /// The units of the supplementary file (§7.3.6), if one is named and was found.
    pub fn supplementary(&self) -> Option<&Self> {
        self.supplementary.as_deref()
    }

    /// Whether this is a supplementary file. Other files refer to its DIEs and strings, so even those
    /// that nothing here refers to may be in use (§7.3.6).
    pub fn is_supplementary_file(&self) -> bool {
        self.file.is_supplementary()
    }

    /// The name by which `.debug_sup` or `.gnu_debugaltlink` refers to a supplementary file.
    pub fn supplementary_name(&self) -> Option<&'a str> {
        self.link()?.as_ref().ok()?.name.as_deref()
    }

    /// Why the supplementary file that is named was not read.
    pub fn unread_supplementary(&self) -> Option<&'a Unread> {
        self.link()
            .and(self.file.supplementary.as_ref())?
            .as_ref()
            .err()
    }

    /// The fault of `.debug_sup` or `.gnu_debugaltlink`. If there is one, no supplementary file is read.
    pub fn bad_supplementary_link(&self) -> Option<&'a BadLink> {
        self.link()?.as_ref().err()
    }

    fn link(&self) -> Option<&'a Result<SupplementaryLink, BadLink>> {
        if self.source.role != Role::Ordinary {
            return None;
        }
        self.file.link.as_ref()
    }
}
