//! Every sampled chain, from its outermost frame, and the sums over them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use opdwarf_reader::Frame;
use serde::{Serialize, Serializer};

use super::count::Count;

/// What is not sure about a frame.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unsure {
    #[default]
    Nothing,
    Line,
    Function,
}

impl Unsure {
    fn is_nothing(&self) -> bool {
        *self == Self::Nothing
    }
}

impl Serialize for Unsure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(!self.is_nothing())
    }
}

/// A frame without its column, or the stand-in for code of another file.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Place {
    pub function: Option<String>,
    pub file: Option<String>,
    pub line: u64,
    /// It is inlined into the frame outside it, and not called from there.
    #[serde(rename = "inlined", skip_serializing_if = "std::ops::Not::not")]
    pub is_inlined: bool,
    #[serde(rename = "outside", skip_serializing_if = "std::ops::Not::not")]
    pub is_outside: bool,
    #[serde(rename = "inexact", skip_serializing_if = "Unsure::is_nothing")]
    pub unsure: Unsure,
    /// The other functions that it may be, as where the linker folded several into one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    /// The file and line that declare the function. A finished tree keeps them only where they tell
    /// functions of one name apart.
    #[serde(skip)]
    pub declared: Option<String>,
    /// The column of that declaration. A finished tree has it in `declared`, if that needs it.
    #[serde(skip)]
    pub declared_column: u64,
}

impl Place {
    pub fn frame(frame: &Frame, is_inlined: bool) -> Self {
        Self {
            function: frame.function().map(str::to_owned),
            file: frame.file().map(str::to_owned),
            line: frame.line(),
            is_inlined,
            ..Self::default()
        }
    }

    /// Code of the file that its DWARF does not cover.
    pub fn symbol(function: Option<String>) -> Self {
        Self {
            function,
            ..Self::default()
        }
    }

    pub fn outside(file: Option<&str>) -> Self {
        let name = file.unwrap_or("outside").trim_matches(['[', ']']);
        Self {
            function: Some(format!("[{name}]")),
            is_outside: true,
            ..Self::default()
        }
    }

    /// The place without its line: what all places in one function have in common.
    pub fn whole_function(&self) -> Self {
        let is_unsure = self.unsure == Unsure::Function;
        Self {
            file: None,
            line: 0,
            is_inlined: false,
            unsure: if is_unsure {
                Unsure::Function
            } else {
                Unsure::Nothing
            },
            ..self.clone()
        }
    }

    pub fn name(&self) -> &str {
        self.function.as_deref().unwrap_or("??")
    }

    /// The function as a table or a stack without lines names it.
    pub fn function_label(&self) -> String {
        let declared = self.declared.as_ref().map(|place| format!(" (at {place})"));
        let mark = self.mark(Unsure::Function);
        format!("{}{}{mark}", self.name(), declared.unwrap_or_default())
    }

    /// What follows the name of a place that is at least this unsure.
    fn mark(&self, least: Unsure) -> String {
        const SHOWN: usize = 3;
        match self.alternatives.len() {
            _ if self.unsure < least => String::new(),
            0 => " (inexact)".to_owned(),
            1..=SHOWN => format!(" (or {})", self.alternatives.join(", ")),
            count => format!(
                " (or {} and {} more)",
                self.alternatives[..SHOWN].join(", "),
                count - SHOWN
            ),
        }
    }

    pub fn lacks_line(&self) -> bool {
        self.line == 0 && !self.is_outside
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        match (self.file.as_deref(), self.line) {
            _ if self.is_outside => {}
            (None, 0) => write!(f, "[no line]")?,
            (Some(file), 0) => write!(f, "[{file}, no line]")?,
            (file, line) => write!(f, "[{}:{line}]", file.unwrap_or("??"))?,
        }
        f.write_str(&self.mark(Unsure::Line))
    }
}

#[derive(Default)]
pub struct Node {
    parent: usize,
    place: usize,
    /// In the order of their places, once the tree is finished.
    children: Vec<usize>,
    pub own: Count,
    total: Count,
}

/// A line of a table.
pub struct Row<K> {
    pub key: K,
    pub own: Count,
    pub total: Count,
}

pub struct Tree {
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    places: Vec<Place>,
    indexes: HashMap<Place, usize>,
    /// By parent and place.
    edges: HashMap<(usize, usize), usize>,
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
            places: Vec::new(),
            indexes: HashMap::new(),
            edges: HashMap::new(),
        }
    }
}

impl Tree {
    /// It has no place.
    pub const ROOT: usize = 0;

    pub fn index(&mut self, place: Place) -> usize {
        *self.indexes.entry(place).or_insert_with_key(|place| {
            self.places.push(place.clone());
            self.places.len() - 1
        })
    }

