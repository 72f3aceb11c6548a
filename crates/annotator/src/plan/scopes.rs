//! Finds the DIE that the compiler wrote for each of the IR's inlined copies and lexical blocks.
//!
//! LLVM gives a whole packet to the scopes of one location, its leader. So a DIE is that of the scope
//! which leads exactly the packets in the DIE's ranges.

use std::ops::Range;

use gimli::constants::*;
use opdwarf_dwarf::meaning::{Die, RangeEntry, Units};
use opdwarf_importer::recovered::{Function, ScopeKind, Subprogram};

use crate::error::Cause;

/// The scopes of one function that have a DIE, or get one if they own an operation. Parents come first.
pub struct ScopeTree<'u, 'a> {
    pub nodes: Vec<Node<'u, 'a>>,
    /// For each scope of the IR, the innermost node at or around it. None is the function.
    node_of_scope: Vec<Option<usize>>,
    /// For each packet, the innermost node that the compiler gave it to.
    pub node_of_packet: Vec<Option<usize>>,
}

pub struct Node<'u, 'a> {
    pub parent: Option<usize>,
    pub origin: Origin<'u, 'a>,
    /// The index of its scope in the IR. None for a DIE whose instructions have no bytes.
    pub scope: Option<usize>,
}

pub enum Origin<'u, 'a> {
    /// The compiler wrote the DIE, with these ranges as offsets from the function's start.
    Compiler(Die<'u, 'a>, Vec<Range<u64>>),
    /// An inlined copy that never led a packet.
    New,
}

const DIFFERENT_SCOPES: &str = "its inlined calls and blocks are not those of the IR";

impl<'u, 'a> ScopeTree<'u, 'a> {
    /// `subprogram` is the DIE of the function at `address`, which `-gline-tables-only` may leave out.
    pub fn new(
        subprogram: Option<Die<'u, 'a>>,
        (function, address): (&Function, u64),
        units: &'u Units<'a>,
    ) -> Result<Self, Cause> {
        let mut tree = Self {
            nodes: Vec::new(),
            node_of_scope: Vec::new(),
            node_of_packet: vec![None; function.packets.len()],
        };
        if let Some(subprogram) = subprogram {
            tree.read_dies(subprogram, function, address)?;
        }
        tree.bind(function, units)?;
        let is_as_compiled =
            function
                .packets
                .iter()
                .zip(&tree.node_of_packet)
                .all(|(packet, &node)| {
                    (packet.leader.as_ref()).is_none_or(|leader| tree.node_of(leader.scope) == node)
                });
        if is_as_compiled {
            Ok(tree)
        } else {
            Err(DIFFERENT_SCOPES.into())
        }
    }

    /// The innermost node at or around a scope of the IR.
    pub fn node_of(&self, scope: Option<usize>) -> Option<usize> {
        self.node_of_scope[scope?]
    }

    fn read_dies(
        &mut self,
        subprogram: Die<'u, 'a>,
        function: &Function,
        address: u64,
    ) -> Result<(), Cause> {
        let packet_from =
            |offset| (function.packets).partition_point(|packet| packet.offset < offset);
        let mut pending = vec![(subprogram, None)];
        while let Some((die, parent)) = pending.pop() {
            for (tag, child) in die.children() {
                if !matches!(tag, DW_TAG_inlined_subroutine | DW_TAG_lexical_block) {
                    continue;
                }
                // A block without ranges is looked through (`spec/op-masks.md`, rule 3).
                let Some(entries) = child.range_entries() else {
                    pending.push((child, parent));
                    continue;
                };
                let mut ranges = Vec::new();
                for range in entries.iter().filter_map(RangeEntry::code) {
                    let start = range.start.checked_sub(address).ok_or(DIFFERENT_SCOPES)?;
                    let range = start..range.end - address;
                    let packets = packet_from(range.start)..packet_from(range.end);
                    self.node_of_packet[packets].fill(Some(self.nodes.len()));
                    ranges.push(range);
                }
                pending.push((child, Some(self.nodes.len())));
                self.nodes.push(Node {
                    parent,
                    origin: Origin::Compiler(child, ranges),
                    scope: None,
                });
            }
        }
        Ok(())
    }

