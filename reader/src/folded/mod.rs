//! Finds every function whose code is at an address, where a linker or compiler folded identical ones.
//!
//! | Tool | A folded function's DIE | Its line sequence | Its symbol |
//! |---|---|---|---|
//! | gold | At the shared address | At the shared address | Removed if it is local |
//! | lld, mold | At 0 or -1, as dropped code | At the shared address | Kept |
//! | GCC's `-fipa-icf` | Without addresses | None | Kept |
//! | LLVM's MergeFunctions, in rustc | None | None | Kept |

mod definitions;
mod inlined;
mod rows;
mod search;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use crate::chain::{Candidate, Doubt, Frame};
use crate::demangle::{demangle, is_mangled};
use crate::die::Position;
use crate::error::Damage;
use crate::lines::Rows;
use crate::scopes::ScopeId;
use crate::site::Site;
use crate::symbol_names::{are_variants, source_name};
use crate::symbolizer::Symbolizer;
use crate::symbols::Symbol;

pub(crate) use definitions::Definitions;

/// What the file still has of one of the functions that share some code.
enum Description {
    /// A subprogram whose ranges hold the code.
    Covering(ScopeId),
    /// A subprogram that is marked as dropped.
    Dropped(ScopeId, inlined::Copies),
    /// Only a line sequence.
    Rows,
    /// Only a name, and perhaps the place of its declaration.
    Name,
}

struct Function<'a> {
    description: Description,
    unit: Option<usize>,
    /// More than one where the rows do not settle which is the function's.
    sequences: Vec<usize>,
    /// The symbols that may be its own.
    symbols: Vec<&'a str>,
    /// Among those, the one that its DIE names.
    own_symbol: Option<&'a str>,
    /// From its symbol, where that says more than its DIE.
    name: Option<String>,
    declaration: Option<(String, Position)>,
    /// An assembler writes a DIE for each symbol, so its DIEs with equal ranges are aliases.
    labelled_code: Option<Range<u64>>,
}

impl Function<'_> {
    fn new(description: Description) -> Self {
        Self {
            description,
            unit: None,
            sequences: Vec::new(),
            symbols: Vec::new(),
            own_symbol: None,
            name: None,
            declaration: None,
            labelled_code: None,
        }
    }
}

/// The functions of each piece of code that was searched, by its range and the units that claim it.
#[derive(Default)]
pub(crate) struct FoldCache<'a>(Mutex<HashMap<(Range<u64>, Vec<usize>), Arc<[Function<'a>]>>>);

/// One function at an address.
struct Member<'s, 'a> {
    /// Narrowed to this function. None where it has neither scopes nor rows.
    site: Option<Site<'s, 'a>>,
    /// For the outermost frame.
    name: Option<String>,
    /// For the only frame, where there are no rows.
    declared: Position,
    /// Its lines or its inlined calls went when it was folded.
    is_incomplete: bool,
}

/// The functions that an address may mean. Nearly always there is one.
pub(crate) struct Functions<'s, 'a> {
    /// At least one has a site.
    members: Vec<Member<'s, 'a>>,
    /// The only function's symbol, which may say more than a DIE without a linkage name.
    mangled_symbol: Option<&'a str>,
}

impl<'s, 'a> Functions<'s, 'a> {
    pub fn sites(&self) -> impl Iterator<Item = &Site<'s, 'a>> {
        self.members
            .iter()
            .filter_map(|member| member.site.as_ref())
    }

    /// That of the likeliest function.
    pub fn site(&self) -> &Site<'s, 'a> {
        self.sites().next().expect("one member has a site")
    }

    pub fn only_site(&self) -> Option<&Site<'s, 'a>> {
        match &self.members[..] {
            [member] => member.site.as_ref(),
            _ => None,
        }
    }

