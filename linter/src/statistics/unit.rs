//! Measures each copy of a function in one unit.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use gimli::constants::*;
use opdwarf_dwarf::meaning::{DW_AT_PART_outlined, DieKey, ScopeId, ScopeKind, Units};

use super::Gathered;
use super::budget::Budget;
use super::declared::{self, DeclaredVariable};
use super::figures::{ByteCounts, EntryCounts, Figures, Totals};
use super::function::{CopySite, Function, VariableKind};
use super::identity::{identify, split_clone};
use super::location::{self, ScopeExtent};
use crate::context::Context;
use crate::coverage::Coverage;
use crate::lists::Lists;
use crate::parameters::LostParameterFinder;
use crate::self_inlined::SelfInlined;
use crate::tree::Node;

struct Measurer<'c, 'u, 'a> {
    /// The file's own units, whose symbols are those of its split units too.
    program: &'c Units<'a>,
    context: &'c Context<'u, 'a>,
    lists: &'c Lists,
    losses: LostParameterFinder<'c, 'u, 'a>,
    extents: Vec<Option<ScopeExtent<'c>>>,
    /// By abstract instance: the index of its function, and whether it is marked as outlined.
    origins: HashMap<DieKey, (usize, bool)>,
    declared: HashMap<DieKey, Rc<[(DeclaredVariable<'c, 'a>, bool)]>>,
    /// By subprogram: the site of the copies in it.
    hosts: HashMap<ScopeId, CopySite>,
    functions: Vec<Function>,
    totals: Totals,
}

/// Measures one unit. None if that would exceed its budget.
pub fn measure<'a>(program: &Units<'a>, context: &Context<'_, 'a>) -> Option<Gathered> {
    let (lists, coverage) = (context.analysis::<Lists>(), context.analysis::<Coverage>());
    let variables = declared::by_function(context);
    let mut budget = Budget::new(context, &lists, &variables)?;
    let mut measurer = Measurer {
        program,
        context,
        lists: &lists,
        losses: LostParameterFinder::new(context),
        extents: location::extents(context, &coverage),
        origins: HashMap::new(),
        declared: HashMap::new(),
        hosts: HashMap::new(),
        functions: Vec::new(),
        totals: Totals::default(),
    };
    let mut gathered = Gathered::default();
    for (id, scope) in context.live_scopes() {
        if scope.kind == ScopeKind::Block {
            continue;
        }
        let later = &variables[variables.partition_point(|&(function, _)| function < id)..];
        let own = later.iter().take_while(|&&(function, _)| function == id);
        let host = coverage.subprogram(context.tree.of_scope(id));
        let declared = measurer.declared(id);
        budget.spend(declared.len())?;
        measurer.copy(
            id,
            host,
            own.map(|&(_, die)| context.tree.node(die)),
            &declared,
        );
        if scope.kind == ScopeKind::Subprogram {
            gathered.code.extend(context.scopes.code(id));
        }
    }
    gathered.totals = measurer.totals;
    for mut function in measurer.functions {
        function.finish();
        gathered.add(function);
    }
    Some(gathered)
}

