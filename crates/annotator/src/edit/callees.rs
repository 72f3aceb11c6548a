//! Finds or adds the abstract instance that a new inlined copy refers to (§3.3.8.1).

use std::collections::HashMap;
use std::rc::Rc;

use gimli::SectionId::DebugStr;
use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, Unit, Units};
use opdwarf_importer::recovered::{Subprogram, UnitSource};
use opdwarf_producer::pieces::Datum;

use super::dies::{AnyDie, Attribute, DieEditor};
use super::splices::Edits;
use crate::anchor::Place;
use crate::plan::{Files, is_function};

/// The abstract instances that one unit's inlined copies can refer to.
pub struct Callees<'u, 'a> {
    unit: &'u Unit<'a>,
    units: &'u Units<'a>,
    /// The instance of each function of the IR, by the address of its description.
    known: HashMap<*const Subprogram, Place>,
    /// The unit's subprogram DIEs by each of their names.
    subprograms: HashMap<&'a [u8], Vec<Die<'u, 'a>>>,
    unspecified_type: Option<Place>,
    /// The instances that were added, for the tables of public names.
    pub added: Vec<(Place, Rc<Subprogram>)>,
}

impl<'u, 'a> Callees<'u, 'a> {
    pub fn new(unit: &'u Unit<'a>, units: &'u Units<'a>) -> Self {
        let mut subprograms: HashMap<_, Vec<_>> = HashMap::new();
        let entries = unit.entries().flatten();
        for entry in entries.filter(|entry| entry.tag() == DW_TAG_subprogram) {
            let names = entry.die().declaration(units).stored_names();
            for name in names.into_iter().flatten() {
                subprograms.entry(name).or_default().push(entry.die());
            }
        }
        Self {
            unit,
            units,
            known: HashMap::new(),
            subprograms,
            unspecified_type: None,
            added: Vec::new(),
        }
    }

    /// Notes the origin of one of the compiler's inlined copies. After LTO it may be in another unit.
    pub fn learn(&mut self, callee: &Rc<Subprogram>, copy: Die<'u, 'a>) {
        if let Some(origin) = copy.entry().and_then(|copy| copy.origin(self.units)) {
            let place = Place::die(origin.section_offset());
            self.known.insert(Rc::as_ptr(callee), place);
        }
    }

    pub fn instance(
        &mut self,
        (callee, source): (&Rc<Subprogram>, &UnitSource),
        files: &mut Files<'u, 'a>,
        dies: &mut DieEditor<'u, 'a>,
        edits: &mut Edits,
    ) -> Place {
        if let Some(&place) = self.known.get(&Rc::as_ptr(callee)) {
            return place;
        }
        let file = files.index(&callee.position.file, source);
        let named = self.named(callee);
        let is_definition = |die: &&Die<'u, 'a>| {
            let stated = die.declaration(self.units).position().file;
            is_function(**die, callee, self.units)
                && stated.is_none_or(|stated| Some(stated) == self.unit.path(file))
        };
        let has = |die: &Die<'u, 'a>, name| die.value(name).is_some();
        let definitions = named.iter().filter(is_definition);
        let place = match definitions.clone().find(|die| has(die, DW_AT_inline)) {
            Some(instance) => Place::die(instance.section_offset()),
            None => {
                // A member function's declaration gives its class, and has its own line.
                let declaration = named.iter().find(|die| {
                    let [_, linkage_name] = die.declaration(self.units).stored_names();
                    let own = callee.linkage_name.as_deref().map(str::as_bytes);
                    has(die, DW_AT_declaration) && own.is_some() && linkage_name == own
                });
                let mut attributes = match declaration {
                    Some(declaration) => {
                        let place = Place::die(declaration.section_offset());
                        vec![Attribute::reference(DW_AT_specification, place, self.unit)]
                    }
                    None => self.description(callee, definitions.copied().next(), dies, edits),
                };
                attributes.extend([
                    Attribute::constant(DW_AT_decl_file, file),
                    Attribute::constant(DW_AT_decl_line, callee.position.line),
                    Attribute::constant(DW_AT_inline, DW_INL_inlined.0),
                ]);
                let root = AnyDie::Old(self.unit.root());
                let (_, place) = dies.add(root, (DW_TAG_subprogram, attributes), edits);
                self.added.push((place, Rc::clone(callee)));
                place
            }
        };
        self.known.insert(Rc::as_ptr(callee), place);
        place
    }

    /// The DIEs that have one of the function's names.
    fn named(&self, function: &Subprogram) -> Vec<Die<'u, 'a>> {
        let names = [&function.linkage_name, &function.name]
            .into_iter()
            .flatten();
        let mut all = names.filter_map(|name| self.subprograms.get(name.as_bytes()));
        all.next().cloned().unwrap_or_default()
    }

    /// The names and the type of a new instance. `concrete` is the function's out-of-line DIE.
    fn description(
        &mut self,
        function: &Subprogram,
        concrete: Option<Die<'u, 'a>>,
        dies: &mut DieEditor<'u, 'a>,
        edits: &mut Edits,
    ) -> Vec<Attribute> {
        let mut attributes = names(function, edits);
        if function.is_external {
            attributes.push(Attribute::new(DW_AT_external, Datum::Flag));
        }
        let stated = concrete.and_then(|die| {
            let (owner, value) = die.inherited(self.units, DW_AT_type)?;
            owner.follow(self.units, value)
        });
        // Without a type, the function would return nothing (§3.3.2).
        let result = match stated {
            Some(die) if !die.unit.header.is_type_unit() => Some(Place::die(die.section_offset())),
            _ if function.returns_value && self.unit.has_types() => {
                let (root, die) = (self.unit.root(), (DW_TAG_unspecified_type, Vec::new()));
                let add = || dies.add(AnyDie::Old(root), die, edits).1;
                Some(*self.unspecified_type.get_or_insert_with(add))
            }
            _ => None,
        };
        attributes.extend(result.map(|result| Attribute::reference(DW_AT_type, result, self.unit)));
        attributes
    }
}

/// The attributes that name a function.
pub fn names(function: &Subprogram, edits: &mut Edits) -> Vec<Attribute> {
    let names = [
        (DW_AT_linkage_name, &function.linkage_name),
        (DW_AT_name, &function.name),
    ];
    let attribute = |(name, text): (DwAt, &Option<String>)| {
        let offset = edits.string(DebugStr, text.as_ref()?.as_bytes());
        Some(Attribute::word(name, DW_FORM_strp, offset))
    };
    names.into_iter().filter_map(attribute).collect()
}
