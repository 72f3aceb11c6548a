//! Gives each operation its row, with the flags of the compiler's rows for its packet (§6.2.2).

use opdwarf_importer::recovered::{Function, Location, Packet, Position};
use opdwarf_producer::pieces::{self, RowState};

use super::files::Files;
use super::scopes::ScopeTree;
use super::sequences::{CompilerRow, continued};
use crate::error::Cause;

/// A function's operations with their rows and scopes.
pub struct Operations {
    pub function: pieces::Function,
    /// The compiler's rows that belong to no operation, such as that of an empty `asm` statement. They
    /// stay at their addresses, before the operations' rows, so that no breakpoint is lost.
    pub empty_rows: Vec<CompilerRow>,
}

/// Refuses rows that LLVM would not have made from the IR, as after an edit that only moved some lines.
/// The rows count from the function's start.
pub fn check(function: &Function, rows: &[CompilerRow]) -> Result<(), Cause> {
    let packets = &function.packets;
    for at_address in rows.chunk_by(|a, b| a.offset == b.offset) {
        let CompilerRow { offset, state, .. } = at_address[at_address.len() - 1];
        let Ok(index) = packets.binary_search_by_key(&offset, |packet| packet.offset) else {
            return Err(format!(
                "its line table has a row inside the packet at offset {offset:#x}"
            )
            .into());
        };
        // The function's opening line stands for a prologue, whatever the instructions' own locations.
        if let Some(leader) = &packets[index].leader
            && ![0, function.subprogram.opening_line].contains(&state.line)
            && leader.position.line != 0
            && !is_at(&leader.position, &state)
        {
            let (stated, own) = (state, &leader.position);
            return Err(format!(
                "its packet at offset {offset:#x} has the position {}:{}, and {}:{} in the IR",
                stated.line, stated.column, own.line, own.column
            )
            .into());
        }
    }
    Ok(())
}

fn is_at(position: &Position, row: &RowState) -> bool {
    (position.line, position.column) == (row.line, row.column)
}

/// `rows` count from the function's start, and have passed [`check`]. `before` is the row in force there.
pub fn operations(
    function: &Function,
    tree: &ScopeTree<'_, '_>,
    (before, mut rows): (RowState, &[CompilerRow]),
    files: &mut Files<'_, '_>,
) -> Operations {
    let own_file = files.index(&function.subprogram.position.file, &function.unit);
    let (mut in_force, mut empty_rows, mut bundles) = (before, Vec::new(), Vec::new());
    for (packet, &compilers_node) in function.packets.iter().zip(&tree.node_of_packet) {
        let own_rows;
        (own_rows, rows) = rows.split_at(rows.partition_point(|row| row.offset <= packet.offset));
        in_force = own_rows.last().map_or(in_force, |row| row.state);
        // Where no operation has a location, nothing is known that the compiler did not say.
        let is_located = packet
            .operations
            .iter()
            .any(|operation| operation.location.is_some());
        let operations = packet.operations.iter().map(|operation| {
            let (state, scope) = match &operation.location {
                Some(Location { position, scope }) => {
                    let state = RowState {
                        file: files.index(&position.file, &function.unit),
                        line: position.line,
                        column: position.column,
                        discriminator: if position.line == 0 {
                            0
                        } else {
                            position.discriminator
                        },
                        isa: in_force.isa,
                        ..RowState::default()
                    };
                    (state, tree.node_of(*scope))
                }
                None if is_located => {
                    let nowhere = RowState {
                        file: own_file,
                        isa: in_force.isa,
                        ..RowState::default()
                    };
                    (nowhere, None)
                }
                None => (continued(in_force), compilers_node),
            };
            pieces::Operation {
                state,
                scope,
                text: operation.text.clone(),
            }
        });
        let mut operations: Vec<_> = operations.collect();
        for (index, row) in own_rows.iter().enumerate() {
            let slot = if is_located {
                slot_of(row, packet, function)
            } else {
                (index + 1 == own_rows.len()).then_some(0)
            };
            match slot {
                Some(slot) if packet.operations[slot].location.is_none() && row.state.line != 0 => {
                    for (operation, recovered) in operations.iter_mut().zip(&packet.operations) {
                        if recovered.location.is_none() {
                            operation.state = continued(row.state);
                        }
                    }
                    operations[slot].state = row.state;
                }
                Some(slot) => add_flags(&mut operations[slot].state, &row.state),
                None => empty_rows.push(*row),
            }
        }
        bundles.push(pieces::Bundle {
            size: packet.size,
            operations,
        });
    }
    Operations {
        function: pieces::Function {
            scope_parents: tree.nodes.iter().map(|node| node.parent).collect(),
            bundles,
        },
        empty_rows,
    }
}

/// The operation that one of the compiler's rows was written for.
fn slot_of(row: &CompilerRow, packet: &Packet, function: &Function) -> Option<usize> {
    let locations = || {
        packet
            .operations
            .iter()
            .map(|operation| operation.location.as_ref())
    };
    let has_position = |location: Option<&Location>| match location {
        // A row for line 0 keeps the column of the row before it.
        Some(location) if row.state.line == 0 => location.position.line == 0,
        Some(location) => is_at(&location.position, &row.state),
        None => row.state.line == 0,
    };
    // Two inlined copies of one statement have the same position.
    let leader_scope = packet.leader.as_ref().map(|leader| leader.scope);
    let is_leader = |location: Option<&Location>| {
        has_position(location) && location.map(|location| location.scope) == leader_scope
    };
    let is_opening = row.offset == 0 && row.state.line == function.subprogram.opening_line;
    (locations().position(is_leader))
        .or_else(|| locations().position(has_position))
        .or_else(|| locations().position(|location| is_opening && location.is_none()))
}

fn add_flags(operation: &mut RowState, row: &RowState) {
    operation.is_stmt |= row.is_stmt;
    operation.basic_block |= row.basic_block;
    operation.prologue_end |= row.prologue_end;
    operation.epilogue_begin |= row.epilogue_begin;
}
