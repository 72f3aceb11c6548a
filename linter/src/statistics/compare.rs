//! What each function has lost between two builds.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::AddAssign;

use super::Statistics;
use super::figures::EntryCounts;
use super::function::{CopySite, Function, Variable, VariableKind};
use super::identity::{last_part, pair};

/// How the functions of two builds correspond, and what each has lost.
pub struct Comparison<'s> {
    /// The functions that both builds have, sorted by name and path.
    pub matched: Vec<Change<'s>>,
    /// How many functions only the old build has.
    pub only_old: usize,
    /// How many functions only the new build has.
    pub only_new: usize,
    /// Functions of the old build whose symbols the new one has, with no DIE for their code.
    pub undescribed: Vec<&'s Function>,
}

/// How one function differs between two builds.
pub struct Change<'s> {
    /// The function in the new build.
    pub new: &'s Function,
    /// The parameters that have lost their value at some entry.
    pub parameters: Vec<LostParameter<'s>>,
    /// The coverage of its variables in both builds.
    pub coverage: Shares,
    /// The variables whose coverage fell, the largest drop first.
    pub variables: Vec<(&'s str, Shares)>,
}

/// A parameter that has no value at an entry where it had one.
pub struct LostParameter<'s> {
    /// The parameter's name.
    pub name: &'s str,
    /// At how many entries it has a value in the old build.
    pub old: EntryCounts,
    /// At how many entries it has a value in the new build.
    pub new: EntryCounts,
    /// Where it got worse. Empty if no copy has a DIE for it any more.
    pub sites: Vec<&'s CopySite>,
}

/// The coverage of some variables in the old build and in the new one.
#[derive(Clone, Copy, Default)]
pub struct Shares {
    old: f64,
    new: f64,
    count: f64,
}

impl Shares {
    /// The mean coverage in the old and in the new build, from 0 to 1. None if there is no variable.
    pub fn means(self) -> Option<(f64, f64)> {
        (self.count > 0.0).then(|| (self.old / self.count, self.new / self.count))
    }

    /// How many percentage points the mean fell. It is rounded, so that the order of additions does not
    /// show.
    pub fn drop(self) -> f64 {
        (self.means()).map_or(0.0, |(old, new)| ((old - new) * 1e8).round() / 1e6)
    }
}

impl AddAssign for Shares {
    fn add_assign(&mut self, other: Self) {
        self.old += other.old;
        self.new += other.new;
        self.count += other.count;
    }
}

/// Compares the functions whose names are wanted.
pub fn compare<'s>(
    old: &'s Statistics,
    new: &'s Statistics,
    is_wanted: impl Fn(&str) -> bool,
) -> Comparison<'s> {
    let wanted = |all: &'s Statistics| -> Vec<&'s Function> {
        let functions = all.functions.iter();
        functions
            .filter(|function| is_wanted(function.name()))
            .collect()
    };
    let keys = |functions: &[&'s Function]| -> Vec<((&'s str, &'s str), &'s str)> {
        let key = |function: &&'s Function| {
            (
                (function.name(), last_part(&function.identity.path)),
                &*function.identity.path,
            )
        };
        functions.iter().map(key).collect()
    };
    let (before, after) = (wanted(old), wanted(new));
    let mut pairs = pair(&keys(&before), &keys(&after));
    // A function that went from `a/util.c` is not the one that came to `b/util.c`.
    let (old_paths, new_paths) = (paths(old), paths(new));
    let same_files = pair(&old_paths, &new_paths).into_iter();
    let same_files: HashMap<_, _> = same_files
        .map(|(a, b)| (old_paths[a].1, new_paths[b].1))
        .collect();
    pairs.retain(|&(a, b)| {
        let successor = same_files.get(&*before[a].identity.path);
        successor.is_none_or(|&path| path == &*after[b].identity.path)
    });
    let moved = pair_moved([&before, &after], &pairs, &same_files);
    pairs.extend(moved);
    pairs.sort_unstable();
    let is_undescribed = |function: &&Function| {
        let symbol = function.symbol.as_deref();
        symbol.is_some_and(|symbol| {
            new.undescribed.contains(symbol) && !old.undescribed.contains(symbol)
        })
    };
    Comparison {
        only_old: before.len() - pairs.len(),
        only_new: after.len() - pairs.len(),
        undescribed: before.iter().copied().filter(is_undescribed).collect(),
        matched: (pairs.iter().map(|&(a, b)| change(before[a], after[b]))).collect(),
    }
}