impl<'c, 'a> Measurer<'c, '_, 'a> {
    /// The variables of a copy's abstract instance.
    fn declared(&mut self, id: ScopeId) -> Rc<[(DeclaredVariable<'c, 'a>, bool)]> {
        let context = self.context;
        let origin = context.target(context.tree.of_scope(id).entry, DW_AT_abstract_origin);
        origin.map_or_else(Rc::default, |origin| {
            let read = || declared::variables(context, origin).into();
            Rc::clone(self.declared.entry(origin.die().key()).or_insert_with(read))
        })
    }

    fn copy(
        &mut self,
        id: ScopeId,
        host: Option<ScopeId>,
        own: impl Iterator<Item = Node<'c, 'a>>,
        declared: &[(DeclaredVariable<'c, 'a>, bool)],
    ) {
        let context = self.context;
        let (die, extent) = (context.tree.of_scope(id), self.extents[id]);
        if ![DW_AT_low_pc, DW_AT_ranges, DW_AT_entry_pc]
            .iter()
            .any(|&name| die.has(name))
        {
            return;
        }
        // GCC keeps a copy whose code is all gone for its entry, where a probe can still be put.
        let entry = self.losses.at_entry(id);
        if extent.is_none() && entry.is_none() {
            return;
        }
        let (index, is_outlined) = self.function(id);
        let address = entry.as_ref().map(|&(address, _)| address);
        let site = self.count(id, index, host, address);
        let inputs = self.variables(id, index, own, declared);
        let (Some(site), Some((_, lost)), false) = (site, entry, is_outlined) else {
            return;
        };
        let lost: HashSet<&str> = lost.iter().map(|parameter| &*parameter.name).collect();
        let function = &mut self.functions[index];
        function.entries += 1;
        for name in inputs {
            let is_lost = lost.contains(&*String::from_utf8_lossy(name));
            let entries = EntryCounts {
                located: (!is_lost).into(),
                lost: is_lost.into(),
            };
            self.totals.entries += entries;
            let sites = &mut function.variable(VariableKind::Parameter, name).sites;
            sites.push((site.clone(), entries));
        }
    }

    /// The index of a copy's function, and whether the copy is marked as its middle.
    fn function(&mut self, id: ScopeId) -> (usize, bool) {
        let (context, die) = (self.context, self.context.tree.of_scope(id));
        let is_plain = die.tag() == DW_TAG_inlined_subroutine && !die.has(DW_AT_PART_outlined);
        let origin = context.target(die.entry, DW_AT_abstract_origin);
        let origin = if is_plain {
            origin.map(|origin| origin.die().key())
        } else {
            None
        };
        if let Some(&known) = origin.and_then(|key| self.origins.get(&key)) {
            return known;
        }
        let declaration = context.declaration(id);
        let (identity, source) = identify(context.unit, &declaration);
        let found = (self.functions.len(), declaration.is_outlined());
        let mut function = Function::new(identity, source);
        let mut origins = context.with_origins(die.entry);
        function.is_external = origins.any(|origin| origin.is_flagged(DW_AT_external));
        self.functions.push(function);
        self.origins.extend(origin.map(|key| (key, found)));
        found
    }

    /// Counts a copy, and gives its site. None for a part that its symbol shows to be no entry.
    fn count(
        &mut self,
        id: ScopeId,
        index: usize,
        host: Option<ScopeId>,
        entry: Option<u64>,
    ) -> Option<CopySite> {
        let function = &mut self.functions[index];
        let size = self.extents[id].map_or(0, |extent| extent.size);
        function.bytes = function.bytes.saturating_add(size);
        if host != Some(id) {
            function.inlined += 1;
            self.totals.inlined += 1;
            self.totals.self_inlined +=
                u64::from(self.context.analysis::<SelfInlined>().0.contains_key(&id));
            let site = host.and_then(|host| self.hosts.get(&host)).cloned();
            return site.or_else(|| Some(CopySite::Inlined("??".into())));
        }
        function.out_of_line += 1;
        self.totals.out_of_line += 1;
        let name = Arc::clone(&function.identity.name);
        self.hosts.insert(id, CopySite::Inlined(name));
        let symbol = entry.and_then(|at| self.program.symbols().within(at..=at).last());
        let (symbol, suffixes) = symbol.map(|symbol| split_clone(symbol.name)).unzip();
        function.symbol = symbol.map(Into::into);
        let suffixes = suffixes.unwrap_or_default();
        let is_part = suffixes.contains(".part") || suffixes.contains(".cold");
        (!is_part).then(|| CopySite::OutOfLine(suffixes.into()))
    }

    /// Measures a copy's variables, and gives the names of its inputs, each once.
    fn variables(
        &mut self,
        id: ScopeId,
        index: usize,
        own: impl Iterator<Item = Node<'c, 'a>>,
        declared: &[(DeclaredVariable<'c, 'a>, bool)],
    ) -> Vec<&'a [u8]> {
        let context = self.context;
        let (mut roots, mut without_origin, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
        for die in own {
            let Some(variable) = DeclaredVariable::read(context, die.entry) else {
                continue;
            };
            roots.push(variable.root);
            if !die.has(DW_AT_abstract_origin) {
                without_origin.push((variable.kind, variable.name));
            }
            inputs.extend(variable.input_name());
            let scope = die.scope().and_then(|id| self.extents[id]);
            let bytes = self.measure(variable, scope);
            self.figures(variable.kind).bytes += bytes.unwrap_or_default();
            self.note(index, variable, bytes);
        }
        roots.sort_unstable();
        without_origin.sort_unstable();
        for &(variable, is_in_block) in declared {
            let key = (variable.kind, variable.name);
            if roots.binary_search(&variable.root).is_ok()
                || (variable.name.is_some() && without_origin.binary_search(&key).is_ok())
            {
                continue;
            }
            inputs.extend(variable.input_name());
            let bytes = self.measure(variable, self.extents[id]);
            self.figures(variable.kind).omitted += u64::from(bytes.is_some());
            // The block may be gone from this copy, so its variable weighs nothing against other copies.
            let weigh = |bytes: ByteCounts| {
                if is_in_block && bytes.covered == 0 {
                    ByteCounts::default()
                } else {
                    bytes
                }
            };
            self.note(index, variable, bytes.map(weigh));
        }
        inputs.sort_unstable();
        inputs.dedup();
        inputs
    }

    fn figures(&mut self, kind: VariableKind) -> &mut Figures {
        match kind {
            VariableKind::Parameter => &mut self.totals.parameters,
            VariableKind::Local => &mut self.totals.locals,
        }
    }

    /// Puts a variable in the histogram, if it has a scope.
    fn measure(
        &mut self,
        variable: DeclaredVariable<'c, 'a>,
        scope: Option<ScopeExtent<'_>>,
    ) -> Option<ByteCounts> {
        let (context, lists) = (self.context, self.lists);
        let figures = self.figures(variable.kind);
        figures.without_scope += u64::from(scope.is_none());
        let scope = scope?;
        let read = (variable.described).map(|die| location::covered(context, lists, die, scope));
        figures.unreadable += u64::from(matches!(read, Some(None)));
        let bytes = read.flatten().unwrap_or(scope.uncovered());
        figures.histogram[bytes.bucket()] += 1;
        Some(bytes)
    }

    /// Adds one copy's measurement to the function's variable of that name.
    fn note(
        &mut self,
        index: usize,
        variable: DeclaredVariable<'c, 'a>,
        bytes: Option<ByteCounts>,
    ) {
        if let Some(name) = variable.name {
            let sum = self.functions[index].variable(variable.kind, name);
            sum.bytes += bytes.unwrap_or_default();
            sum.is_measured |= bytes.is_some();
        }
    }
}
