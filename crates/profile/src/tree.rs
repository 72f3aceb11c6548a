//! Every sampled chain, from its outermost frame, and the sums over them.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::count::Count;
use crate::frame::ProfileFrame;

#[derive(Default)]
pub struct Node {
    parent: usize,
    frame: usize,
    /// In the order of their frames, once the tree is finished.
    children: Vec<usize>,
    pub own: Count,
    total: Count,
}

/// A row of one of a profile's tables.
pub struct Row<K> {
    /// The function, line or chain that the row is about.
    pub key: K,
    /// The samples in the key's own code.
    pub own: Count,
    /// Those samples, with the samples of all that the key calls or inlines.
    pub total: Count,
}

pub struct Tree {
    /// A parent comes before its children.
    pub nodes: Vec<Node>,
    frames: Vec<ProfileFrame>,
    indexes: HashMap<ProfileFrame, usize>,
    /// By parent and frame.
    edges: HashMap<(usize, usize), usize>,
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            nodes: vec![Node::default()],
            frames: Vec::new(),
            indexes: HashMap::new(),
            edges: HashMap::new(),
        }
    }
}

impl Tree {
    /// The index of the root node, which has no frame.
    pub const ROOT: usize = 0;

    pub fn index(&mut self, frame: ProfileFrame) -> usize {
        *self.indexes.entry(frame).or_insert_with_key(|frame| {
            self.frames.push(frame.clone());
            self.frames.len() - 1
        })
    }

    /// Follows these frames down from `parent`, adds the nodes that are missing, and returns the
    /// last.
    pub fn descend(&mut self, mut parent: usize, frames: &[usize]) -> usize {
        for &frame in frames {
            // Calls within another file are one frame, since nothing tells them apart.
            if parent != Self::ROOT
                && self.nodes[parent].frame == frame
                && self.frames[frame].is_outside
            {
                continue;
            }
            parent = *self.edges.entry((parent, frame)).or_insert_with(|| {
                let child = self.nodes.len();
                self.nodes[parent].children.push(child);
                self.nodes.push(Node {
                    parent,
                    frame,
                    ..Node::default()
                });
                child
            });
        }
        parent
    }

    /// Adds their columns to the declarations of functions that have one name and one line.
    fn add_distinguishing_columns(&mut self) {
        let key = |frame: &ProfileFrame| (frame.function.clone(), frame.declared.clone());
        let mut columns: HashMap<_, HashSet<u64>> = HashMap::new();
        for frame in self.frames.iter().filter(|frame| frame.declared_column > 0) {
            let known = columns.entry(key(frame)).or_default();
            known.insert(frame.declared_column);
        }
        for frame in &mut self.frames {
            let column = std::mem::take(&mut frame.declared_column);
            if column > 0
                && columns[&key(frame)].len() > 1
                && let Some(declared) = &mut frame.declared
            {
                *declared += &format!(":{column}");
            }
        }
    }

    /// Drops the declaration of each function whose name no other function has.
    fn keep_distinguishing_declarations(&mut self) {
        let (mut first_declared, mut shared_names) = (HashMap::new(), HashSet::new());
        for frame in &self.frames {
            if let Some(declared) = &frame.declared
                && *first_declared.entry(&frame.function).or_insert(declared) != declared
            {
                shared_names.insert(frame.function.clone());
            }
        }
        for frame in &mut self.frames {
            if !shared_names.contains(&frame.function) {
                frame.declared = None;
            }
        }
    }

    pub fn finish(&mut self) {
        self.add_distinguishing_columns();
        self.keep_distinguishing_declarations();
        for index in (0..self.nodes.len()).rev() {
            let mut children = std::mem::take(&mut self.nodes[index].children);
            children.sort_by_key(|&child| self.frame(child));
            let below: Count = children.iter().map(|&child| self.nodes[child].total).sum();
            let node = &mut self.nodes[index];
            (node.children, node.total) = (children, node.own + below);
        }
    }

    fn frame(&self, node: usize) -> &ProfileFrame {
        &self.frames[self.nodes[node].frame]
    }

    /// Innermost first.
    pub fn chain(&self, node: usize) -> impl Iterator<Item = &ProfileFrame> {
        let nodes = std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
        (nodes.take_while(|&node| node != Self::ROOT)).map(|node| self.frame(node))
    }

    /// The samples whose own frame passes the test.
    pub fn own_where(&self, test: impl Fn(&ProfileFrame) -> bool) -> Count {
        let nodes = (1..self.nodes.len()).filter(|&node| test(self.frame(node)));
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
    pub fn rows(&self, key: impl Fn(&ProfileFrame) -> ProfileFrame) -> Vec<Row<ProfileFrame>> {
        let mut indexes: BTreeMap<ProfileFrame, usize> = BTreeMap::new();
        let mut index = |frame: &ProfileFrame| {
            let next = indexes.len();
            *indexes.entry(key(frame)).or_insert(next)
        };
        let by_frame: Vec<usize> = self.frames.iter().map(&mut index).collect();
        let mut sums = vec![(Count::default(), Count::default(), 0usize); indexes.len()];
        self.walk(|node, is_entered| {
            let node = &self.nodes[node];
            let (own, total, depth) = &mut sums[by_frame[node.frame]];
            if is_entered {
                *own += node.own;
                if *depth == 0 {
                    *total += node.total;
                }
            }
            *depth = if is_entered { *depth + 1 } else { *depth - 1 };
        });
        let row = |(key, index): (ProfileFrame, usize)| {
            let (own, total, _) = sums[index];
            Row { key, own, total }
        };
        sorted(indexes.into_iter().map(row).collect())
    }

    /// The nodes that have samples, and those where chains branch. Any other node has the same
    /// total as its only child.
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