/// Pairs the functions that are left over, where one has moved to another source file. An external
/// function is known by its name. Any other must have moved with its file, as when that is renamed.
fn pair_moved(
    builds: [&[&Function]; 2],
    pairs: &[(usize, usize)],
    same_files: &HashMap<&str, &str>,
) -> Vec<(usize, usize)> {
    let paired: [HashSet<usize>; 2] =
        <(HashSet<_>, HashSet<_>)>::from_iter(pairs.iter().copied()).into();
    let lasting_files: [HashSet<&str>; 2] = [
        same_files.keys().copied().collect(),
        same_files.values().copied().collect(),
    ];
    let [old, new] = [0, 1].map(|side| {
        let may_have_moved = |&(index, function): &(usize, &&Function)| {
            !paired[side].contains(&index)
                && (function.is_external || !lasting_files[side].contains(&*function.identity.path))
        };
        Vec::from_iter(builds[side].iter().enumerate().filter(may_have_moved))
    });
    let [old_keys, new_keys] = [&old, &new].map(|left| {
        let functions = left.iter().map(|(_, function)| function);
        Vec::from_iter(functions.map(|function| (function.name(), &*function.identity.path)))
    });
    let moved = pair(&old_keys, &new_keys).into_iter();
    moved.map(|(a, b)| (old[a].0, new[b].0)).collect()
}

/// The name and path of each source file that declares a function.
fn paths(build: &Statistics) -> Vec<(&str, &str)> {
    let paths: BTreeSet<&str> = build
        .functions
        .iter()
        .map(|function| &*function.identity.path)
        .collect();
    paths
        .into_iter()
        .map(|path| (last_part(path), path))
        .collect()
}

fn change<'s>(old: &'s Function, new: &'s Function) -> Change<'s> {
    let has_own = |a: &Function, b: &Function, kind: VariableKind| {
        (a.variables.keys()).any(|key| key.0 == kind && !b.variables.contains_key(key))
    };
    // Where names both came and went, the source was edited, or a macro made them from `__LINE__`.
    let is_renamed = |kind: VariableKind| has_own(old, new, kind) && has_own(new, old, kind);
    let (renamed_parameters, renamed_locals) = (
        is_renamed(VariableKind::Parameter),
        is_renamed(VariableKind::Local),
    );
    let mut change = Change {
        new,
        parameters: Vec::new(),
        coverage: Shares::default(),
        variables: Vec::new(),
    };
    // A copy with no code shows nothing of its variables.
    let vanished = (new.bytes > 0).then_some(0.0);
    for (key @ (kind, name), before) in &old.variables {
        let after = new.variables.get(key);
        if *kind == VariableKind::Parameter && (after.is_some() || !renamed_parameters) {
            (change.parameters).extend(lost(name, before, after, new.entries));
        }
        let shares = before.share().zip(after.map_or(vanished, Variable::share));
        if let Some((old, new)) = shares
            && !renamed_parameters
            && !renamed_locals
        {
            let shares = Shares {
                old,
                new,
                count: 1.0,
            };
            change.coverage += shares;
            (change.variables).extend((shares.drop() > 0.0).then_some((&**name, shares)));
        }
    }
    if (renamed_parameters || renamed_locals)
        && let Some((before, after)) = old.coverage().zip(new.coverage())
    {
        let count = old.variables.values().filter_map(Variable::share).count() as f64;
        let (old, new) = (before * count, after * count);
        change.coverage = Shares { old, new, count };
    }
    (change.variables).sort_by(|a, b| b.1.drop().total_cmp(&a.1.drop()));
    change
}

/// Whether more copies lack a parameter and fewer have it. More copies of one that already lacked it
/// are no loss.
fn is_worse(old: EntryCounts, new: EntryCounts) -> bool {
    new.lost > old.lost && new.located < old.located
}

fn lost<'s>(
    name: &'s str,
    before: &Variable,
    after: Option<&'s Variable>,
    entries: u64,
) -> Option<LostParameter<'s>> {
    let old = Some(before.entries()).filter(|entries| entries.located > 0)?;
    let Some(after) = after else {
        let (located, lost, sites) = (0, entries, Vec::new());
        let new = EntryCounts { located, lost };
        return (lost > 0).then_some(LostParameter {
            name,
            old,
            new,
            sites,
        });
    };
    let at = |variable: &Variable, site: &CopySite| {
        let found = variable
            .sites
            .binary_search_by(|(other, _)| other.cmp(site));
        found.ok().map(|index| variable.sites[index].1)
    };
    // The copies at sites that only one build has: the inliner chose otherwise, or a clone was made.
    let moved = |a: &Variable, b: &Variable| {
        let mut sum = EntryCounts::default();
        let own = a.sites.iter().filter(|(site, _)| at(b, site).is_none());
        own.for_each(|(_, entries)| sum += *entries);
        sum
    };
    let moved_for_worse = old.lost == 0 || is_worse(moved(before, after), moved(after, before));
    let got_worse = |(site, new): &&(CopySite, EntryCounts)| {
        new.lost > 0
            && at(before, site).map_or(moved_for_worse, |old| old.lost == 0 || is_worse(old, *new))
    };
    let sites: Vec<&CopySite> = after
        .sites
        .iter()
        .filter(got_worse)
        .map(|(site, _)| site)
        .collect();
    let new = after.entries();
    (!sites.is_empty()).then_some(LostParameter {
        name,
        old,
        new,
        sites,
    })
}
