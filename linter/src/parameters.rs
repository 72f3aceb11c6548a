//! Finds the parameters that a tracer cannot read at the entry of a subprogram or inlined instance.

use foldhash::{HashMap, HashSet};
use gimli::DwTag;
use opdwarf_dwarf::Slice;
use opdwarf_dwarf::meaning::{Die, DieKey, ListReader, ScopeId, Unit};
use opdwarf_dwarf::tables::expression::OperationIter;
use opdwarf_dwarf::tables::lists::ListKind;

use crate::context::Context;
use crate::lists::Lists;
use crate::tree::Node;

/// The parameters of a subprogram or inlined copy in order, with those in its blocks and packs.
fn parameters_of<'t, 'a>(function: Node<'t, 'a>) -> Vec<Die<'t, 'a>> {
    let (mut parameters, mut parents) = (Vec::new(), vec![function]);
    while let Some(parent) = parents.pop() {
        for child in parent.children() {
            match child.tag() {
                gimli::DW_TAG_formal_parameter => parameters.push(child.die()),
                gimli::DW_TAG_lexical_block | gimli::DW_TAG_GNU_formal_parameter_pack => {
                    parents.push(child)
                }
                _ => {}
            }
        }
    }
    parameters.sort_by_key(|parameter| parameter.offset);
    parameters
}

/// Whether the formal parameters under a DIE with this tag are the enclosing function's. Those of a
/// function type or a catch block are not.
pub fn holds_parameters(tag: DwTag) -> bool {
    matches!(
        tag,
        gimli::DW_TAG_subprogram
            | gimli::DW_TAG_inlined_subroutine
            | gimli::DW_TAG_lexical_block
            | gimli::DW_TAG_GNU_formal_parameter_pack
    )
}

/// Why a parameter cannot be read at a function's entry.
#[derive(Clone, Copy)]
pub enum LossReason {
    /// The abstract instance has the parameter, and the concrete instance does not (§3.3.8.2).
    Omitted,
    /// The parameter has no location or constant value, or its location is empty.
    NoLocation,
    /// The location list does not cover the entry address. This holds the next address that it covers.
    NotAtEntry(Option<u64>),
}

/// A parameter that cannot be read at a function's entry.
pub struct LostParameter<'u, 'a> {
    pub name: String,
    /// The parameter's DIE. For an omitted parameter, it is the one in the abstract instance.
    pub die: Die<'u, 'a>,
    pub loss: LossReason,
}

/// Finds lost parameters. It caches the parameters of each abstract instance, and each location list.
pub struct LostParameterFinder<'c, 'u, 'a> {
    context: &'c Context<'u, 'a>,
    declared: HashMap<DieKey, Vec<(String, Die<'u, 'a>)>>,
    spans: Spans,
}

impl<'c, 'u, 'a> LostParameterFinder<'c, 'u, 'a> {
    pub fn new(context: &'c Context<'u, 'a>) -> Self {
        Self {
            context,
            declared: HashMap::default(),
            spans: Spans::default(),
        }
    }

    /// The entry address of a subprogram or inlined instance, and the parameters that are lost there.
    /// Parameters are matched by name, which is how a tracer's user asks for them.
    pub fn at_entry(&mut self, id: ScopeId) -> Option<(u64, Vec<LostParameter<'u, 'a>>)> {
        let context = self.context;
        // Damage may have cut the parameters off.
        let entry = context.die(id).entry_address(context.scopes.entries(id));
        if !context.scopes.damage.is_empty()
            || context.analysis::<Lists>().are_shared_with_too_many_units
        {
            return None;
        }
        let entry = entry?;
        let mut lost = Vec::new();
        let (mut present, mut located) = (HashSet::default(), HashSet::default());
        for parameter in parameters_of(context.tree.of_scope(id)) {
            let die = context.unit.die(parameter.offset);
            let Some(name) = input_name(context, die) else {
                continue;
            };
            match loss(context, &mut self.spans, die, entry) {
                Some(loss) if !present.contains(&name) => lost.push(LostParameter {
                    name: name.clone(),
                    die,
                    loss,
                }),
                Some(_) => {}
                None => _ = located.insert(name.clone()),
            }
            present.insert(name);
        }
        lost.retain(|lost| !located.contains(&lost.name));

        let origin = context.die(id).entry()?.value(gimli::DW_AT_abstract_origin);
        if let Some(origin) =
            origin.and_then(|origin| context.die(id).follow(context.units, origin))
        {
            let declared = self.declared.entry(origin.key());
            for (name, die) in declared.or_insert_with(|| declared_parameters(context, origin)) {
                if present.insert(name.clone())
                    && loss(context, &mut self.spans, *die, entry).is_some()
                {
                    lost.push(LostParameter {
                        name: name.clone(),
                        die: *die,
                        loss: LossReason::Omitted,
                    });
                }
            }
        }
        Some((entry, lost))
    }
}

