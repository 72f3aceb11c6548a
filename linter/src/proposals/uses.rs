//! Where one unit uses what proposals declare, gathered in one pass over its DIEs.

use std::collections::HashSet;

use gimli::{DwAt, DwForm, DwTag, Section, SectionId, UnitOffset};
use opdwarf_reader::internal::{ScopeId, Scopes, Unit};
use opdwarf_vocabulary::Vocabulary;
use opdwarf_vocabulary::internal::Declaration;

use super::dies::{self, Attribute, Holds};
use super::expressions::{Checker, Fault};
use super::{Proposals, location_lists};

/// For one DIE, since each finding reads the whole DIE again.
const MAX_FAULTS: usize = 16;

#[derive(Clone, Copy)]
pub struct Site {
    pub offset: UnitOffset,
    pub tag: DwTag,
    /// The scope that the DIE is or lies in.
    pub scope: Option<ScopeId>,
}

pub struct TagUse<'p> {
    pub site: Site,
    pub declaration: &'p Declaration,
    pub parent: Option<DwTag>,
}

pub struct AttributeUse<'p> {
    pub site: Site,
    pub declaration: &'p Declaration,
    pub name: DwAt,
    pub form: DwForm,
}

pub struct FaultyOperation<'p> {
    pub site: Site,
    pub attribute: DwAt,
    pub section: SectionId,
    pub fault: Fault<'p>,
}

pub struct Uses<'p> {
    pub vocabulary: &'p Vocabulary,
    pub tags: Vec<TagUse<'p>>,
    pub attributes: Vec<AttributeUse<'p>>,
    /// Sound ones are not kept, since a unit may have millions of expressions.
    pub faulty_operations: Vec<FaultyOperation<'p>>,
}

impl<'p> Uses<'p> {
    pub fn new<'a>(proposals: &Proposals<'p, 'a>, unit: &Unit<'a>, scopes: &Scopes<'a>) -> Self {
        let vocabulary = proposals.vocabulary;
        let declared = vocabulary.declared();
        let mut uses = Self {
            vocabulary,
            tags: Vec::new(),
            attributes: Vec::new(),
            faulty_operations: Vec::new(),
        };
        let mut around: Vec<Site> = Vec::new();
        let mut scopes = scopes.list.iter().enumerate().peekable();
        dies::walk(unit, vocabulary, |die| {
            around.truncate(die.depth);
            let parent = around.last().copied();
            let own = scopes.next_if(|(_, scope)| scope.offset == die.offset);
            let site = Site {
                offset: die.offset,
                tag: die.tag,
                scope: own.map(|(id, _)| id).or_else(|| parent?.scope),
            };
            around.push(site);

            let declaration = declared.tags.get(&die.tag.0);
            uses.tags.extend(declaration.map(|declaration| TagUse {
                site,
                declaration,
                parent: parent.map(|parent| parent.tag),
            }));
            // A damaged abbreviation can repeat an attribute without end.
            let (mut seen, before) = (HashSet::new(), uses.faulty_operations.len());
            for attribute @ &Attribute { name, form, .. } in die.attributes {
                if let Some(declaration) = declared.attributes.get(&name.0)
                    && seen.insert((name, form))
                {
                    uses.attributes.push(AttributeUse {
                        site,
                        declaration,
                        name,
                        form,
                    });
                }
                if !declared.operations.is_empty()
                    && uses.faulty_operations.len() - before < MAX_FAULTS
                    && let Some((section, fault)) = first_fault(proposals, unit, attribute)
                {
                    uses.faulty_operations.push(FaultyOperation {
                        site,
                        attribute: name,
                        section,
                        fault,
                    });
                }
            }
        });
        uses
    }
}

/// The first fault in an attribute's expression or list.
fn first_fault<'p, 'a>(
    proposals: &Proposals<'p, 'a>,
    unit: &Unit<'a>,
    attribute: &Attribute<'a>,
) -> Option<(SectionId, Fault<'p>)> {
    let vocabulary = proposals.vocabulary;
    let ((id, section), places) = match attribute.holds(unit, vocabulary)? {
        Holds::Expression(place) => {
            let section = *unit.dwarf.debug_info.reader();
            ((SectionId::DebugInfo, section), vec![place])
        }
        Holds::List(start) => (
            location_lists::section(unit),
            (proposals.lists).expressions(unit, vocabulary, start, attribute.offset),
        ),
    };
    let checker = Checker {
        proposals,
        unit,
        section,
    };
    let fault = (places.into_iter()).find_map(|place| checker.first_fault(place))?;
    Some((id, fault))
}