    /// Joins the chains that `ask` gives for each site, which it is given with its place among `sites`.
    pub fn candidates(
        &self,
        ask: impl Fn(usize, &Site<'s, 'a>) -> (Vec<Candidate>, Vec<Doubt>),
    ) -> (Vec<Candidate>, Vec<Doubt>) {
        let (mut candidates, mut doubts) = (Vec::new(), Vec::new());
        let mut seen = HashSet::new();
        let (mut asked, mut distinct) = (0, 0);
        for member in &self.members {
            let (mut own, own_doubts) = match &member.site {
                Some(site) => {
                    asked += 1;
                    ask(asked - 1, site)
                }
                None => (vec![Candidate::unowned(None, Position::default())], vec![]),
            };
            for candidate in &mut own {
                self.complete(member, candidate);
            }
            if self.members.len() == 1 {
                (candidates, doubts) = (own, own_doubts);
                break;
            }
            own.retain(|candidate| seen.insert(candidate.frames.clone()));
            distinct += usize::from(!own.is_empty());
            candidates.append(&mut own);
            for doubt in own_doubts {
                if !doubts.contains(&doubt) {
                    doubts.push(doubt);
                }
            }
        }
        if self.members[0].is_incomplete {
            doubts.insert(0, Doubt::LostInFolding);
        } else if distinct > 1 {
            let is_named = |candidate: &&Candidate| {
                (candidate.frames.last()).is_some_and(|frame| frame.function.is_some())
            };
            if candidates.iter().filter(is_named).count() > 1 {
                doubts.insert(0, Doubt::Folded);
            } else if !doubts.contains(&Doubt::Ambiguous) {
                doubts.insert(0, Doubt::Ambiguous);
            }
        }
        (candidates, doubts)
    }

    /// Fills in what the symbol table or the declaration adds to the outermost frame.
    fn complete(&self, member: &Member<'_, '_>, candidate: &mut Candidate) {
        let Some(Frame { function, position }) = candidate.frames.last_mut() else {
            return;
        };
        if member.name.is_some() {
            function.clone_from(&member.name);
        } else if let Some(symbol) = self.mangled_symbol
            && candidate.lacks_linkage_name
        {
            let name = source_name(symbol);
            if !is_mangled(&name) {
                *function = Some(name);
            }
        }
        if member.is_incomplete && *position == Position::default() {
            *position = member.declared.clone();
        }
    }
}

impl<'a> Symbolizer<'a> {
    /// The functions at `pc`, or of those the one that has this symbol. None if nothing covers it.
    pub(crate) fn functions(
        &self,
        pc: Option<u64>,
        symbol: Option<&'a str>,
        rows: Rows,
    ) -> Result<Option<Functions<'_, 'a>>, Damage> {
        let Some(pc) = pc else {
            return Ok(None);
        };
        let site = self.site(Some(pc), rows)?;
        let symbols = self.function_symbols.at(&self.units, pc);
        // An offset may lead out of the symbol, and a label names no function.
        let asked = symbol.filter(|&name| symbols.iter().any(|symbol| symbol.name == name));
        let has_one_name = symbols
            .windows(2)
            .all(|pair| pair[0].name != pair[1].name && are_variants(pair[0].name, pair[1].name));
        let mangled_symbol = symbols.last().map(|symbol| symbol.name);
        let mangled_symbol = mangled_symbol.filter(|name| has_one_name && is_mangled(name));

        let mut units = Vec::from_iter(site.as_ref().map(|site| site.unit_index));
        // Hundreds of units may claim their copy of one inline function, and need not be parsed. Only
        // gold removes the symbol that would show a folded function among them.
        if mangled_symbol.is_none() || self.is_linked_by_gold() {
            let others = self.units_at(pc).into_iter();
            let first = units.first().copied();
            units.extend(others.filter(|&unit| Some(unit) != first));
        }
        let is_plain = has_one_name
            && units.len() <= 1
            && site.as_ref().is_none_or(Site::has_one_function)
            && !self.may_lack_symbols();
        if !is_plain {
            let members = self.members(pc, site.as_ref(), units, &symbols, asked, rows);
            if members.iter().any(|member| member.site.is_some()) {
                let mangled_symbol = mangled_symbol.filter(|_| members.len() == 1);
                return Ok(Some(Functions {
                    members,
                    mangled_symbol,
                }));
            }
        }
        Ok(site.map(|site| Functions {
            members: vec![Member {
                name: (!site.has_scopes())
                    .then(|| self.code_name(pc, asked))
                    .flatten(),
                site: Some(site),
                declared: Position::default(),
                is_incomplete: false,
            }],
            mangled_symbol,
        }))
    }

    /// The name of code that has no DIE. Among aliases, it is the one that was asked for.
    pub(crate) fn code_name(&self, pc: u64, asked: Option<&str>) -> Option<String> {
        asked.map(demangle).or_else(|| self.symbol_at(pc))
    }