    /// Gives each DIE its scope, and each other inlined copy a new node.
    fn bind(&mut self, function: &Function, units: &'u Units<'a>) -> Result<(), Cause> {
        let scopes = &function.scopes;
        // For each scope and each DIE, how many packets with a leader it has, and the first of them.
        let mut of_scope = vec![LedPackets::default(); scopes.len()];
        let mut of_node = vec![LedPackets::default(); self.nodes.len()];
        for (index, packet) in function.packets.iter().enumerate() {
            let Some(leader) = &packet.leader else {
                continue;
            };
            let led = LedPackets::only(index);
            leader.scope.inspect(|&scope| of_scope[scope].add(led));
            self.node_of_packet[index].inspect(|&node| of_node[node].add(led));
        }
        LedPackets::add_to_parents(&mut of_scope, |scope| scopes[scope].parent);
        LedPackets::add_to_parents(&mut of_node, |node| self.nodes[node].parent);

        let mut candidates: std::collections::HashMap<_, Vec<usize>> = Default::default();
        for (scope, led) in of_scope.iter().enumerate() {
            candidates.entry(*led).or_default().push(scope);
        }
        let mut bound: Vec<Option<usize>> = vec![None; scopes.len()];
        for (index, led) in of_node.iter().enumerate() {
            let Node {
                parent,
                origin: Origin::Compiler(die, _),
                ..
            } = self.nodes[index]
            else {
                continue;
            };
            let fits = |&&scope: &&usize| {
                // Only blocks without a DIE may lie between a scope and its parent DIE's.
                let mut around =
                    std::iter::successors(scopes[scope].parent, |&scope| scopes[scope].parent);
                let is_inlined =
                    |scope: usize| matches!(scopes[scope].kind, ScopeKind::Inlined { .. });
                let enclosing = around.find(|&scope| bound[scope].is_some() || is_inlined(scope));
                bound[scope].is_none()
                    && enclosing.map(|scope| bound[scope]) == parent.map(Some)
                    && describes(die, &scopes[scope].kind, units)
            };
            // Of nested blocks that fit, the first is the outermost.
            match candidates
                .get(led)
                .and_then(|scopes| scopes.iter().find(fits))
            {
                Some(&scope) => {
                    (bound[scope], self.nodes[index].scope) = (Some(index), Some(scope))
                }
                None if led.count == 0 => {}
                None => return Err(DIFFERENT_SCOPES.into()),
            }
        }

        for (index, scope) in scopes.iter().enumerate() {
            let parent = self.node_of(scope.parent);
            let node = match (bound[index], &scope.kind) {
                (Some(node), _) => Some(node),
                (None, ScopeKind::Block { .. }) => parent,
                (None, ScopeKind::Inlined { .. }) => {
                    self.nodes.push(Node {
                        parent,
                        origin: Origin::New,
                        scope: Some(index),
                    });
                    Some(self.nodes.len() - 1)
                }
            };
            self.node_of_scope.push(node);
        }
        Ok(())
    }
}

/// What tells the packets that one scope leads from those that another does.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct LedPackets {
    count: usize,
    /// The sum of their indexes.
    sum: usize,
}

impl LedPackets {
    fn only(index: usize) -> Self {
        Self {
            count: 1,
            sum: index,
        }
    }

    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.sum += other.sum;
    }

    /// Gives each item of a tree the packets of its descendants too. Parents come first.
    fn add_to_parents(all: &mut [Self], parent_of: impl Fn(usize) -> Option<usize>) {
        for index in (0..all.len()).rev() {
            if let Some(parent) = parent_of(index) {
                let own = all[index];
                all[parent].add(own);
            }
        }
    }
}

/// Whether a DIE says what the IR says of a scope.
fn describes<'u, 'a>(die: Die<'u, 'a>, scope: &ScopeKind, units: &'u Units<'a>) -> bool {
    let tag = die.entry().map(|entry| entry.tag());
    match scope {
        ScopeKind::Inlined { callee, call } => {
            let stated = die.call_position();
            tag == Some(DW_TAG_inlined_subroutine)
                && (stated.line, stated.column) == (call.line.into(), call.column.into())
                && is_function(die, callee, units)
        }
        ScopeKind::Block { declares } => {
            // Labels tell nothing, since LLVM moves those of a block without variables to its parent.
            let is_declared = |(tag, child): (_, Die<'u, 'a>)| {
                let [name, _] = child.declaration(units).stored_names();
                tag != DW_TAG_variable
                    || name.is_none_or(|name| declares.iter().any(|own| own.as_bytes() == name))
            };
            tag == Some(DW_TAG_lexical_block) && die.children().all(is_declared)
        }
    }
}

/// Whether a DIE or its origins have the function's name, and its linkage name and line if they have any.
pub fn is_function<'u, 'a>(die: Die<'u, 'a>, function: &Subprogram, units: &'u Units<'a>) -> bool {
    let declaration = die.declaration(units);
    let [name, linkage_name] = declaration.stored_names();
    let line = declaration.position().line;
    // LLVM's `-gsimple-template-names` shortens a name, and never a linkage name.
    let is_named = match (linkage_name, &function.linkage_name) {
        (Some(stated), Some(own)) => stated == own.as_bytes(),
        _ => name == function.name.as_deref().map(str::as_bytes),
    };
    is_named && (line == 0 || line == u64::from(function.position.line))
}