fn declared_parameters<'u, 'a>(
    context: &Context<'u, 'a>,
    function: Die<'u, 'a>,
) -> Vec<(String, Die<'u, 'a>)> {
    // The tree has the children of this unit's DIEs at hand. Another unit needs a walk to find them.
    let children: Vec<_> = match function.entry().and_then(|entry| context.node(entry)) {
        Some(node) => node
            .children()
            .map(|child| (child.tag(), context.unit.die(child.offset)))
            .collect(),
        None => function.children().collect(),
    };
    let parameters = children
        .into_iter()
        .filter(|&(tag, _)| tag == gimli::DW_TAG_formal_parameter);
    parameters
        .filter_map(|(_, die)| Some((input_name(context, die)?, die)))
        .collect()
}

/// A parameter's name. None if it has no name, or is a result, which Go marks with
/// `DW_AT_variable_parameter` (§4.1).
fn input_name<'u, 'a>(context: &Context<'u, 'a>, die: Die<'u, 'a>) -> Option<String> {
    let is_result = die
        .with_origins(context.units)
        .any(|(_, entry)| entry.is_flagged(gimli::DW_AT_variable_parameter));
    if is_result {
        return None;
    }
    die.declaration(context.units).name()
}

/// Why a parameter has no value at the address `entry`. None if it has one, or if its location does not
/// decode (§2.6).
fn loss<'u, 'a>(
    context: &Context<'u, 'a>,
    spans: &mut Spans,
    die: Die<'u, 'a>,
    entry: u64,
) -> Option<LossReason> {
    let mut origins = die.with_origins(context.units);
    let described = origins.find(|(_, attributes)| {
        attributes.has(gimli::DW_AT_location) || attributes.has(gimli::DW_AT_const_value)
    });
    let Some((Die { unit, .. }, attributes)) = described else {
        return Some(LossReason::NoLocation);
    };
    if let Some(scope) = die.entry()?.reduced_scope().ok()?
        && !scope.contains(entry)
    {
        let next = scope.ranges_from(entry).first();
        return Some(LossReason::NotAtEntry(next.map(|range| range.start)));
    }
    let location = attributes.value(gimli::DW_AT_location)?;
    if let Some(expression) = location.expression() {
        return says_nothing(unit, expression).then_some(LossReason::NoLocation);
    }
    let list = unit.list_start(ListKind::Locations, location).ok()??;
    let known = spans.entry((unit.root().key(), list));
    let spans = known.or_insert_with(|| read_spans(unit, list)).as_ref()?;
    let (before, after) = spans.split_at(spans.partition_point(|span| span.0 <= entry));
    let is_covered = before.last().is_some_and(|span| span.1 > entry);
    (!is_covered).then(|| LossReason::NotAtEntry(after.first().map(|span| span.0)))
}

/// The results of `read_spans`, by unit and list offset, since many parameters may share one long list.
type Spans = foldhash::HashMap<(DieKey, usize), Option<Vec<(u64, u64)>>>;

/// The start address of each entry with a non-empty location, in ascending order, each with the highest
/// end address so far.
fn read_spans(unit: &Unit<'_>, start: usize) -> Option<Vec<(u64, u64)>> {
    let mut spans = Vec::new();
    let section = unit.section(ListKind::Locations.section(unit.version()));
    let mut list = ListReader::new(unit, ListKind::Locations, start);
    while let Some(entry) = list.next_entry().ok()? {
        let code = if entry.is_default() {
            Some(0..u64::MAX)
        } else {
            entry.code()
        };
        if let Some(code) = code
            && !says_nothing(unit, &section[entry.expression])
        {
            spans.push((code.start, code.end));
        }
    }
    spans.sort_unstable();
    for index in 1..spans.len() {
        spans[index].1 = spans[index].1.max(spans[index - 1].1);
    }
    Some(spans)
}

/// Whether a location is empty, or has only empty pieces (§2.6.1.1.1).
pub fn says_nothing(unit: &Unit<'_>, location: &[u8]) -> bool {
    let location = Slice::new(location, gimli::Reader::endian(&unit.bytes));
    OperationIter::of(location, unit.encoding())
        .all(|operation| operation.is_ok_and(|operation| operation.is_piece()))
}
