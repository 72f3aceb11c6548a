//! The functions that an address may mean, once the symbol table is joined to the DWARF.

use std::collections::HashSet;

use opdwarf_demangle::{demangle_or_keep, is_mangled};
use opdwarf_dwarf::Damage;
use opdwarf_dwarf::container::Symbol;
use opdwarf_dwarf::meaning::{Position, RowsKept};

use crate::chain::{Candidate, Doubt, Frame};
use crate::site::Site;
use crate::symbol_names::{are_variants, source_name};
use crate::symbolizer::Symbolizer;

/// More code than this before a function's DIE is not taken for nops.
const MAX_PATCHABLE_BYTES: u64 = 64;

/// One function at an address.
pub(crate) struct Member<'s, 'a> {
    /// Narrowed to this function. None where it has neither scopes nor rows.
    pub site: Option<Site<'s, 'a>>,
    /// For the outermost frame.
    pub name: Option<String>,
    /// For the only frame, where there are no rows.
    pub declared: Position,
    /// Its lines or its inlined calls went when it was folded.
    pub is_incomplete: bool,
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
        if *position == Position::default() && !member.site.as_ref().is_some_and(Site::has_rows) {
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
        rows: RowsKept,
    ) -> Result<Option<Functions<'_, 'a>>, Damage> {
        let Some(pc) = pc else {
            return Ok(None);
        };
        let mut site = self.site(Some(pc), rows)?;
        let symbols = self.function_symbols.at(&self.units, pc);
        // An offset may lead out of the symbol, and a label names no function.
        let asked = symbol.filter(|&name| symbols.iter().any(|symbol| symbol.name == name));
        let mut is_incomplete = false;
        if let Some(innermost) = symbols.last()
            && !site.as_ref().is_some_and(Site::has_scopes)
        {
            if let Some(site) = &mut site {
                site.forget_rows_before(innermost.address);
                is_incomplete = is_copied_body(site, innermost);
            }
            site = site.filter(Site::has_rows);
            if site.is_none()
                && let Some(functions) = self.before_entry(pc, innermost, asked)
            {
                return Ok(Some(functions));
            }
        }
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
            && !(site.is_some() && self.may_lack_symbols(&symbols));
        if !is_plain {
            let members = self.folded_functions(pc, site.as_ref(), units, &symbols, asked, rows);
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
                is_incomplete,
            }],
            mangled_symbol,
        }))
    }

    /// With `-fpatchable-function-entry`, as in arm64 kernels, GCC starts a function's DIE and rows after
    /// the nops at its symbol. They get the function's first line.
    fn before_entry(
        &self,
        pc: u64,
        symbol: &Symbol<'a>,
        asked: Option<&'a str>,
    ) -> Option<Functions<'_, 'a>> {
        let last = self
            .site(Some(symbol.range().end - 1), RowsKept::Last)
            .ok()??;
        let entry = last.range_of(last.subprograms().next()?)?.start;
        if entry <= pc || entry - symbol.address > MAX_PATCHABLE_BYTES {
            return None;
        }
        let mut functions = self.functions(Some(entry), asked, RowsKept::All).ok()??;
        for member in &mut functions.members {
            if let Some(site) = &mut member.site {
                let function = site.subprograms().next()?;
                let first = site
                    .sequence()
                    .and_then(|rows| rows.rows_in(entry..u64::MAX).first());
                member.declared = site.position(first);
                *site = site.restored(function, std::iter::empty(), &[]);
            }
        }
        Some(functions)
    }

    /// Where the DWARF starts the function, if `pc` is among the patchable nops before that.
    pub fn entry_after_nops(&self, pc: u64) -> Option<u64> {
        let functions = self.functions(Some(pc), None, RowsKept::Last).ok()??;
        let entry = functions.only_site()?.pc;
        (entry > pc).then_some(entry)
    }

    /// The name of code that has no DIE. Among aliases, it is the one that was asked for.
    fn code_name(&self, pc: u64, asked: Option<&str>) -> Option<String> {
        asked.map(demangle_or_keep).or_else(|| self.symbol_at(pc))
    }
}

/// Where a function must keep an address of its own, GCC's `-fipa-icf` gives it a copy of the identical
/// one's body. That has no ranges in its DIE, and one row, which is right only for its first instruction.
fn is_copied_body(site: &Site<'_, '_>, symbol: &Symbol<'_>) -> bool {
    let row = site.sequence().and_then(|rows| rows.row_at(site.pc, 0));
    site.pc > symbol.address
        && row.is_some_and(|row| row.address == symbol.address)
        && site.definitions().has(&source_name(symbol.name))
        && site.sequence().is_some_and(|rows| {
            rows.rows_in(symbol.address + 1..symbol.range().end)
                .is_empty()
        })
}