    /// Goes down by these places, and adds the nodes that are missing.
    pub fn descend(&mut self, mut parent: usize, places: &[usize]) -> usize {
        for &place in places {
            // Calls within another file are one frame, since nothing tells them apart.
            if parent != Self::ROOT
                && self.nodes[parent].place == place
                && self.places[place].is_outside
            {
                continue;
            }
            parent = *self.edges.entry((parent, place)).or_insert_with(|| {
                let child = self.nodes.len();
                self.nodes[parent].children.push(child);
                self.nodes.push(Node {
                    parent,
                    place,
                    ..Node::default()
                });
                child
            });
        }
        parent
    }

    /// Adds their columns to the declarations of functions that have one name and one line.
    fn add_namesakes_columns(&mut self) {
        let key = |place: &Place| (place.function.clone(), place.declared.clone());
        let mut columns: HashMap<_, HashSet<u64>> = HashMap::new();
        for place in self.places.iter().filter(|place| place.declared_column > 0) {
            let known = columns.entry(key(place)).or_default();
            known.insert(place.declared_column);
        }
        for place in &mut self.places {
            let column = std::mem::take(&mut place.declared_column);
            if column > 0
                && columns[&key(place)].len() > 1
                && let Some(declared) = &mut place.declared
            {
                *declared += &format!(":{column}");
            }
        }
    }

    /// Drops each declaration that no other function's name needs to be told from.
    fn keep_namesakes_declarations(&mut self) {
        let (mut first_declared, mut shared_names) = (HashMap::new(), HashSet::new());
        for place in &self.places {
            if let Some(declared) = &place.declared
                && *first_declared.entry(&place.function).or_insert(declared) != declared
            {
                shared_names.insert(place.function.clone());
            }
        }
        for place in &mut self.places {
            place
                .declared
                .take_if(|_| !shared_names.contains(&place.function));
        }
    }

    pub fn finish(&mut self) {
        self.add_namesakes_columns();
        self.keep_namesakes_declarations();
        for index in (0..self.nodes.len()).rev() {
            let mut children = std::mem::take(&mut self.nodes[index].children);
            children.sort_by_key(|&child| self.place(child));
            let below: Count = children.iter().map(|&child| self.nodes[child].total).sum();
            let node = &mut self.nodes[index];
            (node.children, node.total) = (children, node.own + below);
        }
    }

    fn place(&self, node: usize) -> &Place {
        &self.places[self.nodes[node].place]
    }

    /// Innermost first.
    pub fn chain(&self, node: usize) -> impl Iterator<Item = &Place> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        (nodes.take_while(|&node| node != Self::ROOT)).map(|node| self.place(node))
    }

    /// The samples whose own place passes the test.
    pub fn own_where(&self, test: impl Fn(&Place) -> bool) -> Count {
        let nodes = (1..self.nodes.len()).filter(|&node| test(self.place(node)));
        nodes.map(|node| self.nodes[node].own).sum()
    }

    /// Visits each node on the way down (true) and on the way back up (false).
    fn walk(&self, mut visit: impl FnMut(usize, bool)) {
        let children = |node: usize| {
            self.nodes[node]
                .children
                .iter()
                .rev()
                .map(|&child| (child, true))
        };
        let mut pending: Vec<(usize, bool)> = children(Self::ROOT).collect();
        while let Some((node, is_entered)) = pending.pop() {
            visit(node, is_entered);
            if is_entered {
                pending.push((node, false));
                pending.extend(children(node));
            }
        }
    }

    /// A row for each key. A chain that has a key twice, by recursion, counts once in its total.
    pub fn rows(&self, key: impl Fn(&Place) -> Place) -> Vec<Row<Place>> {
        let mut indexes: BTreeMap<Place, usize> = BTreeMap::new();
        let mut index = |place: &Place| {
            let next = indexes.len();
            *indexes.entry(key(place)).or_insert(next)
        };
        let by_place: Vec<usize> = self.places.iter().map(&mut index).collect();
        let mut sums = vec![(Count::default(), Count::default(), 0usize); indexes.len()];
        self.walk(|node, is_entered| {
            let node = &self.nodes[node];
            let (own, total, depth) = &mut sums[by_place[node.place]];
            if is_entered {
                *own += node.own;
                if *depth == 0 {
                    *total += node.total;
                }
            }
            *depth = if is_entered { *depth + 1 } else { *depth - 1 };
        });
        let row = |(key, index): (Place, usize)| {
            let (own, total, _) = sums[index];
            Row { key, own, total }
        };
        sorted(indexes.into_iter().map(row).collect())
    }

    /// The nodes that have samples, and those where chains part. Any other has its child's total.
    pub fn chains(&self) -> Vec<Row<usize>> {
        let mut rows = Vec::new();
        self.walk(|key, is_entered| {
            let Node { own, total, .. } = self.nodes[key];
            if is_entered && (!own.is_zero() || self.nodes[key].children.len() > 1) {
                rows.push(Row { key, own, total });
            }
        });
        sorted(rows)
    }
}

fn sorted<K>(mut rows: Vec<Row<K>>) -> Vec<Row<K>> {
    rows.retain(|row| !row.total.is_zero());
    rows.sort_by_key(|row| std::cmp::Reverse((row.own, row.total)));
    rows
}