    /// Empty where the site needs no narrowing.
    fn members(
        &self,
        pc: u64,
        site: Option<&Site<'_, 'a>>,
        units: Vec<usize>,
        symbols: &[Symbol<'a>],
        asked: Option<&'a str>,
        rows: Rows,
    ) -> Vec<Member<'_, 'a>> {
        let ranges = symbols.iter().map(Symbol::range);
        let code = (ranges.chain(site.into_iter().flat_map(Site::extents)))
            .reduce(|a, b| a.start.max(b.start)..a.end.min(b.end));
        let Some(code) = code else {
            return Vec::new();
        };
        let mut functions = self.search(code.clone(), units.clone(), symbols);
        // Overlays and overlapping units need not agree on where functions start.
        let has_ended = |function: &Function<'_>| match (&function.description, function.unit) {
            (Description::Covering(id), Some(unit)) => {
                (self.site_in(unit, pc, rows)).is_ok_and(|site| !site.is_covered_by(*id))
            }
            _ => false,
        };
        if units.len() > 1 && functions.iter().any(has_ended) {
            functions = self.search(pc..code.end, units, symbols);
        }
        if let [only] = &functions[..]
            && matches!(only.description, Description::Rows)
        {
            return Vec::new();
        }
        let mut chosen = choose(&functions, asked);
        let mut labelled = HashSet::new();
        chosen.retain(|function| {
            let code = function.labelled_code.as_ref();
            code.is_none_or(|code| labelled.insert((code, function.unit)))
        });
        let member = |function: &Function<'a>| self.member(function, pc, asked, rows);
        chosen.into_iter().map(member).collect()
    }

    fn search(
        &self,
        code: Range<u64>,
        units: Vec<usize>,
        symbols: &[Symbol<'a>],
    ) -> Arc<[Function<'a>]> {
        let cache = || self.folds.0.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (code, units);
        if let Some(found) = cache().get(&key) {
            return Arc::clone(found);
        }
        let found: Arc<[_]> = search::functions(self, key.0.clone(), &key.1, symbols).into();
        cache().insert(key, Arc::clone(&found));
        found
    }

    fn member(
        &self,
        function: &Function<'a>,
        pc: u64,
        asked: Option<&str>,
        rows: Rows,
    ) -> Member<'_, 'a> {
        let mut site = (function.unit).and_then(|unit| self.site_in(unit, pc, rows).ok());
        let (declared_name, declared) = function.declaration.clone().unzip();
        let mut name = function.name.clone();
        let mut is_incomplete = false;
        if let Some(site) = &mut site {
            site.keep_sequences(&function.sequences);
        }
        match (&function.description, &mut site) {
            (Description::Covering(id), Some(site)) => site.keep_function(Some(*id)),
            (Description::Dropped(id, copies), Some(site)) => {
                let here = copies.code.iter().filter(|(code, _)| code.contains(&pc));
                site.restore_function(*id, here.map(|(_, id)| *id));
                is_incomplete = !copies.is_certain || !site.has_rows();
            }
            (Description::Rows, Some(site)) => {
                site.keep_function(None);
                let asked = asked.filter(|asked| function.symbols.contains(asked));
                name = asked.map(demangle).or(name);
            }
            _ => (name, is_incomplete) = (name.or(declared_name), true),
        }
        Member {
            site,
            name,
            declared: declared.unwrap_or_default(),
            is_incomplete,
        }
    }
}

/// The functions that a query by this symbol may mean.
fn choose<'f, 'a>(functions: &'f [Function<'a>], asked: Option<&str>) -> Vec<&'f Function<'a>> {
    let Some(asked) = asked else {
        return functions.iter().collect();
    };
    let (mut own, others): (Vec<_>, Vec<_>) =
        (functions.iter()).partition(|function| function.symbols.contains(&asked));
    if own
        .iter()
        .any(|function| function.own_symbol == Some(asked))
    {
        own.retain(|function| function.own_symbol == Some(asked));
    }
    let has_code = |function: &&Function<'_>| !matches!(function.description, Description::Name);
    if own.iter().any(has_code) {
        // A symbol that was listed on its own is one of the nameless sequences.
        let is_listed_alone = |function: &&Function<'_>| {
            !has_code(function)
                && function
                    .declaration
                    .as_ref()
                    .is_some_and(|it| it.1.line == 0)
        };
        own.retain(|function| !is_listed_alone(function));
    } else {
        // The code is described only as another function's, or the symbol is an alias of any of them.
        let is_alias = own.is_empty();
        own.extend(
            others
                .into_iter()
                .filter(|other| is_alias || has_code(other)),
        );
    }
    own
}
